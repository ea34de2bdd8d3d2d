#include "pipeline/fused_calls.h"

#include "flow/flow.h"
#include "graph/infer.h"

enum { MAX_CALL_DEPTH = 64 };

#define READY_ATTR "_ready"

typedef enum Calls { ALL_CALLS, CALLS_IN_SCOPES, READY_CALLS } Calls;

// Puts a node of another op, but with the same name, edges and outputs, in the node's place.
static void swap_op(Graph *graph, Node *node, const Op *op, Attrs attrs) {
    Node *swapped = node_new(graph, op->name, op, attrs, node->input_count);
    swapped->device = node->device;
    swapped->origin = node->origin;
    for (int i = 0; i < node->input_count; i++)
        node_set_input(swapped, i, node_input(node, i));
    for (int i = 0; i < node->controls.count; i++)
        node_add_control(graph, swapped, node_control(node, i));
    for (int i = 0; i < node->output_count; i++) {
        value_replace(node->outputs[i], node_output(graph, swapped, i));
        swapped->outputs[i]->type = node->outputs[i]->type;
    }
    node_move_waiters(graph, node, swapped);
    node_remove(graph, node);
    node_rename(graph, swapped, node->name);
}

// ---- Reading

static const Op *fused_op_behind(Module *module, const Function *function) {
    const char *name = function->signature->name, *underscore = strrchr(name, '_');
    const Op *op =
        underscore ? op_named(module->ops, pool_substring(module->pool, name, (size_t)(underscore - name)))
                   : NULL;
    bool fits = op && (op->flags & OP_FUSED) &&
                op->signature->inputs.count == function->signature->inputs.count &&
                op->signature->outputs.count == function->signature->outputs.count;
    return fits && function_stem(module, function) ? op : NULL;
}

// The function's labels say what it computes. What the node may state does not, since the body ignores it.
static Attrs attrs_from_labels(Pool *pool, const Op *op, const Signature *labelled) {
    Attrs attrs = {0};
    EACH (label, labelled->attrs)
        if (label->default_value)
            PUSH(pool, attrs, label->default_value);
    DType *dtypes = NEW_ARRAY(pool, DType, labelled->inputs.count);
    for (int i = 0; i < labelled->inputs.count; i++)
        dtypes[i] = labelled->inputs.items[i].dtype;
    derive_attrs(pool, op->signature, dtypes, labelled->inputs.count, &attrs);
    return attrs;
}

static void read_calls(Graph *graph, bool only_ready) {
    Module *module = graph->module;
    Map fused = {0};
    EACH (function, module->functions) {
        const Op *op = fused_op_behind(module, *function);
        if (op)
            map_put(module->pool, &fused, (*function)->signature->name, (void *)op);
    }
    for (Node *node = fused.entries ? graph->first : NULL; node; node = node->next) {
        const Op *op = map_get(&fused, node->op->name);
        if (op && node->input_count == op->signature->inputs.count &&
            (!only_ready || attrs_find(&node->attrs, READY_ATTR)))
            swap_op(graph, node, op, attrs_from_labels(module->pool, op, node->op->signature));
    }
}

void read_calls_as_fused(Graph *graph) {
    read_calls(graph, false);
}

void read_ready_calls(Graph *graph) {
    read_calls(graph, true);
}

// ---- Writing

static void define(Graph *graph, const RuleSet *rules) {
    apply_rules(graph, rules, STAGE_DEFINE, STAGE_DEFINE, &(Progress){0});
    EACH_NODE (node, graph)
        if (has_flag(node, OP_FUSED))
            fail("node '%s' cannot be written: no rule of the `define` stage fits this %s%s%s", node->name,
                 node->op->name, node->fault ? ", as " : "", node->fault ? node->fault : "");
}

static Attrs labels_of(Pool *pool, const Node *node) {
    Attrs labels = {0};
    EACH (spec, node->op->signature->attrs) {
        const Attr *attr = node_attr(node, spec->name);
        if (attr && !spec->is_derived && !(spec->default_value && attrs_equal(attr, spec->default_value)))
            PUSH(pool, labels, attr);
    }
    return labels;
}

static Shape without_symbols(Shape shape) {
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = dim_known(shape.dims[axis]) ? shape.dims[axis] : DIM_UNKNOWN;
    return shape;
}

static const Function *make_definition(Module *module, const RuleSet *rules, const Node *node) {
    Graph *body = graph_new(module);
    Pool *pool = module->pool;
    Node *copy = node_new(body, node->name, node->op, node->attrs, node->input_count);
    Values inputs = {0};
    for (int i = 0; i < node->input_count; i++) {
        const Type *type = &node_input(node, i)->type;
        DType dtype = argument_dtype(node, &node->op->signature->inputs.items[i], 0);
        Shape shape = without_symbols(type->shape);
        Node *input = build_node(
            &(Builder){body, "input"}, "Placeholder", NO_VALUES,
            ATTRS(attr_of_type(pool, "dtype", dtype), attr_new(pool, "shape", ATTR_SHAPE, &shape)));
        node_set_input(copy, i, input->outputs[0]);
        PUSH(pool, body->inputs, input);
        PUSH(pool, inputs, input->outputs[0]);
    }
    graph_set_outputs(body, (Values){copy->outputs, copy->output_count}, (Names){0});
    define(body, rules);
    lower_loops(body);
    infer_graph(body);
    Values outputs = {0};
    for (int i = 0; i < body->sink->input_count; i++)
        PUSH(pool, outputs, node_input(body->sink, i));
    return outline_function(body, node->op->name, inputs, outputs, labels_of(pool, node));
}

// All that a definition can depend on.
static const char *definition_key(Pool *pool, const Node *node) {
    Text key = {.pool = pool};
    text_add(&key, "%s", node->op->name);
    EACH (attr, node->attrs) {
        text_add(&key, " %s=", (*attr)->name);
        attr_describe(&key, *attr);
        for (int i = 0; (*attr)->kind == ATTR_FLOAT && i < (*attr)->count; i++)
            text_add(&key, " %a", (*attr)->floats[i]);
    }
    for (int i = 0; i < node->input_count; i++)
        text_add(&key, " %s", shape_text(&node_input(node, i)->type.shape).text);
    return text_string(&key);
}

static void make_calls(Graph *graph, const RuleSet *rules, Calls calls) {
    Pool *pool = graph->pool;
    Map definitions = {0};
    EACH_NODE (node, graph) {
        if (!has_flag(node, OP_FUSED) || (calls == CALLS_IN_SCOPES && !node->scope))
            continue;
        const char *key = definition_key(pool, node);
        const Function *function = map_get(&definitions, key);
        if (!function)
            map_put(pool, &definitions, key,
                    (void *)(function = make_definition(graph->module, rules, node)));
        Attrs attrs = labels_of(pool, node);
        PUSH(pool, attrs, attr_of_bool(pool, "_noinline", true)); // TensorFlow 1.14 needs it inside loops
        if (calls == READY_CALLS)
            PUSH(pool, attrs, attr_of_bool(pool, READY_ATTR, true));
        swap_op(graph, node, op_named(graph->module->ops, function->signature->name), attrs);
    }
}

void write_fused_as_calls(Graph *graph, const RuleSet *rules) {
    make_calls(graph, rules, ALL_CALLS);
}

void write_fused_as_ready(Graph *graph, const RuleSet *rules) {
    make_calls(graph, rules, READY_CALLS);
}

// Spelled out in place, a definition's work on the weights is folded. Inside a loop or a branch that would
// take parts of it out, so there it is made a function first.
void write_fused_inline(Graph *graph, const RuleSet *rules) {
    make_calls(graph, rules, CALLS_IN_SCOPES);
    define(graph, rules);
    for (int depth = 0;; depth++) {
        Nodes calls = {0};
        EACH_NODE (node, graph)
            if (called_function(graph->module, node))
                PUSH(graph->pool, calls, node);
        if (calls.count == 0)
            return;
        if (depth == MAX_CALL_DEPTH)
            fail("node '%s' cannot be inlined: %s calls itself, or calls nest more than %d deep",
                 calls.items[0]->name, calls.items[0]->op->name, MAX_CALL_DEPTH);
        EACH (call, calls)
            inline_call(graph, *call);
        graph_prune(graph);
        infer_graph(graph);
    }
}
