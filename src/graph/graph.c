// Adding and removing nodes and edges.
#include "graph/graph.h"

#include <stdlib.h>

#include "graph/module.h"
#include "graph/names.h"

// A few bytes of a file can ask for a great many outputs, so a module has a limit as well as each node.
enum { MAX_OUTPUTS = 1 << 20, FEW_OUTPUTS = 64, MAX_MANY_OUTPUTS = 1 << 22 };

Graph *graph_new(Module *module) {
    Graph *graph = NEW(module->pool, Graph);
    *graph = (Graph){.module = module, .pool = module->pool, .sink = NEW(module->pool, Node), .id_limit = 1};
    *graph->sink = (Node){.name = "the outputs", .op = op_named(module->ops, "_Sink")};
    return graph;
}

// The room for a node's outputs. It doubles, as an unknown op may get them one at a time.
static int64_t output_room(int64_t count) {
    int64_t room = count > 0;
    while (room < count)
        room *= 2;
    return room;
}

static void add_outputs(Graph *graph, Node *node, int64_t count) {
    if (count > MAX_OUTPUTS)
        fail("node '%s' would have %lld outputs; the limit is %d", node->name, (long long)count, MAX_OUTPUTS);
    int64_t added_count = count - node->output_count;
    if (count > FEW_OUTPUTS && (graph->module->many_outputs += added_count) > MAX_MANY_OUTPUTS)
        fail("node '%s' takes the nodes with many outputs past the limit of %d in all", node->name,
             MAX_MANY_OUTPUTS);
    if (count > output_room(node->output_count)) {
        Value **outputs = NEW_ARRAY(graph->pool, Value *, output_room(count));
        for (int i = 0; i < node->output_count; i++)
            outputs[i] = node->outputs[i];
        node->outputs = outputs;
    }
    Value *added = NEW_ARRAY(graph->module->value_pool, Value, added_count);
    for (int i = node->output_count; i < count; i++) {
        *added = (Value){.node = node, .index = i, .type.shape = UNKNOWN_SHAPE};
        node->outputs[i] = added++;
    }
    node->output_count = (int)count;
}

static void add_stated_outputs(Graph *graph, Node *node) {
    int64_t count = 0;
    if (node->op->signature)
        EACH (output, node->op->signature->outputs)
            count += argument_count(node, output);
    add_outputs(graph, node, count);
}

static void make_inputs(Graph *graph, Node *node, int count) {
    node->inputs = NEW_ARRAY(graph->pool, Use, count);
    node->input_count = count;
    for (int i = 0; i < count; i++)
        node->inputs[i].reader = node;
}

static Node *unlisted_node(Graph *graph, const char *name, const Op *op, Attrs attrs, int input_count) {
    Node *node = NEW(graph->module->node_pool, Node);
    node->name = name;
    node->op = op;
    node->attrs = (Attrs){attrs.items, attrs.count};
    make_inputs(graph, node, input_count);
    return node;
}

static Node *append(Graph *graph, Node *node) {
    node->id = graph->id_limit++;
    node->previous = graph->last;
    *(graph->last ? &graph->last->next : &graph->first) = node;
    graph->last = node;
    graph->node_count++;
    return node;
}

Node *node_sharing(Graph *graph, const char *name, const Op *op, Attrs attrs, int input_count) {
    Node *node = unlisted_node(graph, name, op, attrs, input_count);
    add_stated_outputs(graph, node);
    give_unique_name(graph, node, name);
    return append(graph, node);
}

Node *node_new(Graph *graph, const char *name, const Op *op, Attrs attrs, int input_count) {
    attrs.items = pool_copy(graph->pool, attrs.items, (size_t)attrs.count * sizeof(const Attr *));
    return node_sharing(graph, pool_string(graph->pool, name), op, attrs, input_count);
}

static void copy_extras(Graph *graph, Node *copy, const Node *node) {
    if (copy->output_count < node->output_count)
        add_outputs(graph, copy, node->output_count);
    copy->device = node->device;
    copy->source = node->source;
    copy->origin = node->origin;
}

Node *node_copy(Graph *graph, const Node *node, const char *name) {
    Node *copy =
        node_new(graph, name, op_named(graph->module->ops, node->op->name), node->attrs, node->input_count);
    copy_extras(graph, copy, node);
    return copy;
}

static void drop_edges_in(Node *node) {
    for (int i = 0; i < node->input_count; i++)
        use_set(&node->inputs[i], NULL);
    EACH (control, node->controls)
        use_set(*control, NULL);
    node->controls.count = 0;
}

void node_remove(Graph *graph, Node *node) {
    if (node->is_removed)
        return;
    node->is_removed = true;
    drop_edges_in(node);
    // Its own links stay, so that a walk over the nodes can go on from it.
    *(node->previous ? &node->previous->next : &graph->first) = node->next;
    *(node->next ? &node->next->previous : &graph->last) = node->previous;
    graph->node_count--;
}

bool node_is_read(const Node *node) {
    return node->use_count || (node->control && node->control->uses);
}

Value *node_output(Graph *graph, Node *node, int index) {
    if (index < 0 || (index >= node->output_count && node->op->signature))
        fail("node '%s' (%s) has no output %d: it has %d", node->name, node->op->name, index,
             node->output_count);
    if (index >= node->output_count)
        add_outputs(graph, node, (int64_t)index + 1);
    return node->outputs[index];
}

static void count_use(Value *value, int change) {
    value->use_count += change;
    if (value->index != CONTROL_INDEX)
        value->node->use_count += change;
}

void use_set(Use *use, Value *value) {
    if (use->value) {
        *use->link = use->next;
        if (use->next)
            use->next->link = use->link;
        count_use(use->value, -1);
    }
    use->value = value;
    if (value) {
        use->next = value->uses;
        if (use->next)
            use->next->link = &use->next;
        use->link = &value->uses;
        value->uses = use;
        count_use(value, 1);
    }
}

void node_set_input(Node *node, int index, Value *value) {
    use_set(&node->inputs[index], value);
}

void value_replace(Value *old, Value *replacement) {
    while (old != replacement && old->uses)
        use_set(old->uses, replacement);
}

// Searches the shorter of the two lists, so that one node with very many such edges stays cheap.
bool node_waits_for(const Node *node, const Node *before) {
    if (!before->control)
        return false;
    if (before->control->use_count < node->controls.count) {
        EACH_USE (use, before->control)
            if (use->reader == node)
                return true;
        return false;
    }
    EACH (control, node->controls)
        if ((*control)->value == before->control)
            return true;
    return false;
}

Value *node_control_value(Graph *graph, Node *node) {
    if (!node->control) {
        node->control = NEW(graph->pool, Value);
        *node->control = (Value){.node = node, .index = CONTROL_INDEX, .type.shape.rank = RANK_UNKNOWN};
    }
    return node->control;
}

void node_add_control(Graph *graph, Node *node, Node *before) {
    if (node_waits_for(node, before))
        return;
    Use *use = NEW(graph->pool, Use);
    use->reader = node;
    use_set(use, node_control_value(graph, before));
    PUSH(graph->pool, node->controls, use);
}

void node_remove_control(Node *node, const Node *before) {
    int kept = 0;
    EACH (control, node->controls) {
        if ((*control)->value == before->control)
            use_set(*control, NULL);
        else
            node->controls.items[kept++] = *control;
    }
    node->controls.count = kept;
}

void node_move_waiters(Graph *graph, Node *old, Node *replacement) {
    while (old != replacement && old->control && old->control->uses) {
        Node *waiter = old->control->uses->reader;
        node_remove_control(waiter, old);
        if (waiter != replacement)
            node_add_control(graph, waiter, replacement);
    }
}

Value *skip_identities(Value *value) {
    while (has_flag(value->node, OP_IDENTITY) && value->node->input_count == 1 && node_input(value->node, 0))
        value = node_input(value->node, 0);
    return value;
}

const char *value_name(Pool *pool, const Value *value) {
    return value->index > 0 ? pool_format(pool, "%s:%d", value->node->name, value->index) : value->node->name;
}

static _Noreturn void no_such_tensor(const Graph *graph, const char *name) {
    Names names = {0};
    EACH (alias, graph->module->aliases)
        PUSH(graph->pool, names, alias->key);
    EACH_NODE (node, graph)
        PUSH(graph->pool, names, node->name);
    fail("the graph has no node named '%s'%s", name, did_you_mean(graph->pool, name, names));
}

Value *value_named(Graph *graph, const char *name) {
    EACH (alias, graph->module->aliases)
        if (same_text(alias->key, name)) {
            name = alias->tensor;
            break;
        }
    const char *colon = strrchr(name, ':');
    size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
    bool has_index = digits > 0 && digits < 9 && !colon[1 + digits];
    const char *node_name = has_index ? pool_substring(graph->pool, name, (size_t)(colon - name)) : name;
    Node *node = node_named(graph, node_name);
    if (!node)
        no_such_tensor(graph, node_name);
    return node_output(graph, node, has_index ? (int)strtol(colon + 1, NULL, 10) : 0);
}

void graph_set_outputs(Graph *graph, Values values, Names names) {
    for (int i = 0; i < graph->sink->input_count; i++)
        node_set_input(graph->sink, i, NULL);
    make_inputs(graph, graph->sink, values.count);
    for (int i = 0; i < values.count; i++)
        node_set_input(graph->sink, i, values.items[i]);
    graph->output_names = (Names){.count = names.count};
    graph->output_names.items =
        pool_copy(graph->pool, names.items, (size_t)names.count * sizeof(const char *));
}

bool value_is_output(const Graph *graph, const Value *value) {
    if (graph->sink->input_count < value->use_count) {
        for (int i = 0; i < graph->sink->input_count; i++)
            if (node_input(graph->sink, i) == value)
                return true;
        return false;
    }
    EACH_USE (use, value)
        if (use->reader == graph->sink)
            return true;
    return false;
}

// ---- Copying

// `ops` remembers, by the id of each op of the original, the copy's.
static Node *clone_node(Graph *graph, const Node *node, const Op **ops) {
    const Op **op = &ops[node->op->id];
    *op = *op ? *op : op_named(graph->module->ops, node->op->name);
    Node *copy = unlisted_node(graph, node->name, *op, node->attrs, node->input_count);
    if (!node->op->signature) // it may have been declared since
        add_stated_outputs(graph, copy);
    copy_extras(graph, copy, node);
    return append(graph, copy);
}

static void copy_edges(Graph *graph, const Node *node) {
    Node *const *copies = graph->copies, *copy = copies[node->id];
    for (int i = 0; i < node->input_count; i++) {
        const Value *input = node_input(node, i);
        node_set_input(copy, i, copies[input->node->id]->outputs[input->index]);
    }
    for (int i = 0; i < node->controls.count; i++)
        node_add_control(graph, copy, copies[node_control(node, i)->id]);
}

Graph *graph_copy(Module *module, const Graph *graph) {
    Graph *copy = graph_new(module);
    copy->original = graph;
    copy->copies = NEW_ARRAY(copy->pool, Node *, graph->id_limit);
    copy->copies[graph->sink->id] = copy->sink;
    make_inputs(copy, copy->sink, graph->sink->input_count);
    const Op **ops = NEW_ARRAY(copy->pool, const Op *, op_id_limit(graph->module->ops));
    EACH_NODE (node, graph)
        copy->copies[node->id] = clone_node(copy, node, ops);
    EACH_NODE (node, graph)
        copy_edges(copy, node);
    copy_edges(copy, graph->sink);
    EACH (input, graph->inputs)
        PUSH(copy->pool, copy->inputs, copy->copies[(*input)->id]);
    EACH (name, graph->output_names)
        PUSH(copy->pool, copy->output_names, *name);
    return copy;
}
