// Builds the recurrent cells of docs/fused-ops.md from weights as TensorFlow holds them: one kernel for the
// input and the state together, with the gates side by side in any order.
#include <inttypes.h>

#include "actions/actions.h"

typedef struct CellKind {
    const char *op;
    int x_rank;
    const char *gates; // the fused op's order, a letter for each gate
} CellKind;

typedef struct Weights {
    Datum w, r, b;
} Weights;

// The arguments that all cells have.
typedef struct CellParts {
    Workshop *shop;
    Datum x, h, kernel, bias;
    const char *gates;
    bool state_first, transposed;
    int64_t state_width; // 0 if it is the number of units
} CellParts;

static Datum ints(Workshop *shop, int64_t first, int64_t second) {
    return datum_list(
        pool_copy(shop->scratch, (Datum[]){datum_int(first), datum_int(second)}, 2 * sizeof(Datum)), 2);
}

static const Tensor *float_constant(const CellParts *parts, Datum datum, const char *what, int rank) {
    const Tensor *tensor = datum_constant(parts->shop->graph, datum);
    if (!tensor)
        fail("the %s is not constant: it is %s", what, datum_text(parts->shop->scratch, datum));
    if (tensor->dtype != DT_FLOAT)
        fail("the %s is %s, and cells are fused only in float32", what, dtype_name(tensor->dtype));
    if (tensor->shape.rank != rank)
        fail("the %s has shape %s, not rank %d", what, shape_text(&tensor->shape).text, rank);
    return tensor;
}

static void check_rows(const CellParts *parts, Datum datum, const char *what, int rank, int64_t width) {
    Type type = datum_type(datum);
    Shape wanted = shape_of_rank(rank);
    wanted.dims[rank - 1] = width;
    if (type.dtype != DT_FLOAT)
        fail("the %s is %s, but the kernel is float32", what, dtype_name(type.dtype));
    if (shapes_differ(&type.shape, &wanted))
        fail("the %s, %s, has shape %s, but the kernel needs %s", what,
             datum_text(parts->shop->scratch, datum), shape_text(&type.shape).text, shape_text(&wanted).text);
}

static Datum in_fused_order(const CellParts *parts, const CellKind *kind, Datum tensor) {
    size_t count = strlen(kind->gates);
    if (same_text(parts->gates, kind->gates))
        return tensor;
    Datum blocks = apply_op(parts->shop, "Split", DATA(datum_int(-1), tensor),
                            KEYWORDS({"num_split", datum_int((int64_t)count)}));
    Data ordered = {0};
    for (const char *gate = kind->gates; *gate; gate++) {
        const char *found = strchr(parts->gates, *gate);
        if (!found || strlen(parts->gates) != count)
            fail("gates=\"%s\" is not an order of the letters \"%s\"", parts->gates, kind->gates);
        PUSH(parts->shop->scratch, ordered, datum_output(parts->shop, blocks, (int)(found - parts->gates)));
    }
    PUSH(parts->shop->scratch, ordered, datum_int(-1));
    return apply_op(parts->shop, "ConcatV2", ordered, NO_KEYWORDS);
}

static Weights arrange(const CellParts *parts, const CellKind *kind, int64_t *units) {
    Workshop *shop = parts->shop;
    const Shape *shape = &float_constant(parts, parts->kernel, "kernel", 2)->shape;
    int64_t rows = shape->dims[parts->transposed], columns = shape->dims[!parts->transposed];
    int64_t gate_count = (int64_t)strlen(kind->gates);
    *units = columns / gate_count;
    int64_t state_width = parts->state_width ? parts->state_width : *units, input_width = rows - state_width;
    if (columns == 0 || columns % gate_count || input_width < 1)
        fail("a kernel of shape %s does not hold %" PRId64 " gates for an input and a state",
             shape_text(shape).text, gate_count);
    check_rows(parts, parts->x, "input", kind->x_rank, input_width);
    check_rows(parts, parts->h, "state", 2, state_width);

    Datum bias = parts->bias;
    if (datum_is_absent(bias))
        bias = apply_op(shop, "Fill", DATA(datum_list((Datum[]){datum_int(columns)}, 1), datum_float(0)),
                        NO_KEYWORDS);
    int64_t bias_size = float_constant(parts, bias, "bias", 1)->shape.dims[0];
    if (bias_size != columns)
        fail("the bias has %" PRId64 " elements, but the kernel has %" PRId64 " columns", bias_size, columns);

    Datum kernel = parts->transposed
                       ? apply_op(shop, "Transpose", DATA(parts->kernel, ints(shop, 1, 0)), NO_KEYWORDS)
                       : parts->kernel;
    // Copied as a whole, if at all, so that its halves can be joined again in place.
    kernel = datum_of_tensor(shop->scratch, datum_constant(shop->graph, in_fused_order(parts, kind, kernel)));
    Datum widths =
        parts->state_first ? ints(shop, state_width, input_width) : ints(shop, input_width, state_width);
    Datum halves =
        apply_op(shop, "SplitV", DATA(kernel, widths, datum_int(0)), KEYWORDS({"num_split", datum_int(2)}));
    return (Weights){datum_output(shop, halves, parts->state_first),
                     datum_output(shop, halves, !parts->state_first), in_fused_order(parts, kind, bias)};
}

// Takes a keyword out of those that go on to the fused op.
static Datum take_keyword(Keywords *keywords, const char *name) {
    EACH (keyword, *keywords)
        if (same_text(keyword->name, name)) {
            Datum datum = keyword->datum;
            *keyword = keywords->items[--keywords->count];
            return datum;
        }
    return NONE_DATUM;
}

static CellParts read_parts(const ActionCall *call, const CellKind *kind, int kernel_index, Keywords *rest) {
    const Datum *arguments = call->arguments;
    CellParts parts = {call->shop, arguments[0], arguments[1], arguments[kernel_index],
                       arguments[kernel_index + 1]};
    *rest = call->rest;
    Datum gates = take_keyword(rest, "gates");
    parts.gates = gates.kind == DATUM_STRING ? gates.string : kind->gates;
    parts.state_first = datum_is_true(take_keyword(rest, "state_first"));
    parts.transposed = datum_is_true(take_keyword(rest, "transposed"));
    return parts;
}

static Datum with_forget_bias(Workshop *shop, Datum bias, Datum forget, int64_t units) {
    if (!datum_is_number(forget)) {
        const Tensor *tensor = forget.kind == DATUM_LIST
                                   ? datum_to_tensor(shop->graph, shop->scratch, forget, DT_FLOAT)
                                   : datum_constant(shop->graph, forget);
        int64_t count = tensor ? tensor_count(tensor) : 0;
        if (!tensor || tensor->dtype != DT_FLOAT || tensor->shape.rank > 1 || (count != 1 && count != units))
            fail("the forget bias, %s, is neither one float32 constant nor %" PRId64,
                 datum_text(shop->scratch, forget), units);
        forget = datum_of_tensor(shop->scratch, tensor);
    }
    Datum gates = apply_op(shop, "Split", DATA(datum_int(0), bias), KEYWORDS({"num_split", datum_int(4)}));
    Datum shifted = apply_op(shop, "Add", DATA(datum_output(shop, gates, 2), forget), NO_KEYWORDS);
    return apply_op(shop, "ConcatV2",
                    DATA(datum_output(shop, gates, 0), datum_output(shop, gates, 1), shifted,
                         datum_output(shop, gates, 3), datum_int(0)),
                    NO_KEYWORDS);
}

static Datum lstm(const ActionCall *call, const CellKind *kind) {
    Keywords rest;
    CellParts parts = read_parts(call, kind, 3, &rest);
    Datum forget = take_keyword(&rest, "forget_bias");
    EACH (keyword, rest)
        if (same_text(keyword->name, "projection") && !datum_is_absent(keyword->datum))
            parts.state_width = float_constant(&parts, keyword->datum, "projection", 2)->shape.dims[1];
    int64_t units;
    Weights weights = arrange(&parts, kind, &units);
    check_rows(&parts, call->arguments[2], "cell state", 2, units);
    if (forget.kind != DATUM_NONE && !(datum_is_number(forget) && datum_number(forget) == 0))
        weights.b = with_forget_bias(call->shop, weights.b, forget, units);
    return apply_op(call->shop, kind->op,
                    DATA(parts.x, parts.h, call->arguments[2], weights.w, weights.r, weights.b), rest);
}

static Datum lstm_cell(const ActionCall *call) {
    return lstm(call, &(CellKind){"LSTMCell", 2, "icfo"});
}

static Datum lstm_layer(const ActionCall *call) {
    return lstm(call, &(CellKind){"FusedLSTM", 3, "icfo"});
}

static Datum plain_cell(const ActionCall *call, const CellKind *kind) {
    Keywords rest;
    CellParts parts = read_parts(call, kind, 2, &rest);
    int64_t units;
    Weights weights = arrange(&parts, kind, &units);
    return apply_op(call->shop, kind->op, DATA(parts.x, parts.h, weights.w, weights.r, weights.b), rest);
}

static Datum gru_cell(const ActionCall *call) {
    return plain_cell(call, &(CellKind){"GRUCell", 2, "ruc"});
}

static Datum rnn_cell(const ActionCall *call) {
    return plain_cell(call, &(CellKind){"RNNCell", 2, "h"});
}

const Action cell_actions[] = {
    {"lstm_cell", "x, h, c, w, b?, **", lstm_cell,
     "An LSTMCell for the kernel w of [x, h]. Takes gates=\"icfo\", forget_bias, state_first, transposed, "
     "and the op's own inputs and attrs",
     .builds = true},
    {"lstm_layer", "xs, h, c, w, b?, **", lstm_layer, "As lstm_cell, but a FusedLSTM over the steps of xs",
     .builds = true},
    {"gru_cell", "x, h, w, b?, **", gru_cell,
     "A GRUCell for the kernel w of [x, h]. Takes gates=\"ruc\", state_first, transposed, and the op's own "
     "inputs and attrs",
     .builds = true},
    {"rnn_cell", "x, h, w, b?, **", rnn_cell,
     "An RNNCell for the kernel w of [x, h]. Takes state_first, transposed and activation", .builds = true},
    {0},
};
