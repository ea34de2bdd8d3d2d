// Tries one rule on one node.
#pragma once

#include "matcher/rules.h"

// How far the best attempt got, and what stopped it.
typedef struct Miss {
    int depth;          // how many distinct nodes and conditions had been met; start it at -1
    const Place *place; // in the rule, or in a named pattern that it uses
    const Node *node;   // where in the graph
    const char *reason; // what was wanted and found, the condition with its values, or the action's refusal
} Miss;

typedef struct Solution Solution;
typedef LIST(Datum *) Trail;
enum { SOLUTION_BUCKETS = 32 };

typedef struct Trial {
    Graph *graph;
    Pool *scratch;   // holds the results
    bool only_looks; // work the replacement out and check it, but leave the graph as it was
    Miss *miss;      // if set, it is updated whenever an attempt gets further than it says

    // Results, if the rule fired.
    Nodes matched;
    Nodes changed; // new nodes, and those that read something new

    // The search's own. They start zeroed, and last as long as `scratch`.
    Trail trail;
    const Solution *solutions[SOLUTION_BUCKETS];
} Trial;

// Whether the rule's search can start from a node of this op.
bool rule_starts_at(const Rule *rule, const Op *op);
// Whether the rule fires with its search starting from `node`. The graph must have been inferred.
bool try_rule(Trial *trial, const Rule *rule, Node *node);

// Builds the graph of a rule's test into an empty one. Its outputs are the named nodes that nothing reads.
void build_test_graph(Graph *graph, const RuleTest *test);
