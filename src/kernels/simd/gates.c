// The gates of recurrent cells. Each is compiled twice: for sigmoid and tanh, and for any other activations.
#include "kernels/simd/families.h"
#include "kernels/vector/activate.h"

static __attribute__((noinline)) Vec activate_any(Activation activation, Vec x) {
    return vec_activate(activation, x);
}

static bool is_usual(const Gates *gates) {
    return gates->gate.kind == ACTIVATION_SIGMOID && gates->activation.kind == ACTIVATION_TANH &&
           !gates->peephole && gates->cell_clip <= 0;
}

// v * gate(x)
INLINE Vec gated(bool usual, const Gates *gates, Vec v, Vec x) {
    return usual ? v / vec_gate_divisor(x) : v * activate_any(gates->gate, x);
}

// activation(v) * gate(x)
INLINE Vec activated_and_gated(bool usual, const Gates *gates, Vec v, Vec x) {
    return usual ? vec_gated_tanh(v, x) : gated(usual, gates, activate_any(gates->activation, v), x);
}

INLINE Vec activate(bool usual, const Gates *gates, Vec x) {
    return usual ? vec_tanh(x) : activate_any(gates->activation, x);
}

// A vector of units of one row.
typedef struct Site {
    const float *from_input, *from_state;
    ptrdiff_t unit, state;
} Site;

INLINE Vec sum_of(const Gates *gates, Site site, ptrdiff_t index) {
    return vec_load(site.from_input + index * gates->units) +
           vec_load(site.from_state + index * gates->units);
}

INLINE Vec peep(bool usual, const Gates *gates, Site site, ptrdiff_t index, Vec c, Vec sum) {
    return !usual && gates->peephole
               ? vec_fma(vec_load(gates->peephole + index * gates->units + site.unit), c, sum)
               : sum;
}

INLINE void lstm_cell(bool usual, const Gates *gates, Site site) {
    Vec c = vec_load(gates->c + site.state);
    Vec input = peep(usual, gates, site, 0, c, sum_of(gates, site, 0)),
        forget = peep(usual, gates, site, 1, c, sum_of(gates, site, 2));
    c = gated(usual, gates, c, forget) + activated_and_gated(usual, gates, sum_of(gates, site, 1), input);
    vec_store(gates->c + site.state,
              !usual && gates->cell_clip > 0 ? vec_clamp(c, -gates->cell_clip, gates->cell_clip) : c);
}

INLINE void lstm_output(bool usual, const Gates *gates, Site site) {
    Vec c = vec_load(gates->c + site.state);
    Vec output = peep(usual, gates, site, 2, c, sum_of(gates, site, 3));
    vec_store(gates->out + site.state, activated_and_gated(usual, gates, c, output));
}

INLINE void gru_gates(bool usual, const Gates *gates, Site site, Vec to_reset) {
    vec_store(gates->out + site.state, gated(usual, gates, to_reset, sum_of(gates, site, 0)));
    vec_store(gates->c + site.state, gated(usual, gates, vec_splat(1), sum_of(gates, site, 1)));
}

INLINE void gru_output(bool usual, const Gates *gates, Site site, Vec from_state) {
    Vec update = vec_load(gates->c + site.state);
    Vec candidate = activate(usual, gates, vec_load(site.from_input + 2 * gates->units) + from_state);
    vec_store(gates->out + site.state,
              vec_fma(update, vec_load(gates->h + site.state), (vec_splat(1) - update) * candidate));
}

// A cell takes two short passes rather than one long one, so that the processor can overlap several vectors.
typedef enum Pass {
    LSTM_CELL,
    LSTM_OUTPUT,
    GRU_GATES_AFTER,
    GRU_OUTPUT_AFTER,
    GRU_GATES,
    GRU_OUTPUT,
    RNN_OUTPUT
} Pass;

INLINE bool is_first_pass(Pass pass) {
    return pass == LSTM_CELL || pass == GRU_GATES_AFTER || pass == GRU_GATES || pass == RNN_OUTPUT;
}

INLINE void pass_at(Pass pass, bool usual, const Gates *gates, Site site) {
    switch (pass) {
    case LSTM_CELL:
        lstm_cell(usual, gates, site);
        break;
    case LSTM_OUTPUT:
        lstm_output(usual, gates, site);
        break;
    case GRU_GATES_AFTER:
        gru_gates(usual, gates, site, vec_load(site.from_state + 2 * gates->units));
        break;
    case GRU_OUTPUT_AFTER:
        gru_output(usual, gates, site, vec_load(gates->out + site.state));
        break;
    case GRU_GATES:
        gru_gates(usual, gates, site, vec_load(gates->h + site.state));
        break;
    case GRU_OUTPUT:
        gru_output(usual, gates, site, vec_load(site.from_state));
        break;
    case RNN_OUTPUT:
        vec_store(gates->out + site.state, activate(usual, gates, sum_of(gates, site, 0)));
        break;
    }
}

INLINE void pass_over(Pass pass, bool usual, Gates gates) {
    for (ptrdiff_t row = 0; row < gates.row_count; row++) {
        const float *from_input = gates.from_input[row],
                    *from_state = gates.from_state + row * gates.from_state_stride;
        const ptrdiff_t state = gates.places[row] * gates.stride;
        const bool fetches = is_first_pass(pass) && row + ROWS_AHEAD < gates.far_rows;
        for (ptrdiff_t unit = 0; unit < gates.units; unit += VEC_WIDTH) {
            if (fetches)
                prefetch_floats(gates.from_input[row + ROWS_AHEAD] + unit * gates.gate_count,
                                VEC_WIDTH * gates.gate_count);
            pass_at(pass, usual, &gates, (Site){from_input + unit, from_state + unit, unit, state + unit});
        }
    }
}

INLINE void run_pass(Pass pass, const Gates *gates) {
    if (is_usual(gates))
        pass_over(pass, true, *gates);
    else
        pass_over(pass, false, *gates);
}

static void lstm(const Gates *gates) {
    run_pass(LSTM_CELL, gates);
    run_pass(LSTM_OUTPUT, gates);
}

static void rnn(const Gates *gates) {
    run_pass(RNN_OUTPUT, gates);
}

static void gru_reset_after(const Gates *gates) {
    run_pass(GRU_GATES_AFTER, gates);
    run_pass(GRU_OUTPUT_AFTER, gates);
}

static void gru_reset(const Gates *gates) {
    run_pass(GRU_GATES, gates);
}

static void gru_blend(const Gates *gates) {
    run_pass(GRU_OUTPUT, gates);
}

const GateKernels PER_ISA(gate_kernels) = {lstm, rnn, gru_reset_after, gru_reset, gru_blend};
