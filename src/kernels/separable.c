// Depthwise convolutions, alone or between 1x1 convolutions.
#include "kernels/separable.h"

#include <string.h>

enum {
    BAND_PIXELS = 48,  // enough for a product to run at full speed
    ROWS_PER_HALO = 6, // a thread with fewer rows loses too much by expanding its neighbour's
};

static ptrdiff_t depthwise_floats(const SeparablePlan *plan) {
    const Window *window = &plan->shape.window;
    return round_up(window->channels, plan->kernels->width) * (1 + window_taps(window));
}

static void plan_weights(SeparablePlan *plan) {
    const Separable *shape = &plan->shape;
    const ptrdiff_t channels = shape->window.channels;
    const ptrdiff_t pixels = shape->packs_each_run ? 0 : window_outputs(&shape->window);
    plan->expansion = panels_for(plan->kernels, shape->expands_from, channels, pixels);
    plan->projection = panels_for(plan->kernels, channels, shape->projected, pixels);
    plan->weights_at[STAGE_EXPAND] = reserve_floats(&plan->weight_floats, panels_floats(&plan->expansion));
    plan->weights_at[STAGE_DEPTHWISE] = reserve_floats(&plan->weight_floats, depthwise_floats(plan));
    plan->weights_at[STAGE_PROJECT] = reserve_floats(&plan->weight_floats, panels_floats(&plan->projection));
}

static void share_out(SeparablePlan *plan, int threads) {
    const Separable *shape = &plan->shape;
    const Window *window = &shape->window;
    double work = (double)window_inputs(window) * (double)shape->expands_from +
                  (double)window_outputs(window) * (double)(2 * window_taps(window) + shape->projected);
    int parts = threads_worth(work * (double)plan->expansion.vectors, threads);
    ptrdiff_t halo = (window->y.size - 1) * window->y.dilation + 1 - window->y.stride;
    ptrdiff_t rows = window->batch * window->y.output;
    bool has_few_rows = shape->expands_from
                            ? 2 * window->batch * window->y.input < ROWS_PER_HALO * halo * parts
                            : rows < parts;
    plan->by_channels = parts > 1 && has_few_rows && window->batch % parts != 0;
    plan->parts = (int)least(parts, most(plan->by_channels ? plan->expansion.count : rows, 1));
}

SeparablePlan separable_plan(const Kernels *kernels, Separable shape, int threads) {
    SeparablePlan plan = {.shape = shape, .kernels = kernels};
    const Window *window = &shape.window;
    plan_weights(&plan);
    share_out(&plan, threads);
    plan.band = most(least(divide_up(BAND_PIXELS, most(window->x.output, 1)), window->y.output), 1);
    plan.ring = least((plan.band - 1) * window->y.stride + (window->y.size - 1) * window->y.dilation + 1,
                      window->y.input);

    const ptrdiff_t padded = plan.expansion.vectors * kernels->width,
                    band_pixels = plan.band * window->x.output;
    const ptrdiff_t ring_pixels = shape.expands_from ? plan.ring * window->x.input : 0;
    ptrdiff_t *size = &plan.at.size;
    plan.at.zeros = reserve_floats(
        size, window->x.input * (shape.expands_from ? (ptrdiff_t)PANEL_VECTORS * kernels->width : padded));
    plan.at.lines = reserve_words(size, window->y.size);
    plan.at.pointers = reserve_words(size, most(ring_pixels, band_pixels));
    plan.at.rings = reserve_floats(size, ring_pixels * padded);
    plan.at.band =
        reserve_floats(size, shape.projected && !plan.by_channels ? band_pixels * window->channels : 0);
    plan.at.staging = reserve_floats(size, most(staging_floats(&plan.expansion, ring_pixels),
                                                staging_floats(&plan.projection, band_pixels)));
    reserve_gap(size);
    plan.scratch_floats = plan.at.size * plan.parts;
    if (plan.by_channels && shape.projected) {
        Convolution late = dense_shape(window_outputs(window), window->channels, shape.projected);
        late.activation = shape.activations[STAGE_PROJECT];
        late.packs_each_run = shape.packs_each_run;
        plan.late_projection = convolution_plan(kernels, late, threads);
        plan.scratch_floats = most(plan.scratch_floats, plan.late_projection.scratch_floats);
        plan.filtered_at = reserve_floats(&plan.scratch_floats, window_outputs(window) * window->channels);
    }
    return plan;
}

void separable_pack(const SeparablePlan *plan, const Matrix filters[STAGE_COUNT], float *weights) {
    // Panels that are one vector wide are just what the depthwise kernel reads.
    Panels depthwise =
        panels_of(window_taps(&plan->shape.window), plan->shape.window.channels, plan->kernels->width);
    depthwise.count = depthwise.vectors;
    if (plan->shape.expands_from)
        pack_weights(plan->kernels, &plan->expansion, filters[STAGE_EXPAND],
                     weights + plan->weights_at[STAGE_EXPAND]);
    pack_matrix(&depthwise, filters[STAGE_DEPTHWISE], weights + plan->weights_at[STAGE_DEPTHWISE]);
    pack_weights(plan->kernels, &plan->projection, filters[STAGE_PROJECT],
                 weights + plan->weights_at[STAGE_PROJECT]);
}

typedef struct Job {
    const SeparablePlan *plan;
    const float *weights;
    Images images;
    float *scratch;
} Job;

// A few rows of the output, within one image.
typedef struct Band {
    const SeparablePlan *plan;
    const float *weights;
    float *scratch;
    const float *image;
    Range rows;
    Range fresh;     // the rows of the input that no band before it has expanded
    bool is_first;   // of its thread
    float *filtered; // where its depthwise convolution goes
} Band;

// The input of the depthwise convolution, for some channels. Row y is in slot y % slots.
typedef struct Source {
    const float *data;
    Range channels;
    ptrdiff_t pixel_stride, slots;
} Source;

static Source expand_panel(const Band *band, ptrdiff_t panel) {
    const SeparablePlan *plan = band->plan;
    const Activation activation = plan->shape.activations[STAGE_EXPAND];
    const ptrdiff_t width = plan->shape.window.x.input;
    const Range run = {panel, panel + 1}, columns = panel_columns(&plan->expansion, run);
    const float **pointers = (const float **)(band->scratch + plan->at.pointers);
    float *ring = band->scratch + plan->at.rings + columns.first * plan->ring * width;
    for (ptrdiff_t y = band->fresh.first; y < band->fresh.end;) {
        ptrdiff_t slot = y % plan->ring, count = least(band->fresh.end - y, plan->ring - slot);
        Product product = product_of(pointers + (y - band->fresh.first) * width, count * width,
                                     &plan->expansion, band->weights + plan->weights_at[STAGE_EXPAND],
                                     ring + slot * width * range_size(columns), range_size(columns));
        product.run = run;
        product.is_cold = band->is_first;
        product.first_column = columns.first;
        product.bounds = activation_bounds(activation);
        plan->kernels->product->multiply(&product);
        activate_rows(plan->kernels, activation, product.out, product.row_count,
                      least(columns.end, plan->expansion.columns) - columns.first, product.stride);
        y += count;
    }
    return (Source){ring, columns, range_size(columns), plan->ring};
}

static void filter_band(const Band *band, Source source) {
    const SeparablePlan *plan = band->plan;
    const Window *window = &plan->shape.window;
    const Activation activation = plan->shape.activations[STAGE_DEPTHWISE];
    const float **lines = (const float **)(band->scratch + plan->at.lines);
    DepthwiseRow row = {
        .lines = lines,
        .line_count = window->y.size,
        .x = &window->x,
        .channels = least(source.channels.end, window->channels) - source.channels.first,
        .in_stride = source.pixel_stride,
        .out_stride = window->channels,
        .weights = band->weights + plan->weights_at[STAGE_DEPTHWISE] +
                   source.channels.first * (1 + window_taps(window)),
        .bounds = activation_bounds(activation),
        .out = band->filtered + source.channels.first,
    };
    for (ptrdiff_t y = band->rows.first; y < band->rows.end;
         y++, row.out += window->x.output * window->channels) {
        for (ptrdiff_t tap = 0; tap < window->y.size; tap++) {
            ptrdiff_t line = axis_source(&window->y, y, tap);
            lines[tap] = axis_holds(&window->y, line)
                             ? source.data + line % source.slots * window->x.input * source.pixel_stride
                             : band->scratch + plan->at.zeros;
        }
        plan->kernels->window->depthwise_row(&row);
        activate_rows(plan->kernels, activation, row.out, window->x.output, row.channels, row.out_stride);
    }
}

// Once for all the panels.
static void list_fresh_pixels(const Band *band) {
    const SeparablePlan *plan = band->plan;
    const ptrdiff_t width = plan->shape.window.x.input, depth = plan->shape.expands_from;
    Product product =
        product_of((const float **)(band->scratch + plan->at.pointers), range_size(band->fresh) * width,
                   &plan->expansion, band->weights + plan->weights_at[STAGE_EXPAND], NULL, 0);
    point_at_rows(product.rows, product.row_count, band->image + band->fresh.first * width * depth, depth);
    plan->kernels->pairing->stage(&product, band->scratch + plan->at.staging);
}

static void filter_panels(Band *band, Range run) {
    const SeparablePlan *plan = band->plan;
    const Window *window = &plan->shape.window;
    const ptrdiff_t depth = plan->shape.expands_from;
    if (!depth) {
        Range channels = panel_columns(&plan->expansion, run);
        filter_band(band,
                    (Source){band->image + channels.first, channels, window->channels, window->y.input});
        return;
    }
    band->fresh.first = most(band->fresh.end, axis_source(&window->y, band->rows.first, 0));
    band->fresh.end =
        least(window->y.input, axis_source(&window->y, band->rows.end - 1, window->y.size - 1) + 1);
    band->fresh.end = most(band->fresh.end, band->fresh.first);
    if (range_size(band->fresh))
        list_fresh_pixels(band);
    for (ptrdiff_t panel = run.first; panel < run.end; panel++)
        filter_band(band, expand_panel(band, panel));
}

static void project_band(const Band *band, Images images, ptrdiff_t first_pixel) {
    const SeparablePlan *plan = band->plan;
    const Activation activation = plan->shape.activations[STAGE_PROJECT];
    const ptrdiff_t count = range_size(band->rows) * plan->shape.window.x.output,
                    filters = plan->shape.projected;
    const float **pointers = (const float **)(band->scratch + plan->at.pointers);
    point_at_rows(pointers, count, band->filtered, plan->shape.window.channels);
    Product product =
        product_of(pointers, count, &plan->projection, band->weights + plan->weights_at[STAGE_PROJECT],
                   images.y + first_pixel * filters, filters);
    product.is_cold = band->is_first;
    product.addend = images.residual ? images.residual + first_pixel * filters : NULL;
    product.bounds = activation_bounds(activation);
    stage_and_multiply(plan->kernels, &product, band->scratch + plan->at.staging);
    activate_rows(plan->kernels, activation, product.out, count, filters, filters);
}

static void run_share(const void *context, int index) {
    const Job *job = context;
    const SeparablePlan *plan = job->plan;
    const Window *window = &plan->shape.window;
    const ptrdiff_t height = window->y.output,
                    depth = plan->shape.expands_from ? plan->shape.expands_from : window->channels;
    const bool projects = plan->shape.projected && !plan->by_channels;
    Range rows = {0, window->batch * height}, run = {0, plan->expansion.count};
    if (plan->by_channels)
        run = range_part(run.end, index, plan->parts);
    else
        rows = range_part(rows.end, index, plan->parts);

    Band band = {plan, job->weights, job->scratch + index * plan->at.size};
    memset(band.scratch + plan->at.zeros, 0, (plan->at.lines - plan->at.zeros) * sizeof(float));
    for (ptrdiff_t row = rows.first; row < rows.end; row += range_size(band.rows)) {
        ptrdiff_t y = row % height, left = least(height - y, rows.end - row);
        band.image = job->images.x + row / height * window->y.input * window->x.input * depth;
        band.rows = (Range){y, y + divide_up(left, divide_up(left, plan->band))};
        band.is_first = row == rows.first;
        if (y == 0)
            band.fresh = (Range){0, 0};
        ptrdiff_t first_pixel = row * window->x.output;
        band.filtered =
            projects ? band.scratch + plan->at.band : job->images.y + first_pixel * window->channels;
        filter_panels(&band, run);
        if (projects)
            project_band(&band, job->images, first_pixel);
    }
}

void separable_run(const SeparablePlan *plan, const float *weights, Images images, float *scratch) {
    if (!window_outputs(&plan->shape.window) || !plan->shape.window.channels)
        return;
    Job job = {plan, weights, images, scratch};
    bool projects_late = plan->by_channels && plan->shape.projected;
    if (projects_late)
        job.images.y = scratch + plan->filtered_at;
    parallel_for(plan->parts, run_share, &job);
    if (projects_late)
        convolution_run(&plan->late_projection, weights + plan->weights_at[STAGE_PROJECT],
                        (Images){job.images.y, images.residual, images.y}, scratch);
}
