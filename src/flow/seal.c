// Makes a rewritten graph fit to write: the outputs get their names back, and stale hints go.
#include "flow/boundary.h"

#include "flow/inputs.h"
#include "flow/tensor_names.h"
#include "flow/wiring.h"
#include "graph/infer.h"

// The outputs that must come from the node of one name, by index. There may be gaps.
typedef struct Port {
    const char *name;
    Values values;
    Node *node;
} Port;

typedef struct Ports {
    LIST(Port *) list;
    Map by_name;
} Ports;

static Ports gather_ports(Pool *pool, const Graph *graph) {
    Ports ports = {0};
    for (int i = 0; i < graph->output_names.count; i++) {
        TensorName tensor = split_tensor_name(graph->pool, graph->output_names.items[i]);
        Port *port = map_get(&ports.by_name, tensor.node);
        if (!port) {
            port = NEW(pool, Port);
            port->name = tensor.node;
            map_put(pool, &ports.by_name, port->name, port);
            PUSH(pool, ports.list, port);
        }
        while (port->values.count <= tensor.index)
            PUSH(pool, port->values, NULL);
        port->values.items[tensor.index] = node_input(graph->sink, i);
    }
    return ports;
}

static bool gives_port(const Node *node, const Port *port) {
    for (int i = 0; i < port->values.count; i++) {
        const Value *value = port->values.items[i];
        if (value && (value->node != node || value->index != i))
            return false;
    }
    return true;
}

static DType port_dtype(const Port *port, const Value *value) {
    DType dtype = stated_dtype(value) % DT_REF_OFFSET;
    if (dtype == DT_UNKNOWN)
        fail("output '%s' cannot keep its name: the dtype that '%s' gives is unknown", port->name,
             value->node->name);
    return dtype;
}

static Node *forward_port(Graph *graph, Pool *pool, Port *port) {
    Builder builder = {.graph = graph, .prefix = port->name};
    Values values = port->values;
    if (values.count == 1)
        return wire_typed(&builder, "Identity", port_dtype(port, values.items[0]), values);
    int64_t *dtypes = NEW_ARRAY(pool, int64_t, values.count);
    for (int i = 0; i < values.count; i++) {
        if (!values.items[i]) // see Boundary.is_for_file
            values.items[i] = build_constant(&builder, tensor_new(graph->pool, DT_FLOAT, SHAPE(0)));
        dtypes[i] = port_dtype(port, values.items[i]);
    }
    return wire_node(&builder, "IdentityN", values,
                     ATTRS(attr_new_list(graph->pool, "T", ATTR_TYPE, dtypes, values.count)));
}

static void name_outputs(Graph *graph, Pool *pool) {
    Ports ports = gather_ports(pool, graph);
    EACH (item, ports.list) {
        Port *port = *item;
        port->node = node_named(graph, port->name);
        if (port->node && gives_port(port->node, port))
            continue;
        if (port->node && is_model_input(port->node))
            fail("'%s' cannot name both an input and another tensor that is an output", port->name);
        port->node = forward_port(graph, pool, port);
        node_rename(graph, port->node, port->name);
    }
    for (int i = 0; i < graph->output_names.count; i++) {
        TensorName tensor = split_tensor_name(pool, graph->output_names.items[i]);
        const Port *port = map_get(&ports.by_name, tensor.node);
        node_set_input(graph->sink, i, node_output(graph, port->node, tensor.index));
    }
}

static void mend_colocation(Graph *graph, Pool *pool, Node *node) {
    static const char prefix[] = "loc:@";
    const Attr *attr = attrs_find(&node->attrs, "_class");
    if (!attr || attr->kind != ATTR_STRING)
        return;
    LIST(Bytes) kept = {0};
    for (int i = 0; i < attr->count; i++) {
        const char *entry = attr->strings[i].data;
        if (!starts_with(entry, prefix) || node_named(graph, entry + strlen(prefix)))
            PUSH(pool, kept, attr->strings[i]);
    }
    if (kept.count == 0)
        node_remove_attr(graph, node, "_class");
    else if (kept.count < attr->count)
        node_set_attr(graph, node, attr_new_list(graph->pool, "_class", ATTR_STRING, kept.items, kept.count));
}

static bool shape_hints_hold(const Node *node, const Attr *hints) {
    if (!node->op->signature)
        return true;
    if (hints->count != node->output_count)
        return false;
    for (int i = 0; hints->kind == ATTR_SHAPE && i < hints->count; i++)
        if (shapes_differ(&hints->shapes[i], &node->outputs[i]->type.shape))
            return false;
    return true;
}

static void restore_fixed_inputs(Graph *graph) {
    EACH (fixed, graph->fixed_inputs) {
        if (node_named(graph, (*fixed)->name))
            continue;
        Builder builder = {.graph = graph, .prefix = (*fixed)->name};
        Node *node = build_constant(&builder, literal_expand(graph->pool, (*fixed)->tensors))->node;
        node_set_attr(graph, node, attr_of_bool(graph->pool, FIXED_INPUT_ATTR, true));
        node_rename(graph, node, (*fixed)->name);
    }
}

void seal_boundary(Graph *graph) {
    Pool *pool = pool_new(graph->pool);
    name_outputs(graph, pool);
    graph_prune(graph);
    restore_fixed_inputs(graph);
    infer_graph(graph);
    EACH_NODE (node, graph) {
        mend_colocation(graph, pool, node);
        const Attr *hints = attrs_find(&node->attrs, "_output_shapes");
        if (hints && !shape_hints_hold(node, hints))
            node_remove_attr(graph, node, "_output_shapes");
    }
    pool_free(pool);
}
