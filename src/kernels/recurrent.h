// Recurrent layers, as docs/fused-ops.md defines them. A cell is a layer of one step.
// They are used as convolution.h describes.
#pragma once

#include <stdint.h>

#include "kernels/kernels.h"

typedef enum Cell { CELL_LSTM, CELL_GRU, CELL_RNN } Cell;

typedef struct Recurrent {
    Cell cell;
    ptrdiff_t steps, batch, inputs, units;
    ptrdiff_t outputs; // the width of h
    int directions;
    bool is_backward, is_batch_major, repeats_output;
    bool resets_after, has_peephole, has_projection;
    Activation activation, gate;
    float cell_clip, projection_clip;
    ptrdiff_t vocabulary; // the rows of a table that x is looked up in, or 0
    bool packs_each_run;  // the weights are not constant
} Recurrent;

// With two directions, each array holds both along its last axis. The optional ones may be NULL.
typedef struct RecurrentWeights {
    const float *w, *r, *b, *rb, *peephole, *projection;
    const float *table;
} RecurrentWeights;

typedef struct Sequences {
    const float *x;             // or the table
    const int64_t *ids;         // rows of the table
    const float *h, *c;         // NULL for zeros
    const bool *mask;           // or NULL
    float *y, *last_h, *last_c; // each may be NULL
} Sequences;

// Threads take directions first, then groups of rows or parts of the units. If a step is too short to share,
// a spare thread feeds the one that runs it: it multiplies the inputs, a few chunks ahead.
typedef struct RecurrentPlan {
    Recurrent shape;
    const Kernels *kernels;
    int parts;
    ptrdiff_t weight_floats, scratch_floats;

    int groups;
    int ahead;                          // how many chunks the feeder may be ahead, or 0 if there is none
    int lanes;                          // how many directions and groups run at once
    bool folds_table;                   // the packed weights hold table·w + b
    bool weights_fit;                   // in the cache, both matrices at once
    ptrdiff_t chunk;                    // steps whose inputs are multiplied at once
    ptrdiff_t rows;                     // in a group, at most
    ptrdiff_t stride;                   // of the states
    ptrdiff_t part_units, part_outputs; // each part's share, padded to whole vectors
    Panels input, state;
    Panels second; // a GRU's candidate, or an LSTM's projection; else without columns
    struct {
        ptrdiff_t input, state, second, peephole, idle, table, size;
    } weights_at; // within each part's weights
    struct {
        ptrdiff_t progress, h[2], c, between, parts, size;
        ptrdiff_t state_size; // each thread has a `c` of its own
    } lane_at;                // within each lane's scratch
    struct {
        ptrdiff_t from_input, from_state, sums, pointers, places, staging, size;
    } part_at; // within each part of that
} RecurrentPlan;

RecurrentPlan recurrent_plan(const Kernels *kernels, Recurrent shape, int threads);
void recurrent_pack(const RecurrentPlan *plan, const RecurrentWeights *from, float *weights);
void recurrent_run(const RecurrentPlan *plan, const float *weights, const Sequences *sequences,
                   float *scratch);

static inline ptrdiff_t cell_gates(Cell cell) {
    return cell == CELL_LSTM ? 4 : cell == CELL_GRU ? 3 : 1;
}

// Plans of one layer with the same number can share packed weights.
static inline int recurrent_layout(const RecurrentPlan *plan) {
    return ((plan->parts * FORMS + (int)plan->input.form) * FORMS + (int)plan->state.form) * FORMS +
           (int)plan->second.form;
}

// The threads of a lane.
static inline int recurrent_team(const RecurrentPlan *plan) {
    return plan->ahead ? 2 : plan->parts;
}

// The columns that a part owns, of `count` that are handed out `share` at a time.
static inline Range part_columns(ptrdiff_t count, ptrdiff_t share, ptrdiff_t part) {
    return (Range){least(part * share, count), least((part + 1) * share, count)};
}
