// Convolution as a product whose rows point into the image, so that no patches are copied out.
#include <string.h>

#include "kernels/convolution_methods.h"

enum {
    TILE_MULTIPLE = 24, // of the rows in a tile, on every instruction set
    MOST_PIXELS = 96,
    FEW_CHANNELS = 16, // below this a tap is too short a loop, so a line of taps is read as one
};

void direct_plan(ConvolutionPlan *plan) {
    const Window *window = &plan->shape.window;
    const ptrdiff_t depth = window_taps(window) * window->channels;
    plan->span = window->channels < FEW_CHANNELS && window->x.dilation == 1 ? window->x.size : 1;
    plan->panels = layer_panels(plan, depth, plan->shape.filters, window_outputs(window));
    if (plan->panels.form == FORM_DOUBLED && plan->span * window->channels % 2)
        plan->panels = panels_of(depth, plan->shape.filters, plan->kernels->width);
    reserve_floats(&plan->weight_floats, panels_floats(&plan->panels));
    const ptrdiff_t cell = is_pooled(&plan->shape) ? plan->shape.cell[0] * plan->shape.cell[1] : 1;
    const ptrdiff_t fitting =
        cache_floats() / 4 / most(window->y.size * window->channels, 1) / TILE_MULTIPLE * TILE_MULTIPLE;
    plan->items = window_outputs(window) / cell;
    plan->block = least(divide_up(least(most(fitting, TILE_MULTIPLE), MOST_PIXELS), cell), plan->items);

    const ptrdiff_t pixels = plan->block * cell;
    ptrdiff_t *size = &plan->at.size;
    plan->at.zeros = reserve_floats(size, plan->span * window->channels);
    plan->at.pointers = reserve_words(size, pixels * window_taps(window) / plan->span);
    plan->at.places = reserve_words(size, plan->block);
    plan->at.work = reserve_floats(size, plan->span > 1 ? pixels * depth : 0);
    plan->at.staging = reserve_floats(size, staging_floats(&plan->panels, pixels));
    plan->at.staged = reserve_floats(
        size, plan->shape.is_gated || is_pooled(&plan->shape) ? pixels * plan->shape.filters : 0);
}

// A span that reaches into the padding is put together in `*patches`.
static const float *padded_span(const Worker *worker, const float *line, ptrdiff_t x, float **patches) {
    const ConvolutionPlan *plan = worker->plan;
    const ptrdiff_t channels = plan->shape.window.channels;
    ptrdiff_t first = most(x, 0), end = least(x + plan->span, plan->shape.window.x.input);
    if (first >= end)
        return worker->scratch + plan->at.zeros;
    float *patch = *patches;
    *patches += plan->span * channels;
    memset(patch, 0, plan->span * channels * sizeof *patch);
    memcpy(patch + (first - x) * channels, line + first * channels, (end - first) * channels * sizeof *patch);
    return patch;
}

// Points at what one tap reads from `line`, for a run of outputs.
static void point_along(const Worker *worker, const float *line, ptrdiff_t tap, Range outputs,
                        const float **pointers, float **patches) {
    const Window *window = &worker->plan->shape.window;
    const ptrdiff_t stride = window->x.stride, last_inside = window->x.input - worker->plan->span;
    ptrdiff_t first = 0, end = range_size(outputs), x = axis_source(&window->x, outputs.first, tap);
    for (; first < end && x + first * stride < 0; first++)
        pointers[first] = padded_span(worker, line, x + first * stride, patches);
    for (; first < end && x + (end - 1) * stride > last_inside; end--)
        pointers[end - 1] = padded_span(worker, line, x + (end - 1) * stride, patches);
    if (first < end)
        point_at_rows(pointers + first, end - first, line + (x + first * stride) * window->channels,
                      stride * window->channels);
}

// The rows of a product, as they are listed.
typedef struct Listing {
    const float **pointers;
    ptrdiff_t count, total;
    float *patches;
    Range last_run; // its outputs
} Listing;

static Listing listing_of(const Worker *worker, ptrdiff_t total) {
    return (Listing){(const float **)(worker->scratch + worker->plan->at.pointers), 0, total,
                     worker->scratch + worker->plan->at.work};
}

// How many of a run's first lines of taps the run above it has listed, as its last.
static ptrdiff_t lines_listed(const Axis *axis, ptrdiff_t y, Range outputs, Range above) {
    const bool is_below = y > 0 && outputs.first == above.first && outputs.end == above.end;
    return is_below && axis->dilation == 1 ? most(axis->size - axis->stride, 0) : 0;
}

// Lists a run of outputs in one row, which follows the last that was listed. Rows are counted through the
// whole batch.
static void list_run(const Worker *worker, ptrdiff_t row, Range outputs, Listing *listing) {
    const ConvolutionPlan *plan = worker->plan;
    const Window *window = &plan->shape.window;
    const ptrdiff_t image = row / window->y.output, y = row % window->y.output;
    const float **to = listing->pointers + listing->count;
    const ptrdiff_t listed = lines_listed(&window->y, y, outputs, listing->last_run),
                    across = window->x.size / plan->span;
    for (ptrdiff_t tap = 0; tap < listed * across; tap++, to += listing->total)
        memcpy((void *)to,
               (const void *)(to + window->y.stride * across * listing->total - range_size(outputs)),
               range_size(outputs) * sizeof *to);
    for (ptrdiff_t i = listed; i < window->y.size; i++) {
        ptrdiff_t source = axis_source(&window->y, y, i), line = image * window->y.input + source;
        for (ptrdiff_t j = 0; j < window->x.size; j += plan->span, to += listing->total) {
            if (axis_holds(&window->y, source))
                point_along(worker, worker->x + line * window->x.input * window->channels, j, outputs, to,
                            &listing->patches);
            else
                point_at_rows(to, range_size(outputs), worker->scratch + plan->at.zeros, 0);
        }
    }
    listing->count += range_size(outputs);
    listing->last_run = outputs;
}

static void multiply_listed(const Worker *worker, const Listing *listing, float *out, const float *addend) {
    const ConvolutionPlan *plan = worker->plan;
    Product product = product_of(listing->pointers, listing->count, &plan->panels, worker->weights, out,
                                 plan->shape.filters);
    product.taps = window_taps(&plan->shape.window) / plan->span;
    product.run = worker->run;
    product.addend = addend;
    product.bounds = worker->bounds;
    worker_multiply(worker, &product);
}

// The first of `items` that lie in one row of that width.
static Range first_run(Range items, ptrdiff_t width) {
    return (Range){items.first % width, least(width, items.first % width + range_size(items))};
}

static void convolve_pixels(const Worker *worker, Range pixels) {
    const Convolution *shape = &worker->plan->shape;
    const ptrdiff_t width = shape->window.x.output,
                    start = shape->is_gated ? 0 : pixels.first * shape->filters;
    Listing listing = listing_of(worker, range_size(pixels));
    while (listing.count < listing.total) {
        Range rest = {pixels.first + listing.count, pixels.end};
        list_run(worker, rest.first / width, first_run(rest, width), &listing);
    }
    multiply_listed(worker, &listing, worker->out + start, worker->addend ? worker->addend + start : NULL);
}

// Each run of cells is a small image of its own, which is pooled while it is in the first cache.
static void convolve_cells(const Worker *worker, Range cells) {
    const Convolution *shape = &worker->plan->shape;
    const ptrdiff_t high = shape->cell[0], wide = shape->cell[1], width = shape->window.x.output / wide;
    float *staged = worker->scratch + worker->plan->at.staged;
    while (cells.first < cells.end) {
        const Range run = first_run(cells, width);
        const ptrdiff_t count = range_size(run);
        Listing listing = listing_of(worker, count * high * wide);
        for (ptrdiff_t line = 0; line < high; line++)
            list_run(worker, cells.first / width * high + line, (Range){run.first * wide, run.end * wide},
                     &listing);
        multiply_listed(worker, &listing, staged, NULL);
        const Window pool = {
            1, {high, 1, high, high, 1, 0}, {count * wide, count, wide, wide, 1, 0}, shape->filters};
        worker->plan->kernels->window->pool_row(&pool, POOL_MAX, staged, 0,
                                                worker->out + cells.first * shape->filters);
        cells.first += count;
    }
}

ptrdiff_t direct_block(const Worker *worker, Range items) {
    ptrdiff_t *places = worker_places(worker);
    for (ptrdiff_t i = 0; i < range_size(items); i++)
        places[i] = items.first + i;
    (is_pooled(&worker->plan->shape) ? convolve_cells : convolve_pixels)(worker, items);
    return range_size(items);
}
