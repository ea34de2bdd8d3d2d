// Packs matrices into the panels that product.h describes.
#include <string.h>

#include "kernels/kernels.h"

Panels panels_of(ptrdiff_t depth, ptrdiff_t columns, int vector_width) {
    ptrdiff_t vectors = divide_up(columns, vector_width);
    ptrdiff_t count = divide_up(vectors, PANEL_VECTORS);
    if (vectors > 2 && vectors % 2 == 0)
        count += count % 2; // so that two threads get equal halves
    return (Panels){depth, columns, vector_width, vectors, count};
}

// Scaling a vector of sums undoes the gain of SCALING_STEPS steps. Staging a row has a cost of its own, and
// one for each step. With few rows, a product waits for its weights anyway.
enum { SCALING_STEPS = 16, ROW_COST = 200, STEP_COST = 3, FEW_ROWS = 4, LEAST_DOUBLED_DEPTH = 16 };

Panels panels_for(const Kernels *kernels, ptrdiff_t depth, ptrdiff_t columns, ptrdiff_t rows) {
    Panels panels = panels_of(depth, columns, kernels->width);
    if (rows <= FEW_ROWS || columns == 0)
        return panels;
    const ptrdiff_t halves = divide_up(2 * columns, kernels->width);
    const ptrdiff_t gain = kernels->pairing_gain * (depth - SCALING_STEPS) * panels.vectors;
    if (halves <= PANEL_VECTORS && depth >= LEAST_DOUBLED_DEPTH && depth % 2 == 0) {
        panels.form = FORM_DOUBLED;
        panels.halves = (int)halves;
    } else if (panels.vectors >= 2 && gain >= ROW_COST + STEP_COST * depth) {
        panels.form = FORM_PAIRED;
        panels.count = panels.vectors / 2; // as three rows of weights are in registers at once
    }
    return panels;
}

static void copy_row(float *to, const float *from, ptrdiff_t stride, ptrdiff_t count) {
    if (stride == 1) {
        memcpy(to, from, count * sizeof *to);
        return;
    }
    for (ptrdiff_t i = 0; i < count; i++)
        to[i] = from[i * stride];
}

// Row -1 is the bias.
static void pack_row(Matrix matrix, ptrdiff_t row, Range source, float *to, ptrdiff_t width) {
    ptrdiff_t count = row >= 0 || matrix.bias ? range_size(source) : 0;
    if (row >= 0)
        copy_row(to, matrix.data + row * matrix.row_stride + source.first * matrix.column_stride,
                 matrix.column_stride, count);
    else if (matrix.bias)
        copy_row(to, matrix.bias + source.first, 1, count);
    if (count < width)
        memset(to + count, 0, (width - count) * sizeof *to);
}

void pack_columns(const Panels *panels, Range columns, Matrix matrix, float *packed) {
    for (ptrdiff_t index = 0; index < panels->count; index++) {
        Range panel = panel_columns(panels, (Range){index, index + 1});
        ptrdiff_t first = most(panel.first, columns.first), end = least(panel.end, columns.end);
        if (first >= end)
            continue;
        Range source = {first - columns.first, end - columns.first};
        ptrdiff_t width = round_up(end - first, panels->width);
        float *to = packed + panel.first * (panels->depth + 1) + (first - panel.first);
        for (ptrdiff_t row = -1; row < panels->depth; row++, to += range_size(panel))
            pack_row(matrix, row, source, to, width);
    }
}

void pack_matrix(const Panels *panels, Matrix matrix, float *packed) {
    pack_columns(panels, (Range){0, panels->columns}, matrix, packed);
}

static void double_rows(const Panels *panels, float *packed) {
    enum { WIDEST = 2 * LINE_FLOATS };
    const ptrdiff_t width = panels->vectors * panels->width, lanes = panels->halves * panels->width;
    for (ptrdiff_t k = 0; k < panels->depth; k += 2) {
        float rows[2 * WIDEST];
        memcpy(rows, packed + (1 + k) * width, 2 * width * sizeof *rows);
        for (ptrdiff_t lane = 0; lane < lanes; lane++)
            packed[width + k / 2 * lanes + lane] = rows[lane % 2 * width + lane / 2];
    }
}

void finish_packing(const Kernels *kernels, const Panels *panels, float *packed) {
    if (panels->form == FORM_PAIRED)
        kernels->pairing->balance(panels, packed);
    else if (panels->form == FORM_DOUBLED)
        double_rows(panels, packed);
}

void pack_weights(const Kernels *kernels, const Panels *panels, Matrix matrix, float *packed) {
    pack_matrix(panels, matrix, packed);
    finish_packing(kernels, panels, packed);
}
