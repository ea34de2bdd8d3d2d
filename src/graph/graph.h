// Nodes, the values that they give, and who reads them.
#pragma once

#include "graph/op.h"

typedef struct Module Module;
typedef struct Scope Scope;
typedef struct Value Value;

// One edge, as an entry in the list of a value's readers.
typedef struct Use {
    Value *value;
    Node *reader;
    struct Use *next, **link;
} Use;

enum { CONTROL_INDEX = -1 };

struct Value {
    Node *node;
    int index; // CONTROL_INDEX for the value that control edges read
    int use_count;
    Use *uses;
    Value *successor; // what is about to replace it, while a rewrite is being checked

    // Set by inference.
    Type type;
    bool is_constant; // value_constant() can compute it
    const Scope *scope;
};

typedef LIST(Value *) Values;
typedef LIST(Node *) Nodes;

// A call, branch or loop that was opened up so that rules can see inside. If none fires there, it is left
// closed.
typedef struct Origin {
    const char *name; // of the node, or of the v1 frame
    struct Origin *parent;
    bool is_touched;
} Origin;

struct Node {
    const char *name;
    const Op *op;
    const char *device; // NULL for none
    Attrs attrs;        // only those that are stated; nodes share the list, so it is never changed in place
    Use *inputs;
    int input_count;
    Value **outputs;
    int output_count;
    int use_count;        // of all its outputs
    LIST(Use *) controls; // edges from the nodes that must run first
    Value *control;       // what the nodes that wait for this one read; NULL until one does
    const void *source;   // the NodeDef that it was read from, for the fields that are only carried through
    Origin *origin;
    const char *built_under; // the prefix of its name, while that is the one that a Builder gave it

    // Set by inference.
    const Scope *scope; // where it runs
    bool has_effects;   // it, or something that it waits for, is stateful
    const char *fault;  // why it cannot run, if inference found that it cannot

    int id;    // below its graph's `id_limit`, and never reused: an index for tables on the side
    int stamp; // a mark for one short walk, which takes a new one from its graph
    bool is_removed;
    Node *previous, *next;
};

typedef struct Graph {
    Module *module;
    Pool *pool;
    Node *first, *last;
    int node_count, id_limit, stamp;

    // See names.c. A copy lists only the names that it gave, and asks its original for the others.
    Map names, suffixes;
    const struct Graph *original;
    Node **copies; // by the ids of the original's nodes

    // Nodes that stay though nothing reads them: a model's inputs, or the _Arg nodes of a function's body.
    Nodes inputs;
    // Not one of the graph's nodes. It reads the outputs, and waits for nodes that are wanted but give no
    // value.
    Node *sink;
    // For each input of the sink, the tensor name that it must have when the graph is written; none in a
    // body.
    Names output_names;
    // The inputs that took a scalar default: each is a tensor attr with the input's name. See
    // FIXED_INPUT_ATTR.
    Attrs fixed_inputs;

    Map constant_nodes; // the Const that equal ones are merged into, by its tensor
    Map lookalikes;     // lists of nodes that may compute the same, by their op and inputs
    Map frames;         // for inference: the scope of each v1 frame, by its name
    bool frames_moved;  // likewise: one of them had to be changed
} Graph;

// An input that took its default is still written, as a Const that nothing reads, so that callers who feed it
// that value go on working. This attr marks it, and the runtime refuses any other value.
#define FIXED_INPUT_ATTR "_fixed_input"

// A random op with no seed draws by its name. When it is moved into a function, this attr keeps that name.
#define DRAWN_AS_ATTR "_drawn_as"

// The loop's body may remove `node`, but no other.
#define EACH_NODE(node, graph) for (Node *node = (graph)->first; node; node = node->next)
// The loop's body must not change who reads the value.
#define EACH_USE(use, value) for (Use *use = (value)->uses; use; use = use->next)

Graph *graph_new(Module *module);
// The same nodes, inputs and outputs, in `module`. Inference is not copied. Names, attrs and weights are
// shared, so `graph` must last, unchanged, as long as the copy.
Graph *graph_copy(Module *module, const Graph *graph);

// ---- Nodes

// Adds a node whose inputs are still to be set. A name that is taken, or ever was, gets a suffix such as
// "_1". Outputs are counted from the signature and `attrs`, which is copied. Fails if an attr needed for that
// is missing.
Node *node_new(Graph *graph, const char *name, const Op *op, Attrs attrs, int input_count);
// The same, for a name and attrs that last as long as the graph, and so are not copied.
Node *node_sharing(Graph *graph, const char *name, const Op *op, Attrs attrs, int input_count);
// A node like `node`, which may be of another graph, with no inputs set and no control edges.
Node *node_copy(Graph *graph, const Node *node, const char *name);
// Drops its edges in. Whatever still reads it must be removed too.
void node_remove(Graph *graph, Node *node);
// Gives it exactly that name. A node that has the name gets another.
void node_rename(Graph *graph, Node *node, const char *name);
// The same for the name of `holder`, which may have just been removed.
void node_take_name(Graph *graph, Node *node, Node *holder);
// NULL if there is none.
Node *node_named(const Graph *graph, const char *name);

static inline bool is_op(const Node *node, const char *op) {
    return same_text(node->op->name, op);
}

// Whether its op has any of these OpFlags.
static inline bool has_flag(const Node *node, unsigned flags) {
    return (node->op->flags & flags) != 0;
}

static inline bool is_switch(const Node *node) {
    return has_flag(node, OP_FLOW) && (is_op(node, "Switch") || is_op(node, "RefSwitch"));
}

static inline bool is_merge(const Node *node) {
    return has_flag(node, OP_FLOW) && (is_op(node, "Merge") || is_op(node, "RefMerge"));
}

static inline bool is_next_iteration(const Node *node) {
    return has_flag(node, OP_FLOW) && (is_op(node, "NextIteration") || is_op(node, "RefNextIteration"));
}

static inline bool same_device(const char *a, const char *b) {
    return same_text(a ? a : "", b ? b : "");
}

// Whether any value or control edge leaves it.
bool node_is_read(const Node *node);

// ---- Edges

static inline Value *node_input(const Node *node, int index) {
    return node->inputs[index].value;
}

// An unknown op has as many outputs as are asked for. For others, fails if there is no such output.
Value *node_output(Graph *graph, Node *node, int index);
void node_set_input(Node *node, int index, Value *value);
void use_set(Use *use, Value *value);
// Moves every reader, the sink too.
void value_replace(Value *old, Value *replacement);
// What control edges from the node read.
Value *node_control_value(Graph *graph, Node *node);
bool node_waits_for(const Node *node, const Node *before);
// Makes `node` wait for `before`, unless it already does.
void node_add_control(Graph *graph, Node *node, Node *before);
void node_remove_control(Node *node, const Node *before);
// Makes all that waits for `old` wait for `replacement`.
void node_move_waiters(Graph *graph, Node *old, Node *replacement);

static inline Node *node_control(const Node *node, int index) {
    return node->controls.items[index]->value->node;
}

// All edges into a node: its inputs, then its control edges.
static inline int node_edge_count(const Node *node) {
    return node->input_count + node->controls.count;
}

static inline Use *node_edge(const Node *node, int index) {
    return index < node->input_count ? &node->inputs[index] : node->controls.items[index - node->input_count];
}

// The value behind any number of Identity nodes.
Value *skip_identities(Value *value);
// "node" or "node:1".
const char *value_name(Pool *pool, const Value *value);
// Fails, suggesting near names, if there is no such tensor. Takes the module's aliases too.
Value *value_named(Graph *graph, const char *name);
// Replaces the sink's inputs. `names` is empty or as long as `values`.
void graph_set_outputs(Graph *graph, Values values, Names names);
bool value_is_output(const Graph *graph, const Value *value);

// ---- Attrs. The getters fall back on the op's default, and fail if there is none or it is of another kind.

// NULL if it is neither stated nor has a default.
const Attr *node_attr(const Node *node, const char *name);
void node_set_attr(Graph *graph, Node *node, const Attr *attr);
void node_remove_attr(Graph *graph, Node *node, const char *name);

int64_t attr_int(const Node *node, const char *name);
float attr_float(const Node *node, const char *name);
bool attr_bool(const Node *node, const char *name);
DType attr_type(const Node *node, const char *name);
const char *attr_string(const Node *node, const char *name);
// A single value or a list of that kind.
const Attr *attr_single(const Node *node, const char *name, AttrKind kind);
const Attr *attr_list(const Node *node, const char *name, AttrKind kind);

// How many tensors an argument of the node's signature stands for, and the dtype of each.
int listed_count(const Node *node, const Argument *argument);

static inline int argument_count(const Node *node, const Argument *argument) {
    return argument->is_type_list || argument->count_attr ? listed_count(node, argument) : 1;
}

DType argument_dtype(const Node *node, const Argument *argument, int index);

// ---- Whole graphs

// Whether the edge closes a loop: it leaves a NextIteration, or is the `next` of a Carry.
bool is_back_edge(const Use *use);
// All nodes, each after what it reads and waits for, back edges aside. A graph that is in order stays so.
// Fails, naming a node, on any other cycle.
Nodes graph_order(Pool *pool, const Graph *graph);
// Puts the graph's own list in that order.
void graph_sort(Graph *graph);
// A table by node id that marks `nodes` and all that they depend on, through back edges too.
bool *mark_ancestors(Pool *pool, const Graph *graph, Nodes nodes);
// Removes what neither the sink nor `inputs` needs.
void graph_prune(Graph *graph);
