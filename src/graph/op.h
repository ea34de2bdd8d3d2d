// What the program knows of an op: its signature, its shape function and its kernel.
#pragma once

#include "graph/signature.h"

typedef struct Node Node;

// What is known of a tensor ahead of a run.
typedef struct Type {
    DType dtype;
    Shape shape;
    const Tensor *tensor; // its contents, if they are at hand
    const Dim *elements;  // or, for a small integer tensor of known shape, what is known of each element
} Type;

// The argument of a shape function. The same function serves a graph, where any rank or size may be unknown,
// and a run, where all are known and every input has its `tensor` if the shapes depend on it.
// Outputs come with the dtypes that the signature gives them and with unknown shapes. What cannot be told is
// left unknown; what cannot be right is a fail(). The caller has checked the number and dtypes of the inputs,
// and it puts the node's name before any message.
typedef struct Inference {
    const Node *node;
    const Type *const *inputs;
    Type *outputs;
    int input_count, output_count;
    Symbols *symbols;
    Pool *scratch; // in a run, for an op that must do its work to know its shapes; otherwise NULL
} Inference;

// The argument of an op's `prepare`, which runs once for each set of shapes, after the shape function passed.
typedef struct Setup Setup;
struct Setup {
    const Node *node;
    const Type *const *inputs; // shapes are known; `tensor` is set only for constants
    const Type *outputs;
    int input_count, output_count;
    int threads;
    Pool *pool; // lives as long as the plan does

    // Gives what `pack` makes of this node's constant inputs. It is made once for each `variant`, in a pool
    // that lives as long as the model, and shared by all plans and threads.
    const void *(*weights)(const Setup *setup, int variant, const void *(*pack)(Pool *, const Setup *));
    void *owner; // for `weights`

    const void *prepared; // result: handed to each Call
    size_t scratch_bytes; // result
};

// The argument of a kernel. Outputs have their shapes and memory, which is not zeroed and overlaps no input.
// Tensors may be empty, and their data is aligned only to its element. A kernel allocates nothing.
typedef struct Call {
    const Node *node;
    const Tensor *const *inputs;
    Tensor *const *outputs; // `data` is NULL for an output that nobody reads, if the op has OP_SKIPS_OUTPUTS
    int input_count, output_count;
    int threads;
    const void *prepared;
    void *scratch;   // aligned to a cache line
    uint64_t *state; // of an OP_STATEFUL op: zero as each run starts, and kept from step to step of a loop
} Call;

typedef enum OpFlag {
    OP_COMMUTATIVE = 1 << 0, // its two inputs may change places
    OP_STATEFUL = 1 << 1,    // never folded, merged or moved; so is any op without a signature
    OP_ELEMENTWISE = 1 << 2, // each element comes from the inputs' elements at that place, with broadcasting
    OP_MOVES = 1 << 3,    // only copies elements of the inputs that have output 0's type attr, by their size
    OP_VIEW = 1 << 4,     // output 0 is input 0's bytes under another shape; the runtime may skip the kernel
    OP_IN_PLACE = 1 << 5, // output 0 may be given the memory of an input of the same dtype and shape
    OP_SKIPS_OUTPUTS = 1 << 6, // see Call.outputs
    OP_READS_SHAPES = 1 << 7,  // looks at the shapes of its inputs and never at their data
    OP_FLOW = 1 << 8,          // control flow, lists and inputs: the runtime itself carries it out
    OP_FUSED = 1 << 9,         // ours: files hold it as a function, made by the rules of the `define` stage
    OP_IDENTITY = 1 << 10,     // Identity itself, which patterns look through
} OpFlag;

// A row of the op table. src/ops has the rows, one family a file.
typedef struct OpDef {
    const char *name;
    void (*infer)(Inference *);
    void (*run)(const Call *);
    unsigned flags;
    int variant; // tells the members of a family apart
    void (*prepare)(Setup *);
    const char *signature; // only for an op that TensorFlow lacks
    const char *about;     // likewise: a line of help
} OpDef;

// A set of ops, each standing for a bit by the hash of its name. It may seem to hold an op that it does not.
__extension__ typedef unsigned __int128 OpSet;
#define EVERY_OP (~(OpSet)0)
OpSet op_set_of(const char *name);

// An op as nodes refer to it.
typedef struct Op {
    const char *name;
    const Signature *signature; // NULL if the op is unknown
    const OpDef *def;           // NULL if the runtime lacks it
    unsigned flags;
    int id; // counts up from 0 within its table
    OpSet alone;
} Op;

typedef struct OpTable OpTable;

// `families` ends with NULL, and each family with a row that has no name.
OpTable *op_table_new(Pool *pool, const OpDef *const *families);
// A table that starts with all that `table` was told. Ops of the two are different objects.
OpTable *op_table_copy(Pool *pool, const OpTable *table);
// Never NULL: a name that is new gives an op with no signature.
const Op *op_named(OpTable *table, const char *name);
// Files never hold this program's own ops, so a custom op or function that a file names like one of them is
// another op. In memory it goes by that name and FOREIGN_MARK.
#define FOREIGN_MARK " (custom)"
const Op *op_in_file(OpTable *table, const char *name);
// The name for a file.
const char *op_file_name(Pool *pool, const Op *op);
// Gives a function or a custom op its signature. An op that already has one keeps it.
const Op *op_declare(OpTable *table, const Signature *signature);
// Above the id of every op so far.
int op_id_limit(const OpTable *table);
// Every op with a signature, for suggestions.
void op_names(const OpTable *table, Pool *pool, Names *names);
