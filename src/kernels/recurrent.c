// Runs a recurrent layer. The inputs of several steps are multiplied at once. Each step then multiplies the
// state, and applies the gates while the sums are in the first cache. Rows that are masked are left out of
// both.
#include "kernels/recurrent.h"

#include <string.h>

typedef struct Job {
    const RecurrentPlan *plan;
    const float *weights;
    Sequences data;
    float *scratch;
} Job;

typedef struct State {
    const float *rows;
    ptrdiff_t stride;
} State;

// One direction of a group of rows, as one thread sees it.
typedef struct Lane {
    const RecurrentPlan *plan;
    Sequences data;
    const float *weights;
    float *scratch;
    ptrdiff_t direction;
    Range rows;
    Range parts; // this thread's
    bool is_fed; // by another thread
    ptrdiff_t meetings;

    float *h, *next_h, *c;
    State whole_h;       // for the product. At first it is the caller's, so the first step needs no meeting
    bool is_zero;        // no step has run from a state of zeros yet
    bool backwards;      // which way the next product walks its weights
    ptrdiff_t chunk_at;  // from a part's scratch to the one that holds the chunk
    ptrdiff_t first_sum; // where the step's rows start among the chunk's
    ptrdiff_t sum_count; // the chunk's live rows
} Lane;

// What a part owns.
typedef struct Part {
    const float *weights;
    float *scratch;
    ptrdiff_t first_unit, first_output;
} Part;

static Part part_of(const Lane *lane, ptrdiff_t index) {
    const RecurrentPlan *plan = lane->plan;
    return (Part){lane->weights + index * plan->weights_at.size,
                  lane->scratch + plan->lane_at.parts + index * plan->part_at.size, index * plan->part_units,
                  index * plan->part_outputs};
}

static Progress *progress_of(const Lane *lane) {
    return (Progress *)(lane->scratch + lane->plan->lane_at.progress);
}

// Waits until every part has come this far.
static void meet(Lane *lane) {
    if (range_size(lane->parts) == lane->plan->parts)
        return;
    Progress *progress = progress_of(lane);
    progress_post(&progress[lane->parts.first], ++lane->meetings);
    for (ptrdiff_t part = 0; part < lane->plan->parts; part++)
        if (part != lane->parts.first)
            progress_wait(&progress[part], lane->meetings);
}

// After a meeting: asks for all of the state that the others wrote, and for this part's share of the one to
// come.
static void exchange(const Lane *lane, const float *written, float *to_write) {
    const RecurrentPlan *plan = lane->plan;
    if (range_size(lane->parts) == plan->parts)
        return;
    const ptrdiff_t share = plan->stride / plan->parts;
    prefetch_floats(written, range_size(lane->rows) * plan->stride);
    for (ptrdiff_t row = 0; row < range_size(lane->rows); row++)
        reclaim_floats(to_write + row * plan->stride + lane->parts.first * share, share);
}

// The index of a step's row in x, y and the mask.
static ptrdiff_t position(const Lane *lane, ptrdiff_t step, ptrdiff_t row) {
    const Recurrent *shape = &lane->plan->shape;
    ptrdiff_t time = shape->is_backward || lane->direction ? shape->steps - 1 - step : step;
    row += lane->rows.first;
    return shape->is_batch_major ? row * shape->steps + time : time * shape->batch + row;
}

static bool is_live(const Lane *lane, ptrdiff_t step, ptrdiff_t row) {
    return !lane->data.mask || lane->data.mask[position(lane, step, row)];
}

// ---- States

// This thread's columns of a state.
static Range own_columns(const Lane *lane, ptrdiff_t count, ptrdiff_t share) {
    return (Range){least(lane->parts.first * share, count), least(lane->parts.end * share, count)};
}

// Where a row of the lane starts in a tensor that holds `width` for each direction.
static ptrdiff_t row_start(const Lane *lane, ptrdiff_t row, ptrdiff_t width) {
    return (row * lane->plan->shape.directions + lane->direction) * width;
}

static void copy_columns(float *to, const float *from, Range columns) {
    memcpy(to + columns.first, from + columns.first, range_size(columns) * sizeof *to);
}

static void clear_columns(float *row, Range columns) {
    memset(row + columns.first, 0, range_size(columns) * sizeof *row);
}

static void load_state(const Lane *lane, float *state, const float *given, ptrdiff_t width, ptrdiff_t share) {
    for (ptrdiff_t row = 0; row < range_size(lane->rows); row++, state += lane->plan->stride) {
        clear_columns(state, (Range){lane->parts.first * share, lane->parts.end * share});
        if (given)
            copy_columns(state, given + row_start(lane, lane->rows.first + row, width),
                         own_columns(lane, width, share));
    }
}

static void store_state(const Lane *lane, const float *state, float *wanted, ptrdiff_t width,
                        ptrdiff_t share) {
    for (ptrdiff_t row = 0; wanted && row < range_size(lane->rows); row++, state += lane->plan->stride)
        copy_columns(wanted + row_start(lane, lane->rows.first + row, width), state,
                     own_columns(lane, width, share));
}

// Carries masked rows over, and writes the step's y.
static void store_step(const Lane *lane, ptrdiff_t step) {
    const RecurrentPlan *plan = lane->plan;
    const ptrdiff_t width = plan->shape.outputs;
    const Range columns = own_columns(lane, width, plan->part_outputs);
    for (ptrdiff_t row = 0; row < range_size(lane->rows); row++) {
        float *h = lane->next_h + row * plan->stride;
        const bool live = is_live(lane, step, row);
        if (!live)
            copy_columns(
                h, lane->h + row * plan->stride,
                (Range){lane->parts.first * plan->part_outputs, lane->parts.end * plan->part_outputs});
        if (!lane->data.y)
            continue;
        float *y = lane->data.y + row_start(lane, position(lane, step, row), width);
        if (live)
            copy_columns(y, h, columns);
        else if (plan->shape.repeats_output && step > 0)
            copy_columns(y, lane->data.y + row_start(lane, position(lane, step - 1, row), width), columns);
        else
            clear_columns(y, columns);
    }
}

// ---- Products and gates

static void multiply(const RecurrentPlan *plan, Part part, Product *product) {
    stage_and_multiply(plan->kernels, product, part.scratch + plan->part_at.staging);
}

// Lists x·w + b for each live row of these steps.
static void multiply_inputs(const Lane *lane, Part part, Range steps) {
    const RecurrentPlan *plan = lane->plan;
    const Sequences *data = &lane->data;
    const ptrdiff_t columns = plan->input.columns;
    const float **sums = (const float **)(part.scratch + plan->part_at.sums);
    const float **rows = plan->folds_table ? sums : (const float **)(part.scratch + plan->part_at.pointers);
    const float *source = plan->folds_table ? part.weights + plan->weights_at.table : data->x;
    const ptrdiff_t stride = plan->folds_table ? columns : plan->shape.inputs;
    ptrdiff_t count = 0;
    for (ptrdiff_t step = steps.first; step < steps.end; step++) {
        for (ptrdiff_t row = 0; row < range_size(lane->rows); row++) {
            ptrdiff_t at = position(lane, step, row);
            if (is_live(lane, step, row))
                rows[count++] = source + (data->ids ? data->ids[at] : at) * stride;
        }
    }
    if (plan->folds_table)
        return;
    Product product = product_of(rows, count, &plan->input, part.weights + plan->weights_at.input,
                                 part.scratch + plan->part_at.from_input, columns);
    product.is_cold = !plan->weights_fit;
    multiply(plan, part, &product);
    point_at_rows(sums, count, product.out, columns);
}

static Gates gates_of(const Lane *lane, Part part, const ptrdiff_t *places, ptrdiff_t count) {
    const RecurrentPlan *plan = lane->plan;
    const Recurrent *shape = &plan->shape;
    return (Gates){
        .row_count = count,
        .units = plan->part_units,
        .from_input = (const float **)(part.scratch + lane->chunk_at + plan->part_at.sums) + lane->first_sum,
        .far_rows = lane->is_fed || plan->folds_table ? lane->sum_count - lane->first_sum : 0,
        .gate_count = cell_gates(shape->cell),
        .from_state =
            lane->is_zero ? part.weights + plan->weights_at.idle : part.scratch + plan->part_at.from_state,
        .from_state_stride = lane->is_zero ? 0 : plan->input.columns,
        .places = places,
        .stride = plan->stride,
        .h = lane->h + part.first_unit,
        .c = lane->c + part.first_unit,
        .out = lane->next_h + part.first_unit,
        .activation = shape->activation,
        .gate = shape->gate,
        .peephole = shape->has_peephole ? part.weights + plan->weights_at.peephole : NULL,
        .cell_clip = shape->cell_clip,
    };
}

// The product of the live rows of `state`, into the part's own sums.
static inline __attribute__((always_inline)) Product state_product(const Lane *lane, Part part,
                                                                   const Gates *gates, State state,
                                                                   const Panels *panels,
                                                                   ptrdiff_t weights_at) {
    const RecurrentPlan *plan = lane->plan;
    const float **rows = (const float **)(part.scratch + plan->part_at.pointers);
    for (ptrdiff_t i = 0; i < gates->row_count; i++)
        rows[i] = state.rows + gates->places[i] * state.stride;
    Product product = product_of(rows, gates->row_count, panels, part.weights + weights_at,
                                 part.scratch + plan->part_at.from_state, plan->input.columns);
    product.backwards = lane->backwards;
    return product;
}

static void first_half(const Lane *lane, Part part, Gates gates) {
    const RecurrentPlan *plan = lane->plan;
    const GateKernels *kernels = plan->kernels->gates;
    for (ptrdiff_t i = 0; lane->first_sum == 0 && i < least(ROWS_AHEAD, gates.far_rows); i++)
        prefetch_floats(gates.from_input[i], plan->input.columns);
    if (!lane->is_zero) {
        Product product =
            state_product(lane, part, &gates, lane->whole_h, &plan->state, plan->weights_at.state);
        multiply(plan, part, &product);
    }
    if (plan->second.columns)
        gates.out = lane->scratch + plan->lane_at.between + part.first_unit;
    if (plan->shape.cell == CELL_GRU)
        (plan->shape.resets_after ? kernels->gru_reset_after : kernels->gru_reset)(&gates);
    else
        (plan->shape.cell == CELL_LSTM ? kernels->lstm : kernels->rnn)(&gates);
}

static void second_half(const Lane *lane, Part part, Gates gates) {
    const RecurrentPlan *plan = lane->plan;
    const float clip = plan->shape.projection_clip;
    Product product =
        state_product(lane, part, &gates, (State){lane->scratch + plan->lane_at.between, plan->stride},
                      &plan->second, plan->weights_at.second);
    if (plan->shape.has_projection) {
        product.out = lane->next_h + part.first_output;
        product.stride = plan->stride;
        product.places = gates.places;
        product.bounds = (Bounds){clip > 0, -clip, clip};
        multiply(plan, part, &product);
        return;
    }
    if (!lane->is_zero)
        multiply(plan, part, &product);
    plan->kernels->gates->gru_blend(&gates);
}

static void run_step(Lane *lane, ptrdiff_t step) {
    const RecurrentPlan *plan = lane->plan;
    ptrdiff_t *places = (ptrdiff_t *)(part_of(lane, lane->parts.first).scratch + plan->part_at.places),
              count = 0;
    for (ptrdiff_t row = 0; row < range_size(lane->rows); row++)
        if (is_live(lane, step, row))
            places[count++] = row;

    float *between = lane->scratch + plan->lane_at.between;
    if (step > 0) {
        meet(lane);
        exchange(lane, lane->h, plan->second.columns ? between : lane->next_h);
    }
    for (ptrdiff_t i = lane->parts.first; count && i < lane->parts.end; i++)
        first_half(lane, part_of(lane, i), gates_of(lane, part_of(lane, i), places, count));
    if (count && plan->second.columns) {
        meet(lane);
        exchange(lane, between, lane->next_h);
        for (ptrdiff_t i = lane->parts.first; i < lane->parts.end; i++)
            second_half(lane, part_of(lane, i), gates_of(lane, part_of(lane, i), places, count));
    }
    store_step(lane, step);

    float *h = lane->h;
    lane->h = lane->next_h;
    lane->next_h = h;
    lane->whole_h = (State){lane->h, plan->stride};
    lane->is_zero &= count == 0;
    lane->backwards ^= count != 0;
    lane->first_sum += count;
}

// ---- Chunks

enum { CHUNKS_USED, CHUNKS_FED }; // the two counts of a lane that is fed

static Range chunk_steps(const RecurrentPlan *plan, ptrdiff_t chunk) {
    return part_columns(plan->shape.steps, plan->chunk, chunk);
}

static ptrdiff_t fed_chunk_at(const RecurrentPlan *plan, ptrdiff_t chunk) {
    return (1 + chunk % plan->ahead) * plan->part_at.size;
}

static void feed_lane(const Lane *lane) {
    const RecurrentPlan *plan = lane->plan;
    for (ptrdiff_t chunk = 0; chunk * plan->chunk < plan->shape.steps; chunk++) {
        Part part = part_of(lane, 0);
        part.scratch += fed_chunk_at(plan, chunk);
        progress_wait(progress_of(lane) + CHUNKS_USED, chunk + 1 - plan->ahead);
        multiply_inputs(lane, part, chunk_steps(plan, chunk));
        progress_post(progress_of(lane) + CHUNKS_FED, chunk + 1);
    }
}

static void start_chunk(Lane *lane, ptrdiff_t chunk) {
    const Range steps = chunk_steps(lane->plan, chunk);
    lane->first_sum = lane->sum_count = 0;
    for (ptrdiff_t step = steps.first; step < steps.end; step++)
        for (ptrdiff_t row = 0; row < range_size(lane->rows); row++)
            lane->sum_count += is_live(lane, step, row);
    if (lane->is_fed) {
        progress_post(progress_of(lane) + CHUNKS_USED, chunk);
        progress_wait(progress_of(lane) + CHUNKS_FED, chunk + 1);
        lane->chunk_at = fed_chunk_at(lane->plan, chunk);
        return;
    }
    for (ptrdiff_t i = lane->parts.first; i < lane->parts.end; i++)
        multiply_inputs(lane, part_of(lane, i), steps);
}

static void run_lane(Lane *lane) {
    const RecurrentPlan *plan = lane->plan;
    const Recurrent *shape = &plan->shape;
    lane->c = lane->scratch + plan->lane_at.c + lane->parts.first * plan->lane_at.state_size;
    lane->h = lane->scratch + plan->lane_at.h[0];
    lane->next_h = lane->scratch + plan->lane_at.h[1];
    lane->is_zero = !lane->data.h;
    if (lane->data.h)
        lane->whole_h = (State){lane->data.h + row_start(lane, lane->rows.first, shape->outputs),
                                shape->directions * shape->outputs};
    load_state(lane, lane->h, lane->data.h, shape->outputs, plan->part_outputs);
    load_state(lane, lane->c, lane->data.c, shape->units, plan->part_units);
    for (ptrdiff_t chunk = 0; chunk * plan->chunk < shape->steps; chunk++) {
        const Range steps = chunk_steps(plan, chunk);
        start_chunk(lane, chunk);
        for (ptrdiff_t step = steps.first; step < steps.end; step++)
            run_step(lane, step);
    }
    store_state(lane, lane->h, lane->data.last_h, shape->outputs, plan->part_outputs);
    store_state(lane, lane->c, lane->data.last_c, shape->units, plan->part_units);
}

// A thread has one place in one lane's team, or else does all the work.
static void run_tasks(const void *context, Range tasks) {
    const Job *job = context;
    const RecurrentPlan *plan = job->plan;
    const ptrdiff_t team = recurrent_team(plan), member = tasks.first % team;
    const bool is_alone = range_size(tasks) >= team;
    const Range parts = is_alone || plan->ahead ? (Range){0, plan->parts} : (Range){member, member + 1};
    for (ptrdiff_t index = tasks.first / team; index * team < tasks.end; index++) {
        for (ptrdiff_t work = index; work < (ptrdiff_t)plan->shape.directions * plan->groups;
             work += plan->lanes) {
            const ptrdiff_t direction = work / plan->groups;
            Lane lane = {.plan = plan,
                         .data = job->data,
                         .weights = job->weights + direction * plan->parts * plan->weights_at.size,
                         .scratch = job->scratch + index * plan->lane_at.size,
                         .direction = direction,
                         .rows = range_part(plan->shape.batch, work % plan->groups, plan->groups),
                         .parts = parts,
                         .is_fed = plan->ahead && !is_alone};
            if (lane.is_fed && member == 1)
                feed_lane(&lane);
            else
                run_lane(&lane);
        }
    }
}

void recurrent_run(const RecurrentPlan *plan, const float *weights, const Sequences *sequences,
                   float *scratch) {
    for (ptrdiff_t lane = 0; lane < plan->lanes; lane++) {
        Progress *progress = (Progress *)(scratch + lane * plan->lane_at.size + plan->lane_at.progress);
        for (int member = 0; member < recurrent_team(plan); member++)
            atomic_init(&progress[member].count, 0);
    }
    if (plan->shape.batch)
        parallel_team(plan->lanes * recurrent_team(plan), run_tasks,
                      &(Job){plan, weights, *sequences, scratch});
}
