// The matrix product, a tile of registers at a time. One function is compiled for each shape of tile.
#include "kernels/simd/families.h"
#include "kernels/vector/tile.h"

// Makes the number of rows a constant.
INLINE void multiply_tile_of_width(ptrdiff_t rows, int vectors, bool is_paired, const Panel *panel,
                                   ptrdiff_t first_row) {
    // clang-format off
    switch (rows) {
    case 1: multiply_tile(1, vectors, is_paired, panel, first_row); break;
    case 2: multiply_tile(2, vectors, is_paired, panel, first_row); break;
    case 3: multiply_tile(3, vectors, is_paired, panel, first_row); break;
    case 4: multiply_tile(4, vectors, is_paired, panel, first_row); break;
    case 5: multiply_tile(5, vectors, is_paired, panel, first_row); break;
    case 6: multiply_tile(6, vectors, is_paired, panel, first_row); break;
    case 7: multiply_tile(7, vectors, is_paired, panel, first_row); break;
    default: multiply_tile(MOST_ROWS, vectors, is_paired, panel, first_row); break;
    }
    // clang-format on
}

// Each does a single tile, or the compiler would run out of registers for the pointers.
typedef void Tile(ptrdiff_t rows, const Panel *panel, ptrdiff_t first_row);

static void multiply_narrow(ptrdiff_t rows, const Panel *panel, ptrdiff_t first_row) {
    multiply_tile_of_width(rows, 1, false, panel, first_row);
}

static void multiply_medium(ptrdiff_t rows, const Panel *panel, ptrdiff_t first_row) {
    multiply_tile_of_width(rows, 2, false, panel, first_row);
}

static void multiply_wide(ptrdiff_t rows, const Panel *panel, ptrdiff_t first_row) {
    multiply_tile_of_width(rows, PANEL_VECTORS, false, panel, first_row);
}

static void multiply_medium_paired(ptrdiff_t rows, const Panel *panel, ptrdiff_t first_row) {
    multiply_tile_of_width(rows, 2, true, panel, first_row);
}

static void multiply_wide_paired(ptrdiff_t rows, const Panel *panel, ptrdiff_t first_row) {
    multiply_tile_of_width(rows, PANEL_VECTORS, true, panel, first_row);
}

// The tiles differ by one row at most, so that none is left small.
static void multiply_panel(Panel *panel, int vectors) {
    static Tile *const by_width[2][PANEL_VECTORS] = {{multiply_narrow, multiply_medium, multiply_wide},
                                                     {NULL, multiply_medium_paired, multiply_wide_paired}};
    const bool is_paired = panel->scales != NULL;
    Tile *multiply_rows = by_width[is_paired][vectors - 1];
    const ptrdiff_t count = panel->product->row_count;
    if (count <= rows_in_tile(vectors, is_paired)) {
        panel->ahead.stride = 0;
        if (count > 0)
            multiply_rows(count, panel, 0);
        return;
    }
    const ptrdiff_t tiles = divide_up(count, rows_in_tile(vectors, is_paired));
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
    const bool is_paired = is_balanced(panels, product->weights);
    Panel panel = {.product = product,
                   .depth = product->taps == 1 ? panels->depth : panels->depth / product->taps};
    for (ptrdiff_t i = 0; i < range_size(product->run); i++) {
        ptrdiff_t index = product->backwards ? product->run.end - 1 - i : product->run.first + i;
        Range columns = panel_columns(panels, (Range){index, index + 1});
        panel.weights = product->weights + columns.first * (panels->depth + 1);
        panel.offset = columns.first - product->first_column;
        panel.last_lanes = (int)(VEC_WIDTH - most(columns.end - panels->columns, 0));
        if (is_paired) {
            panel.scales = balance_of(panels, product->weights).scales + columns.first;
            panel.excesses = balance_of(panels, product->weights).excesses + columns.first;
        }
        multiply_panel(&panel, (int)(range_size(columns) / VEC_WIDTH));
    }
}

const ProductKernels PER_ISA(product_kernels) = {multiply};
