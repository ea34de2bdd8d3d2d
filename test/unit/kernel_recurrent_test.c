// Recurrent layers against the formulas of docs/fused-ops.md, one row and one step at a time.
#include <math.h>
#include <omp.h>
#include <string.h>

#include "kernels/recurrent.h"
#include "trial.h"

enum { MOST_UNITS = 200 };

// One row in one direction.
typedef struct Reference {
    const Recurrent *shape;
    const RecurrentWeights *weights;
    ptrdiff_t direction;
    double h[MOST_UNITS], c[MOST_UNITS];
} Reference;

// The column of w, r and b for a unit of a gate.
static ptrdiff_t column_of(const Reference *row, ptrdiff_t gate, ptrdiff_t unit) {
    return (row->direction * cell_gates(row->shape->cell) + gate) * row->shape->units + unit;
}

static double from_input(const Reference *row, const float *x, ptrdiff_t gate, ptrdiff_t unit) {
    const ptrdiff_t width = row->shape->directions * cell_gates(row->shape->cell) * row->shape->units,
                    column = column_of(row, gate, unit);
    double sum = row->weights->b[column];
    for (ptrdiff_t k = 0; k < row->shape->inputs; k++)
        sum += (double)x[k] * row->weights->w[k * width + column];
    return sum;
}

static double from_state(const Reference *row, const double *h, ptrdiff_t gate, ptrdiff_t unit) {
    const ptrdiff_t width = row->shape->directions * cell_gates(row->shape->cell) * row->shape->units,
                    column = column_of(row, gate, unit);
    double sum = 0;
    for (ptrdiff_t k = 0; k < row->shape->outputs; k++)
        sum += h[k] * row->weights->r[k * width + column];
    return sum;
}

static double sum_of(const Reference *row, const float *x, ptrdiff_t gate, ptrdiff_t unit) {
    return from_input(row, x, gate, unit) + from_state(row, row->h, gate, unit);
}

static double clip(double x, double limit) {
    return limit > 0 ? fmin(fmax(x, -limit), limit) : x;
}

static double lstm_gate(const Reference *row, const float *x, ptrdiff_t gate, ptrdiff_t peephole,
                        ptrdiff_t unit) {
    const Recurrent *shape = row->shape;
    double sum = sum_of(row, x, gate, unit);
    if (shape->has_peephole)
        sum += row->weights->peephole[(peephole * shape->directions + row->direction) * shape->units + unit] *
               row->c[unit];
    return reference_activation(shape->gate, sum);
}

static void lstm_step(Reference *row, const float *x, double *h) {
    const Recurrent *shape = row->shape;
    double wide[MOST_UNITS];
    for (ptrdiff_t unit = 0; unit < shape->units; unit++) {
        double fresh =
            lstm_gate(row, x, 0, 0, unit) * reference_activation(shape->activation, sum_of(row, x, 1, unit));
        row->c[unit] = clip(lstm_gate(row, x, 2, 1, unit) * row->c[unit] + fresh, shape->cell_clip);
        h[unit] = wide[unit] =
            lstm_gate(row, x, 3, 2, unit) * reference_activation(shape->activation, row->c[unit]);
    }
    for (ptrdiff_t i = 0; shape->has_projection && i < shape->outputs; i++) {
        double sum = 0;
        for (ptrdiff_t unit = 0; unit < shape->units; unit++)
            sum += wide[unit] *
                   row->weights->projection[(unit * shape->directions + row->direction) * shape->outputs + i];
        h[i] = clip(sum, shape->projection_clip);
    }
}

static void gru_step(const Reference *row, const float *x, double *h) {
    const Recurrent *shape = row->shape;
    double reset[MOST_UNITS], reset_h[MOST_UNITS] = {0};
    for (ptrdiff_t unit = 0; unit < shape->units; unit++) {
        reset[unit] = reference_activation(shape->gate, sum_of(row, x, 0, unit));
        reset_h[unit] = reset[unit] * row->h[unit];
    }
    for (ptrdiff_t unit = 0; unit < shape->units; unit++) {
        double rb = row->weights->rb ? row->weights->rb[row->direction * shape->units + unit] : 0;
        double past = shape->resets_after ? reset[unit] * (from_state(row, row->h, 2, unit) + rb)
                                          : from_state(row, reset_h, 2, unit);
        double update = reference_activation(shape->gate, sum_of(row, x, 1, unit));
        h[unit] = update * row->h[unit] +
                  (1 - update) * reference_activation(shape->activation, from_input(row, x, 2, unit) + past);
    }
}

static void reference_step(Reference *row, const float *x) {
    double h[MOST_UNITS] = {0};
    if (row->shape->cell == CELL_LSTM)
        lstm_step(row, x, h);
    else if (row->shape->cell == CELL_GRU)
        gru_step(row, x, h);
    for (ptrdiff_t unit = 0; row->shape->cell == CELL_RNN && unit < row->shape->units; unit++)
        h[unit] = reference_activation(row->shape->activation, sum_of(row, x, 0, unit));
    memcpy(row->h, h, sizeof h);
}

static void reference_row(Reference *row, ptrdiff_t index, const Sequences *data) {
    const Recurrent *shape = row->shape;
    const ptrdiff_t state = index * shape->directions + row->direction;
    for (ptrdiff_t i = 0; i < shape->outputs; i++)
        row->h[i] = data->h ? data->h[state * shape->outputs + i] : 0;
    for (ptrdiff_t i = 0; i < shape->units; i++)
        row->c[i] = data->c ? data->c[state * shape->units + i] : 0;
    bool has_run = false;
    for (ptrdiff_t step = 0; step < shape->steps; step++) {
        const ptrdiff_t time = shape->is_backward || row->direction ? shape->steps - 1 - step : step;
        const ptrdiff_t at =
            shape->is_batch_major ? index * shape->steps + time : time * shape->batch + index;
        const bool is_live = !data->mask || data->mask[at];
        if (is_live)
            reference_step(row, data->x + (data->ids ? data->ids[at] : at) * shape->inputs);
        has_run |= is_live;
        for (ptrdiff_t i = 0; i < shape->outputs; i++)
            data->y[(at * shape->directions + row->direction) * shape->outputs + i] =
                is_live || (has_run && shape->repeats_output) ? (float)row->h[i] : 0;
    }
    for (ptrdiff_t i = 0; i < shape->outputs; i++)
        data->last_h[state * shape->outputs + i] = (float)row->h[i];
    for (ptrdiff_t i = 0; i < shape->units; i++)
        data->last_c[state * shape->units + i] = (float)row->c[i];
}

static Recurrent pick_shape(Trial *trial) {
    const bool is_large = trial->threads > 1 && one_in(trial, 2);
    Recurrent shape = {(Cell)pick(trial, CELL_LSTM, CELL_RNN), .activation = {ACTIVATION_TANH},
                       .gate = {ACTIVATION_SIGMOID}};
    shape.steps = pick(trial, 0, is_large ? 8 : 30);
    shape.batch = pick(trial, 0, one_in(trial, 2) ? 3 : 10);
    shape.inputs = pick(trial, 1, 40);
    shape.units = shape.outputs = is_large ? pick(trial, 90, 150) : pick_width(trial, 3);
    shape.directions = one_in(trial, 3) ? 2 : 1;
    shape.is_backward = shape.directions == 1 && one_in(trial, 3);
    shape.is_batch_major = one_in(trial, 2);
    shape.repeats_output = one_in(trial, 2);
    shape.resets_after = shape.cell == CELL_GRU && one_in(trial, 2);
    shape.vocabulary = one_in(trial, 4) ? pick(trial, 1, 300) : 0;
    shape.packs_each_run = one_in(trial, 3);
    if (one_in(trial, 8)) { // long and thin
        shape.steps = pick(trial, 100, 200);
        shape.batch = 1;
        shape.units = shape.outputs = 3 * trial->kernels->width;
    } else if (one_in(trial, 4)) {
        shape.activation = (Activation){ACTIVATION_RELU};
        shape.gate = (Activation){ACTIVATION_HARD_SIGMOID, 0.2F};
    }
    if (shape.cell == CELL_LSTM) {
        shape.has_peephole = one_in(trial, 3);
        shape.cell_clip = one_in(trial, 3) ? 0.5F : 0;
        shape.has_projection = one_in(trial, 3);
        shape.outputs = shape.has_projection ? pick(trial, 1, shape.units + 20) : shape.units;
        shape.projection_clip = one_in(trial, 2) ? 0.25F : 0;
    }
    if (is_large && one_in(trial, 3)) { // enough rows and depth for each product to be paired
        shape.steps = pick(trial, 1, 4);
        shape.batch = pick(trial, 15, 20);
        shape.inputs = pick(trial, 60, 100);
        shape.vocabulary = 0;
        shape.packs_each_run = shape.resets_after = false;
    }
    return shape;
}

static RecurrentWeights pick_weights(Trial *trial, const Recurrent *shape) {
    const ptrdiff_t units = shape->directions * shape->units, columns = cell_gates(shape->cell) * units;
    RecurrentWeights weights = {random_matrix(trial, shape->inputs, columns).data};
    weights.r = random_floats(trial, shape->outputs * columns, 1 / sqrt((double)shape->outputs));
    weights.b = random_floats(trial, columns, 0.5);
    weights.rb = shape->resets_after && !one_in(trial, 3) ? random_floats(trial, units, 0.5) : NULL;
    weights.peephole = shape->has_peephole ? random_floats(trial, 3 * units, 0.5) : NULL;
    weights.projection = shape->has_projection
                             ? random_matrix(trial, shape->units, shape->directions * shape->outputs).data
                             : NULL;
    weights.table = shape->vocabulary ? random_floats(trial, shape->vocabulary * shape->inputs, 1) : NULL;
    return weights;
}

static Sequences pick_inputs(Trial *trial, const Recurrent *shape, const float *table) {
    const ptrdiff_t count = shape->steps * shape->batch, rows = shape->batch * shape->directions;
    int64_t *ids = table ? NEW_ARRAY(trial->pool, int64_t, count) : NULL;
    bool *mask = one_in(trial, 2) ? NEW_ARRAY(trial->pool, bool, count) : NULL;
    for (ptrdiff_t i = 0; ids && i < count; i++)
        ids[i] = pick(trial, 0, shape->vocabulary - 1);
    for (ptrdiff_t i = 0; mask && i < count; i++)
        mask[i] = !one_in(trial, 3);
    Sequences data = {table ? table : random_floats(trial, count * shape->inputs, 1), ids, .mask = mask};
    data.h = one_in(trial, 2) ? random_floats(trial, rows * shape->outputs, 1) : NULL;
    data.c =
        shape->cell == CELL_LSTM && one_in(trial, 2) ? random_floats(trial, rows * shape->units, 1) : NULL;
    return data;
}

static Sequences with_outputs(Trial *trial, const Recurrent *shape, Sequences data) {
    const ptrdiff_t rows = shape->batch * shape->directions;
    data.y = nan_floats(trial, shape->steps * rows * shape->outputs);
    data.last_h = nan_floats(trial, rows * shape->outputs);
    data.last_c = nan_floats(trial, rows * shape->units);
    return data;
}

// Which ways of sharing the trials came upon.
typedef struct Seen {
    int parts, groups, directions, feeders, paired;
} Seen;

static void layer_trial(Trial *trial) {
    const Recurrent shape = pick_shape(trial);
    const RecurrentWeights from = pick_weights(trial, &shape);
    const Sequences inputs = pick_inputs(trial, &shape, from.table),
                    wanted = with_outputs(trial, &shape, inputs);
    const ptrdiff_t rows = shape.batch * shape.directions;
    for (ptrdiff_t i = 0; i < rows; i++)
        reference_row(&(Reference){&shape, &from, i % shape.directions}, i / shape.directions, &wanted);

    const RecurrentPlan plan = recurrent_plan(trial->kernels, shape, trial->threads);
    float *weights = nan_floats(trial, plan.weight_floats);
    Sequences got = with_outputs(trial, &shape, inputs);
    got.y = one_in(trial, 4) ? NULL : got.y;
    recurrent_pack(&plan, &from, weights);
    recurrent_run(&plan, weights, &got, nan_floats(trial, plan.scratch_floats));
    assert_floats_close(trial, got.y, wanted.y, got.y ? shape.steps * rows * shape.outputs : 0);
    assert_floats_close(trial, got.last_h, wanted.last_h, rows * shape.outputs);
    assert_floats_close(trial, got.last_c, wanted.last_c, shape.cell == CELL_LSTM ? rows * shape.units : 0);

    Seen *seen = trial->notes;
    seen->parts += plan.parts > 1;
    seen->paired +=
        plan.input.form == FORM_PAIRED && plan.state.form == FORM_PAIRED && plan.second.form == FORM_PAIRED;
    seen->feeders += plan.ahead > 0;
    seen->groups += plan.groups > 1;
    seen->directions += plan.lanes > plan.groups;
}

static void check_layers(int rounds) {
    Seen seen = {0};
    run_trials(rounds, layer_trial, &seen);
    assert_true(seen.paired);
    assert_true(!has_two_cores() || (seen.parts && seen.groups && seen.directions && seen.feeders));
}

static void layers_match(void **state) {
    (void)state;
    check_layers(200);
}

// As when the caller is itself in a parallel region.
static void layers_match_when_threads_are_refused(void **state) {
    (void)state;
    const int levels = omp_get_max_active_levels();
    omp_set_max_active_levels(0);
    check_layers(100);
    omp_set_max_active_levels(levels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_match),
        cmocka_unit_test(layers_match_when_threads_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
