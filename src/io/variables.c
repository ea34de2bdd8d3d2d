// A variable's handle, or in older graphs a reference to it, passes through Identity and control flow to the
// nodes that read or write it. The constant takes the same way, so it is in the right frame and dead where
// the handle was.
#include "io/variables.h"

#include "graph.pb-c.h"
#include "graph/build.h"
#include "io/model.h"
#include "io/training.h"

// ---- Freezing

// A value that stands for a variable.
typedef struct Handle {
    Value *value;
    Node *variable;
    DType dtype;
    bool is_idle; // nothing comes of the variable's value, so writing to it changes no result
} Handle;

typedef struct Freezer {
    Graph *graph;
    Pool *pool;
    LIST(Handle) handles;
    Map is_handle; // by Value
} Freezer;

static const char *without_ref(const Node *node) {
    return node->op->name + (starts_with(node->op->name, "Ref") ? strlen("Ref") : 0);
}

// How many outputs, from `*first` on, hand on what comes in by this edge.
static int passed_on(const Use *use, int *first) {
    const Node *node = use->reader;
    const char *op = without_ref(node);
    int input = (int)(use - node->inputs);
    *first = same_text(op, "IdentityN") ? input : 0;
    if (same_text(op, "Switch"))
        return input == 0 ? 2 : 0;
    static const char *const passers[] = {"Identity", "IdentityN", "Enter", "Merge", "NextIteration", "Exit"};
    for (int i = 0; i < COUNT_OF(passers); i++)
        if (same_text(op, passers[i]))
            return *first < node->output_count;
    return 0;
}

// The op that does for a tensor what the node does for a resource, or NULL.
static const char *tensor_op(const Node *node) {
    if (is_op(node, "ReadVariableOp") && node->input_count == 1)
        return "Identity";
    if (is_op(node, "VariableShape") && node->input_count == 1)
        return "Shape";
    if (is_op(node, "ResourceGather") && node->input_count == 2)
        return "GatherV2";
    return is_op(node, "ResourceGatherNd") && node->input_count == 2 ? "GatherNd" : NULL;
}

static void add_handle(Freezer *freezer, Handle handle) {
    if (map_get_bytes(&freezer->is_handle, &handle.value, sizeof(Value *)))
        return;
    map_put_bytes(freezer->pool, &freezer->is_handle,
                  pool_copy(freezer->pool, &handle.value, sizeof(Value *)), sizeof(Value *), freezer);
    PUSH(freezer->pool, freezer->handles, handle);
}

// What was noted of a node's outputs, or of where it must be placed, was true only of the handle.
static void forget_handle(Graph *graph, Node *node) {
    node_remove_attr(graph, node, "_output_shapes");
    node_remove_attr(graph, node, "_handle_shapes");
    node_remove_attr(graph, node, "_handle_dtypes");
    node_remove_attr(graph, node, "_class");
    node->source = NULL;
}

static void retype_passer(Graph *graph, Node *node, int output, DType dtype) {
    const Attr *old = node_attr(node, "T");
    if (old && old->is_list && old->kind == ATTR_TYPE && output < old->count) {
        int64_t *dtypes = pool_copy(graph->pool, old->ints, (size_t)old->count * sizeof *dtypes);
        dtypes[output] = dtype;
        node_set_attr(graph, node, attr_new_list(graph->pool, "T", ATTR_TYPE, dtypes, old->count));
    } else {
        node_set_attr(graph, node, attr_of_type(graph->pool, "T", dtype));
    }
    node->op = op_named(graph->module->ops, without_ref(node));
    forget_handle(graph, node);
}

// Gives a node of the op `op` the inputs, the name and the place of `node`. It has `extra` inputs still to be
// set.
static Node *replace_op(Graph *graph, Node *node, const char *op, Attrs attrs, int extra) {
    Node *plain =
        node_new(graph, node->name, op_named(graph->module->ops, op), attrs, node->input_count + extra);
    plain->device = node->device;
    for (int i = 0; i < node->input_count; i++)
        node_set_input(plain, i, node_input(node, i));
    for (int i = 0; i < node->controls.count; i++)
        node_add_control(graph, plain, node_control(node, i));
    if (node->output_count > 0)
        value_replace(node->outputs[0], plain->outputs[0]);
    node_move_waiters(graph, node, plain);
    node_remove(graph, node);
    node_rename(graph, plain, node->name);
    return plain;
}

static void replace_reader(Graph *graph, Node *node, DType dtype) {
    Pool *pool = graph->pool;
    const char *op = tensor_op(node);
    Attrs attrs = {0};
    PUSH(pool, attrs, attr_of_type(pool, starts_with(op, "Gather") ? "Tparams" : "T", dtype));
    static const char *const kept[] = {"Tindices", "out_type", "batch_dims"};
    for (int i = 0; i < COUNT_OF(kept); i++)
        if (attrs_find(&node->attrs, kept[i]))
            PUSH(pool, attrs, attrs_find(&node->attrs, kept[i]));
    if (!same_text(op, "GatherV2")) {
        (void)replace_op(graph, node, op, attrs, 0);
        return;
    }
    PUSH(pool, attrs, attr_of_type(pool, "Taxis", DT_INT32));
    Node *gather = replace_op(graph, node, op, attrs, 1);
    Builder builder = builder_near(graph, gather);
    Value *axis = build_int(&builder, attr_int(gather, "batch_dims"));
    if (!is_op(node_input(gather, 0)->node, "Const")) // this puts the axis in the gather's frame
        node_add_control(graph, axis->node, node_input(gather, 0)->node);
    node_set_input(gather, 2, axis);
}

static bool is_plain_write(const Node *node) {
    return starts_with(node->op->name, "Assign") && ends_with(node->op->name, "VariableOp") &&
           node->input_count == 2;
}

// What waits for the write still waits for the same inputs.
static void drop_write(Graph *graph, Node *node, DType dtype) {
    const Attr *dtypes = attr_new_list(graph->pool, "T", ATTR_TYPE, (int64_t[]){dtype, dtype}, 2);
    (void)replace_op(graph, node, "IdentityN", ATTRS(dtypes), 0);
}

static void pass_handle(Freezer *freezer, Handle handle, Node *passer, int first, int count) {
    retype_passer(freezer->graph, passer, first, handle.dtype);
    handle.is_idle = handle.is_idle && !is_op(passer, "Merge"); // it may now be another variable
    for (int i = first; i < first + count; i++) {
        handle.value = node_output(freezer->graph, passer, i);
        add_handle(freezer, handle);
    }
}

static void follow_use(Freezer *freezer, Handle handle, Use *use) {
    Node *reader = use->reader;
    bool is_resource = is_op(handle.variable, "VarHandleOp");
    bool is_first = use == &reader->inputs[0];
    int first = 0;
    int count = passed_on(use, &first);
    // An Identity of a reference gives a plain tensor.
    if (count > 0 && (is_resource || starts_with(reader->op->name, "Ref")))
        pass_handle(freezer, handle, reader, first, count);
    else if (is_resource && is_first && tensor_op(reader))
        replace_reader(freezer->graph, reader, handle.dtype);
    else if (is_resource && is_first && handle.is_idle && is_plain_write(reader))
        drop_write(freezer->graph, reader, handle.dtype);
    else if (is_resource || writes_variable(reader))
        use_set(use, handle.variable->outputs[0]);
}

static void follow_handle(Freezer *freezer, Handle handle) {
    LIST(Use *) uses = {0};
    EACH_USE (use, handle.value)
        PUSH(freezer->pool, uses, use);
    EACH (use, uses)
        if ((*use)->reader != freezer->graph->sink && !(*use)->reader->is_removed)
            follow_use(freezer, handle, *use);
}

static Node *make_constant(Graph *graph, Node *variable, const Tensor *value) {
    DType dtype = attr_type(variable, "dtype");
    const Shape *shape = attr_single(variable, "shape", ATTR_SHAPE)->shapes;
    // Old graphs state an unknown shape as that of a scalar.
    if (value->dtype != dtype || (shape->rank > 0 && shapes_differ(shape, &value->shape)))
        fail("variable '%s' is %s%s in the graph, but %s%s in the checkpoint", variable->name,
             dtype_name(dtype), shape_text(shape).text, dtype_name(value->dtype),
             shape_text(&value->shape).text);
    Attrs attrs =
        ATTRS(attr_of_type(graph->pool, "dtype", dtype), attr_of_tensor(graph->pool, "value", value));
    Node *constant = node_new(graph, variable->name, op_named(graph->module->ops, "Const"), attrs, 0);
    node_rename(graph, constant, variable->name);
    value_replace(variable->outputs[0], constant->outputs[0]);
    node_move_waiters(graph, variable, constant);
    return constant;
}

void freeze_variables(Graph *graph, const Tensor *(*load)(const Node *variable, void *), void *argument) {
    Freezer freezer = {.graph = graph, .pool = pool_new(graph->pool)};
    Nodes variables = {0};
    EACH_NODE (node, graph)
        if (is_variable(node))
            PUSH(freezer.pool, variables, node);
    const bool *is_valued = find_valued_nodes(freezer.pool, graph);
    EACH (item, variables) {
        Node *variable = *item;
        const Tensor *value = load(variable, argument);
        if (!value)
            continue;
        Node *constant = make_constant(graph, variable, value);
        add_handle(&freezer,
                   (Handle){constant->outputs[0], variable, value->dtype, !is_valued[variable->id]});
    }
    for (int i = 0; i < freezer.handles.count; i++)
        follow_handle(&freezer, freezer.handles.items[i]);
    pool_free(freezer.pool);
}

// ---- Graphs that are not frozen

// A frozen variable that a node still needs has given its name to its constant.
static void refuse_if_frozen(const Node *variable) {
    const NodeDef *source = variable->source;
    if (!source || same_text(source->name, variable->name) || !variable->outputs[0]->uses)
        return;
    const Node *user = variable->outputs[0]->uses->reader;
    fail("the outputs need '%s' (%s), which %s the variable '%s', so they cannot be frozen; name others with "
         "--outputs, turn training off with --set, or export the model with its state as inputs and outputs",
         user->name, user->op->name, writes_variable(user) ? "changes" : "holds on to", source->name);
}

void require_frozen(const Graph *graph) {
    const Node *first = NULL;
    EACH_NODE (node, graph) {
        if (!is_variable(node))
            continue;
        refuse_if_frozen(node);
        first = first ? first : node;
    }
    if (first)
        fail("the graph still has variables, such as '%s', and no values for them; give a SavedModel's "
             "folder, or "
             "a .meta file beside a checkpoint that has them",
             first->name);
}
