// Shares a recurrent layer among threads, lays out its memory and packs its weights.
#include <string.h>

#include "kernels/recurrent.h"

enum {
    STEP_WORTH_SPLITTING = 4500, // products of vectors; a shorter step loses more by waiting than it gains
    ROWS_PER_GROUP = 8,
    FED_CHUNK_ROWS = 16,
    CHUNKS_AHEAD = 4,
    FEW_CHUNK_ROWS = 24,
    MANY_CHUNK_ROWS = 192,
    MOST_TABLE_FLOATS = 4 << 20,
};

static bool has_candidate_product(const Recurrent *shape) {
    return shape->cell == CELL_GRU && !shape->resets_after;
}

// Rows need no meeting between steps, but each group reads all the weights. Parts meet, but each keeps only
// its own weights in its cache.
static void share_out(RecurrentPlan *plan, int threads) {
    const Recurrent *shape = &plan->shape;
    const ptrdiff_t vectors = divide_up(shape->units, plan->kernels->width),
                    columns = cell_gates(shape->cell) * vectors;
    // With few rows, the time goes to fetching weights.
    const double step = (double)most(shape->batch, 3) * (double)columns * (double)shape->outputs;
    const double input =
        (double)most(shape->batch * shape->steps, 4) * (double)columns * (double)shape->inputs;
    threads = threads_worth((step * (double)shape->steps + input) * shape->directions, threads);
    const int directions = threads >= shape->directions ? shape->directions : 1, team = threads / directions;

    bool fits_cache = columns * plan->kernels->width * shape->outputs <= cache_floats() / 2;
    bool has_rows = shape->batch >= (ptrdiff_t)(fits_cache ? ROWS_PER_GROUP / 2 : 4 * ROWS_PER_GROUP) * team;
    double between_meetings = (step + input / (double)most(shape->steps, 1) / 2) /
                              (has_candidate_product(shape) || shape->has_projection ? 2 : 1);
    ptrdiff_t parts =
        has_rows
            ? 1
            : most(least(least(team, vectors), (ptrdiff_t)(2 * between_meetings / STEP_WORTH_SPLITTING)), 1);
    plan->parts = (int)divide_up(vectors, divide_up(vectors, parts));
    plan->groups = (int)most(least(team / plan->parts, shape->batch), 1);
    plan->lanes = directions * plan->groups;
    bool can_feed =
        team >= 2 && plan->parts * plan->groups == 1 && directions == shape->directions && !plan->folds_table;
    plan->ahead = can_feed && shape->steps > 2 * FED_CHUNK_ROWS ? CHUNKS_AHEAD : 0;
}

static void lay_out_weights(RecurrentPlan *plan) {
    const Recurrent *shape = &plan->shape;
    const int width = plan->kernels->width;
    const ptrdiff_t units = plan->part_units = round_up(divide_up(shape->units, plan->parts), width);
    const ptrdiff_t columns = cell_gates(shape->cell) * units;
    plan->part_outputs = round_up(divide_up(shape->outputs, plan->parts), width);
    const ptrdiff_t rows = shape->packs_each_run ? 0 : shape->batch / plan->groups;
    const bool has_second = has_candidate_product(shape) || shape->has_projection;
    plan->input =
        panels_for(plan->kernels, shape->inputs, columns, plan->folds_table ? 0 : rows * shape->steps);
    plan->state =
        panels_for(plan->kernels, shape->outputs, has_candidate_product(shape) ? 2 * units : columns, rows);
    plan->second = panels_for(plan->kernels, shape->units, has_second ? plan->part_outputs : 0, rows);

    ptrdiff_t *size = &plan->weights_at.size;
    plan->weights_at.state = reserve_floats(size, panels_floats(&plan->state));
    plan->weights_at.second = reserve_floats(size, panels_floats(&plan->second));
    plan->weights_at.peephole = reserve_floats(size, shape->has_peephole ? 3 * units : 0);
    plan->weights_at.idle = reserve_floats(size, columns);
    plan->weights_at.input = reserve_floats(size, panels_floats(&plan->input));
    plan->weights_at.table = reserve_floats(size, plan->folds_table ? shape->vocabulary * columns : 0);
    plan->weight_floats = *size * plan->parts * shape->directions;
}

static void lay_out_scratch(RecurrentPlan *plan) {
    const Recurrent *shape = &plan->shape;
    const ptrdiff_t rows = plan->rows = divide_up(shape->batch, plan->groups);
    // If both matrices stay in the cache, a short chunk keeps its sums close. If not, they take turns seldom.
    plan->weights_fit = plan->weights_at.table <= cache_floats() / 2;
    ptrdiff_t chunk_rows = plan->ahead                               ? FED_CHUNK_ROWS
                           : plan->weights_fit && !plan->folds_table ? FEW_CHUNK_ROWS
                                                                     : MANY_CHUNK_ROWS;
    plan->chunk = most(least(chunk_rows / most(rows, 1), shape->steps), 1);
    plan->stride = plan->parts * most(plan->part_units, plan->part_outputs);

    ptrdiff_t *size = &plan->part_at.size;
    plan->part_at.from_input =
        reserve_floats(size, plan->folds_table ? 0 : plan->chunk * rows * plan->input.columns);
    plan->part_at.from_state = reserve_floats(size, rows * plan->input.columns);
    plan->part_at.sums = reserve_words(size, plan->chunk * rows);
    plan->part_at.pointers = reserve_words(size, plan->chunk * rows);
    plan->part_at.places = reserve_words(size, rows);
    plan->part_at.staging = reserve_floats(
        size, most(staging_floats(&plan->input, plan->chunk * rows),
                   most(staging_floats(&plan->state, rows), staging_floats(&plan->second, rows))));

    reserve_gap(size);

    size = &plan->lane_at.size;
    ptrdiff_t state = rows * plan->stride;
    reserve_gap(&state);
    plan->lane_at.state_size = state;
    plan->lane_at.progress =
        reserve_floats(size, recurrent_team(plan) * (ptrdiff_t)(sizeof(Progress) / sizeof(float)));
    plan->lane_at.h[0] = reserve_floats(size, state);
    plan->lane_at.h[1] = reserve_floats(size, state);
    plan->lane_at.between = reserve_floats(size, plan->second.columns ? state : 0);
    plan->lane_at.c = reserve_floats(size, plan->parts * state);
    plan->lane_at.parts = reserve_floats(size, (plan->parts + plan->ahead) * plan->part_at.size);
    plan->scratch_floats = plan->lanes * plan->lane_at.size;
}

RecurrentPlan recurrent_plan(const Kernels *kernels, Recurrent shape, int threads) {
    RecurrentPlan plan = {.shape = shape, .kernels = kernels};
    plan.folds_table =
        shape.vocabulary && !shape.packs_each_run &&
        shape.vocabulary * shape.directions * cell_gates(shape.cell) <= MOST_TABLE_FLOATS / shape.units;
    share_out(&plan, threads);
    lay_out_weights(&plan);
    lay_out_scratch(&plan);
    return plan;
}

// ---- Packing

// One part of one direction.
typedef struct Share {
    const RecurrentPlan *plan;
    ptrdiff_t direction;
    Range units, outputs;
    float *weights;
} Share;

// Packs the share's units of one gate of `matrix` as gate `slot` of the panels.
static void pack_gate(const Share *share, const float *matrix, ptrdiff_t gate, const float *bias,
                      const Panels *panels, ptrdiff_t slot, float *to) {
    const Recurrent *shape = &share->plan->shape;
    const ptrdiff_t gates = cell_gates(shape->cell), first = slot * share->plan->part_units;
    const ptrdiff_t column = (share->direction * gates + gate) * shape->units + share->units.first;
    pack_columns(panels, (Range){first, first + range_size(share->units)},
                 (Matrix){matrix + column, shape->directions * gates * shape->units, 1, bias}, to);
}

static void pack_gates(const Share *share, const RecurrentWeights *from) {
    const RecurrentPlan *plan = share->plan;
    const Recurrent *shape = &plan->shape;
    const ptrdiff_t gates = cell_gates(shape->cell);
    for (ptrdiff_t gate = 0; gate < gates; gate++) {
        const float *b = from->b + (share->direction * gates + gate) * shape->units + share->units.first;
        pack_gate(share, from->w, gate, b, &plan->input, gate, share->weights + plan->weights_at.input);
        if (gate == 2 && has_candidate_product(shape)) {
            pack_gate(share, from->r, gate, NULL, &plan->second, 0, share->weights + plan->weights_at.second);
            continue;
        }
        const float *rb =
            gate == 2 && from->rb ? from->rb + share->direction * shape->units + share->units.first : NULL;
        pack_gate(share, from->r, gate, rb, &plan->state, gate, share->weights + plan->weights_at.state);
        if (rb) // what a state of zeros would give
            memcpy(share->weights + plan->weights_at.idle + gate * plan->part_units, rb,
                   range_size(share->units) * sizeof *rb);
    }
}

static void pack_extras(const Share *share, const RecurrentWeights *from) {
    const RecurrentPlan *plan = share->plan;
    const Recurrent *shape = &plan->shape;
    for (ptrdiff_t row = 0; shape->has_peephole && row < 3; row++)
        memcpy(share->weights + plan->weights_at.peephole + row * plan->part_units,
               from->peephole + (row * shape->directions + share->direction) * shape->units +
                   share->units.first,
               range_size(share->units) * sizeof(float));
    if (shape->has_projection)
        pack_columns(&plan->second, (Range){0, range_size(share->outputs)},
                     (Matrix){from->projection + share->direction * shape->outputs + share->outputs.first,
                              shape->directions * shape->outputs, 1},
                     share->weights + plan->weights_at.second);
}

static void fold_table(const Share *share, const float *table) {
    const RecurrentPlan *plan = share->plan;
    const ptrdiff_t columns = plan->input.columns;
    const float *rows[MANY_CHUNK_ROWS];
    for (ptrdiff_t first = 0; first < plan->shape.vocabulary; first += MANY_CHUNK_ROWS) {
        ptrdiff_t count = least(MANY_CHUNK_ROWS, plan->shape.vocabulary - first);
        point_at_rows(rows, count, table + first * plan->shape.inputs, plan->shape.inputs);
        Product product = product_of(rows, count, &plan->input, share->weights + plan->weights_at.input,
                                     share->weights + plan->weights_at.table + first * columns, columns);
        plan->kernels->product->multiply(&product);
    }
}

void recurrent_pack(const RecurrentPlan *plan, const RecurrentWeights *from, float *weights) {
    const Recurrent *shape = &plan->shape;
    for (ptrdiff_t index = 0; index < (ptrdiff_t)shape->directions * plan->parts; index++) {
        const ptrdiff_t part = index % plan->parts;
        const Share share = {plan, index / plan->parts, part_columns(shape->units, plan->part_units, part),
                             part_columns(shape->outputs, plan->part_outputs, part),
                             weights + index * plan->weights_at.size};
        memset(share.weights, 0, plan->weights_at.table * sizeof *weights);
        pack_gates(&share, from);
        pack_extras(&share, from);
        finish_packing(plan->kernels, &plan->input, share.weights + plan->weights_at.input);
        finish_packing(plan->kernels, &plan->state, share.weights + plan->weights_at.state);
        finish_packing(plan->kernels, &plan->second, share.weights + plan->weights_at.second);
        if (plan->folds_table)
            fold_table(&share, from->table);
    }
}
