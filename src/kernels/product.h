// The matrix product that dense, convolutional and recurrent layers all come down to.
//
// Weights are packed into panels of up to three vectors of columns. A panel holds its bias, then its rows one
// after another, so a product reads it as one stream. The left operand comes as
// pointers to rows, which is how padding, dilation, masks and lookups cost nothing.
#pragma once

#include <stdbool.h>

#include "kernels/parallel.h"

enum { PANEL_VECTORS = 3, MOST_TILE_ROWS = 8 };

// A matrix as the model holds it.
typedef struct Matrix {
    const float *data;
    ptrdiff_t row_stride, column_stride;
    const float *bias; // one for each column, or NULL
} Matrix;

typedef enum Form {
    FORM_PLAIN,
    FORM_PAIRED, // see pairing.h
    // For a matrix of at most three half vectors of columns, which plain rows would leave part empty. Each
    // vector holds half a vector of columns for two steps, lane by lane. The depth of a tap must be even.
    FORM_DOUBLED,
    FORMS
} Form;

// The layout of a packed matrix.
typedef struct Panels {
    ptrdiff_t depth, columns;
    ptrdiff_t width; // of a vector
    ptrdiff_t vectors, count;
    Form form;
    int halves; // the vectors for two steps, if it is doubled
} Panels;

Panels panels_of(ptrdiff_t depth, ptrdiff_t columns, int vector_width);

static inline ptrdiff_t panels_floats(const Panels *panels) {
    const ptrdiff_t columns = panels->vectors * panels->width;
    const ptrdiff_t balance = LINE_FLOATS + 2 * (columns + round_up(panels->depth, LINE_FLOATS));
    return (panels->depth + 1) * columns + (panels->form == FORM_PAIRED ? balance : 0);
}

// The columns of a run of panels, with the padding of the last vector.
static inline Range panel_columns(const Panels *panels, Range run) {
    return (Range){panels->vectors * run.first / panels->count * panels->width,
                   panels->vectors * run.end / panels->count * panels->width};
}

// Fills all of `packed`, with zeros for the padding.
void pack_matrix(const Panels *panels, Matrix matrix, float *packed);
// Fills only those columns, from the first of `matrix` on. The first must start a vector.
void pack_columns(const Panels *panels, Range columns, Matrix matrix, float *packed);

typedef struct Bounds {
    bool apply;
    float low, high;
} Bounds;

// out = rows · weights + bias + addend, within bounds.
typedef struct Product {
    // Each row is made of `taps` pieces of equal length: piece t of row i is at rows[t * row_count + i].
    const float **rows;
    ptrdiff_t row_count, taps;

    const Panels *panels;
    const float *weights;
    Range run;      // the panels to compute
    bool backwards; // last panel first, to start with what the previous product left in the cache
    bool is_cold;   // the weights lie beyond the core's own caches, so each panel fetches the next

    const float *addend; // laid out as `out`, which it may be; or NULL
    Bounds bounds;
    float *out;
    ptrdiff_t stride;
    ptrdiff_t first_column;  // the column that `out` points at
    const ptrdiff_t *places; // the row of `out` for each row; NULL if they are in order
} Product;

typedef struct ProductKernels {
    void (*multiply)(const Product *product);
} ProductKernels;

// A product of all the panels, with no extras.
static inline Product product_of(const float **rows, ptrdiff_t row_count, const Panels *panels,
                                 const float *weights, float *out, ptrdiff_t stride) {
    return (Product){.rows = rows,
                     .row_count = row_count,
                     .taps = 1,
                     .panels = panels,
                     .weights = weights,
                     .run = {0, panels->count},
                     .out = out,
                     .stride = stride,
                     .backwards = false,
                     .is_cold = false,
                     .addend = NULL,
                     .bounds = {false, 0, 0},
                     .first_column = 0,
                     .places = NULL};
}

static inline void point_at_rows(const float **rows, ptrdiff_t count, const float *first, ptrdiff_t stride) {
    for (ptrdiff_t i = 0; i < count; i++)
        rows[i] = first + i * stride;
}
