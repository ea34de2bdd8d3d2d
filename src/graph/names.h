// What only the making of nodes needs of names. graph/graph.h has the rest.
#pragma once

#include "graph/graph.h"

// That name, which must last as long as the graph; with a suffix if it is taken or ever was.
void give_unique_name(Graph *graph, Node *node, const char *name);
