// Walks over whole graphs. They keep their own stacks, since a graph may be millions of nodes deep.
#include "graph/graph.h"

bool is_back_edge(const Use *use) {
    const Node *reader = use->reader;
    if (use->value && use->value->index != CONTROL_INDEX && is_next_iteration(use->value->node))
        return true;
    return reader->input_count > 1 && use == &reader->inputs[1] && is_op(reader, "Carry");
}

typedef enum Mark { UNSEEN, OPEN, DONE } Mark;

typedef struct Visit {
    Node *node;
    int edge;
} Visit;

Nodes graph_order(Pool *pool, const Graph *graph) {
    Nodes order = {.items = NEW_ARRAY(pool, Node *, graph->node_count), .capacity = graph->node_count};
    Pool *scratch = pool_new(pool);
    unsigned char *marks = NEW_ARRAY(scratch, unsigned char, graph->id_limit);
    LIST(Visit) stack = {0};
    EACH_NODE (start, graph) {
        if (marks[start->id] == UNSEEN)
            PUSH(scratch, stack, (Visit){start});
        while (stack.count) {
            Visit *visit = &stack.items[stack.count - 1];
            marks[visit->node->id] = OPEN;
            if (visit->edge == node_edge_count(visit->node)) {
                marks[visit->node->id] = DONE;
                PUSH(pool, order, POP(stack).node);
                continue;
            }
            const Use *use = node_edge(visit->node, visit->edge++);
            Node *source = use->value->node;
            if (marks[source->id] == DONE || is_back_edge(use))
                continue;
            if (marks[source->id] == OPEN)
                fail("node '%s' depends on itself, through '%s', and not by way of a loop", source->name,
                     visit->node->name);
            PUSH(scratch, stack, (Visit){source});
        }
    }
    pool_free(scratch);
    return order;
}

void graph_sort(Graph *graph) {
    Pool *scratch = pool_new(graph->pool);
    Nodes order = graph_order(scratch, graph);
    graph->first = graph->last = NULL;
    EACH (node, order) {
        (*node)->previous = graph->last;
        (*node)->next = NULL;
        *(graph->last ? &graph->last->next : &graph->first) = *node;
        graph->last = *node;
    }
    pool_free(scratch);
}

bool *mark_ancestors(Pool *pool, const Graph *graph, Nodes nodes) {
    bool *marks = NEW_ARRAY(pool, bool, graph->id_limit);
    Nodes pending = {0};
    EACH (node, nodes) {
        marks[(*node)->id] = true;
        PUSH(pool, pending, *node);
    }
    while (pending.count) {
        const Node *node = POP(pending);
        for (int i = 0; i < node_edge_count(node); i++) {
            const Value *input = node_edge(node, i)->value;
            if (input && !marks[input->node->id]) {
                marks[input->node->id] = true;
                PUSH(pool, pending, input->node);
            }
        }
    }
    return marks;
}

// Without loops, whatever is read leads to the sink in the end. This looks at the nodes in order, which is
// far quicker than following edges.
static bool is_plainly_needed(const Graph *graph) {
    EACH_NODE (node, graph)
        if (!node_is_read(node) || is_next_iteration(node) ||
            (has_flag(node, OP_FLOW) && is_op(node, "Carry")))
            return false;
    return true;
}

void graph_prune(Graph *graph) {
    if (is_plainly_needed(graph))
        return;
    Pool *scratch = pool_new(graph->pool);
    Nodes roots = {0};
    PUSH(scratch, roots, graph->sink);
    EACH (input, graph->inputs)
        PUSH(scratch, roots, *input);
    const bool *needed = mark_ancestors(scratch, graph, roots);
    EACH_NODE (node, graph)
        if (!needed[node->id])
            node_remove(graph, node);
    pool_free(scratch);
}
