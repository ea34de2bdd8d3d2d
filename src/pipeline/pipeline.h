// The whole rewrite: cut, open up control flow, apply the rules, and put the graph in the target's form.
#pragma once

#include "flow/boundary.h"
#include "matcher/engine.h"

typedef enum Target {
    TARGET_TENSORFLOW,
    TARGET_STOCK,
    TARGET_RUNTIME,
    TARGET_READY,
    TARGET_RUNNING, // not for writing: fused ops stay as they are, and all control flow is in v1 form
} Target;

typedef struct RewriteOptions {
    const RuleSet *rules; // NULL only with TARGET_RUNNING, to run the graph as it stands
    Boundary boundary;
    Target target;
    Progress progress; // `stops`, `stop_after`, `observe` and `context`
    bool explains;     // fill Report.leftovers
} RewriteOptions;

typedef struct RuleCount {
    const char *rule;
    int count;
} RuleCount;

// A loop or a run of gates that stayed unfused.
typedef struct Leftover {
    const char *what;         // "the loop 'rnn/while'"
    const char *rule;         // the one that came closest, or NULL
    const char *place, *node; // "file:line:column", and where in the graph
    const char *reason;
} Leftover;

typedef struct Report {
    int nodes_before, nodes_after;
    Names inputs, outputs;
    LIST(RuleCount) fired;
    LIST(Leftover) leftovers;
} Report;

// The shipped actions and ops, for rules_load(). The caller adds paths, and any actions of its own.
RuleSources default_rule_sources(Pool *pool);

// Gives the rewritten model, in `pool`. `model` is as model_read() left it; it is not changed, and must
// outlive the result. `report` may be NULL.
Module *rewrite_model(Pool *pool, const Module *model, const RewriteOptions *options, Report *report);
// The model as rules see it, opened up and raised, once the stages up to `last` have run. It is not for
// writing.
Module *rewrite_through(Pool *pool, const Module *model, const RewriteOptions *options, Stage last);
// Puts an inferred graph into the form of TARGET_RUNNING.
void prepare_to_run(Graph *graph);
