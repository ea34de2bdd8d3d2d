// Some processors have adders that stand idle beside their multipliers. A paired product gives them a third
// of the work, by Winograd's identity for inner products:
//
//     a0·b0 + a1·b1 = (a0 + b1)·(a1 + b0) - a0·a1 - b0·b1
//
// The last two terms, the excess, are summed once for each row and once for each column. Of every three steps
// of the depth, the first two are paired, which keeps both kinds of unit busy.
//
// The identity is accurate only if a and b are of like size. So the weights are balanced when they are
// packed, and the rows are staged: copied, and scaled to match. Weights that cannot be balanced, and rows in
// which a few elements outweigh all others, are multiplied plainly.
#pragma once

#include "kernels/product.h"

enum { TRIPLE = 3 };

// What follows the panels of a paired matrix.
typedef struct Balance {
    float *is_used;           // one number, which is 0 if the panels were left plain
    float *scales, *excesses; // for each column
    float *factors;           // for each step of the depth: what the rows are multiplied by
    float *partners;          // for the first step of each pair, the second's factor; otherwise 0
} Balance;

static inline Balance balance_of(const Panels *panels, const float *packed) {
    const ptrdiff_t columns = panels->vectors * panels->width;
    float *is_used = (float *)packed + (panels->depth + 1) * columns, *scales = is_used + LINE_FLOATS;
    float *factors = scales + 2 * columns;
    return (Balance){is_used, scales, scales + columns, factors,
                     factors + round_up(panels->depth, LINE_FLOATS)};
}

static inline bool is_balanced(const Panels *panels, const float *packed) {
    return panels->form == FORM_PAIRED && *balance_of(panels, packed).is_used != 0;
}

// What precedes a staged row, by its offset.
enum { ROW_SCALE = -1, ROW_EXCESS = -2, ROW_IS_UNEVEN = -3 };

static inline ptrdiff_t staged_stride(const Panels *panels) {
    return LINE_FLOATS + round_up(panels->depth, LINE_FLOATS);
}

static inline float *staged_row(const Panels *panels, float *staging, ptrdiff_t row) {
    return staging + row * staged_stride(panels) + LINE_FLOATS;
}

// The room that stage() needs.
static inline ptrdiff_t staging_floats(const Panels *panels, ptrdiff_t rows) {
    return panels->form == FORM_PAIRED ? rows * staged_stride(panels) : 0;
}

typedef struct PairingKernels {
    // Follows the packing of a matrix.
    void (*balance)(const Panels *panels, float *packed);
    // Precedes a product. It points the product's rows at their copies in `staging`, with one tap each.
    // It does nothing unless the weights are balanced.
    void (*stage)(Product *product, float *staging);
} PairingKernels;
