// Modules from and to GraphDef messages.
#pragma once

#include "graph.pb-c.h"
#include "graph/module.h"

// Fills an empty module. It keeps pointers into `proto`, which must live in its pool.
void module_decode(Module *module, const GraphDef *proto);
// Adds the functions to the module. Their bodies are read when they are first asked for.
void library_decode(Module *module, const FunctionLibrary *proto);

// Hands `emit` a GraphDef for each node and then one for the rest, each valid only during the call. One after
// the other they are the whole, in binary and in text, so the whole is never in memory.
void module_encode(Pool *pool, const Module *module, void (*emit)(const GraphDef *, void *), void *argument);

// ---- What main graphs and function bodies share

// A node that is being read. Its edges are set in a second pass, as they may lead forward.
typedef struct NodeReader {
    Graph *graph;
    const NodeDef *proto;
    const Attrs *bound; // as for attrs_decode()
    int input_count;
    Node *node;
    Map *decoded; // if set, the Attrs that were made of each list of attrs, by its address
} NodeReader;

// How many of its inputs are not control edges.
int count_data_inputs(const NodeDef *proto);
// Sets `node`. Failures name it.
void node_decode(NodeReader *reader);
// Reads a decimal index that ends the text. Gives -1 if it is anything else.
int parse_index(const char *text);
