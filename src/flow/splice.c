// Copying a function's body into a graph, so that it runs just when the call would have.
#include "flow/splice.h"

#include "flow/wiring.h"

// What became of a node of the body.
typedef struct Copy {
    Node *node;
    const Operand *argument; // instead, for an _Arg
    bool has_effects;
} Copy;

static Operand copied_value(const Splice *splice, const Copy *copies, const Value *value) {
    const Copy *copy = &copies[value->node->id];
    if (copy->argument)
        return *copy->argument;
    return (Operand){node_output(splice->builder.graph, copy->node, value->index), true};
}

static Node *copy_node(const Builder *builder, const Node *node) {
    Graph *graph = builder->graph;
    Node *copy = node_copy(graph, node, pool_format(graph->pool, "%s/%s", builder->prefix, node->name));
    copy->origin = builder->origin;
    if (!copy->device)
        copy->device = builder->device;
    node_remove_attr(graph, copy, "_class");
    if (is_op(node, "Enter")) { // each copy of a loop needs a frame of its own
        const char *frame =
            pool_format(graph->pool, "%s/%s", builder->prefix, attr_string(node, "frame_name"));
        node_set_attr(graph, copy, attr_of_string(graph->pool, "frame_name", frame));
    }
    return copy;
}

static void connect_copy(const Splice *splice, Copy *copies, const Node *node) {
    Graph *graph = splice->builder.graph;
    Copy *copy = &copies[node->id];
    bool is_gated = !splice->gate;
    copy->has_effects = may_have_effects(splice->survey, node);
    for (int i = 0; i < node->input_count; i++) {
        Operand input = copied_value(splice, copies, node_input(node, i));
        node_set_input(copy->node, i, input.value);
        is_gated |= input.is_gated;
        copy->has_effects |= copies[node_input(node, i)->node->id].has_effects;
    }
    for (int i = 0; i < node->controls.count; i++) {
        const Copy *before = &copies[node_control(node, i)->id];
        if (before->argument)
            continue;
        node_add_control(graph, copy->node, before->node);
        is_gated = true;
        copy->has_effects |= before->has_effects;
    }
    if (!is_gated)
        node_add_control(graph, copy->node, splice->gate);
}

// A function that lists no control outputs still runs its stateful nodes.
static Node *join_effects(const Splice *splice, const Graph *body, const Copy *copies) {
    Pool *pool = splice->survey->pool;
    Nodes effects = {0};
    for (int i = 0; i < body->sink->controls.count; i++) {
        const Copy *copy = &copies[node_control(body->sink, i)->id];
        if (copy->has_effects)
            PUSH(pool, effects, copy->node);
    }
    EACH_NODE (node, body)
        if (!node_is_read(node) && copies[node->id].node && may_have_effects(splice->survey, node))
            PUSH(pool, effects, copies[node->id].node);
    return wire_join(&splice->builder, effects);
}

void splice_body(Splice *splice, const Graph *body, const DType *dtypes, int result_count) {
    Pool *pool = splice->survey->pool;
    if (body->inputs.count != splice->arguments.count || body->sink->input_count != result_count)
        fail("node '%s' gives its function %d arguments and wants %d results, but it takes %d and gives %d",
             splice->call->name, splice->arguments.count, result_count, body->inputs.count,
             body->sink->input_count);

    Copy *copies = NEW_ARRAY(pool, Copy, body->id_limit);
    for (int i = 0; i < body->inputs.count; i++)
        copies[body->inputs.items[i]->id].argument = &splice->arguments.items[i];
    Nodes order = graph_order(pool, body);
    EACH (node, order)
        if (!copies[(*node)->id].argument)
            copies[(*node)->id].node = copy_node(&splice->builder, *node);
    EACH (node, order)
        if (copies[(*node)->id].node)
            connect_copy(splice, copies, *node);

    splice->effects = join_effects(splice, body, copies);
    for (int i = 0; i < result_count; i++) {
        Operand result = copied_value(splice, copies, node_input(body->sink, i));
        Node *before = splice->effects ? splice->effects : result.is_gated ? NULL : splice->gate;
        if (before && before != result.value->node)
            result.value = wire_after(&splice->builder, dtypes[i], result.value, before);
        PUSH(pool, splice->results, result.value);
    }
}
