// The matrix product, a tile of registers at a time. One function is compiled for each shape of tile.
#include "kernels/simd/families.h"
#include "kernels/vector/tile.h"

// Makes the number of rows a constant.
INLINE void multiply_any_rows(ptrdiff_t rows, int width, Form form, const Panel *panel, ptrdiff_t first_row) {
    // clang-format off
    switch (rows) {
    case 1: multiply_tile(1, width, form, panel, first_row); break;
    case 2: multiply_tile(2, width, form, panel, first_row); break;
    case 3: multiply_tile(3, width, form, panel, first_row); break;
    case 4: multiply_tile(4, width, form, panel, first_row); break;
    case 5: multiply_tile(5, width, form, panel, first_row); break;
    case 6: multiply_tile(6, width, form, panel, first_row); break;
    case 7: multiply_tile(7, width, form, panel, first_row); break;
    default: multiply_tile(MOST_ROWS, width, form, panel, first_row); break;
    }
    // clang-format on
}

// Each does a single tile, or the compiler would run out of registers for the pointers.
typedef void Tile(ptrdiff_t rows, const Panel *panel, ptrdiff_t first_row);

static void multiply_plain_1(ptrdiff_t rows, const Panel *panel, ptrdiff_t first_row) {
    multiply_any_rows(rows, 1, FORM_PLAIN, panel, first_row);
}

static void multiply_plain_2(ptrdiff_t rows, const Panel *panel, ptrdiff_t first_row) {
    multiply_any_rows(rows, 2, FORM_PLAIN, panel, first_row);
}

static void multiply_plain_3(ptrdiff_t rows, const Panel *panel, ptrdiff_t first_row) {
    multiply_any_rows(rows, 3, FORM_PLAIN, panel, first_row);
}

static void multiply_paired_2(ptrdiff_t rows, const Panel *panel, ptrdiff_t first_row) {
    multiply_any_rows(rows, 2, FORM_PAIRED, panel, first_row);
}

static void multiply_paired_3(ptrdiff_t rows, const Panel *panel, ptrdiff_t first_row) {
    multiply_any_rows(rows, 3, FORM_PAIRED, panel, first_row);
}

static void multiply_doubled_1(ptrdiff_t rows, const Panel *panel, ptrdiff_t first_row) {
    multiply_any_rows(rows, 1, FORM_DOUBLED, panel, first_row);
}

static void multiply_doubled_2(ptrdiff_t rows, const Panel *panel, ptrdiff_t first_row) {
    multiply_any_rows(rows, 2, FORM_DOUBLED, panel, first_row);
}

static void multiply_doubled_3(ptrdiff_t rows, const Panel *panel, ptrdiff_t first_row) {
    multiply_any_rows(rows, 3, FORM_DOUBLED, panel, first_row);
}

static Tile *const tiles_by_width[FORMS][PANEL_VECTORS] = {
    [FORM_PLAIN] = {multiply_plain_1, multiply_plain_2, multiply_plain_3},
    [FORM_PAIRED] = {NULL, multiply_paired_2, multiply_paired_3},
    [FORM_DOUBLED] = {multiply_doubled_1, multiply_doubled_2, multiply_doubled_3},
};

// The tiles differ by one row at most, so that none is left small.
static void multiply_panel(Panel *panel, int vectors, Form form) {
    Tile *multiply_rows = tiles_by_width[form][vectors - 1];
    const ptrdiff_t count = panel->product->row_count;
    if (count <= rows_in_tile(vectors, form)) {
        panel->ahead.stride = 0;
        if (count > 0)
            multiply_rows(count, panel, 0);
        return;
    }
    const ptrdiff_t tiles = divide_up(count, rows_in_tile(vectors, form));
    const ptrdiff_t step = vectors * (ptrdiff_t)sizeof(Vec),
                    size = (panel->product->panels->depth + 1) * step;
    panel->ahead =
        (Ahead){(uintptr_t)panel->weights + size, panel->product->is_cold ? divide_up(step, tiles) : 0};
    for (ptrdiff_t tile = 0, row = 0; tile < tiles; tile++, panel->ahead.at += size / tiles) {
        const ptrdiff_t rows = count / tiles + (tile < count % tiles);
        multiply_rows(rows, panel, row);
        row += rows;
    }
}

static void multiply(const Product *product) {
    const Panels *panels = product->panels;
    const Form form =
        panels->form != FORM_PAIRED || is_balanced(panels, product->weights) ? panels->form : FORM_PLAIN;
    Panel panel = {.product = product,
                   .depth = product->taps == 1 ? panels->depth : panels->depth / product->taps};
    for (ptrdiff_t i = 0; i < range_size(product->run); i++) {
        ptrdiff_t index = product->backwards ? product->run.end - 1 - i : product->run.first + i;
        Range columns = panel_columns(panels, (Range){index, index + 1});
        panel.weights = product->weights + columns.first * (panels->depth + 1);
        panel.offset = columns.first - product->first_column;
        panel.last_lanes = (int)(VEC_WIDTH - most(columns.end - panels->columns, 0));
        if (form == FORM_PAIRED) {
            panel.scales = balance_of(panels, product->weights).scales + columns.first;
            panel.excesses = balance_of(panels, product->weights).excesses + columns.first;
        }
        multiply_panel(&panel, form == FORM_DOUBLED ? panels->halves : (int)(range_size(columns) / VEC_WIDTH),
                       form);
    }
}

const ProductKernels PER_ISA(product_kernels) = {multiply};
