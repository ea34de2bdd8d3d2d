// A depthwise convolution with the 1x1 convolutions before and after it, a few rows at a time, so that the
// wide images between them never leave the cache. It is used as convolution.h describes.
#pragma once

#include "kernels/convolution.h"

typedef enum Stage { STAGE_EXPAND, STAGE_DEPTHWISE, STAGE_PROJECT, STAGE_COUNT } Stage;

typedef struct Separable {
    Window window;          // of the depthwise convolution
    ptrdiff_t expands_from; // the channels of x, if a 1x1 convolution comes first; or 0
    ptrdiff_t projected;    // the filters of a 1x1 convolution that follows, and adds the residual; or 0
    Activation activations[STAGE_COUNT];
    bool packs_each_run;
} Separable;

typedef struct SeparablePlan {
    Separable shape;
    const Kernels *kernels;
    ptrdiff_t weight_floats, scratch_floats;

    Panels expansion, projection;
    ptrdiff_t weights_at[STAGE_COUNT];
    ptrdiff_t band, ring; // rows of output at a time, and rows of expanded input that are kept
    int parts;
    // Threads take rows, unless those are so few that the rows which both must expand would count. Then they
    // take channels, and the projection waits for all.
    bool by_channels;
    ConvolutionPlan late_projection;
    ptrdiff_t filtered_at;
    struct {
        ptrdiff_t zeros, lines, pointers, rings, band, staging, size;
    } at; // within each thread's scratch
} SeparablePlan;

SeparablePlan separable_plan(const Kernels *kernels, Separable shape, int threads);

// As convolution_layout().
static inline int separable_layout(const SeparablePlan *plan) {
    return FORMS * (int)plan->expansion.form + (int)plan->projection.form;
}

// The depthwise filter has a row for each tap.
void separable_pack(const SeparablePlan *plan, const Matrix filters[STAGE_COUNT], float *weights);
void separable_run(const SeparablePlan *plan, const float *weights, Images images, float *scratch);
