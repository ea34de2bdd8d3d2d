// What rules can ask about a tensor.
#include "actions/actions.h"
#include "graph/infer.h"
#include "graph/scope.h"

static const Shape *shape_of(const ActionCall *call, int index) {
    const Datum datum = call->arguments[index];
    return datum.kind == DATUM_TENSOR ? &datum.tensors[0]->shape : &argument_value(call, index)->type.shape;
}

static Datum is_constant(const ActionCall *call) {
    Datum datum = call->arguments[0];
    return datum_bool(datum.kind != DATUM_VALUE || datum.value->is_constant);
}

static Datum contents(const ActionCall *call) {
    return datum_contents(call->shop->graph, call->shop->scratch, call->arguments[0]);
}

static Datum rank(const ActionCall *call) {
    int count = shape_of(call, 0)->rank;
    return count == RANK_UNKNOWN ? UNKNOWN_DATUM : datum_int(count);
}

static Datum dim(const ActionCall *call) {
    const Shape *sizes = shape_of(call, 0);
    int64_t axis = argument_int(call, 1);
    return axis < -MAX_RANK || axis > MAX_RANK ? UNKNOWN_DATUM : datum_of_dim(shape_dim(sizes, (int)axis));
}

static Datum shape(const ActionCall *call) {
    return datum_of_shape(call->shop->scratch, shape_of(call, 0));
}

static Datum size(const ActionCall *call) {
    const Shape *sizes = shape_of(call, 0);
    return shape_known(sizes) ? datum_int(shape_count(sizes)) : UNKNOWN_DATUM;
}

static Datum dtype(const ActionCall *call) {
    const Datum datum = call->arguments[0];
    DType found = datum.kind == DATUM_TENSOR ? datum.tensors[0]->dtype : argument_value(call, 0)->type.dtype;
    return found == DT_UNKNOWN ? UNKNOWN_DATUM : datum_string(dtype_name(found));
}

static Datum filled(const ActionCall *call) {
    Datum datum = call->arguments[0];
    double number = argument_number(call, 1);
    return datum_bool(datum.kind == DATUM_VALUE ? value_is_filled(call->shop->graph, datum.value, number)
                                                : tensor_is_filled(argument_tensor(call, 0), number));
}

static Datum uniform(const ActionCall *call) {
    const Tensor *tensor = datum_constant(call->shop->graph, call->arguments[0]);
    if (!tensor || !dtype_is_real(tensor->dtype) || !tensor_is_uniform(tensor))
        return UNKNOWN_DATUM;
    return dtype_is_float(tensor->dtype) ? datum_float(tensor_get(tensor, 0))
                                         : datum_int(tensor_get_int(tensor, 0));
}

static Datum broadcasts_into(const ActionCall *call) {
    Shape small = *shape_of(call, 0), large = *shape_of(call, 1);
    if (small.rank == 0)
        return datum_bool(true);
    if (small.rank == RANK_UNKNOWN || large.rank == RANK_UNKNOWN)
        return UNKNOWN_DATUM;
    bool fits = small.rank <= large.rank;
    for (int axis = -small.rank; fits && axis < 0; axis++)
        fits = shape_dim(&small, axis) == 1 || dims_same(shape_dim(&small, axis), shape_dim(&large, axis));
    return datum_bool(fits);
}

static Datum is_dead(const ActionCall *call) {
    return datum_bool(scope_is_dead(argument_value(call, 0)->scope));
}

static Datum is_output(const ActionCall *call) {
    return datum_bool(value_is_output(call->shop->graph, argument_value(call, 0)));
}

static Datum readers(const ActionCall *call) {
    Pool *pool = call->shop->scratch;
    Values pending = {0};
    PUSH(pool, pending, skip_identities(argument_value(call, 0)));
    int count = 0;
    while (pending.count)
        EACH_USE (use, POP(pending)) {
            if (is_op(use->reader, "Identity"))
                PUSH(pool, pending, use->reader->outputs[0]);
            else
                count++;
        }
    return datum_int(count);
}

static Datum source_of(const ActionCall *call) {
    Datum free_size = call->arguments[0];
    EACH (input, call->shop->graph->inputs) {
        const Shape *stated = (*input)->output_count ? &(*input)->outputs[0]->type.shape : &UNKNOWN_SHAPE;
        for (int axis = 0; free_size.kind == DATUM_SIZE && axis < stated->rank; axis++) {
            Datum found[] = {datum_value((*input)->outputs[0]), datum_int(axis)};
            if (stated->dims[axis] == free_size.size)
                return datum_list(pool_copy(call->shop->scratch, found, sizeof found), COUNT_OF(found));
        }
    }
    return UNKNOWN_DATUM;
}

const Action tensor_functions[] = {
    {"const", "x", is_constant, "Whether x can be computed ahead of a run"},
    {"value", "x", contents,
     "The contents of x: a number, or nested lists. Free sizes in a computed shape stay free"},
    {"rank", "x", rank, "The number of axes"},
    {"dim", "x, axis", dim, "The size of an axis, which may be free; a negative axis counts from the end"},
    {"shape", "x", shape, "The list of sizes"},
    {"size", "x", size, "The number of elements"},
    {"source_of", "size", source_of, "[input, axis], for the input of the graph that a free size comes from"},
    {"dtype", "x", dtype, "The element type, such as \"float32\""},
    {"filled", "x, number", filled, "Whether every element is that number, even if x has a free size"},
    {"uniform", "x", uniform, "The one number that a constant is filled with"},
    {"broadcasts_into", "x, y", broadcasts_into,
     "Whether broadcasting x against y is shown to leave y's shape as it is"},
    {"dead", "x", is_dead, "Whether x lies on the side of a Switch that a constant never takes"},
    {"is_output", "x", is_output, "Whether x is one of the graph's outputs"},
    {"readers", "x", readers,
     "How many inputs read x, looking through Identity; being an output counts as one"},
    {0},
};
