// The elementwise functions that kernels can apply to their results.
#pragma once

#include <stddef.h>

typedef enum ActivationKind {
    ACTIVATION_LINEAR,
    ACTIVATION_RELU,
    ACTIVATION_RELU6,
    ACTIVATION_LEAKY_RELU,   // slope * x below zero
    ACTIVATION_HARD_SIGMOID, // slope * x + 0.5 within [0, 1]
    ACTIVATION_SIGMOID,
    ACTIVATION_TANH,
    ACTIVATION_ELU,
    ACTIVATION_SWISH,
    ACTIVATION_GELU,
    ACTIVATION_GELU_TANH, // GELU's approximation by tanh
    ACTIVATION_EXP,
    ACTIVATION_ERF,
} ActivationKind;

typedef struct Activation {
    ActivationKind kind;
    float slope;
} Activation;

// Each row of `sums` has two halves of `columns`. A row of `out` is activation(first) * gate(second).
typedef struct Gating {
    Activation activation, gate;
    const float *sums;
    ptrdiff_t rows, columns;
    float *out;
    const ptrdiff_t
        *places; // the row of `out` for each row; NULL if they are in order, and `out` may then be `sums`
} Gating;

typedef struct ActivationKernels {
    void (*gate)(const Gating *gating);
    // `y` may be `x`.
    void (*apply)(Activation activation, const float *x, float *y, ptrdiff_t count);
    // Brings a row to mean 0 and variance 1, then scales and shifts it. `gamma` and `beta` may be NULL.
    void (*normalize)(const float *x, const float *gamma, const float *beta, float epsilon, float *y,
                      ptrdiff_t count);
} ActivationKernels;
