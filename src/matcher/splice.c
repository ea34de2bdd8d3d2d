// Puts a patch that has passed its checks into the graph.
#include "matcher/patch.h"

// Each of `name:0`, `name:1` and so on must keep the value that it had, if it is still there.
static bool can_take_name(const Replacement *replacement, int named) {
    const Node *old = replacement->old->node, *node = replacement->new_value->node;
    if (node->stamp == named || replacement->old->index != replacement->new_value->index)
        return false;
    for (int i = 0; i < old->output_count && i < node->output_count; i++)
        if (i != replacement->old->index && old->outputs[i]->successor != node->outputs[i])
            return false;
    return true;
}

static bool is_input(const Node *node) {
    return has_flag(node, OP_FLOW) && (starts_with(node->op->name, "Placeholder") || is_op(node, "_Arg"));
}

static void choose_heir(const Patch *patch, Replacement *replacement, int named) {
    Workshop *shop = patch->shop;
    const Node *old = replacement->old->node;
    if (!is_new(patch, replacement->new_value->node) || old->stamp == named || is_input(old))
        return;
    if (!can_take_name(replacement, named)) {
        if (old->output_count != 1 || !replacement->may_close_cycle || !replacement->new_value->type.dtype)
            return;
        replacement->new_value =
            build_value(&shop->builder, "Identity", VALUES(replacement->new_value), NO_ATTRS);
    }
    replacement->takes_name = true;
    replacement->new_value->node->stamp = replacement->old->node->stamp = named;
}

// What was known of the old value holds for the new one, so its readers need no inference just yet.
static void hand_over_shape(const Shape *old, Shape *shape) {
    if (shape->rank == RANK_UNKNOWN)
        *shape = *old;
    for (int axis = 0; axis < old->rank; axis++)
        shape->dims[axis] = dim_better(old->dims[axis], shape->dims[axis]);
}

static void move_readers(const Patch *patch, const Replacement *replacement, Nodes *changed) {
    if (replacement->old->index == CONTROL_INDEX)
        return;
    for (Use *use = replacement->old->uses, *next; use; use = next) {
        next = use->next;
        if (is_new(patch, use->reader))
            continue;
        use_set(use, replacement->new_value);
        PUSH(patch->shop->scratch, *changed, use->reader);
    }
}

static bool gives_read_value(const Node *node) {
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i]->uses)
            return true;
    return false;
}

static void move_waiters(const Patch *patch, const Replacement *replacement, Nodes *changed) {
    Node *old = replacement->old->node;
    if (!old->control || gives_read_value(old))
        return;
    EACH_USE (use, old->control)
        PUSH(patch->shop->scratch, *changed, use->reader);
    node_move_waiters(patch->shop->graph, old, replacement->new_value->node);
}

static void sweep(const Patch *patch, Nodes pending) {
    while (pending.count) {
        Node *node = POP(pending);
        if (node->is_removed || node_is_read(node) || is_input(node))
            continue;
        for (int i = 0; i < node_edge_count(node); i++)
            PUSH(patch->shop->scratch, pending, node_edge(node, i)->value->node);
        node_remove(patch->shop->graph, node);
    }
}

Nodes patch_commit(Patch *patch) {
    Workshop *shop = patch->shop;
    Nodes readers = {0}, suspects = {0}, changed = {0};
    int named = ++shop->graph->stamp;
    EACH (replacement, shop->replacements) {
        choose_heir(patch, replacement, named);
        if (is_new(patch, replacement->new_value->node))
            hand_over_shape(&replacement->old->type.shape, &replacement->new_value->type.shape);
        move_readers(patch, replacement, &readers);
        PUSH(shop->scratch, suspects, replacement->old->node);
    }
    EACH (replacement, shop->replacements)
        move_waiters(patch, replacement, &readers);

    Node *first_new = NULL;
    for (Node *node = shop->graph->last; node && is_new(patch, node); node = node->previous)
        first_new = node;
    for (Node *node = first_new; node; node = node->next) {
        PUSH(shop->scratch, changed, node);
        PUSH(shop->scratch, suspects, node);
    }
    EACH (reader, readers)
        PUSH(shop->scratch, changed, *reader);
    sweep(patch, suspects);
    EACH (replacement, shop->replacements)
        if (replacement->takes_name)
            node_take_name(shop->graph, replacement->new_value->node, replacement->old->node);
    patch_forget(patch);
    return changed;
}
