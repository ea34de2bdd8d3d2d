// The harness of the kernel tests.
#include "trial.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>

void run_trials(int rounds, void (*run)(Trial *), void *notes) {
    for (int isa = 0; kernels_supported(isa); isa++) {
        Kernels table = *kernels_supported(isa);
        table.pairing_gain *= 20; // so that products which are quick to check are paired too
        for (int round = 0; round < rounds; round++) {
            Trial trial = {&table, 1 + round % 2, round, {0x330E, round, isa}, pool_new(NULL), notes};
            nrand48(trial.seed);
            run(&trial);
            pool_free(trial.pool);
        }
    }
}

bool has_two_cores(void) {
    return omp_get_num_procs() > 1;
}

ptrdiff_t pick(Trial *trial, ptrdiff_t low, ptrdiff_t high) {
    return low + (nrand48(trial->seed) >> 8) % (high - low + 1);
}

bool one_in(Trial *trial, ptrdiff_t count) {
    return pick(trial, 1, count) == 1;
}

ptrdiff_t pick_width(Trial *trial, ptrdiff_t vectors) {
    ptrdiff_t whole = pick(trial, 0, vectors) * trial->kernels->width;
    return whole ? whole + pick(trial, -1, 1) : pick(trial, 1, 3);
}

Activation pick_activation(Trial *trial) {
    return (Activation){(ActivationKind)pick(trial, ACTIVATION_LINEAR, ACTIVATION_GELU_TANH), 0.2F};
}

Axis pick_axis(Trial *trial, ptrdiff_t size, ptrdiff_t stride, ptrdiff_t dilation, ptrdiff_t longest) {
    const ptrdiff_t span = (size - 1) * dilation + 1, before = pick(trial, 0, span - 1),
                    after = pick(trial, 0, span - 1);
    const ptrdiff_t input = most(pick(trial, 1, longest), span - before - after);
    return (Axis){input, (input + before + after - span) / stride + 1, size, stride, dilation, before};
}

float *nan_floats(Trial *trial, ptrdiff_t count) {
    void *block = NULL;
    assert_int_equal(posix_memalign(&block, CACHE_LINE, count ? count * sizeof(float) : 1), 0);
    pool_defer(trial->pool, free, block);
    float *floats = block;
    for (ptrdiff_t i = 0; i < count; i++)
        floats[i] = NAN;
    return floats;
}

float *random_floats(Trial *trial, ptrdiff_t count, double scale) {
    float *floats = nan_floats(trial, count);
    for (ptrdiff_t i = 0; i < count; i++)
        floats[i] = (float)((2 * erand48(trial->seed) - 1) * scale);
    return floats;
}

Matrix random_matrix(Trial *trial, ptrdiff_t rows, ptrdiff_t columns) {
    const float *data = random_floats(trial, rows * columns, 2 / sqrt((double)rows + 1));
    return (Matrix){data, columns, 1, one_in(trial, 4) ? NULL : random_floats(trial, columns, 1)};
}

double reference_activation(Activation activation, double x) {
    switch (activation.kind) {
    case ACTIVATION_LINEAR:
        break;
    case ACTIVATION_RELU:
        return x < 0 ? 0 : x;
    case ACTIVATION_RELU6:
        return isnan(x) ? x : fmin(fmax(x, 0), 6);
    case ACTIVATION_LEAKY_RELU:
        return x > 0 ? x : activation.slope * x;
    case ACTIVATION_HARD_SIGMOID:
        return isnan(x) ? x : fmin(fmax(activation.slope * x + 0.5, 0), 1);
    case ACTIVATION_SIGMOID:
        return 1 / (1 + exp(-x));
    case ACTIVATION_TANH:
        return tanh(x);
    case ACTIVATION_ELU:
        return x < 0 ? expm1(x) : x;
    case ACTIVATION_SWISH:
        return x / (1 + exp(-x));
    case ACTIVATION_GELU:
        return x * (1 + erf(x / sqrt(2))) / 2;
    case ACTIVATION_GELU_TANH:
        return x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2;
    case ACTIVATION_EXP:
        return exp(x);
    case ACTIVATION_ERF:
        return erf(x);
    }
    return x;
}

void assert_floats_close(const Trial *trial, const float *got, const float *wanted, ptrdiff_t count) {
    float largest = 1;
    for (ptrdiff_t i = 0; i < count; i++)
        largest = fmaxf(largest, fabsf(wanted[i]));
    for (ptrdiff_t i = 0; i < count; i++)
        if (!(fabsf(got[i] - wanted[i]) <= 2e-5F * largest))
            fail_msg("%s, round %d: element %td of %td is %g, not %g", trial->kernels->isa, trial->round, i,
                     count, got[i], wanted[i]);
}
