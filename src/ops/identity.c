// Ops that hand their input on, perhaps after a check, and ops that report its shape.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "ops/ops.h"
#include "ops/support.h"

static void infer_identities(Inference *inference) {
    for (int i = 0; i < inference->output_count; i++)
        inference->outputs[i].shape = *input_shape(inference, i);
}

static void run_identities(const Call *call) {
    for (int i = 0; i < call->output_count; i++)
        if (call->outputs[i]->data)
            run_view(&(Call){.inputs = call->inputs + i, .outputs = call->outputs + i});
}

static void infer_ensure_shape(Inference *inference) {
    const Shape *wanted = attr_single(inference->node, "shape", ATTR_SHAPE)->shapes;
    inference->outputs[0].shape =
        shapes_agree(input_shape(inference, 0), wanted, "the input's shape and the stated one");
}

static void run_check_numerics(const Call *call) {
    const Tensor *x = call->inputs[0];
    require_float(call->node, x->dtype);
    for (int64_t i = 0, count = tensor_count(x); i < count; i++) {
        double value = x->dtype == DT_FLOAT ? ((const float *)x->data)[i] : tensor_get(x, i);
        if (!isfinite(value))
            fail("%s: element %" PRId64 " is %g, but must be finite", attr_string(call->node, "message"), i,
                 value);
    }
    run_view(call);
}

// Kernels have no pool, so the text is cut to fit.
typedef struct Summary {
    char text[1024];
} Summary;

static void summarize(Summary *summary, const Tensor *tensor, int64_t limit) {
    for (int64_t i = 0; i < tensor_count(tensor) && (i < limit || limit < 0); i++) {
        size_t used = strlen(summary->text), room = sizeof summary->text - used;
        if (tensor->dtype == DT_STRING && ((const Bytes *)tensor->data)[i].size)
            (void)snprintf(summary->text + used, room, " %s", ((const Bytes *)tensor->data)[i].data);
        else if (dtype_is_real(tensor->dtype))
            (void)snprintf(summary->text + used, room, " %.9g", tensor_get(tensor, i));
    }
}

static void infer_assert(Inference *inference) {
    require_scalar(inference, 0);
}

static void run_assert(const Call *call) {
    if (tensor_get_int(call->inputs[0], 0))
        return;
    Summary summary = {0};
    for (int i = 1; i < call->input_count; i++)
        summarize(&summary, call->inputs[i], attr_int(call->node, "summarize"));
    fail("assertion failed:%s", summary.text);
}

static void run_nothing(const Call *call) {
    (void)call;
}

static void infer_shapes(Inference *inference) {
    for (int i = 0; i < inference->output_count; i++) {
        int rank = input_shape(inference, i)->rank;
        inference->outputs[i].shape = SHAPE(rank == RANK_UNKNOWN ? DIM_UNKNOWN : rank);
    }
}

static void set_size(Tensor *tensor, int index, int64_t size) {
    if (tensor->dtype == DT_INT32 && size > INT32_MAX)
        fail("size %" PRId64 " is above %d, the most that int32 holds", size, INT32_MAX);
    tensor_set_int(tensor, index, size);
}

static void run_shapes(const Call *call) {
    for (int i = 0; i < call->output_count; i++)
        for (int axis = 0; axis < call->inputs[i]->shape.rank; axis++)
            set_size(call->outputs[i], axis, call->inputs[i]->shape.dims[axis]);
}

static void infer_scalar(Inference *inference) {
    inference->outputs[0].shape = SCALAR_SHAPE;
}

static void run_size(const Call *call) {
    set_size(call->outputs[0], 0, tensor_count(call->inputs[0]));
}

static void run_rank(const Call *call) {
    set_size(call->outputs[0], 0, call->inputs[0]->shape.rank);
}

enum { PASSES_ON = OP_VIEW | OP_MOVES | OP_ELEMENTWISE };

const OpDef identity_ops[] = {
    {"Identity", infer_same_shape, run_view, PASSES_ON | OP_IDENTITY},
    {"StopGradient", infer_same_shape, run_view, PASSES_ON},
    {"PreventGradient", infer_same_shape, run_view, PASSES_ON},
    {"Snapshot", infer_same_shape, run_view, PASSES_ON},
    {"Print", infer_same_shape, run_view, OP_STATEFUL},
    {"IdentityN", infer_identities, run_identities, OP_SKIPS_OUTPUTS},
    {"EnsureShape", infer_ensure_shape, run_view, OP_VIEW | OP_MOVES},
    {"CheckNumerics", infer_same_shape, run_check_numerics, OP_IN_PLACE},
    {"CheckNumericsV2", infer_same_shape, run_check_numerics, OP_IN_PLACE},
    {"Assert", infer_assert, run_assert, OP_STATEFUL},
    {"NoOp", infer_identities, run_nothing},
    {"Shape", infer_shapes, run_shapes, OP_READS_SHAPES},
    {"ShapeN", infer_shapes, run_shapes, OP_READS_SHAPES},
    {"Size", infer_scalar, run_size, OP_READS_SHAPES},
    {"Rank", infer_scalar, run_rank, OP_READS_SHAPES},
    {0},
};
