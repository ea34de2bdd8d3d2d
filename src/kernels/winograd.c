// Convolution with 3x3 or 1x3 filters by Winograd's method: transform a block of tiles, multiply at each
// point, and transform back. A dilated convolution is several undilated ones on interleaved pixels, so its
// tiles interleave.
#include <string.h>

#include "kernels/convolution_methods.h"

enum {
    POINTS = WINOGRAD_POINTS,
    OUTPUTS = WINOGRAD_OUTPUTS,
    TRANSFORM_COST = 10, // for a channel at a point, in multiplications
    TILE_MULTIPLE = 8,
    MOST_TILES = 48,
};

static ptrdiff_t points_along(const Axis *axis) {
    return axis->size == 3 ? POINTS : 1;
}

static ptrdiff_t outputs_along(const Axis *axis) {
    return axis->size == 3 ? OUTPUTS : 1;
}

static ptrdiff_t tiles_along(const Axis *axis) {
    ptrdiff_t group = outputs_along(axis) * axis->dilation;
    return axis->output / group * axis->dilation + least(axis->output % group, axis->dilation);
}

static ptrdiff_t points_of(const Window *window) {
    return points_along(&window->y) * POINTS;
}

static ptrdiff_t tiles_of(const Window *window) {
    return window->batch * tiles_along(&window->y) * tiles_along(&window->x);
}

static bool holds_whole_cells(const Axis *axis, ptrdiff_t cell) {
    return cell <= 1 || (axis->dilation == 1 && outputs_along(axis) % cell == 0);
}

bool winograd_pays(const Convolution *shape) {
    const Window *window = &shape->window;
    if (shape->packs_each_run || window->x.size != 3 || (window->y.size != 3 && window->y.size != 1) ||
        window->x.stride != 1 || window->y.stride != 1)
        return false;
    if (!holds_whole_cells(&window->y, shape->cell[0]) || !holds_whole_cells(&window->x, shape->cell[1]))
        return false;
    double weights = (double)window->channels * (double)shape->filters;
    double transforms = (double)TRANSFORM_COST * (double)(round_up(window->channels, LINE_FLOATS) +
                                                          round_up(shape->filters, LINE_FLOATS));
    // With few tiles, the time goes to fetching the larger weights.
    double winograd =
        (double)(most(tiles_of(window), TILE_MULTIPLE) * points_of(window)) * (weights + transforms);
    return winograd < 0.85 * (double)(window_outputs(window) * window_taps(window)) * weights;
}

static ptrdiff_t tile_stride(const ConvolutionPlan *plan) {
    return round_up(most(plan->shape.window.channels, plan->shape.filters), plan->kernels->width);
}

// An odd number of lines, so that the points of a tile do not contend for one set of the cache.
static ptrdiff_t point_stride(const ConvolutionPlan *plan) {
    return (divide_up(plan->block * tile_stride(plan), LINE_FLOATS) | 1) * LINE_FLOATS;
}

void winograd_plan(ConvolutionPlan *plan) {
    const Window *window = &plan->shape.window;
    const ptrdiff_t points = points_of(window);
    plan->panels = layer_panels(plan, window->channels, plan->shape.filters, tiles_of(window));
    reserve_floats(&plan->weight_floats, points * panels_floats(&plan->panels));
    plan->span = 1;
    plan->items = tiles_of(window);
    // Large weights are best fetched seldom. Beside small ones, a block may as well fit the first cache.
    ptrdiff_t room = least(cache_floats() / 2, plan->weight_floats);
    ptrdiff_t fitting = room / ((points + 1) * tile_stride(plan)) / TILE_MULTIPLE * TILE_MULTIPLE;
    plan->block = least(least(most(fitting, 2L * TILE_MULTIPLE), MOST_TILES), plan->items);

    const ptrdiff_t pixels = plan->block * outputs_along(&window->y) * OUTPUTS;
    ptrdiff_t *size = &plan->at.size;
    plan->at.zeros = reserve_floats(size, window->channels);
    plan->at.pointers = reserve_words(size, plan->block * points);
    plan->at.places = reserve_words(size, pixels);
    plan->at.slots = reserve_words(size, pixels);
    plan->at.work = reserve_floats(size, (points + 1) * point_stride(plan));
    plan->at.staging = reserve_floats(size, staging_floats(&plan->panels, plan->block));
    plan->at.staged = reserve_floats(size, plan->shape.is_gated ? pixels * plan->shape.filters : 0);
}

// ---- Weights

// What a tap adds to the filter's value at a point, with the divisor that interpolation needs.
static double tap_factor(const Axis *axis, ptrdiff_t point, ptrdiff_t tap) {
    if (axis->size == 1)
        return 1;
    const double near = WINOGRAD_NEAR, far = WINOGRAD_FAR;
    if (point == 0)
        return tap == 0 ? 1 / (near * near * far * far) : 0;
    if (point == POINTS - 1)
        return tap == 2;
    double x = (point <= 2 ? near : far) * (point % 2 ? 1 : -1), other = point <= 2 ? far : near;
    double powers[] = {1, x, x * x};
    return powers[tap] / (2 * x * x * (x * x - other * other));
}

static void add_tap(const Panels *panels, Matrix tap, float factor, float *packed) {
    for (ptrdiff_t index = 0; index < panels->count; index++) {
        Range columns = panel_columns(panels, (Range){index, index + 1});
        const ptrdiff_t width = range_size(columns),
                        count = least(columns.end, panels->columns) - columns.first;
        float *to = packed + columns.first * (panels->depth + 1) + width;
        for (ptrdiff_t row = 0; row < panels->depth; row++, to += width) {
            const float *from = tap.data + row * tap.row_stride + columns.first;
#pragma omp simd
            for (ptrdiff_t i = 0; i < count; i++)
                to[i] += factor * from[i];
        }
    }
}

// A constant adds to every output of a tile if it is spread over the points in these shares.
static float bias_share(const Axis *axis, ptrdiff_t point) {
    if (axis->size == 1)
        return 1;
    const float near = WINOGRAD_NEAR;
    const float even = 0.5F / (near * near), odd = 0.5F / near;
    const float shares[POINTS] = {1 - 2 * even, even + odd, even - odd, 0, 0, 1 - near * near};
    return shares[point];
}

void winograd_pack(const ConvolutionPlan *plan, Matrix filter, float *weights) {
    const Window *window = &plan->shape.window;
    const Panels *panels = &plan->panels;
    for (ptrdiff_t point = 0; point < points_of(window); point++, weights += panels_floats(panels)) {
        memset(weights, 0, panels_floats(panels) * sizeof *weights);
        for (ptrdiff_t tap = 0; tap < window_taps(window); tap++) {
            double factor = tap_factor(&window->y, point / POINTS, tap / 3) *
                            tap_factor(&window->x, point % POINTS, tap % 3);
            Matrix rows = filter;
            rows.data += tap * window->channels * filter.row_stride;
            if (factor != 0)
                add_tap(panels, rows, (float)factor, weights);
        }
        float share = bias_share(&window->y, point / POINTS) * bias_share(&window->x, point % POINTS);
        for (ptrdiff_t index = 0; filter.bias && index < panels->count; index++) {
            Range columns = panel_columns(panels, (Range){index, index + 1});
            for (ptrdiff_t column = columns.first; column < least(columns.end, panels->columns); column++)
                weights[columns.first * panels->depth + column] = share * filter.bias[column];
        }
        finish_packing(plan->kernels, panels, weights);
    }
}

// ---- Blocks

// A tile's position along an axis.
typedef struct Cursor {
    ptrdiff_t output, phase;
} Cursor;

static Cursor cursor_at(const Axis *axis, ptrdiff_t tile) {
    ptrdiff_t phase = tile % axis->dilation;
    return (Cursor){(tile - phase) * outputs_along(axis) + phase, phase};
}

// Gives false if it wrapped round to the start.
static inline bool cursor_advance(Cursor *cursor, const Axis *axis) {
    cursor->output++;
    if (++cursor->phase == axis->dilation)
        *cursor = (Cursor){cursor->output + (outputs_along(axis) - 1) * axis->dilation, 0};
    if (cursor->output < axis->output)
        return true;
    *cursor = (Cursor){0, 0};
    return false;
}

// The lists that describe a block, as they fill.
typedef struct Lists {
    const float **pixels;
    ptrdiff_t *slots, *places;
    ptrdiff_t count;
} Lists;

static void list_inputs(const Worker *worker, ptrdiff_t image, ptrdiff_t y, ptrdiff_t x, Lists *lists) {
    const Window window = worker->plan->shape.window;
    const float *zeros = worker->scratch + worker->plan->at.zeros;
    for (ptrdiff_t i = 0; i < points_along(&window.y); i++) {
        ptrdiff_t line = axis_source(&window.y, y, i),
                  start = (image * window.y.input + line) * window.x.input;
        for (ptrdiff_t j = 0; j < POINTS; j++) {
            ptrdiff_t source = axis_source(&window.x, x, j);
            bool is_inside = axis_holds(&window.y, line) && axis_holds(&window.x, source);
            *lists->pixels++ = is_inside ? worker->x + (start + source) * window.channels : zeros;
        }
    }
}

// A cell that is pooled is stored from its first pixel. Its sizes are powers of two.
static void list_outputs(const Worker *worker, ptrdiff_t image, ptrdiff_t y, ptrdiff_t x, Lists *lists) {
    const Convolution *shape = &worker->plan->shape;
    const Window window = shape->window;
    const bool is_staged = shape->is_gated;
    const int down = (int)shape->cell[0] / 2, across = (int)shape->cell[1] / 2;
    for (ptrdiff_t i = 0; i < outputs_along(&window.y); i++, y += window.y.dilation) {
        const ptrdiff_t start = ((image * window.y.output + y) >> down) * (window.x.output >> across);
        const bool has_row = y < window.y.output && i >> down << down == i;
        for (ptrdiff_t j = 0, column = x; j < OUTPUTS; j++, column += window.x.dilation) {
            if (!has_row || column >= window.x.output || j >> across << across != j) {
                *lists->slots++ = -1;
                continue;
            }
            *lists->slots++ = is_staged ? lists->count : start + (column >> across);
            lists->places[lists->count++] = start + (column >> across);
        }
    }
}

// Most tiles of a long row touch no edge, and need no checks.
static ptrdiff_t list_inner_tiles(const Worker *worker, ptrdiff_t image, ptrdiff_t y, Cursor *x,
                                  ptrdiff_t count, Lists *lists) {
    const Convolution *shape = &worker->plan->shape;
    const Axis axis = shape->window.x, *down = &shape->window.y;
    const ptrdiff_t channels = shape->window.channels, line = axis_source(down, y, 0);
    if (down->size != 1 || is_pooled(shape) || !axis_holds(down, line) || x->output < axis.before)
        return 0;
    const ptrdiff_t end = least(axis.input + axis.before - (POINTS - 1) * axis.dilation,
                                axis.output - 2L * OUTPUTS * axis.dilation);
    const float *row = worker->x + (image * down->input + line) * axis.input * channels;
    const ptrdiff_t start = (image * down->output + y) * axis.output;
    const bool is_staged = shape->is_gated;
    Lists filled = *lists;
    Cursor at = *x;
    ptrdiff_t tiles = 0;
    for (; tiles < count && at.output < end; tiles++, cursor_advance(&at, &axis)) {
#pragma GCC unroll 6
        for (ptrdiff_t j = 0; j < POINTS; j++)
            *filled.pixels++ = row + axis_source(&axis, at.output, j) * channels;
#pragma GCC unroll 4
        for (ptrdiff_t j = 0; j < OUTPUTS; j++, filled.count++) {
            filled.places[filled.count] = start + at.output + j * axis.dilation;
            *filled.slots++ = is_staged ? filled.count : start + at.output + j * axis.dilation;
        }
    }
    *lists = filled;
    *x = at;
    return tiles;
}

static ptrdiff_t list_tiles(const Worker *worker, Range tiles, Lists lists) {
    const Window *window = &worker->plan->shape.window;
    const ptrdiff_t across = tiles_along(&window->x), down = tiles_along(&window->y);
    Cursor x = cursor_at(&window->x, tiles.first % across),
           y = cursor_at(&window->y, tiles.first / across % down);
    ptrdiff_t image = tiles.first / across / down;
    for (ptrdiff_t tile = tiles.first; tile < tiles.end; tile++) {
        tile += list_inner_tiles(worker, image, y.output, &x, tiles.end - tile - 1, &lists);
        list_inputs(worker, image, y.output, x.output, &lists);
        list_outputs(worker, image, y.output, x.output, &lists);
        if (!cursor_advance(&x, &window->x) && !cursor_advance(&y, &window->y))
            image++;
    }
    return lists.count;
}

// The product at a point overwrites the input of the point before, which halves the memory that a block
// takes.
ptrdiff_t winograd_block(const Worker *worker, Range tiles) {
    const ConvolutionPlan *plan = worker->plan;
    const Window *window = &plan->shape.window;
    const float **pointers = (const float **)(worker->scratch + plan->at.pointers);
    ptrdiff_t *slots = (ptrdiff_t *)(worker->scratch + plan->at.slots);
    ptrdiff_t count = list_tiles(worker, tiles, (Lists){pointers, slots, worker_places(worker), 0});

    const Spectrum sums = {worker->scratch + plan->at.work, range_size(tiles), point_stride(plan),
                           tile_stride(plan), window->y.size == 3};
    Spectrum inputs = sums;
    inputs.data += sums.point_stride;
    plan->kernels->winograd->transform_input(pointers, window->channels, &inputs);

    Panels padded = plan->panels; // whole vectors are stored faster
    padded.columns = padded.vectors * padded.width;
    Product product = product_of(pointers, sums.tiles, &padded, worker->weights, sums.data, sums.tile_stride);
    product.run = worker->run;
    for (ptrdiff_t point = 0; point < points_of(window); point++) {
        point_at_rows(pointers, sums.tiles, product.out + sums.point_stride, sums.tile_stride);
        worker_multiply(worker, &product);
        product.weights += panels_floats(&padded);
        product.out += sums.point_stride;
    }

    TileOutput output = {slots,
                         panel_columns(&padded, worker->run),
                         worker->addend,
                         worker->bounds,
                         worker->out,
                         plan->shape.filters,
                         {plan->shape.cell[0], plan->shape.cell[1]}};
    output.columns.end = least(output.columns.end, plan->shape.filters);
    plan->kernels->winograd->transform_output(&sums, &output);
    return count;
}
