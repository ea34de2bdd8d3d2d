// A model: its main graph and its library of functions.
#pragma once

#include "graph/graph.h"

typedef struct Function Function;
struct Function {
    // Its name is the function's. It is declared in the op table too, since a node's op may be a function.
    const Signature *signature;
    Attrs attrs;   // such as _noinline
    Names callees; // the functions that its body names

    // A function that was read keeps its FunctionDef, which is written back untouched, and `read_body` makes
    // a graph of it. `attrs` are the caller's, for bodies that leave types open.
    const void *source;
    Graph *(*read_body)(Module *module, const Function *function, const Attrs *attrs);
    // One that was made here has its body: `inputs` are its _Arg nodes, in order, and the sink reads its
    // results.
    Graph *body;
};

// Another name for a tensor: the key that a SavedModel's signature gives it.
typedef struct Alias {
    const char *key, *tensor;
    bool is_output;
} Alias;

struct Module {
    Pool *pool;
    // Apart from all else, so that a walk over a large graph reads little memory.
    Pool *node_pool, *value_pool;
    OpTable *ops;
    Symbols symbols;
    Graph *graph;
    LIST(const Function *) functions;
    Map functions_by_name;
    LIST(Alias) aliases;
    int producer;       // the version that wrote the file, which some ops' meaning depends on
    const void *source; // the GraphDef that it was read from, for the fields that are only carried through

    Map constants;        // see constant_interned()
    Map computed;         // see evaluate_once()
    Map recipes;          // see matcher/recipe.h
    Map scopes;           // see scope.h
    int64_t many_outputs; // made so far for nodes that have many
    size_t folded_bytes;  // spent on constant evaluation so far
};

// With an empty main graph. `families` is as for op_table_new().
Module *module_new(Pool *pool, const OpDef *const *families);
// A module that can be changed without touching `module`, which must outlive it and stay as it is.
Module *module_copy(Pool *pool, const Module *module);
// The same, with custom ops declared.
Module *module_copy_declaring(Pool *pool, const Module *module, const Signature *const *signatures,
                              int count);

// Prepares for a graph of so many nodes.
void module_expect(Module *module, size_t nodes);

// NULL if there is none of that name.
const Function *module_function(const Module *module, const char *name);
// The function that is the node's op, or NULL.
const Function *called_function(const Module *module, const Node *node);
// Does nothing if there is one of that name.
void module_add_function(Module *module, const Function *function);
// A body to read and copy from, not to change. `attrs` may be NULL.
const Graph *function_body(Module *module, const Function *function, const Attrs *attrs);
// Adds the names of the functions that the node calls, by its op or in its attrs.
void node_callees(const Module *module, const Node *node, Pool *pool, Names *names);
// Drops the functions that the main graph does not reach.
void module_prune_functions(Module *module);
