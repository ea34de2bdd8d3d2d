// The names of nodes. One stays in the table when its node goes or is renamed, so that no other value ever
// comes to have it by chance.
#include "graph/names.h"

// The node that last had the name, or NULL if none ever did.
static Node *last_named(const Graph *graph, const char *name) {
    Node *node = map_get(&graph->names, name);
    if (node || !graph->original)
        return node;
    node = node_named(graph->original, name);
    return node ? graph->copies[node->id] : NULL;
}

Node *node_named(const Graph *graph, const char *name) {
    Node *node = last_named(graph, name);
    return node && !node->is_removed && same_text(node->name, name) ? node : NULL;
}

static bool claim_name(Graph *graph, Node *node, const char *name) {
    if (graph->original && node_named(graph->original, name))
        return false;
    void **holder = map_place(graph->pool, &graph->names, name, strlen(name));
    if (*holder)
        return false;
    *holder = node;
    node->name = name;
    return true;
}

void give_unique_name(Graph *graph, Node *node, const char *name) {
    if (claim_name(graph, node, name))
        return;
    void **last_suffix = map_place(graph->pool, &graph->suffixes, name, strlen(name));
    *last_suffix = *last_suffix ? *last_suffix : NEW(graph->pool, int);
    while (!claim_name(graph, node, pool_format(graph->pool, "%s_%d", name, ++*(int *)*last_suffix)))
        continue;
}

static void set_name(Graph *graph, Node *node, const char *name) {
    node->name = name;
    node->built_under = NULL;
    map_put(graph->pool, &graph->names, name, node);
}

void node_take_name(Graph *graph, Node *node, Node *holder) {
    const char *name = holder->name;
    if (holder != node && !holder->is_removed)
        give_unique_name(graph, holder, name);
    set_name(graph, node, name);
}

void node_rename(Graph *graph, Node *node, const char *name) {
    Node *holder = node_named(graph, name);
    if (holder)
        node_take_name(graph, node, holder);
    else
        set_name(graph, node, pool_string(graph->pool, name));
}
