// What a recurrent cell does after its products. docs/fused-ops.md has the formulas.
#pragma once

#include <stdbool.h>

#include "kernels/activation.h"

enum { ROWS_AHEAD = 4 };

// One step, for some units of some rows. Every array is padded to whole vectors.
typedef struct Gates {
    ptrdiff_t row_count;
    ptrdiff_t units;                // a row of sums has this many for each gate, one gate after another
    const float *const *from_input; // x·w + b, for each row
    // If those come from a table or another core: how many are listed, with the later steps'. The gates then
    // fetch each some rows before its turn.
    ptrdiff_t far_rows, gate_count;
    const float *from_state; // h·r
    ptrdiff_t from_state_stride;

    const ptrdiff_t *places; // each row's place in the states
    ptrdiff_t stride;        // of the states
    const float *h;
    float *c; // an LSTM's cell; or where a GRU keeps its update gate between its two products
    float *out;

    Activation activation, gate;
    const float *peephole; // three rows of `units`, or NULL
    float cell_clip;
} Gates;

typedef void GateKernel(const Gates *gates);

typedef struct GateKernels {
    GateKernel *lstm, *rnn;
    GateKernel *gru_reset_after;
    // The other GRU has a product in the middle. The first half gives reset * h.
    GateKernel *gru_reset, *gru_blend;
} GateKernels;
