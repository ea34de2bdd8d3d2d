// Paired products, on the rows and weights that Winograd's identity finds hard.
#include <math.h>
#include <string.h>

#include "trial.h"

typedef struct Operands {
    ptrdiff_t rows, depth, columns;
    float *x, *w;
} Operands;

static Operands random_operands(Trial *trial) {
    Operands operands = {pick(trial, 5, 40), pick(trial, 64, 200), pick(trial, 40, 100)};
    operands.x = random_floats(trial, operands.rows * operands.depth, 1);
    operands.w = random_floats(trial, operands.depth * operands.columns, 1);
    return operands;
}

static float power_of_ten(Trial *trial, int most) {
    return powf(10, (float)pick(trial, -most, most));
}

static void scale_floats(float *first, ptrdiff_t count, ptrdiff_t stride, float factor) {
    for (ptrdiff_t i = 0; i < count; i++)
        first[i * stride] *= factor;
}

// Each sum must be right to within `tolerance` times the sizes of its own terms, as a plain one is. Gives
// whether the weights were balanced.
static bool check_product(Trial *trial, Operands operands, double tolerance) {
    const ptrdiff_t depth = operands.depth, columns = operands.columns;
    const ConvolutionPlan plan =
        convolution_plan(trial->kernels, dense_shape(operands.rows, depth, columns), trial->threads);
    float *weights = nan_floats(trial, plan.weight_floats), *y = nan_floats(trial, operands.rows * columns);
    convolution_pack(&plan, (Matrix){operands.w, columns, 1}, (Matrix){0}, weights);
    convolution_run(&plan, weights, (Images){operands.x, NULL, y}, nan_floats(trial, plan.scratch_floats));
    for (ptrdiff_t i = 0; i < operands.rows * columns; i++) {
        double sum = 0, size = 0;
        for (ptrdiff_t k = 0; k < depth; k++) {
            const double term =
                (double)operands.x[i / columns * depth + k] * operands.w[k * columns + i % columns];
            sum += term;
            size += fabs(term);
        }
        if (isfinite(sum) ? !(fabs(y[i] - sum) <= tolerance * size) : isnan(sum) ? !isnan(y[i]) : y[i] != sum)
            fail_msg("%s, round %d: sum %td is %.9g, not %.9g", trial->kernels->isa, trial->round, i, y[i],
                     sum);
    }
    return is_balanced(&plan.panels, weights);
}

static const double TOLERANCE = 3e-6;

static void scales_trial(Trial *trial) {
    const Operands operands = random_operands(trial);
    for (ptrdiff_t k = 0; k < operands.depth; k++) {
        const float factor = power_of_ten(trial, 4);
        scale_floats(operands.x + k, operands.rows, operands.depth, factor);
        scale_floats(operands.w + k * operands.columns, operands.columns, 1,
                     one_in(trial, 9) ? 0 : 1 / factor);
    }
    for (ptrdiff_t row = 0; row < operands.rows; row++)
        scale_floats(operands.x + row * operands.depth, operands.depth, 1,
                     one_in(trial, 9) ? 0 : power_of_ten(trial, 8));
    for (ptrdiff_t column = 0; column < operands.columns; column++)
        scale_floats(operands.w + column, operands.depth, operands.columns,
                     one_in(trial, 9) ? 0 : power_of_ten(trial, 4));
    assert_int_equal(check_product(trial, operands, TOLERANCE), trial->kernels->pairing_gain > 0);
}

static void rows_and_columns_may_have_any_scale(void **state) {
    (void)state;
    run_trials(8, scales_trial, NULL);
}

static void outliers_trial(Trial *trial) {
    static const float outliers[] = {-9999, 1e12F, 1e30F, INFINITY, -INFINITY, NAN};
    const Operands operands = random_operands(trial);
    for (int i = 0; i < 3; i++)
        operands.x[pick(trial, 1, operands.rows * operands.depth - 1)] = outliers[pick(trial, 0, 5)];
    scale_floats(operands.x, operands.depth, 1, trial->round % 2 ? 1e-25F : 1e-2F);
    assert_int_equal(check_product(trial, operands, TOLERANCE), trial->kernels->pairing_gain > 0);
}

static void outliers_and_infinities_spoil_nothing(void **state) {
    (void)state;
    run_trials(8, outliers_trial, NULL);
}

static void positive_trial(Trial *trial) {
    const Operands operands = random_operands(trial);
    for (ptrdiff_t i = 0; i < operands.rows * operands.depth; i++)
        operands.x[i] = one_in(trial, 1 + 3 * trial->round) ? fabsf(operands.x[i]) : 0;
    assert_int_equal(check_product(trial, operands, 10 * TOLERANCE), trial->kernels->pairing_gain > 0);
}

static void rows_may_be_positive_and_sparse(void **state) {
    (void)state;
    run_trials(8, positive_trial, NULL);
}

static void unfit_trial(Trial *trial) {
    const Operands operands = random_operands(trial);
    for (ptrdiff_t i = 0; i < operands.depth * operands.columns; i++) {
        const bool is_in_block = (i / operands.columns < 32) == (i % operands.columns < 32);
        if (trial->round % 3 == 0 ? one_in(trial, 2) : trial->round % 3 == 1 && !is_in_block)
            operands.w[i] = 0;
    }
    if (trial->round % 3 == 2)
        operands.w[pick(trial, 0, operands.depth * operands.columns - 1)] = trial->round % 2 ? NAN : INFINITY;
    assert_false(check_product(trial, operands, TOLERANCE));
}

static void pruned_blockwise_and_infinite_weights_stay_plain(void **state) {
    (void)state;
    run_trials(6, unfit_trial, NULL);
}

static void whole_trial(Trial *trial) {
    const Operands operands = random_operands(trial);
    for (ptrdiff_t i = 0; i < operands.rows * operands.depth; i++)
        operands.x[i] = roundf(operands.x[i] * 255);
    for (ptrdiff_t i = 0; i < operands.depth * operands.columns; i++)
        operands.w[i] = trial->round % 2 ? roundf(operands.w[i] * 255) : copysignf(1, operands.w[i]);
    assert_false(check_product(trial, operands, 0));
}

static void whole_numbers_give_exact_sums(void **state) {
    (void)state;
    run_trials(2, whole_trial, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_and_columns_may_have_any_scale),
        cmocka_unit_test(outliers_and_infinities_spoil_nothing),
        cmocka_unit_test(rows_may_be_positive_and_sparse),
        cmocka_unit_test(pruned_blockwise_and_infinite_weights_stay_plain),
        cmocka_unit_test(whole_numbers_give_exact_sums),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
