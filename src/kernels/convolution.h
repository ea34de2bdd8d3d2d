// Convolutions over NHWC images, with what follows them. A dense layer is the case of one tap.
//
// Describe one, plan it, pack its weights, then run it any number of times. The caller owns all memory, which
// must be aligned to a cache line.
#pragma once

#include "kernels/kernels.h"

// y = activation(x ∗ filter + bias + residual).
// If it is gated, y = activation(first half) * gate(second half) of x ∗ filter + bias. That may then go
// through a 1x1 convolution, after which the residual is added.
// If it is pooled, y = activation(the maximum of each cell of x ∗ filter + bias), and there is no residual.
typedef struct Convolution {
    Window window;
    ptrdiff_t filters;
    Activation activation;
    bool is_gated;
    Activation gate;
    ptrdiff_t projected; // the filters of the 1x1 convolution, or 0
    ptrdiff_t cell[2];   // the height and width of the cells that are pooled, or zeros
    bool packs_each_run; // the weights are not constant, so packing must be cheap
} Convolution;

typedef enum Method { METHOD_DIRECT, METHOD_WINOGRAD } Method;

typedef struct ConvolutionPlan {
    Convolution shape;
    const Kernels *kernels;
    Method method;
    ptrdiff_t weight_floats, scratch_floats;

    Panels panels, projection;
    ptrdiff_t projection_at; // within the weights
    ptrdiff_t items, block;  // pixels, cells or tiles: in all, and at a time
    ptrdiff_t span;          // how many neighbouring pixels the direct method reads as one tap
    int item_parts, column_parts;
    struct {
        ptrdiff_t zeros, pointers, places, slots, work, staged, staging, size;
    } at; // within each thread's scratch
} ConvolutionPlan;

typedef struct Images {
    const float *x;
    const float *residual; // or NULL
    float *y;
} Images;

ConvolutionPlan convolution_plan(const Kernels *kernels, Convolution shape, int threads);
// The filter has a row for each tap and channel.
void convolution_pack(const ConvolutionPlan *plan, Matrix filter, Matrix projection, float *weights);
void convolution_run(const ConvolutionPlan *plan, const float *weights, Images images, float *scratch);

// Plans of one layer with the same number can share packed weights. It is below 2 * FORMS.
static inline int convolution_layout(const ConvolutionPlan *plan) {
    return FORMS * (int)plan->method + (int)plan->panels.form;
}

static inline bool is_pooled(const Convolution *shape) {
    return shape->cell[0] != 0;
}

static inline Convolution dense_shape(ptrdiff_t rows, ptrdiff_t depth, ptrdiff_t columns) {
    return (Convolution){.window = {1, plain_axis(1), plain_axis(rows), depth}, .filters = columns};
}

// The activations that a product can apply in its registers.
Bounds activation_bounds(Activation activation);
// Applies any other activation to rows that were computed within activation_bounds().
void activate_rows(const Kernels *kernels, Activation activation, float *rows, ptrdiff_t count,
                   ptrdiff_t columns, ptrdiff_t stride);
