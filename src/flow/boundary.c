// Settles a graph's inputs and outputs from what the user asked for, and from the graph where they did not.
#include "flow/boundary.h"

#include "flow/inputs.h"
#include "flow/tensor_names.h"
#include "flow/wiring.h"
#include "graph/infer.h"
#include "graph/scope.h"

typedef struct Settling {
    Graph *graph;
    const Boundary *boundary;
    Pool *pool;
    Nodes inputs;
    Map is_input;  // by node
    Map defaulted; // by name: the inputs that took their defaults, and are Identity nodes now
    Values outputs;
    Names output_names;
} Settling;

static const Alias *find_alias(const Module *module, const char *key, bool is_output) {
    EACH (alias, module->aliases)
        if (alias->is_output == is_output && same_text(alias->key, key))
            return alias;
    return NULL;
}

static bool has_signature(const Module *module) {
    EACH (alias, module->aliases)
        if (alias->is_output)
            return true;
    return false;
}

// A signature may use one key for an input and for an output, and a key may be the name of some other node.
static Value *find_tensor(Graph *graph, const char *name, bool is_output) {
    const Alias *alias = find_alias(graph->module, name, is_output);
    if (!alias)
        return value_named(graph, name);
    TensorName tensor = split_tensor_name(graph->pool, alias->tensor);
    Node *node = node_named(graph, tensor.node);
    if (!node)
        fail("the signature's '%s' is '%s', which the graph does not have", name, alias->tensor);
    return node_output(graph, node, tensor.index);
}

// The signature key that a name spells, with or without ":0"; or the name itself.
static const char *key_or_name(Graph *graph, const char *name, bool is_output) {
    TensorName tensor = split_tensor_name(graph->pool, name);
    return tensor.index == 0 && find_alias(graph->module, tensor.node, is_output) ? tensor.node : name;
}

// ---- Outputs

static void add_output(Settling *settling, Value *value, const char *name) {
    PUSH(settling->pool, settling->outputs, value);
    PUSH(settling->pool, settling->output_names, name ? name : value_name(settling->graph->pool, value));
}

static void add_named_output(Settling *settling, const char *asked) {
    Graph *graph = settling->graph;
    const char *name = key_or_name(graph, asked, true);
    if (find_alias(graph->module, name, true)) {
        const char *legal = legal_node_name(graph->pool, name);
        bool is_taken = find_alias(graph->module, name, false);
        add_output(settling, find_tensor(graph, name, true),
                   is_taken ? pool_format(graph->pool, "%s_out", legal) : legal);
        return;
    }
    Node *node = node_named(graph, name);
    if (node && node->op->signature && node->output_count == 0)
        node_add_control(graph, graph->sink, node);
    else
        add_output(settling, value_named(graph, name), NULL);
}

static void add_lower_outputs(Settling *settling) {
    Map seen = {0};
    EACH (name, settling->output_names)
        map_put(settling->pool, &seen, *name, settling);
    for (int i = 0, count = settling->outputs.count; i < count; i++) {
        Value *value = settling->outputs.items[i];
        if (split_tensor_name(settling->pool, settling->output_names.items[i]).index == 0 ||
            is_op(value->node, "Switch")) // its two sides are never there together
            continue;
        for (int index = 0; index < value->index; index++) {
            Value *lower = node_output(settling->graph, value->node, index);
            const char *name = value_name(settling->graph->pool, lower);
            if (!map_get(&seen, name))
                add_output(settling, lower, name);
            map_put(settling->pool, &seen, name, settling);
        }
    }
}

static bool has_control_flow(const Graph *graph) {
    EACH_NODE (node, graph)
        if (has_flag(node, OP_FLOW) && !is_model_input(node))
            return true;
    return false;
}

static void add_unread_nodes(Settling *settling) {
    Graph *graph = settling->graph;
    if (has_control_flow(graph))
        infer_scopes(settling->pool, graph);
    EACH_NODE (node, graph) {
        if (node_is_read(node) || is_model_input(node) || is_fixed_input(node))
            continue;
        if (!node->op->signature)
            node_output(graph, node, 0); // an unknown op is taken to give something
        if (node->output_count == 0 || node->outputs[0]->scope)
            node_add_control(graph, graph->sink, node);
        else
            for (int i = 0; i < node->output_count; i++)
                add_output(settling, node->outputs[i], NULL);
    }
}

static void add_named_identities(Settling *settling) {
    Graph *graph = settling->graph;
    bool *varies = NEW_ARRAY(settling->pool, bool, graph->id_limit);
    Nodes order = infer_scopes(settling->pool, graph);
    EACH (item, order) {
        Node *node = *item;
        varies[node->id] = is_model_input(node) || has_flag(node, OP_STATEFUL) || is_op(node, "Merge");
        for (int i = 0; i < node->input_count; i++)
            varies[node->id] |= varies[node_input(node, i)->node->id];
        if (is_op(node, "Identity") && varies[node->id] && !node->scope &&
            !map_get(&settling->defaulted, node->name) && !value_is_output(graph, node->outputs[0]) &&
            !is_generated_name(settling->pool, node->name))
            add_output(settling, node->outputs[0], NULL);
    }
}

static void set_outputs(Settling *settling) {
    graph_set_outputs(settling->graph, settling->outputs, settling->output_names);
}

// Cuts and fixed values move the sink's edges.
static void reread_outputs(Settling *settling) {
    for (int i = 0; i < settling->outputs.count; i++)
        settling->outputs.items[i] = node_input(settling->graph->sink, i);
}

// ---- Inputs

static void add_input(Settling *settling, Node *node) {
    if (map_get_bytes(&settling->is_input, &node->id, sizeof node->id))
        return;
    map_put_bytes(settling->pool, &settling->is_input, &node->id, sizeof node->id, node);
    PUSH(settling->pool, settling->inputs, node);
}

// A tensor that the boundary names, found before any cut moves a name.
typedef struct Named {
    const char *name;
    Value *value;
} Named;

typedef LIST(Named) NamedList;

static void look_up(Settling *settling, NamedList *list, const char *asked) {
    const char *name = key_or_name(settling->graph, asked, false);
    PUSH(settling->pool, *list, (Named){name, find_tensor(settling->graph, name, false)});
}

static void follow_cut(NamedList list, const Value *old, Value *cut) {
    EACH (item, list)
        if (item->value == old)
            item->value = cut;
}

static void cut_all(Graph *graph, NamedList named, NamedList shaped) {
    bool has_inner = false;
    EACH (item, named)
        has_inner |= !is_model_input(item->value->node);
    if (has_inner)
        infer_graph(graph);
    EACH (item, named) {
        Value *old = item->value, *cut = node_output(graph, cut_at(graph, old), 0);
        follow_cut(named, old, cut);
        follow_cut(shaped, old, cut);
    }
}

static void fix_shapes(Settling *settling, NamedList shaped) {
    for (int i = 0; i < shaped.count; i++) {
        Node *node = shaped.items[i].value->node;
        if (!is_model_input(node))
            fail("cannot fix the shape of '%s', which is not an input", shaped.items[i].name);
        fix_shape(settling->graph, node, &settling->boundary->shapes.items[i].shape);
    }
}

// The signature's inputs take its keys as names, but for those that the user calls by their own.
static void add_signature_inputs(Settling *settling, NamedList keyed, NamedList named) {
    EACH (item, keyed) {
        Node *node = item->value->node;
        bool is_called_otherwise = false;
        EACH (input, named)
            is_called_otherwise |= input->value == item->value && !same_text(input->name, item->name);
        if (node->is_removed || is_called_otherwise || !is_model_input(node))
            continue;
        node_rename(settling->graph, node, legal_node_name(settling->graph->pool, item->name));
        if (!settling->boundary->has_inputs && !settling->boundary->outputs.count)
            add_input(settling, node);
    }
}

static void settle_named_inputs(Settling *settling) {
    Graph *graph = settling->graph;
    const Boundary *boundary = settling->boundary;
    NamedList named = {0}, shaped = {0}, keyed = {0};
    EACH (name, boundary->inputs)
        look_up(settling, &named, *name);
    EACH (fixed, boundary->values)
        look_up(settling, &named, fixed->tensor);
    EACH (fixed, boundary->shapes)
        look_up(settling, &shaped, fixed->tensor);
    int asked_count = named.count;
    EACH (alias, graph->module->aliases) {
        if (alias->is_output || !node_named(graph, split_tensor_name(settling->pool, alias->tensor).node))
            continue;
        look_up(settling, &keyed, alias->key);
        if (!is_model_input(keyed.items[keyed.count - 1].value->node) && !boundary->has_inputs)
            look_up(settling, &named, alias->key); // a signature may feed an inner tensor
    }

    cut_all(graph, named, shaped);
    fix_shapes(settling, shaped);
    for (int i = 0; i < named.count; i++) {
        Named *item = &named.items[i];
        Node *node = item->value->node;
        if (node->is_removed)
            continue;
        if (find_alias(graph->module, item->name, false))
            node_rename(graph, node, legal_node_name(graph->pool, item->name));
        if (i >= boundary->inputs.count && i < asked_count)
            fix_value(graph, node, boundary->values.items[i - boundary->inputs.count].text);
        else
            add_input(settling, node);
    }
    add_signature_inputs(settling, keyed, named);
}

static void keep_inputs(Settling *settling) {
    Graph *graph = settling->graph;
    graph->inputs = (Nodes){0};
    EACH (node, settling->inputs)
        if (!(*node)->is_removed)
            PUSH(graph->pool, graph->inputs, *node);
}

static void take_defaults(Settling *settling) {
    EACH_NODE (node, settling->graph) {
        if (!is_op(node, "PlaceholderWithDefault") || node->input_count != 1)
            continue;
        map_put(settling->pool, &settling->defaulted, node->name, settling);
        take_default(settling->graph, node);
    }
}

static void add_other_inputs(Settling *settling) {
    EACH_NODE (node, settling->graph)
        if (is_model_input(node) &&
            (node_is_read(node) || !starts_with(node->name, "unused_control_flow_input")))
            add_input(settling, node);
}

// Once a fixed value decides a branch, nodes that were kept only for being in it have no more reason to stay.
static void drop_decided_strays(Settling *settling) {
    Graph *graph = settling->graph;
    Nodes strays = {0};
    for (int i = 0; i < graph->sink->controls.count; i++)
        PUSH(settling->pool, strays, node_control(graph->sink, i));
    if (strays.count)
        infer_graph(graph);
    EACH (item, strays) {
        Node *node = *item;
        if (scope_is_dead(node->scope) || (!node->scope && node->output_count && !node->has_effects))
            node_remove_control(graph->sink, node);
    }
}

static void note_fixed_inputs(Settling *settling) {
    Graph *graph = settling->graph;
    for (const Node *node = settling->defaulted.entries ? graph->first : NULL; node; node = node->next) {
        const Node *source =
            map_get(&settling->defaulted, node->name) ? skip_identities(node->outputs[0])->node : node;
        const Literal *value = source != node && is_op(source, "Const")
                                   ? attr_single(source, "value", ATTR_TENSOR)->tensors
                                   : NULL;
        if (value && value->tensor.shape.rank == 0 && dtype_is_real(value->tensor.dtype))
            PUSH(graph->pool, graph->fixed_inputs, attr_new(graph->pool, node->name, ATTR_TENSOR, value));
    }
}

void apply_boundary(Graph *graph, const Boundary *boundary) {
    Settling settling = {.graph = graph, .boundary = boundary, .pool = pool_new(graph->pool)};
    Module *module = graph->module;
    bool is_guessed = !boundary->outputs.count && !has_signature(module);

    graph_set_outputs(graph, NO_VALUES, (Names){0});
    while (graph->sink->controls.count)
        node_remove_control(graph->sink, node_control(graph->sink, 0));
    EACH (name, boundary->outputs)
        add_named_output(&settling, *name);
    EACH (alias, module->aliases)
        if (alias->is_output && !boundary->outputs.count)
            add_named_output(&settling, alias->key);
    if (is_guessed)
        add_unread_nodes(&settling);
    else if (boundary->is_for_file)
        add_lower_outputs(&settling);
    set_outputs(&settling);

    settle_named_inputs(&settling);
    if (boundary->has_inputs)
        take_defaults(&settling);
    else if (is_guessed)
        add_other_inputs(&settling);
    if (boundary->has_inputs || boundary->values.count)
        drop_decided_strays(&settling);
    keep_inputs(&settling);
    graph_prune(graph);
    note_fixed_inputs(&settling);
    add_other_inputs(&settling);
    keep_inputs(&settling);

    if (is_guessed) { // after the cuts, so that what lies before one is not brought back
        reread_outputs(&settling);
        add_named_identities(&settling);
        set_outputs(&settling);
    }
    if (graph == module->graph)
        module->aliases = (__typeof__(module->aliases)){0}; // the keys are the names now
    pool_free(settling.pool);
}
