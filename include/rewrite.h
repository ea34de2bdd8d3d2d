// librewrite: rewrites TensorFlow graphs by rules, and runs them. The manual is docs/c-api.md.
//
//   file --rw_graph_load--> rw_graph --rw_rewrite--> rw_graph --rw_graph_save--> file
//                                    \-rw_model_new--> rw_model --rw_context_new--> rw_context --rw_run
//
// A function that fails gives NULL or false, and fills `error` unless that is NULL. Rules, graphs and models
// never change, so any number of threads may share them; a context serves one thread at a time. Objects may
// be freed in any order, and freeing NULL does nothing. Lists of strings or values end with NULL, and NULL is
// an empty list.
#ifndef REWRITE_H
#define REWRITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define RW_VERSION "0.1.0"

typedef struct rw_error {
    char message[2048];
} rw_error;

const char *rw_version(void);
// Frees what a function gives as `char *` or `void *`.
void rw_free(void *memory);

// ---- Tensors

// TensorFlow's numbers.
typedef enum rw_dtype {
    RW_NO_DTYPE = 0,
    RW_FLOAT32 = 1,
    RW_FLOAT64 = 2,
    RW_INT32 = 3,
    RW_UINT8 = 4,
    RW_INT16 = 5,
    RW_INT8 = 6,
    RW_INT64 = 9,
    RW_BOOL = 10,
    RW_BFLOAT16 = 14,
    RW_UINT16 = 17,
    RW_FLOAT16 = 19,
    RW_UINT32 = 22,
    RW_UINT64 = 23
} rw_dtype;

enum { RW_MAX_RANK = 8 };

// A dense array in row-major order.
typedef struct rw_tensor {
    rw_dtype dtype;
    int rank;
    int64_t shape[RW_MAX_RANK];
    void *data;
} rw_tensor;

// As numpy names it: "float32".
const char *rw_dtype_name(rw_dtype dtype);
// The number of elements, or -1 if the shape is not fully known.
int64_t rw_tensor_count(const rw_tensor *tensor);
// Element `index` of any dtype, converted; NaN if there is none.
double rw_tensor_get(const rw_tensor *tensor, int64_t index);

rw_tensor *rw_npy_load(const char *path, rw_error *error);
void rw_npy_free(rw_tensor *tensor);
// Writes a file for each path. No file is replaced until all are ready.
bool rw_npy_save(const char *const *paths, const rw_tensor *tensors, rw_error *error);

// ---- Graphs

typedef struct rw_graph rw_graph;

// Reads a GraphDef, SavedModel or checkpoint; "-" is standard input. `signature` may be NULL.
rw_graph *rw_graph_load(const char *path, const char *signature, rw_error *error);
// Reads a binary or text GraphDef from memory, which need not outlive the call.
rw_graph *rw_graph_parse(const void *bytes, size_t size, rw_error *error);
// Writes a GraphDef, as text if the path ends in ".pbtxt". On failure the old file stays as it was.
bool rw_graph_save(const rw_graph *graph, const char *path, rw_error *error);
// Gives a binary GraphDef.
void *rw_graph_serialize(const rw_graph *graph, size_t *size, rw_error *error);
void rw_graph_free(rw_graph *graph);

typedef enum rw_target {
    RW_TARGET_TENSORFLOW,
    RW_TARGET_STOCK,
    RW_TARGET_RUNTIME,
    RW_TARGET_READY // as RW_TARGET_RUNTIME, and a model runs it fused even without rules
} rw_target;

// A zeroed struct, or NULL, means the defaults. The fields are the flags of the `rewrite` command.
typedef struct rw_options {
    const char *const *inputs; // tensors, inner ones too
    const char *const *outputs;
    const char *const *shapes; // "x=1,49,40"
    const char *const *values; // "is_training=false"
    rw_target target;          // for rw_rewrite()
    bool stops;                // after `stop_after` rewrites
    int stop_after;
    void (*trace)(void *context, int number, const char *rule, const char *node); // called at each rewrite
    void *context;
} rw_options;

typedef enum rw_format { RW_TEXT, RW_JSON } rw_format;

// Describes inputs, outputs, ops, weights, loops and what the runtime lacks.
char *rw_graph_info(const rw_graph *graph, const rw_options *options, rw_format format, rw_error *error);

// ---- Rewriting

typedef struct rw_rules rw_rules;
typedef struct rw_action rw_action;

// With no paths and no texts, or for NULL, the shipped rules.
typedef struct rw_rule_sources {
    const char *const *paths;    // files, folders, or "builtin"
    const char *const *texts;    // YAML in memory
    const char *const *disabled; // names of rules
    const rw_action *actions;    // the program's own, then an entry with no name
} rw_rule_sources;

rw_rules *rw_rules_load(const rw_rule_sources *sources, rw_error *error);
void rw_rules_free(rw_rules *rules);

// Gives a new graph. With NULL for `rules`, it is only cut to its inputs and outputs.
rw_graph *rw_rewrite(const rw_graph *graph, const rw_rules *rules, const rw_options *options,
                     rw_error *error);
// What was done to a graph that rw_rewrite() gave.
char *rw_graph_report(const rw_graph *graph, rw_format format, rw_error *error);

// ---- Running

typedef struct rw_model rw_model;
typedef struct rw_context rw_context;

// Makes a graph ready to run: rewritten by `rules`, or with NULL as it stands. Inputs and outputs that the
// options name come first, in that order. A PlaceholderWithDefault that is not named takes its default.
rw_model *rw_model_new(const rw_graph *graph, const rw_rules *rules, const rw_options *options,
                       rw_error *error);
void rw_model_free(rw_model *model);

// An input or output. Its `type` has no data, and -1 for a size or rank that is free.
typedef struct rw_port {
    const char *name;
    rw_tensor type;
} rw_port;

const rw_port *rw_model_inputs(const rw_model *model, int *count);
const rw_port *rw_model_outputs(const rw_model *model, int *count);

// A zero, or NULL, means the default.
typedef struct rw_limits {
    int threads;        // one for each CPU that the process may use
    int64_t max_steps;  // of all the loops in one run: 10 million
    int64_t max_memory; // bytes that the context may compute in: 4 GiB
} rw_limits;

rw_context *rw_context_new(const rw_model *model, const rw_limits *limits, rw_error *error);
void rw_context_free(rw_context *context);
int rw_context_threads(const rw_context *context);
// The instruction set in use, such as "avx2".
const char *rw_context_isa(const rw_context *context);

// Reads a tensor for each input, where it lies, and gives one for each output. The outputs are good until the
// context's next run, which may take them as inputs. A run with shapes that the context has seen allocates
// nothing.
const rw_tensor *rw_run(rw_context *context, const rw_tensor *inputs, rw_error *error);
// Has later runs write an output to `memory`, which may also be an input's; NULL undoes that.
bool rw_bind_output(rw_context *context, int index, void *memory, size_t capacity, rw_error *error);

// Fills each of `inputs` that has RW_NO_DTYPE with seeded data that the model accepts. The context owns the
// data.
bool rw_sample_inputs(rw_context *context, rw_tensor *inputs, uint64_t seed, rw_error *error);

typedef struct rw_node_time {
    const char *name, *op;
    double seconds; // in one run
    int64_t calls;  // likewise
} rw_node_time;

// Runs `runs` times, and gives the mean time of each node that ran, slowest first, then an entry with no
// name. The list is good until the context's next profile.
const rw_node_time *rw_profile(rw_context *context, const rw_tensor *inputs, int runs, rw_error *error);

// ---- Writing rules. Each of these gives the text that the command of its name prints.

char *rw_explain(const rw_graph *graph, const rw_rules *rules, const char *rule, const rw_options *options,
                 rw_error *error);

typedef struct rw_suite {
    const char *const *paths;       // rule files, golden folders, folders that hold either, or "builtin"
    const rw_rule_sources *sources; // what golden graphs are rewritten by
    const rw_options *options;      // and how
    bool updates;                   // write each golden `want` anew
    bool is_strict;                 // fail a rule that lacks either kind of test
} rw_suite;

char *rw_test(const rw_suite *suite, bool *has_passed, rw_error *error);
// Gives "" if the graphs are equal but for the order of nodes, inner names and the rounding of constants.
char *rw_diff(const rw_graph *first, const rw_graph *second, rw_error *error);

typedef struct rw_verification {
    const rw_graph *first, *second;
    const rw_rules *rules;     // if they made the second of the first, a difference is traced to one of them
    const rw_options *options; // for the first
    const rw_tensor *inputs;   // one for each of the options' inputs, or NULL; the rest are made up
    uint64_t seed;
    const rw_limits *limits;
} rw_verification;

char *rw_verify(const rw_verification *verification, bool *agrees, rw_error *error);
// A rule that matches what lies between the options' inputs and outputs.
char *rw_sketch(const rw_graph *graph, const rw_rules *rules, const rw_options *options, rw_error *error);
char *rw_rules_list(const rw_rules *rules, rw_error *error);
// Writes a Graphviz file of about so many boxes, or 30 for 0. With NULL for `rules`, nothing is highlighted.
bool rw_draw(const rw_graph *graph, const rw_rules *rules, const rw_options *options, int boxes,
             const char *path, rw_error *error);

// ---- Actions: C functions that a rule's `replace` can call

typedef struct rw_call rw_call;
// A tensor in the graph, a constant, a number, a bool, a string or a list. It lasts until the action returns.
typedef struct rw_value rw_value;

struct rw_action {
    const char *name;       // in lower case
    const char *parameters; // such as "x, w, bias?", where ? marks one that may be left out
    const rw_value *(*run)(rw_call *call, void *context); // gives the replacement, or NULL to refuse
    void *context;
};

// Once one of these has failed, the rest do nothing, and the match is refused for that reason when the action
// returns. The graph is then as it was.

// NULL if it was left out.
const rw_value *rw_argument(rw_call *call, int index);
// Gives NULL, to be returned.
const rw_value *rw_refuse(rw_call *call, const char *reason);

// What is known of a tensor: -1 for a free size or rank, and `data` only if it is constant. The data is not
// to be changed. These three fail on a value of another kind, and give zeros or "".
rw_tensor rw_value_tensor(rw_call *call, const rw_value *value);
double rw_value_number(rw_call *call, const rw_value *value);
const char *rw_value_string(rw_call *call, const rw_value *value);

// These copy what they are given.
const rw_value *rw_make_constant(rw_call *call, const rw_tensor *tensor);
const rw_value *rw_make_number(rw_call *call, double number);
const rw_value *rw_make_bool(rw_call *call, bool truth);
const rw_value *rw_make_string(rw_call *call, const char *string);
const rw_value *rw_make_list(rw_call *call, const rw_value *const *items);

typedef struct rw_attr {
    const char *name;
    const rw_value *value;
} rw_attr;

// Does what `Op(inputs, attr=value)` does in a rule, and gives output 0. `attrs` is NULL, or ends with no
// name.
const rw_value *rw_make_node(rw_call *call, const char *op, const rw_value *const *inputs,
                             const rw_attr *attrs);
const rw_value *rw_node_output(rw_call *call, const rw_value *node, int index);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
