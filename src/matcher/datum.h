// What an expression in a rule evaluates to.
#pragma once

#include "graph/graph.h"

typedef enum DatumKind {
    DATUM_UNSET,   // a name that nothing has bound, or an argument that was left out
    DATUM_UNKNOWN, // cannot be told ahead of a run
    DATUM_NONE,    // `none`: an optional input that is absent
    DATUM_BOOL,
    DATUM_INT,
    DATUM_FLOAT,
    DATUM_SIZE, // a free size
    DATUM_STRING,
    DATUM_LIST,
    DATUM_TENSOR, // a constant that has no node yet, and perhaps no data: see mosaic.h
    DATUM_VALUE, // a tensor in the graph; a node goes by its output 0, or by its control value if it has none
    DATUM_ATTR,  // an attr of a kind that rules can only hand on
    DATUM_LAZY,  // a `let` that has not been needed yet; actions never see one
} DatumKind;

typedef struct Datum Datum;
struct Datum {
    DatumKind kind;
    int count; // of `items` or `tensors`
    union {
        bool truth;
        int64_t integer;
        double number;
        Dim size;
        const char *string;
        const Datum *items;
        const Tensor *const *tensors; // the first is meant; the rest are the other outputs of a folded op
        Value *value;
        const Attr *attr;
        struct Lazy *lazy;
    };
};

#define UNKNOWN_DATUM ((Datum){.kind = DATUM_UNKNOWN})
#define NONE_DATUM ((Datum){.kind = DATUM_NONE})

static inline Datum datum_bool(bool truth) {
    return (Datum){DATUM_BOOL, .truth = truth};
}

static inline Datum datum_int(int64_t integer) {
    return (Datum){DATUM_INT, .integer = integer};
}

static inline Datum datum_float(double number) {
    return (Datum){DATUM_FLOAT, .number = number};
}

static inline Datum datum_string(const char *string) {
    return (Datum){DATUM_STRING, .string = string};
}

static inline Datum datum_list(const Datum *items, int count) {
    return (Datum){DATUM_LIST, count, .items = items};
}

static inline Datum datum_value(Value *value) {
    return (Datum){DATUM_VALUE, .value = value};
}

static inline bool datum_is_true(Datum datum) {
    return datum.kind == DATUM_BOOL && datum.truth;
}

// The very same, which is more than being equal.
static inline bool datums_identical(Datum a, Datum b) {
    return a.kind == b.kind && a.count == b.count &&
           (a.kind == DATUM_BOOL ? a.truth == b.truth : a.integer == b.integer);
}

static inline bool datum_is_tensor(Datum datum) {
    return datum.kind == DATUM_VALUE || datum.kind == DATUM_TENSOR;
}

static inline bool datum_is_number(Datum datum) {
    return datum.kind == DATUM_INT || datum.kind == DATUM_FLOAT;
}

static inline double datum_number(Datum datum) {
    return datum.kind == DATUM_INT ? (double)datum.integer : datum.number;
}

// A number, a free size or unknown.
Datum datum_of_dim(Dim dim);
// DIM_UNKNOWN unless it is a whole number or a free size.
Dim datum_to_dim(Datum datum);
Datum datum_of_shape(Pool *pool, const Shape *shape);
Datum datum_of_attr(Pool *pool, const Attr *attr);
Datum datum_of_node(Graph *graph, Node *node);
// The tensor must live as long as the module does.
Datum datum_of_tensor(Pool *pool, const Tensor *tensor);

// What is known of the type of a DATUM_VALUE or DATUM_TENSOR. Fails on anything else. For the contents, ask
// datum_constant().
Type datum_type(Datum datum);
// The contents of a tensor as a number or nested lists, as far as they are known.
Datum tensor_contents(Graph *graph, Pool *pool, Datum datum);

// The same for any datum: what is no tensor stays as it is.
static inline Datum datum_contents(Graph *graph, Pool *pool, Datum datum) {
    return datum_is_tensor(datum) ? tensor_contents(graph, pool, datum) : datum;
}

// The tensor, if it is a constant one; else NULL.
const Tensor *datum_constant(Graph *graph, Datum datum);
// Whether it is `none`, left out, or the empty constant that stands for an absent input.
bool datum_is_absent(Datum datum);

// True, false or unknown. Two tensors are equal if they are one, Identity aside, or are equal constants.
Datum datums_equal(Graph *graph, Pool *pool, Datum a, Datum b);

// Numbers, bools or lists of them as a constant of the module. With DT_UNKNOWN the data choose the dtype.
const Tensor *datum_to_tensor(Graph *graph, Pool *scratch, Datum datum, DType dtype);
// Fails if the datum is not of the kind that `spec` asks for.
const Attr *datum_to_attr(Pool *pool, const AttrSpec *spec, Datum datum);

void datum_describe(Text *text, Datum datum);
const char *datum_text(Pool *pool, Datum datum);
