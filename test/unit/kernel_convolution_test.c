// Dense layers, convolutions of every method and pools, against plain loops.
#include <math.h>
#include <string.h>

#include "kernels/separable.h"
#include "kernels/transposed.h"
#include "trial.h"

// Which ways of running the trials came upon.
typedef struct Seen {
    int winograd, pooled_tiles, direct, by_items, by_columns, paired, doubled;
} Seen;

// The input pixel that a tap reads for an output pixel, or -1.
static ptrdiff_t source_pixel(const Window *window, ptrdiff_t pixel, ptrdiff_t tap) {
    const Axis *down = &window->y, *across = &window->x;
    const ptrdiff_t row = pixel / across->output;
    const ptrdiff_t y =
        row % down->output * down->stride + tap / across->size * down->dilation - down->before;
    const ptrdiff_t x =
        pixel % across->output * across->stride + tap % across->size * across->dilation - across->before;
    if (y < 0 || y >= down->input || x < 0 || x >= across->input)
        return -1;
    return (row / down->output * down->input + y) * across->input + x;
}

static float *reference_layer(Trial *trial, const Convolution *shape, bool is_depthwise, Matrix filter,
                              Images images) {
    const Window *window = &shape->window;
    const ptrdiff_t filters = shape->filters, depth = is_depthwise ? 1 : window->channels;
    float *y = nan_floats(trial, window_outputs(window) * filters);
    double *sums = NEW_ARRAY(trial->pool, double, filters);
    for (ptrdiff_t pixel = 0; pixel < window_outputs(window); pixel++) {
        for (ptrdiff_t i = 0; i < filters; i++)
            sums[i] = (filter.bias ? filter.bias[i] : 0) +
                      (images.residual ? images.residual[pixel * filters + i] : 0);
        for (ptrdiff_t tap = 0; tap < window_taps(window); tap++) {
            const ptrdiff_t source = source_pixel(window, pixel, tap);
            for (ptrdiff_t k = 0; source >= 0 && k < depth; k++)
                for (ptrdiff_t i = 0; i < filters; i++)
                    sums[i] += (double)images.x[source * window->channels + (is_depthwise ? i : k)] *
                               filter.data[(tap * depth + k) * filter.row_stride + i * filter.column_stride];
        }
        for (ptrdiff_t i = 0; i < filters; i++)
            y[pixel * filters + i] = (float)reference_activation(shape->activation, sums[i]);
    }
    return y;
}

static float *reference_gated(Trial *trial, Convolution shape, Matrix filter, Matrix projection,
                              Images images) {
    const Activation activation = shape.activation;
    const ptrdiff_t half = shape.filters / 2, pixels = window_outputs(&shape.window);
    shape.activation = (Activation){ACTIVATION_LINEAR};
    const float *sums = reference_layer(trial, &shape, false, filter, (Images){images.x});
    float *gated = nan_floats(trial, pixels * half);
    for (ptrdiff_t i = 0; i < pixels * half; i++)
        gated[i] = (float)(reference_activation(activation, sums[i + i / half * half]) *
                           reference_activation(shape.gate, sums[i + i / half * half + half]));
    const Convolution dense = dense_shape(pixels, half, shape.projected);
    return shape.projected
               ? reference_layer(trial, &dense, false, projection, (Images){gated, images.residual})
               : gated;
}

static float reference_pool(const Window *window, Pooling pooling, const float *x, ptrdiff_t index) {
    float largest = -INFINITY, sum = 0, count = 0;
    for (ptrdiff_t tap = 0; tap < window_taps(window); tap++) {
        const ptrdiff_t source = source_pixel(window, index / window->channels, tap);
        if (source < 0)
            continue;
        const float value = x[source * window->channels + index % window->channels];
        largest = fmaxf(largest, value);
        sum += value;
        count++;
    }
    return pooling == POOL_MAX ? largest : sum / count;
}

static Window pool_window(const Convolution *shape) {
    const ptrdiff_t height = shape->window.y.output, width = shape->window.x.output, *cell = shape->cell;
    return (Window){shape->window.batch,
                    {height, height / cell[0], cell[0], cell[0], 1, 0},
                    {width, width / cell[1], cell[1], cell[1], 1, 0},
                    shape->filters};
}

static float *reference_pooled(Trial *trial, Convolution shape, Matrix filter, Images images) {
    const Activation activation = shape.activation;
    const Window pool = pool_window(&shape);
    shape.activation = (Activation){ACTIVATION_LINEAR};
    const float *sums = reference_layer(trial, &shape, false, filter, images);
    float *y = nan_floats(trial, window_outputs(&pool) * pool.channels);
    for (ptrdiff_t i = 0; i < window_outputs(&pool) * pool.channels; i++)
        y[i] = (float)reference_activation(activation, reference_pool(&pool, POOL_MAX, sums, i));
    return y;
}

static void check_convolution(Trial *trial, Convolution shape, Matrix filter) {
    const Window result = is_pooled(&shape) ? pool_window(&shape) : shape.window;
    const ptrdiff_t width = shape.projected ? shape.projected : shape.filters / (shape.is_gated ? 2 : 1);
    const ptrdiff_t count = window_outputs(&result) * width;
    const bool has_residual = (shape.projected || !shape.is_gated) && !is_pooled(&shape) && one_in(trial, 2);
    const Matrix projection = random_matrix(trial, shape.filters / 2, shape.projected);
    const Images images = {random_floats(trial, window_inputs(&shape.window) * shape.window.channels, 1),
                           has_residual ? random_floats(trial, count, 1) : NULL, nan_floats(trial, count)};

    const ConvolutionPlan plan = convolution_plan(trial->kernels, shape, trial->threads);
    float *weights = nan_floats(trial, plan.weight_floats);
    convolution_pack(&plan, filter, projection, weights);
    convolution_run(&plan, weights, images, nan_floats(trial, plan.scratch_floats));
    const float *wanted = shape.is_gated      ? reference_gated(trial, shape, filter, projection, images)
                          : is_pooled(&shape) ? reference_pooled(trial, shape, filter, images)
                                              : reference_layer(trial, &shape, false, filter, images);
    assert_floats_close(trial, images.y, wanted, count);

    Seen *seen = trial->notes;
    seen->winograd += plan.method == METHOD_WINOGRAD;
    seen->pooled_tiles += plan.method == METHOD_WINOGRAD && is_pooled(&shape);
    seen->paired += is_balanced(&plan.panels, weights);
    seen->doubled += plan.panels.form == FORM_DOUBLED;
    seen->direct += plan.method == METHOD_DIRECT;
    seen->by_items += plan.item_parts > 1;
    seen->by_columns += plan.column_parts > 1;
}

static void dense_trial(Trial *trial) {
    const ptrdiff_t rows = one_in(trial, 4) ? pick(trial, 20, 220) : pick(trial, 0, 19);
    const ptrdiff_t depth = one_in(trial, 4) ? pick(trial, 100, 400) : pick(trial, 0, 9);
    Convolution shape =
        dense_shape(rows, depth, one_in(trial, 4) ? pick(trial, 1, 25) : pick_width(trial, 10));
    shape.activation = pick_activation(trial);
    Matrix filter = random_matrix(trial, depth, shape.filters);
    if (one_in(trial, 3))
        filter = (Matrix){filter.data, 1, depth, filter.bias};
    check_convolution(trial, shape, filter);
}

static void dense_layers_match(void **state) {
    (void)state;
    Seen seen = {0};
    run_trials(200, dense_trial, &seen);
    assert_true(!has_two_cores() || (seen.by_items && seen.by_columns));
}

static Axis pick_any_axis(Trial *trial, ptrdiff_t longest) {
    const ptrdiff_t size = one_in(trial, 2) ? 3 : pick(trial, 1, 5),
                    stride = one_in(trial, 2) ? 1 : pick(trial, 2, 3);
    return pick_axis(trial, size, stride, one_in(trial, 3) ? pick(trial, 2, 3) : 1, longest);
}

static Window pick_window(Trial *trial, ptrdiff_t longest, ptrdiff_t vectors) {
    Window window = {pick(trial, 1, 2)};
    window.y = pick_any_axis(trial, longest);
    window.x = one_in(trial, 10) ? plain_axis(1) : pick_any_axis(trial, longest);
    window.channels = pick_width(trial, vectors);
    return window;
}

static void check_with_epilogue(Trial *trial, Convolution shape) {
    shape.activation = pick_activation(trial);
    if (one_in(trial, 3)) {
        const bool is_usual = one_in(trial, 2);
        shape.is_gated = true;
        shape.filters += shape.filters % 2;
        shape.activation = is_usual ? (Activation){ACTIVATION_TANH} : shape.activation;
        shape.gate = is_usual ? (Activation){ACTIVATION_SIGMOID} : pick_activation(trial);
        shape.projected = one_in(trial, 2) ? pick_width(trial, 3) : 0;
    } else if (one_in(trial, 2)) {
        shape.cell[0] = least(pick(trial, 1, 4), shape.window.y.output);
        shape.cell[1] = pick(trial, 1, 4);
    }
    check_convolution(
        trial, shape,
        random_matrix(trial, window_taps(&shape.window) * shape.window.channels, shape.filters));
}

static void direct_trial(Trial *trial) {
    Convolution shape = {pick_window(trial, 16, 2)};
    shape.filters = pick_width(trial, 4);
    check_with_epilogue(trial, shape);
}

static void direct_convolutions_match(void **state) {
    (void)state;
    Seen seen = {0};
    run_trials(100, direct_trial, &seen);
    assert_true(seen.direct && seen.paired && seen.doubled && (!has_two_cores() || seen.by_items));
}

static void winograd_trial(Trial *trial) {
    const bool is_square = one_in(trial, 2), is_dilated = one_in(trial, 3);
    Convolution shape = {{pick(trial, 1, 2)}};
    shape.window.y =
        is_square ? pick_axis(trial, 3, 1, is_dilated ? pick(trial, 1, 3) : 1, 18) : plain_axis(1);
    shape.window.x = pick_axis(trial, 3, 1, is_dilated ? pick(trial, 2, 5) : 1, is_square ? 18 : 200);
    if (shape.window.x.output < 8) // too small to be worth transforming
        shape.window.batch += 2;
    shape.window.channels = pick(trial, 40, 66);
    shape.filters = pick(trial, 47, is_square ? 100 : 66);
    check_with_epilogue(trial, shape);
}

static void winograd_convolutions_match(void **state) {
    (void)state;
    Seen seen = {0};
    run_trials(50, winograd_trial, &seen);
    assert_true(seen.winograd > seen.direct && seen.pooled_tiles && seen.paired);
    assert_true(!has_two_cores() || (seen.by_items && seen.by_columns));
}

static const float *reference_separable(Trial *trial, const Separable *shape, const Matrix *filters,
                                        Images images) {
    const Window *window = &shape->window;
    Convolution stages[STAGE_COUNT] = {
        dense_shape(window_inputs(window), shape->expands_from, window->channels),
        {*window, window->channels},
        dense_shape(window_outputs(window), window->channels, shape->projected)};
    const float *x = images.x;
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        stages[stage].activation = shape->activations[stage];
        if (stages[stage].filters && stages[stage].window.channels)
            x = reference_layer(trial, &stages[stage], stage == STAGE_DEPTHWISE, filters[stage],
                                (Images){x, stage == STAGE_PROJECT ? images.residual : NULL});
    }
    return x;
}

static void separable_trial(Trial *trial) {
    Separable shape = {pick_window(trial, 26, 8)};
    const Window *window = &shape.window;
    shape.expands_from = one_in(trial, 3) ? 0 : pick(trial, 1, 40);
    shape.projected = one_in(trial, 3) ? 0 : pick(trial, 1, 3L * trial->kernels->width);
    const ptrdiff_t depths[] = {shape.expands_from, window_taps(window), window->channels};
    Matrix filters[STAGE_COUNT];
    for (Stage stage = 0; stage < STAGE_COUNT; stage++) {
        shape.activations[stage] = pick_activation(trial);
        filters[stage] =
            random_matrix(trial, depths[stage], stage == STAGE_PROJECT ? shape.projected : window->channels);
    }
    const ptrdiff_t count = window_outputs(window) * (shape.projected ? shape.projected : window->channels);
    const Images images = {
        random_floats(
            trial, window_inputs(window) * (shape.expands_from ? shape.expands_from : window->channels), 1),
        shape.projected && trial->round % 3 ? random_floats(trial, count, 1) : NULL,
        nan_floats(trial, count)};

    const SeparablePlan plan = separable_plan(trial->kernels, shape, trial->threads);
    float *weights = nan_floats(trial, plan.weight_floats);
    separable_pack(&plan, filters, weights);
    separable_run(&plan, weights, images, nan_floats(trial, plan.scratch_floats));
    assert_floats_close(trial, images.y, reference_separable(trial, &shape, filters, images), count);

    Seen *seen = trial->notes;
    seen->paired += plan.expansion.form == FORM_PAIRED && plan.projection.form == FORM_PAIRED;
    seen->by_columns += plan.by_channels;
    seen->by_items += plan.parts > 1 && !plan.by_channels;
}

static void separable_convolutions_match(void **state) {
    (void)state;
    Seen seen = {0};
    run_trials(150, separable_trial, &seen);
    assert_true(seen.paired);
    assert_true(!has_two_cores() || (seen.by_items && seen.by_columns));
}

static void transposed_trial(Trial *trial) {
    const Window window = pick_window(trial, 20, 3);
    const ptrdiff_t filters = pick(trial, 1, 30), channels = window.channels,
                    count = window_inputs(&window) * channels;
    const float *filter = random_floats(trial, window_taps(&window) * channels * filters, 0.2);
    const Images images = {random_floats(trial, window_outputs(&window) * filters, 1), NULL,
                           nan_floats(trial, count)};
    float *wanted = NEW_ARRAY(trial->pool, float, count);
    for (ptrdiff_t pixel = 0; pixel < window_outputs(&window); pixel++) {
        for (ptrdiff_t tap = 0; tap < window_taps(&window); tap++) {
            const ptrdiff_t target = source_pixel(&window, pixel, tap);
            for (ptrdiff_t channel = 0; target >= 0 && channel < channels; channel++)
                for (ptrdiff_t i = 0; i < filters; i++)
                    wanted[target * channels + channel] +=
                        images.x[pixel * filters + i] * filter[(tap * channels + channel) * filters + i];
        }
    }
    const TransposedPlan plan = transposed_plan(trial->kernels, window, filters, trial->threads);
    float *weights = nan_floats(trial, plan.weight_floats);
    transposed_pack(&plan, filter, weights);
    transposed_run(&plan, weights, images, nan_floats(trial, plan.scratch_floats));
    assert_floats_close(trial, images.y, wanted, count);
}

static void transposed_convolutions_match(void **state) {
    run_trials(50, transposed_trial, state);
}

static void pool_trial(Trial *trial) {
    Window window = {1, .channels = pick_width(trial, 3)};
    for (int i = 0; i < 2; i++) {
        const ptrdiff_t size = pick(trial, 1, 4);
        *(i ? &window.x : &window.y) = pick_axis(trial, size, pick(trial, 1, 3), 1, 9);
    }
    const Pooling pooling = one_in(trial, 2) ? POOL_MAX : POOL_AVERAGE;
    const ptrdiff_t count = window_outputs(&window) * window.channels;
    const float *x = random_floats(trial, window_inputs(&window) * window.channels, 1);
    float *y = nan_floats(trial, count), *wanted = nan_floats(trial, count);
    for (ptrdiff_t i = 0; i < count; i++)
        wanted[i] = reference_pool(&window, pooling, x, i);
    for (ptrdiff_t row = 0; row < window.y.output; row++)
        trial->kernels->window->pool_row(&window, pooling, x, row,
                                         y + row * window.x.output * window.channels);
    assert_floats_close(trial, y, wanted, count);
}

static void pools_match(void **state) {
    run_trials(60, pool_trial, state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dense_layers_match),
        cmocka_unit_test(direct_convolutions_match),
        cmocka_unit_test(winograd_convolutions_match),
        cmocka_unit_test(separable_convolutions_match),
        cmocka_unit_test(transposed_convolutions_match),
        cmocka_unit_test(pools_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
