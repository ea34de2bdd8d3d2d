// Reading and changing a node's attrs, with its op's defaults behind them.
#include <limits.h>

#include "graph/graph.h"

const Attr *node_attr(const Node *node, const char *name) {
    const Attr *stated = attrs_find(&node->attrs, name);
    if (stated || !node->op->signature)
        return stated;
    const AttrSpec *spec = signature_attr(node->op->signature, name);
    return spec ? spec->default_value : NULL;
}

void node_set_attr(Graph *graph, Node *node, const Attr *attr) {
    Attrs attrs = {0};
    EACH (stated, node->attrs)
        PUSH(graph->pool, attrs, same_text((*stated)->name, attr->name) ? attr : *stated);
    if (!attrs_find(&attrs, attr->name))
        PUSH(graph->pool, attrs, attr);
    node->attrs = attrs;
}

void node_remove_attr(Graph *graph, Node *node, const char *name) {
    Attrs kept = {0};
    EACH (attr, node->attrs)
        if (!same_text((*attr)->name, name))
            PUSH(graph->pool, kept, *attr);
    node->attrs = kept;
}

static const Attr *attr_of_kind(const Node *node, const char *name, AttrKind kind, bool is_list) {
    const Attr *attr = node_attr(node, name);
    if (!attr)
        fail("node '%s' (%s) lacks the attr '%s'", node->name, node->op->name, name);
    if (attr->is_list != is_list || (attr->kind != kind && !(is_list && attr->count == 0)))
        fail("the attr '%s' of node '%s' (%s) is %s, not %s", name, node->name, node->op->name,
             attr_kind_name(attr->kind, attr->is_list), attr_kind_name(kind, is_list));
    return attr;
}

const Attr *attr_single(const Node *node, const char *name, AttrKind kind) {
    return attr_of_kind(node, name, kind, false);
}

const Attr *attr_list(const Node *node, const char *name, AttrKind kind) {
    return attr_of_kind(node, name, kind, true);
}

int64_t attr_int(const Node *node, const char *name) {
    return attr_single(node, name, ATTR_INT)->ints[0];
}

float attr_float(const Node *node, const char *name) {
    return attr_single(node, name, ATTR_FLOAT)->floats[0];
}

bool attr_bool(const Node *node, const char *name) {
    return attr_single(node, name, ATTR_BOOL)->ints[0] != 0;
}

DType attr_type(const Node *node, const char *name) {
    return (DType)attr_single(node, name, ATTR_TYPE)->ints[0];
}

const char *attr_string(const Node *node, const char *name) {
    return attr_single(node, name, ATTR_STRING)->strings[0].data;
}

int listed_count(const Node *node, const Argument *argument) {
    if (argument->is_type_list)
        return attr_list(node, argument->type_attr, ATTR_TYPE)->count;
    int64_t count = attr_int(node, argument->count_attr);
    if (count < 0 || count > INT_MAX / 64)
        fail("the attr '%s' of node '%s' (%s) is %lld, which is not a possible number of tensors",
             argument->count_attr, node->name, node->op->name, (long long)count);
    return (int)count;
}

DType argument_dtype(const Node *node, const Argument *argument, int index) {
    DType dtype = !argument->type_attr ? argument->dtype
                  : argument->is_type_list
                      ? (DType)attr_list(node, argument->type_attr, ATTR_TYPE)->ints[index]
                      : attr_type(node, argument->type_attr);
    return dtype > DT_REF_OFFSET ? dtype - DT_REF_OFFSET : dtype;
}
