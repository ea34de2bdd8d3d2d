// What rules can ask about a node.
#include "actions/actions.h"
#include "graph/scope.h"
#include "matcher/evaluate.h"

static Datum name(const ActionCall *call) {
    return datum_string(argument_node(call, 0)->name);
}

static Datum op(const ActionCall *call) {
    return datum_string(call->arguments[0].kind == DATUM_TENSOR ? "Const" : argument_node(call, 0)->op->name);
}

static Datum attr(const ActionCall *call) {
    const Attr *found = node_attr(argument_node(call, 0), argument_string(call, 1));
    return found ? datum_of_attr(call->shop->scratch, found) : UNKNOWN_DATUM;
}

static Datum input(const ActionCall *call) {
    const Node *node = argument_node(call, 0);
    if (call->arguments[1].kind == DATUM_STRING) {
        int index = input_named(node->op->signature, argument_string(call, 1));
        return index >= 0 && index < node->input_count ? datum_value(node_input(node, index)) : NONE_DATUM;
    }
    int64_t index = argument_int(call, 1);
    return index >= 0 && index < node->input_count ? datum_value(node_input(node, (int)index))
                                                   : UNKNOWN_DATUM;
}

static Datum inputs(const ActionCall *call) {
    const Node *node = argument_node(call, 0);
    Datum *items = NEW_ARRAY(call->shop->scratch, Datum, node->input_count);
    for (int i = 0; i < node->input_count; i++)
        items[i] = datum_value(node_input(node, i));
    return datum_list(items, node->input_count);
}

static Datum each_input(const ActionCall *call) {
    Data nodes = argument_list(call, 0), found = {0};
    int64_t index = argument_int(call, 2);
    EACH (item, nodes) {
        const Node *node = item->kind == DATUM_VALUE ? item->value->node : NULL;
        if (!node || !is_op(node, argument_string(call, 1)) || node->controls.count || index < 0 ||
            index >= node->input_count)
            return UNKNOWN_DATUM;
        PUSH(call->shop->scratch, found, datum_value(node_input(node, (int)index)));
    }
    return datum_list(found.items, found.count);
}

static Datum only_read(const ActionCall *call) {
    const Node *node = argument_node(call, 0);
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i]->uses &&
            !datum_is_true(operate(call->shop, OPERATOR_IN, datum_int(i), call->arguments[1])))
            return datum_bool(false);
    return datum_bool(true);
}

static Datum outputs(const ActionCall *call) {
    const Node *node = argument_node(call, 0);
    Datum *items = NEW_ARRAY(call->shop->scratch, Datum, node->output_count);
    for (int i = 0; i < node->output_count; i++)
        items[i] = datum_value(node->outputs[i]);
    return datum_list(items, node->output_count);
}

static Datum is_elementwise(const ActionCall *call) {
    const Node *node = argument_node(call, 0);
    return datum_bool(has_flag(node, OP_ELEMENTWISE) && !has_flag(node, OP_STATEFUL));
}

static Datum gives_output(const ActionCall *call) {
    const Node *node = argument_node(call, 0);
    for (int i = 0; i < node->output_count; i++)
        if (value_is_output(call->shop->graph, node->outputs[i]))
            return datum_bool(true);
    return datum_bool(false);
}

static Datum controls(const ActionCall *call) {
    return datum_int(argument_node(call, 0)->controls.count);
}

static Datum waits_idly(const ActionCall *call) {
    const Node *node = argument_node(call, 0);
    for (int i = 0; i < node->controls.count && !has_flag(node, OP_FLOW); i++) {
        const Node *before = node_control(node, i);
        bool is_implied = !before->scope;
        for (int k = 0; k < node->input_count; k++)
            is_implied |= scope_within(node_input(node, k)->scope, before->scope);
        if (is_implied && !before->has_effects)
            return datum_bool(true);
    }
    return datum_bool(false);
}

static Datum same_attrs(const ActionCall *call) {
    const Node *a = argument_node(call, 0), *b = argument_node(call, 1);
    const char *except = argument_given(call, 2) ? argument_string(call, 2) : "";
    bool same = a->op == b->op && a->op->signature;
    for (int i = 0; same && i < a->op->signature->attrs.count; i++) {
        const char *key = a->op->signature->attrs.items[i].name;
        const Attr *x = node_attr(a, key), *y = node_attr(b, key);
        same = same_text(key, except) || x == y || (x && y && attrs_equal(x, y));
    }
    return datum_bool(same);
}

const Action node_functions[] = {
    {"name", "node", name, "The node's name"},
    {"op", "node", op, "The name of its op"},
    {"attr", "node, name", attr, "The value of an attr, or its default"},
    {"input", "node, which", input,
     "An input, by its number, or by its name in the op's signature (none if there is no such)"},
    {"inputs", "node", inputs, "The list of its inputs"},
    {"each_input", "nodes, op, k", each_input, "The list of input k of each node, if all have that op"},
    {"only_read", "node, outputs", only_read,
     "Whether nothing reads any of its outputs but those with these numbers"},
    {"outputs", "node", outputs, "The list of its outputs"},
    {"elementwise", "node", is_elementwise, "Whether its op works element by element, with broadcasting"},
    {"gives_output", "node", gives_output, "Whether any of its outputs is one of the graph's"},
    {"controls", "node", controls, "How many nodes it waits for, by control edges"},
    {"waits_idly", "node", waits_idly,
     "Whether it waits for a node that has no effects and always runs when it does"},
    {"same_attrs", "a, b, except?", same_attrs,
     "Whether two nodes have the same op and attrs, but for the one named"},
    {0},
};
