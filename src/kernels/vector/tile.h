// A tile of a product, which stays in registers. Its rows and vectors must be constants where it is used.
#pragma once

#include <stdint.h>

#include "kernels/pairing.h"
#include "kernels/vector/vector.h"

enum { MOST_ROWS = MOST_TILE_ROWS, MOST_SETS = 4, LEAST_FETCHING_ROWS = 4 };

typedef Vec Sums[MOST_ROWS][PANEL_VECTORS];

// A tile's way through its share of the next panel, a little at each step. A stride of 0 fetches nothing.
typedef struct Ahead {
    uintptr_t at, stride;
} Ahead;

// What the tiles of one panel have in common.
typedef struct Panel {
    const Product *product;
    const float *weights;
    ptrdiff_t depth;                // of a tap
    ptrdiff_t offset;               // of its first column in a row of the output
    int last_lanes;                 // the columns in its last vector
    const float *scales, *excesses; // of its columns, if it is paired
    Ahead ahead;
} Panel;

INLINE int rows_in_tile(int vectors, Form form) {
    if (VEC_REGISTERS >= 32)
        return form == FORM_PAIRED && vectors == PANEL_VECTORS ? 6 : MOST_ROWS;
    return vectors == PANEL_VECTORS ? 4 : 6;
}

// A small tile keeps several sets of sums, or each addition would wait for the one before.
INLINE int sets_in_tile(int rows, int vectors) {
    if (rows * vectors <= 2)
        return MOST_SETS;
    return rows * vectors <= (VEC_REGISTERS >= 32 ? 6 : 4) ? 2 : 1;
}

// It may lie past the end of the weights, which a prefetch does not mind.
INLINE void fetch_ahead(Ahead *ahead) {
    __builtin_prefetch((const void *)ahead->at, 0, 2); // NOLINT(performance-no-int-to-ptr)
    ahead->at += ahead->stride;
}

INLINE void load_vectors(Vec *to, const float *from, int count) {
    UNROLL
    for (ptrdiff_t v = 0; v < count; v++)
        to[v] = vec_load(from + v * VEC_WIDTH);
}

INLINE void accumulate(Sums sums, int rows, int vectors, const float *const *left, ptrdiff_t k,
                       const float *weights) {
    Vec right[PANEL_VECTORS];
    load_vectors(right, weights, vectors);
    UNROLL
    for (int r = 0; r < rows; r++) {
        Vec element = vec_splat(left[r][k]);
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[r][v] = vec_fma(element, right[v], sums[r][v]);
    }
}

INLINE void accumulate_tap(Sums *sums, int rows, int vectors, const float *const *pointers, ptrdiff_t depth,
                           const float *weights, Ahead *ahead) {
    const int sets = sets_in_tile(rows, vectors);
    const ptrdiff_t step = (ptrdiff_t)vectors * VEC_WIDTH;
    const float *left[MOST_ROWS];
    UNROLL
    for (int r = 0; r < rows; r++)
        left[r] = pointers[r];
    ptrdiff_t k = 0;
    for (; sets > 1 && k + sets <= depth; k += sets) {
        UNROLL
        for (int set = 0; set < sets; set++, weights += step)
            accumulate(sums[set], rows, vectors, left, k + set, weights);
    }
    for (; rows >= LEAST_FETCHING_ROWS && ahead->stride && k < depth; k++, weights += step) {
        fetch_ahead(ahead);
        accumulate(sums[0], rows, vectors, left, k, weights);
    }
    for (; k < depth; k++, weights += step)
        accumulate(sums[0], rows, vectors, left, k, weights);
}

INLINE void accumulate_triple(Sums sums, int rows, int vectors, const float *const *left, ptrdiff_t k,
                              const float *weights) {
    Vec right[TRIPLE][PANEL_VECTORS];
    UNROLL
    for (ptrdiff_t i = 0; i < (ptrdiff_t)TRIPLE * vectors; i++)
        right[i / vectors][i % vectors] = vec_load(weights + i * VEC_WIDTH);
    UNROLL
    for (int r = 0; r < rows; r++) {
        const Vec first = vec_splat(left[r][k]), second = vec_splat(left[r][k + 1]);
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[r][v] = vec_fma(first + right[1][v], second + right[0][v], sums[r][v]);
        const Vec third = vec_splat(left[r][k + 2]);
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[r][v] = vec_fma(third, right[2][v], sums[r][v]);
    }
}

INLINE void sum_paired(Sums sums, int rows, int vectors, const Panel *panel, ptrdiff_t first_row) {
    const ptrdiff_t step = (ptrdiff_t)vectors * VEC_WIDTH, depth = panel->depth;
    const float *left[MOST_ROWS], *weights = panel->weights + step;
    const bool pairs = panel->product->rows[first_row][ROW_IS_UNEVEN] == 0;
    UNROLL
    for (int r = 0; r < rows; r++) {
        left[r] = panel->product->rows[first_row + r];
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[r][v] = pairs ? vec_splat(left[r][ROW_EXCESS]) : vec_zero();
    }
    ptrdiff_t k = 0;
    Ahead ahead = {panel->ahead.at, panel->ahead.stride * TRIPLE / 2};
    for (; rows >= LEAST_FETCHING_ROWS && ahead.stride && pairs && k + TRIPLE <= depth;
         k += TRIPLE, weights += TRIPLE * step) {
        fetch_ahead(&ahead);
        fetch_ahead(&ahead);
        accumulate_triple(sums, rows, vectors, left, k, weights);
    }
    for (; pairs && k + TRIPLE <= depth; k += TRIPLE, weights += TRIPLE * step)
        accumulate_triple(sums, rows, vectors, left, k, weights);
    for (; k < depth; k++, weights += step)
        accumulate(sums, rows, vectors, left, k, weights);
    UNROLL
    for (ptrdiff_t v = 0; v < vectors; v++) {
        const Vec scale = vec_load(panel->scales + v * VEC_WIDTH),
                  bias = vec_load(panel->weights + v * VEC_WIDTH);
        const Vec excess = pairs ? vec_load(panel->excesses + v * VEC_WIDTH) : vec_zero();
        UNROLL
        for (int r = 0; r < rows; r++)
            sums[r][v] = vec_fma(vec_fma(sums[r][v], scale, excess), vec_splat(left[r][ROW_SCALE]), bias);
    }
}

INLINE void accumulate_doubled(Sums sums, int rows, int halves, const float *const *left, ptrdiff_t k,
                               const float *weights) {
    Vec right[PANEL_VECTORS];
    load_vectors(right, weights, halves);
    UNROLL
    for (int r = 0; r < rows; r++) {
        double pair;
        memcpy(&pair, left[r] + k, sizeof pair);
        UNROLL
        for (int v = 0; v < halves; v++)
            sums[r][v] = vec_fma(vec_splat_pair(pair), right[v], sums[r][v]);
    }
}

INLINE void sum_doubled(Sums sums, int rows, int halves, const Panel *panel, ptrdiff_t first_row) {
    const Product *product = panel->product;
    const int vectors = (halves + 1) / 2;
    const float *weights = panel->weights + (ptrdiff_t)vectors * VEC_WIDTH;
    UNROLL
    for (int i = 0; i < rows * PANEL_VECTORS; i++)
        sums[i / PANEL_VECTORS][i % PANEL_VECTORS] = vec_zero();
    for (ptrdiff_t tap = 0; tap < product->taps; tap++) {
        const float *left[MOST_ROWS];
        UNROLL
        for (int r = 0; r < rows; r++)
            left[r] = product->rows[tap * product->row_count + first_row + r];
        for (ptrdiff_t k = 0; k < panel->depth; k += 2, weights += (ptrdiff_t)halves * VEC_WIDTH)
            accumulate_doubled(sums, rows, halves, left, k, weights);
    }
    UNROLL
    for (int r = 0; r < rows; r++) {
        sums[r][0] = vec_add_pairs(sums[r][0], sums[r][1]) + vec_load(panel->weights);
        if (vectors > 1)
            sums[r][1] = vec_add_pairs(sums[r][2], vec_zero()) + vec_load(panel->weights + VEC_WIDTH);
    }
}

// Each choice is made once for the whole tile: with a short depth, branches would take a tenth of the time.
INLINE void store_tile(Sums sums, int rows, int vectors, const Panel *panel, ptrdiff_t first_row,
                       int last_lanes, const ptrdiff_t *places) {
    const Product *product = panel->product;
    const ptrdiff_t stride = product->stride, first = panel->offset + (places ? 0 : first_row * stride);
    const float *addend = product->addend;
    if (addend) {
        addend += first;
        UNROLL
        for (int r = 0; r < rows; r++) {
            const float *from = addend + (places ? places[first_row + r] : r) * stride;
            UNROLL
            for (ptrdiff_t v = 0; v < vectors; v++)
                sums[r][v] += vec_load_upto(from + v * VEC_WIDTH, v == vectors - 1 ? last_lanes : VEC_WIDTH);
        }
    }
    if (product->bounds.apply) {
        UNROLL
        for (int i = 0; i < rows * vectors; i++)
            sums[i / vectors][i % vectors] =
                vec_clamp(sums[i / vectors][i % vectors], product->bounds.low, product->bounds.high);
    }
    float *out = product->out + first;
    UNROLL
    for (int r = 0; r < rows; r++) {
        float *to = out + (places ? places[first_row + r] : r) * stride;
        UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++)
            vec_store_upto(to + v * VEC_WIDTH, sums[r][v], v == vectors - 1 ? last_lanes : VEC_WIDTH);
    }
}

INLINE void sum_plainly(Sums *sums, int rows, int vectors, const Panel *panel, ptrdiff_t first_row) {
    const Product *product = panel->product;
    const int sets = sets_in_tile(rows, vectors);
    const ptrdiff_t step = (ptrdiff_t)vectors * VEC_WIDTH;
    UNROLL
    for (int i = 0; i < rows * vectors; i++) {
        sums[0][i / vectors][i % vectors] = vec_load(panel->weights + (ptrdiff_t)(i % vectors) * VEC_WIDTH);
        UNROLL
        for (int set = 1; set < sets; set++)
            sums[set][i / vectors][i % vectors] = vec_zero();
    }
    const float *const *pointers = product->rows + first_row, *weights = panel->weights + step;
    ptrdiff_t taps = product->taps;
    Ahead ahead = panel->ahead;
    do {
        accumulate_tap(sums, rows, vectors, pointers, panel->depth, weights, &ahead);
        pointers += product->row_count;
        weights += panel->depth * step;
    } while (__builtin_expect(--taps > 0, 0));
    UNROLL
    for (int i = 0; i < rows * vectors; i++) {
        UNROLL
        for (int set = 1; set < sets; set++)
            sums[0][i / vectors][i % vectors] += sums[set][i / vectors][i % vectors];
    }
}

// `width` is the number of vectors that a row sums in.
INLINE void multiply_tile(int rows, int width, Form form, const Panel *panel, ptrdiff_t first_row) {
    if (rows > rows_in_tile(width, form))
        return;
    const int vectors = form == FORM_DOUBLED ? (width + 1) / 2 : width;
    Sums sums[MOST_SETS];
    if (form == FORM_PAIRED)
        sum_paired(sums[0], rows, width, panel, first_row);
    else if (form == FORM_DOUBLED)
        sum_doubled(sums[0], rows, width, panel, first_row);
    else
        sum_plainly(sums, rows, width, panel, first_row);
    const ptrdiff_t *places = panel->product->places;
    if (__builtin_expect(panel->last_lanes == VEC_WIDTH && !places, 1))
        store_tile(sums[0], rows, vectors, panel, first_row, VEC_WIDTH, NULL);
    else if (panel->last_lanes == VEC_WIDTH)
        store_tile(sums[0], rows, vectors, panel, first_row, VEC_WIDTH, places);
    else
        store_tile(sums[0], rows, vectors, panel, first_row, panel->last_lanes, places);
}
