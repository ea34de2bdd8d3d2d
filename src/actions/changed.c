// Copies a matched node with some of its inputs or attrs changed. The rest is kept, known or not.
#include "actions/actions.h"
#include "graph/infer.h"
#include "graph/module.h"

static void set_input(Workshop *shop, Node *copy, int index, Datum datum) {
    DType dtype = node_input(copy, index)->type.dtype;
    node_set_input(copy, index,
                   datum_to_value(shop, datum.kind == DATUM_NONE ? datum_list(NULL, 0) : datum, dtype));
}

static void change(Workshop *shop, Node *copy, const Keyword *keyword) {
    const Signature *signature = copy->op->signature;
    const AttrSpec *spec = signature ? signature_attr(signature, keyword->name) : NULL;
    int index = input_named(signature, keyword->name);
    if (spec)
        node_set_attr(shop->graph, copy,
                      datum_to_attr(shop->graph->pool, spec,
                                    datum_contents(shop->graph, shop->scratch, keyword->datum)));
    else if (index >= 0)
        set_input(shop, copy, index, keyword->datum);
    else if (keyword->datum.kind != DATUM_NONE)
        fail("%s has no input or attr named '%s'", copy->op->name, keyword->name);
}

static Datum changed_node(Workshop *shop, const Node *node, Data inputs, Keywords changes) {
    if (inputs.count > node->input_count)
        fail("%s '%s' has only %d inputs", node->op->name, node->name, node->input_count);
    Node *copy = node_copy(shop->graph, node,
                           pool_format(shop->scratch, "%s/%s", shop->builder.prefix, node->op->name));
    copy->built_under = shop->builder.prefix;
    for (int i = 0; i < node->input_count; i++)
        node_set_input(copy, i, node_input(node, i));
    for (int i = 0; i < inputs.count; i++)
        set_input(shop, copy, i, inputs.items[i]);
    EACH (keyword, changes)
        change(shop, copy, keyword);
    node_remove_attr(shop->graph, copy, "_output_shapes");
    infer_node(shop->graph, copy);
    if (copy->fault)
        fail("the new %s would not run: %s", copy->op->name, copy->fault);
    return datum_of_node(shop->graph, copy);
}

static Datum changed(const ActionCall *call) {
    Data inputs = argument_given(call, 1) ? argument_list(call, 1) : (Data){0};
    return changed_node(call->shop, argument_node(call, 0), inputs, call->rest);
}

Datum recast_node(Workshop *shop, const Node *node, const char *op, Keywords changes) {
    const Signature *signature = op_named(shop->graph->module->ops, op)->signature;
    if (!signature || !node->op->signature)
        fail("there is no op named %s", signature ? node->op->name : op);
    Keywords keywords = {0};
    EACH (input, signature->inputs) {
        int index = input_named(node->op->signature, input->name);
        if (index >= 0)
            PUSH(shop->scratch, keywords, (Keyword){input->name, datum_value(node_input(node, index))});
    }
    EACH (stated, node->attrs) {
        const AttrSpec *spec = signature_attr(signature, (*stated)->name);
        bool is_overridden = false;
        EACH (keyword, changes)
            is_overridden |= same_text(keyword->name, (*stated)->name);
        if (spec && !spec->is_derived && !is_overridden)
            PUSH(shop->scratch, keywords, (Keyword){spec->name, datum_of_attr(shop->scratch, *stated)});
    }
    EACH (keyword, changes)
        if (keyword->datum.kind != DATUM_NONE || input_named(signature, keyword->name) >= 0)
            PUSH(shop->scratch, keywords, *keyword);
    return apply_op(shop, op, (Data){0}, keywords);
}

static Datum recast(const ActionCall *call) {
    return recast_node(call->shop, argument_node(call, 0), argument_string(call, 1), call->rest);
}

static bool is_switched_in(Workshop *shop, const Value *value, Datum predicate) {
    return is_switch(value->node) && value->index == 0 &&
           datum_is_true(
               datums_equal(shop->graph, shop->scratch, datum_value(node_input(value->node, 1)), predicate));
}

// A constant is copied out, unless its node can move out in its own turn and so keep its form.
static Datum from_outside(Workshop *shop, Value *input, Datum predicate) {
    if (is_switched_in(shop, input, predicate))
        return datum_value(node_input(input->node, 0));
    const Tensor *constant = value_constant(shop->graph, input);
    for (int i = 0; i < input->node->input_count && !is_op(input->node, "Identity"); i++)
        constant = is_switched_in(shop, node_input(input->node, i), predicate) ? NULL : constant;
    if (!constant)
        fail("'%s' is made inside the branch", input->node->name);
    return datum_of_tensor(shop->scratch, constant);
}

static Datum hoisted(const ActionCall *call) {
    Workshop *shop = call->shop;
    const Node *node = argument_node(call, 0);
    Datum predicate = call->arguments[1];
    if (has_flag(node, OP_STATEFUL | OP_FLOW) || node->output_count == 0)
        fail("%s cannot leave its branch", node->op->name);
    Data inputs = {0}, outputs = {0};
    for (int i = 0; i < node->input_count; i++) {
        Datum input = from_outside(shop, node_input(node, i), predicate);
        PUSH(shop->scratch, inputs, input);
    }
    Datum copy = changed_node(shop, node, inputs, NO_KEYWORDS);
    for (int i = 0; i < node->output_count; i++) {
        Datum switched = apply_op(shop, "Switch", DATA(datum_output(shop, copy, i), predicate), NO_KEYWORDS);
        PUSH(shop->scratch, outputs, switched);
    }
    return outputs.count == 1 ? outputs.items[0] : datum_list(outputs.items, outputs.count);
}

const Action copy_actions[] = {
    {"hoisted", "node, predicate", hoisted,
     "The outputs of a node on the false side of a cond, worked out before the cond and then switched",
     .builds = true},
    {"changed", "node, inputs?, **", changed,
     "A copy of the node with its first inputs replaced by a list, and any inputs or attrs by name",
     .builds = true},
    {"recast", "node, op, **", recast,
     "A node of another op, with each input and attr of the node whose name that op has too, but for those "
     "given",
     .builds = true},
    {0},
};
