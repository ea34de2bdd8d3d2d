// Padding with zeros: as a node of its own, and as the attrs of a convolution.
#include <inttypes.h>

#include "graph/infer.h"
#include "matcher/action.h"
#include "ops/geometry.h"

// How much is added before and after each axis.
typedef struct Margins {
    int64_t sides[MAX_RANK][2];
} Margins;

static int read_margins(const ActionCall *call, int argument, int first_axis, Margins *margins) {
    Data pairs = argument_list(call, argument);
    if (first_axis + pairs.count > MAX_RANK)
        fail("%d pairs of margins are too many", pairs.count);
    for (int i = 0; i < pairs.count; i++) {
        Datum pair = pairs.items[i];
        for (int side = 0; side < 2; side++) {
            Dim amount =
                pair.kind == DATUM_LIST && pair.count == 2 ? datum_to_dim(pair.items[side]) : DIM_UNKNOWN;
            if (amount < -INT32_MAX || amount > INT32_MAX)
                fail("%s is not a pair of margins", datum_text(call->shop->scratch, pair));
            margins->sides[first_axis + i][side] = amount;
        }
    }
    return first_axis + pairs.count;
}

static Value *checked(Value *value) {
    if (value->node->fault)
        fail("the new %s would not run: %s", value->node->op->name, value->node->fault);
    return value;
}

static Value *pad_positive(const Builder *builder, Value *x, const Margins *margins, int rank) {
    int64_t amounts[2 * MAX_RANK] = {0}, total = 0;
    for (int i = 0; i < 2 * rank; i++)
        total += amounts[i] = margins->sides[i / 2][i % 2] > 0 ? margins->sides[i / 2][i % 2] : 0;
    if (total == 0)
        return x;
    Value *paddings =
        build_constant(builder, tensor_of_ints(builder->graph->pool, DT_INT32, SHAPE(rank, 2), amounts));
    return checked(build_value(builder, "Pad", VALUES(x, paddings), NO_ATTRS));
}

static Value *crop_negative(const Builder *builder, Value *x, const Margins *margins, int rank) {
    int64_t begins[MAX_RANK] = {0}, ends[MAX_RANK] = {0}, strides[MAX_RANK] = {0}, open_ends = 0;
    bool crops = false;
    for (int axis = 0; axis < rank; axis++) {
        begins[axis] = margins->sides[axis][0] < 0 ? -margins->sides[axis][0] : 0;
        ends[axis] = margins->sides[axis][1] < 0 ? margins->sides[axis][1] : 0;
        strides[axis] = 1;
        open_ends |= (int64_t)(ends[axis] == 0) << axis;
        crops |= begins[axis] || ends[axis];
    }
    if (!crops)
        return x;
    Values inputs = VALUES(x, build_ints(builder, begins, rank), build_ints(builder, ends, rank),
                           build_ints(builder, strides, rank));
    return checked(build_value(builder, "StridedSlice", inputs,
                               ATTRS(attr_of_int(builder->graph->pool, "end_mask", open_ends))));
}

// Whether the crop at one end of an axis may take more than x has, and so reach the padding at the other.
// A free size counts as too small.
static bool may_crop_padding(const Value *x, const Margins *margins, int rank) {
    for (int axis = 0; axis < rank; axis++)
        for (int side = 0; side < 2; side++)
            if (margins->sides[axis][side] < 0 && margins->sides[axis][1 - side] > 0 &&
                shape_dim(&x->type.shape, axis) < -margins->sides[axis][side])
                return true;
    return false;
}

static Datum padded(const ActionCall *call) {
    const Builder *builder = &call->shop->builder;
    Value *x = argument_value(call, 0);
    Margins margins = {0};
    int covered = read_margins(call, 1, 1, &margins);
    int64_t rank = argument_int(call, 2);
    if (rank < covered || rank > MAX_RANK)
        fail("margins for %d axes do not fit rank %" PRId64, covered, rank);
    if (may_crop_padding(x, &margins, (int)rank))
        return datum_value(
            crop_negative(builder, pad_positive(builder, x, &margins, (int)rank), &margins, (int)rank));
    // A Pad that comes last can fold into a convolution.
    return datum_value(
        pad_positive(builder, crop_negative(builder, x, &margins, (int)rank), &margins, (int)rank));
}

// ---- Convolutions

// One spatial axis of a convolution.
typedef struct Sweep {
    Dim size;
    int64_t span, stride;
} Sweep;

// What SAME adds in all, or DIM_UNKNOWN.
static Dim same_total(Sweep sweep) {
    if (sweep.stride == 1)
        return sweep.span - 1;
    if (!dim_known(sweep.size))
        return DIM_UNKNOWN;
    int64_t total =
        ((sweep.size + sweep.stride - 1) / sweep.stride - 1) * sweep.stride + sweep.span - sweep.size;
    return total > 0 ? total : 0;
}

// Zeros at the end that no window reaches make no difference.
static bool is_same_padding(Sweep sweep, const int64_t sides[2]) {
    Dim total = same_total(sweep);
    if (!dim_known(total) || sides[0] != total / 2 || sides[0] + sides[1] < total)
        return false;
    if (sweep.stride == 1)
        return sides[0] + sides[1] == total;
    return (sweep.size + sides[0] + sides[1] - sweep.span) / sweep.stride == (sweep.size - 1) / sweep.stride;
}

static Sweep sweep_of(const Node *conv, const Geometry *geometry, const Value *input, int index) {
    const Value *filter = conv->input_count == 2 ? node_input(conv, 1) : conv->outputs[0];
    Dim taps = shape_dim(&filter->type.shape, index);
    if (!dim_known(taps))
        fail("the size of the filter of '%s' is not known", conv->name);
    Dim span = dim_add(NULL, dim_mul(NULL, taps - 1, geometry->dilations[index]), 1);
    return (Sweep){shape_dim(&input->type.shape, index + (geometry->channels_first ? 2 : 1)), span,
                   geometry->strides[index]};
}

static void add_own_padding(const Node *conv, const Geometry *geometry, int index, int64_t sides[2]) {
    Dim total = geometry->is_same ? same_total(sweep_of(conv, geometry, node_input(conv, 0), index)) : 0;
    if (!dim_known(total))
        fail("the SAME padding of '%s' depends on a free size", conv->name);
    sides[0] += geometry->padding[index][0] + total / 2;
    sides[1] += geometry->padding[index][1] + total - total / 2;
}

static Datum self_padding(const ActionCall *call) {
    Graph *graph = call->shop->graph;
    const Node *conv = argument_node(call, 0);
    Value *x = argument_value(call, 1);
    const Geometry geometry = strided_geometry_of(conv);
    Margins margins = {0};
    const int rank = read_margins(call, 2, 0, &margins);
    bool is_same = true, is_valid = true;
    int64_t amounts[2 * MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++) {
        int64_t *sides = margins.sides[axis];
        int index = axis - (geometry.channels_first ? 2 : 1);
        bool is_spatial = index == 0 || index == 1;
        if (sides[0] < 0 || sides[1] < 0 || (!is_spatial && (sides[0] || sides[1])))
            fail("a convolution cannot add %" PRId64 " and %" PRId64 " to axis %d", sides[0], sides[1], axis);
        if (is_spatial) {
            add_own_padding(conv, &geometry, index, sides);
            is_valid &= sides[0] == 0 && sides[1] == 0;
            is_same &= is_same_padding(sweep_of(conv, &geometry, x, index), sides);
        }
        memcpy(&amounts[(ptrdiff_t)2 * axis], sides, sizeof margins.sides[axis]);
    }
    const bool is_explicit = !is_valid && !is_same;
    // A node that states the attr comes of a file that TensorFlow 1 could not load anyway.
    if (is_explicit && is_op(conv, "DepthwiseConv2dNative") && !attrs_find(&conv->attrs, "explicit_paddings"))
        fail("the padding is not SAME, and TensorFlow 1 has no other for %s", conv->op->name);

    Node *copy = node_copy(graph, conv, conv->name);
    for (int i = 0; i < conv->input_count; i++)
        node_set_input(copy, i, i ? node_input(conv, i) : x);
    node_set_attr(graph, copy,
                  attr_of_string(graph->pool, "padding",
                                 is_valid  ? "VALID"
                                 : is_same ? "SAME"
                                           : "EXPLICIT"));
    node_remove_attr(graph, copy, "explicit_paddings");
    if (is_explicit)
        node_set_attr(graph, copy,
                      attr_new_list(graph->pool, "explicit_paddings", ATTR_INT, amounts, 2 * rank));
    infer_node(graph, copy);
    return datum_value(checked(copy->outputs[0]));
}

const Action padding_actions[] = {
    {"padded", "x, margins, rank", padded,
     "x with zeros added to the axes from 1 on, by [before, after] pairs; a negative margin crops",
     .builds = true},
    {"self_padding", "conv, x, paddings", self_padding,
     "The convolution of x with those paddings added to its own: VALID or SAME where that is exact, else "
     "EXPLICIT",
     .builds = true},
    {0},
};
