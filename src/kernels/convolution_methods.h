// What convolution.c shares with the two methods. Each computes a block of pixels at a time.
#pragma once

#include "kernels/convolution.h"

// One thread's share of a run.
typedef struct Worker {
    const ConvolutionPlan *plan;
    const float *weights;
    const float *x;
    Range run; // of panels
    float *scratch;

    // Where the sums go: to `y`, or to the thread's own buffer, in order, if they are to be gated.
    float *out;
    const float *addend;
    Bounds bounds;
    bool is_cold; // as a Product's
} Worker;

// A method's block function notes each pixel's place in `y` here, and gives their number.
static inline ptrdiff_t *worker_places(const Worker *worker) {
    return (ptrdiff_t *)(worker->scratch + worker->plan->at.places);
}

// Weights that are packed for each run are not worth balancing.
static inline Panels layer_panels(const ConvolutionPlan *plan, ptrdiff_t depth, ptrdiff_t columns,
                                  ptrdiff_t rows) {
    return panels_for(plan->kernels, depth, columns, plan->shape.packs_each_run ? 0 : rows);
}

static inline void worker_multiply(const Worker *worker, Product *product) {
    product->is_cold = worker->is_cold;
    stage_and_multiply(worker->plan->kernels, product, worker->scratch + worker->plan->at.staging);
}

void direct_plan(ConvolutionPlan *plan);
ptrdiff_t direct_block(const Worker *worker, Range items);

bool winograd_pays(const Convolution *shape);
void winograd_plan(ConvolutionPlan *plan);
void winograd_pack(const ConvolutionPlan *plan, Matrix filter, float *weights);
ptrdiff_t winograd_block(const Worker *worker, Range tiles);
