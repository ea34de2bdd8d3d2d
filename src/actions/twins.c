// Finds a node that computes the same as another.
#include "actions/actions.h"

// Only so many nodes are compared with one, so that finding twins stays linear.
enum { MOST_CANDIDATES = 64 };

// Whether `b` has each of the settings that `a` states.
static bool shares_attrs(const Node *a, const Node *b) {
    EACH (stated, a->attrs) {
        const Attr *other = (*stated)->name[0] == '_' ? *stated : node_attr(b, (*stated)->name);
        if (!other || !attrs_equal(*stated, other))
            return false;
    }
    return true;
}

// Equal constants need not be one node.
static const void *identity_of(const Value *value) {
    return value->type.tensor ? (const void *)value->type.tensor : value;
}

static bool are_twins(const Node *a, const Node *b) {
    if (a->op != b->op || a->input_count != b->input_count || a->controls.count != b->controls.count ||
        a->scope != b->scope || !same_device(a->device, b->device))
        return false;
    for (int i = 0; i < a->input_count; i++)
        if (identity_of(node_input(a, i)) != identity_of(node_input(b, i)))
            return false;
    for (int i = 0; i < a->controls.count; i++)
        if (!node_waits_for(b, node_control(a, i)))
            return false;
    return shares_attrs(a, b) && shares_attrs(b, a);
}

// The one with the fewest readers. A constant is the last resort, as a twin may read an equal one.
static const Value *rarest_input(const Node *node) {
    const Value *rarest = node_input(node, 0);
    for (int i = 1; i < node->input_count; i++) {
        const Value *other = node_input(node, i);
        if (rarest->is_constant != other->is_constant
                ? rarest->is_constant
                : !rarest->is_constant && other->use_count < rarest->use_count)
            rarest = other;
    }
    return rarest;
}

static Node *twin_among_readers(const Node *node, const Value *input) {
    EACH_USE (use, input)
        if (use->reader->id < node->id && are_twins(node, use->reader))
            return use->reader;
    return NULL;
}

// The nodes that had this one's op and inputs when they were last asked about.
static Nodes *lookalikes_of(Workshop *shop, const Node *node) {
    Graph *graph = shop->graph;
    const size_t length = 2 + (size_t)node->input_count, size = length * sizeof(void *);
    const void **key = NEW_ARRAY(shop->scratch, const void *, length);
    key[0] = node->op;
    key[1] = node->scope;
    for (int i = 0; i < node->input_count; i++)
        key[2 + i] = identity_of(node_input(node, i));
    Nodes *nodes = map_get_bytes(&graph->lookalikes, (const void *)key, size);
    if (!nodes) {
        nodes = NEW(graph->pool, Nodes);
        map_put_bytes(graph->pool, &graph->lookalikes, pool_copy(graph->pool, (const void *)key, size), size,
                      nodes);
    }
    return nodes;
}

// Of a set of twins only the oldest stays listed, for the others to find.
static Node *twin_among_lookalikes(Workshop *shop, Node *node) {
    Nodes *listed = lookalikes_of(shop, node);
    Node **place = NULL;
    EACH (other, *listed) {
        const bool is_twin = !(*other)->is_removed && are_twins(node, *other);
        if (is_twin && (*other)->id < node->id)
            return *other;
        if (is_twin || (!place && (*other)->is_removed))
            place = other;
    }
    if (place)
        *place = node;
    else if (listed->count < MOST_CANDIDATES)
        PUSH(shop->graph->pool, *listed, node);
    return NULL;
}

static Datum twin(const ActionCall *call) {
    Node *node = argument_node(call, 0);
    bool is_mergeable = !has_flag(node, OP_STATEFUL) &&
                        (!has_flag(node, OP_FLOW) || is_op(node, "Step") || is_op(node, "Index"));
    if (!is_mergeable || node->input_count == 0 || node->output_count == 0)
        return UNKNOWN_DATUM;
    const Value *input = rarest_input(node);
    Node *found = input->use_count <= MOST_CANDIDATES ? twin_among_readers(node, input)
                                                      : twin_among_lookalikes(call->shop, node);
    return found ? datum_value(found->outputs[0]) : UNKNOWN_DATUM;
}

const Action twin_functions[] = {
    {"twin", "node", twin, "An older node that computes the same from the same inputs"},
    {0},
};
