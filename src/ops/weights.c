// What the ops with weights have in common.
#include "ops/weights.h"

enum { MOST_INPUTS = 16 };

bool inputs_are_constant(const Setup *setup, unsigned inputs) {
    for (int i = 0; i < setup->input_count; i++)
        if (inputs >> i & 1 && !setup->inputs[i]->tensor)
            return false;
    return true;
}

static const void *pack_once(Pool *pool, const Setup *setup) {
    const Packing *packing = setup->prepared;
    const Tensor *inputs[MOST_INPUTS];
    for (int i = 0; i < setup->input_count; i++)
        inputs[i] = setup->inputs[i]->tensor;
    float *weights = pool_buffer(pool, packing->weight_floats * sizeof *weights);
    packing->pack(packing, inputs, weights);
    return weights;
}

void prepare_packing(Setup *setup, Packing *packing, bool is_constant, int variant) {
    setup->prepared = packing;
    packing->scratch_floats = round_up(packing->scratch_floats, LINE_FLOATS);
    if (is_constant)
        packing->packed = setup->weights(setup, variant, pack_once);
    setup->scratch_bytes =
        (packing->scratch_floats + (is_constant ? 0 : packing->weight_floats)) * sizeof(float);
}

const float *packed_weights(const Call *call) {
    const Packing *packing = call->prepared;
    if (packing->packed)
        return packing->packed;
    float *weights = (float *)call->scratch + packing->scratch_floats;
    packing->pack(packing, call->inputs, weights);
    return weights;
}

bool shape_is_absent(const Shape *shape, int rank) {
    int zeros = 0;
    for (int axis = 0; axis < shape->rank; axis++)
        zeros += shape->dims[axis] == 0;
    return zeros > 0 && (shape->rank != rank || zeros == rank);
}

Shape optional_of_rank(const Inference *inference, int index, int rank) {
    return shape_is_absent(input_shape(inference, index), rank) ? shape_of_rank(rank)
                                                                : input_of_rank(inference, index, rank);
}

const void *optional_data(const Tensor *tensor) {
    return tensor_count(tensor) ? tensor->data : NULL;
}

void require_float32(const Node *node, DType dtype) {
    if (dtype != DT_FLOAT)
        fail_dtype(node, dtype);
}

Activation attr_activation(const Node *node, const char *name) {
    static const char *const names[] = {"linear",       "tanh",          "sigmoid",    "relu",  "relu6",
                                        "hard_sigmoid", "hard_sigmoid6", "leaky_relu", "swish", "gelu",
                                        "gelu_tanh",    "elu",           NULL};
    static const Activation activations[] = {
        {ACTIVATION_LINEAR},
        {ACTIVATION_TANH},
        {ACTIVATION_SIGMOID},
        {ACTIVATION_RELU},
        {ACTIVATION_RELU6},
        {ACTIVATION_HARD_SIGMOID, 0.2F},
        {ACTIVATION_HARD_SIGMOID, 1.0F / 6},
        {ACTIVATION_LEAKY_RELU},
        {ACTIVATION_SWISH},
        {ACTIVATION_GELU},
        {ACTIVATION_GELU_TANH},
        {ACTIVATION_ELU},
    };
    Activation activation = activations[attr_choice(node, name, names)];
    if (activation.kind == ACTIVATION_LEAKY_RELU)
        activation.slope = attr_float(node, "alpha");
    return activation;
}

void widen_elements(const Tensor *tensor, int64_t first, int64_t count, double *to) {
    if (tensor->dtype == DT_FLOAT) {
        const float *from = tensor->data;
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            to[i] = from[first + i];
        return;
    }
    for (int64_t i = 0; i < count; i++)
        to[i] = tensor_get(tensor, first + i);
}

void narrow_elements(const double *from, Tensor *tensor, int64_t first, int64_t count) {
    if (tensor->dtype == DT_FLOAT) {
        float *to = tensor->data;
#pragma omp simd
        for (int64_t i = 0; i < count; i++)
            to[first + i] = (float)from[i];
        return;
    }
    for (int64_t i = 0; i < count; i++)
        tensor_set(tensor, first + i, from[i]);
}
