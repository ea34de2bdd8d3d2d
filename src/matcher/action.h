// The C callbacks that rules name: functions, which only look, and actions, which build.
// Either refuses a match by calling fail() with the reason. The graph is then left as it was.
#pragma once

#include "graph/build.h"
#include "matcher/datum.h"

typedef struct Action Action;

typedef struct Keyword {
    const char *name;
    Datum datum;
} Keyword;

typedef LIST(Keyword) Keywords;
typedef LIST(Datum) Data;

typedef struct Replacement {
    Value *old, *new_value;
    bool may_close_cycle, takes_name;
} Replacement;

// Where expressions are evaluated.
typedef struct Workshop {
    Graph *graph;
    Builder builder;         // for new nodes; those that nothing comes to read are swept away
    Pool *scratch;           // lasts until the match is done with
    Nodes matched;           // the nodes that the pattern's ops matched; one may appear more than once
    Value *target;           // the value whose replacement is being worked out, or NULL
    bool keeps_constant_ops; // do not fold: for graphs that are built to be tested
    LIST(Replacement) replacements;
} Workshop;

typedef struct ActionCall {
    const Action *action;
    Workshop *shop;
    const Datum *arguments; // one for each parameter; DATUM_UNSET where an optional one was left out
    Keywords rest;          // what `**` took
} ActionCall;

struct Action {
    const char *name;
    // Such as "x, w, bias?, **": `?` marks an optional parameter, and `**` takes any other keywords.
    const char *parameters;
    Datum (*run)(const ActionCall *);
    const char *about;
    bool builds;        // an action, which `where` may not call
    bool takes_unknown; // otherwise an unknown argument makes the result unknown, with no call
    void *context;      // for actions that a program registers
};

// The names in `parameters`, each with its `?`.
Names action_parameters(Pool *pool, const Action *action);

// Each of these fails, naming the parameter, if the argument is of another kind.
Value *argument_value(const ActionCall *call, int index); // makes a node for a constant that has none
Node *argument_node(const ActionCall *call, int index);
const Tensor *argument_tensor(const ActionCall *call, int index);
double argument_number(const ActionCall *call, int index);
int64_t argument_int(const ActionCall *call, int index);
const char *argument_string(const ActionCall *call, int index);
Data argument_list(const ActionCall *call, int index);

static inline bool argument_given(const ActionCall *call, int index) {
    return call->arguments[index].kind != DATUM_UNSET;
}

#define DATA(...) ((Data){.items = (Datum[]){__VA_ARGS__}, .count = COUNT_OF(((Datum[]){__VA_ARGS__}))})
#define KEYWORDS(...)                                                                                        \
    ((Keywords){.items = (Keyword[]){__VA_ARGS__}, .count = COUNT_OF(((Keyword[]){__VA_ARGS__}))})
#define NO_KEYWORDS ((Keywords){0})

// What `Op(inputs, keywords)` does in a rule: numbers and lists become constants of the fitting dtype,
// keywords name attrs or inputs, and an op on constants alone is folded, once for each distinct set of them.
Datum apply_op(Workshop *shop, const char *op, Data inputs, Keywords keywords);
// Output `index` of the node, or of the folded op, that the datum stands for.
Datum datum_output(Workshop *shop, Datum datum, int index);
// The datum as a tensor in the graph. `dtype` is for numbers, and may be DT_UNKNOWN.
Value *datum_to_value(Workshop *shop, Datum datum, DType dtype);
// Has `old` replaced if the rule fires. For an action that covers more of the graph than its pattern can
// name, and has made sure that the replacement does not depend on `old`.
void replace_value(Workshop *shop, Value *old, Datum replacement);
// The index of the input that the signature names so, or -1. Only for ops that take no lists.
int input_named(const Signature *signature, const char *name);
