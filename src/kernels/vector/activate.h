// An Activation on one vector. Given a constant kind, only that case is compiled.
#pragma once

#include "kernels/activation.h"
#include "kernels/vector/functions.h"

INLINE Vec vec_gelu_tanh(Vec x) {
    // 1 + tanh(z) is 2 sigmoid(2z), which does not cancel.
    return x * vec_sigmoid(x * vec_fma(x * x, vec_splat(0.0713548163F), vec_splat(1.59576912F)));
}

INLINE Vec vec_activate(Activation activation, Vec x) {
    const Vec half = vec_splat(0.5F);
    switch (activation.kind) {
    case ACTIVATION_LINEAR:
        break;
    case ACTIVATION_RELU:
        return vec_max(vec_zero(), x);
    case ACTIVATION_RELU6:
        return vec_clamp(x, 0, 6);
    case ACTIVATION_LEAKY_RELU:
        return vec_select(vec_less(vec_zero(), x), x, x * vec_splat(activation.slope));
    case ACTIVATION_HARD_SIGMOID:
        return vec_clamp(vec_fma(x, vec_splat(activation.slope), half), 0, 1);
    case ACTIVATION_SIGMOID:
        return vec_sigmoid(x);
    case ACTIVATION_TANH:
        return vec_tanh(x);
    case ACTIVATION_ELU:
        return vec_elu(x, 1);
    case ACTIVATION_SWISH:
        return x * vec_sigmoid(x);
    case ACTIVATION_GELU:
        return x * vec_fma(vec_erf(x * vec_splat(0.707106781F)), half, half);
    case ACTIVATION_GELU_TANH:
        return vec_gelu_tanh(x);
    case ACTIVATION_EXP:
        return vec_exp(x);
    case ACTIVATION_ERF:
        return vec_erf(x);
    }
    return x;
}
