// Balances the weights of a paired product, and stages its rows.
#include <math.h>

#include "kernels/simd/families.h"

// Within these, a size can be divided by and its square summed.
static const float LEAST_SIZE = 1e-15F, MOST_SIZE = 1e15F;

// ---- Weights. Each is divided by a factor for its row and a scale for its column, which leaves it near 1.

// Pruned and block-wise matrices have many weights below this even then, which noise would drown.
static const float SLIGHT = 0.01F, MOST_SLIGHT_IN_COLUMN = 0.25F, MOST_SLIGHT = 0.06F;

// A vector of columns of a packed matrix.
typedef struct Strip {
    float *weights;
    ptrdiff_t depth, stride;
    float *scales, *excesses, *factors;
} Strip;

static Strip strip_of(const Panels *panels, float *packed, ptrdiff_t vector) {
    const ptrdiff_t panel = ((vector + 1) * panels->count - 1) / panels->vectors, column = vector * VEC_WIDTH;
    const Range columns = panel_columns(panels, (Range){panel, panel + 1});
    const Balance balance = balance_of(panels, packed);
    return (Strip){packed + columns.first * panels->depth + column + range_size(columns),
                   panels->depth,
                   range_size(columns),
                   balance.scales + column,
                   balance.excesses + column,
                   balance.factors};
}

INLINE Vec weights_at(const Strip *strip, ptrdiff_t k) {
    return vec_load(strip->weights + k * strip->stride);
}

INLINE Vec count_of(VecMask mask) {
    return vec_select(mask, vec_splat(1), vec_zero());
}

// Adds to each row's factor the sizes of its weights, beside the others of their columns.
static void measure_rows(const Strip *strip) {
    Vec sizes = vec_zero();
    for (ptrdiff_t k = 0; k < strip->depth; k++)
        sizes += vec_abs(weights_at(strip, k));
    const Vec inverse = vec_splat(1) / vec_max(sizes, vec_splat(LEAST_SIZE));
    for (ptrdiff_t k = 0; k < strip->depth; k++)
        strip->factors[k] += vec_sum(vec_abs(weights_at(strip, k)) * inverse);
}

// Leaves the inverse of each factor, or 0 for a row of zeros. Alternate signs keep the sums of the excess
// from drifting off. Gives how many rows are large enough to matter.
static ptrdiff_t invert_factors(const Panels *panels, float *factors) {
    ptrdiff_t count = 0;
    for (ptrdiff_t k = 0; k < panels->depth; k++) {
        const float size = factors[k] * (float)panels->depth / (float)panels->columns;
        count += size > LEAST_SIZE;
        factors[k] = size == 0 ? 0 : (k % 6 ? 1.0F : -1.0F) / (size < LEAST_SIZE ? LEAST_SIZE : size);
    }
    return count;
}

typedef struct Survey {
    float rows, weights, slight;
    bool has_fine_digits, is_unfit;
} Survey;

// What is left after the eight leading bits. Whole numbers and signs have no more, and their sums must be
// exact.
INLINE Vec fine_digits(Vec v) {
    const Vec spread = v * vec_splat(0x1p16F + 1);
    return vec_abs(v - (spread - (spread - v)));
}

static void measure_columns(const Strip *strip, Survey *survey) {
    Vec sizes = vec_zero(), fine = vec_zero(), large = vec_zero();
    for (ptrdiff_t k = 0; k < strip->depth; k++) {
        sizes += vec_abs(weights_at(strip, k) * vec_splat(strip->factors[k]));
        fine += fine_digits(weights_at(strip, k));
    }
    sizes /= vec_splat(survey->rows);
    for (ptrdiff_t k = 0; k < strip->depth; k++)
        large += count_of(vec_less(sizes * vec_splat(SLIGHT),
                                   vec_abs(weights_at(strip, k) * vec_splat(strip->factors[k]))));
    vec_store(strip->scales,
              vec_select(vec_equal(sizes, vec_zero()), sizes, vec_max(vec_splat(LEAST_SIZE), sizes)));

    const Vec counted = count_of(vec_less(vec_splat(LEAST_SIZE), sizes));
    const Vec slight = counted * (vec_splat(survey->rows) - large);
    survey->weights += vec_sum(counted) * survey->rows;
    survey->slight += vec_sum(slight);
    survey->has_fine_digits |= vec_sum(fine) > 0;
    survey->is_unfit |=
        !(vec_sum(sizes) < MOST_SIZE) ||
        vec_sum(count_of(vec_less(vec_splat(MOST_SLIGHT_IN_COLUMN * survey->rows), slight))) > 0;
}

static void scale_weights(const Strip *strip) {
    const Vec inverse = vec_splat(1) / vec_max(vec_load(strip->scales), vec_splat(LEAST_SIZE));
    for (ptrdiff_t k = 0; k < strip->depth; k++)
        vec_store(strip->weights + k * strip->stride,
                  weights_at(strip, k) * vec_splat(strip->factors[k]) * inverse);
    Vec excess = vec_zero();
    for (ptrdiff_t k = 0; k + TRIPLE <= strip->depth; k += TRIPLE)
        excess = vec_fma(weights_at(strip, k), weights_at(strip, k + 1), excess);
    vec_store(strip->excesses, -excess * vec_load(strip->scales));
}

static bool can_be_balanced(const Panels *panels, float *packed) {
    for (ptrdiff_t vector = 0; vector < panels->vectors; vector++) {
        const Strip strip = strip_of(panels, packed, vector);
        measure_rows(&strip);
    }
    Survey survey = {(float)invert_factors(panels, balance_of(panels, packed).factors)};
    for (ptrdiff_t vector = 0; vector < panels->vectors && survey.rows > 0; vector++) {
        const Strip strip = strip_of(panels, packed, vector);
        measure_columns(&strip, &survey);
    }
    return survey.has_fine_digits && !survey.is_unfit && survey.slight < MOST_SLIGHT * survey.weights;
}

static void balance(const Panels *panels, float *packed) {
    const Balance notes = balance_of(panels, packed);
    memset(notes.is_used, 0, (size_t)(packed + panels_floats(panels) - notes.is_used) * sizeof *packed);
    if (!can_be_balanced(panels, packed))
        return;
    for (ptrdiff_t vector = 0; vector < panels->vectors; vector++) {
        const Strip strip = strip_of(panels, packed, vector);
        scale_weights(&strip);
    }
    for (ptrdiff_t k = 0; k < panels->depth; k++)
        notes.factors[k] = notes.factors[k] == 0 ? 0 : 1 / notes.factors[k];
    for (ptrdiff_t k = 0; k + TRIPLE <= panels->depth; k += TRIPLE)
        notes.partners[k] = notes.factors[k + 1];
    *notes.is_used = 1;
}

// ---- Rows. They are measured four at a time, and judged as many at a time as a vector has lanes.

enum { GROUP = 4, GROUPS = VEC_WIDTH / GROUP };

// A row is uneven unless its sum is as large as that of so many equal elements.
static const float LEAST_EQUALS = 4;

typedef enum Total { SIZE, SQUARE, EXCESS, TOTALS } Total;

INLINE void add_to_totals(Vec totals[TOTALS][GROUP], const float *const *rows, const Balance *balance,
                          ptrdiff_t k, ptrdiff_t left) {
    const Vec factors = vec_load(balance->factors + k), partners = vec_load(balance->partners + k);
    UNROLL
    for (int r = 0; r < GROUP; r++) {
        const Vec v = vec_load_upto(rows[r] + k, left) * factors;
        totals[SIZE][r] += vec_abs(v);
        totals[SQUARE][r] = vec_fma(v, v, totals[SQUARE][r]);
        totals[EXCESS][r] =
            vec_fma(v, vec_load_upto(rows[r] + k + 1, left - 1) * partners, totals[EXCESS][r]);
    }
}

// Gives partial sums of 1, 2 or 4 vectors' lanes, side by side.
INLINE Vec folded(const Vec *v, int count) {
    const Vec low = count == 1 ? v[0] : vec_add_pairs(v[0], v[1]);
    return count <= 2 ? low : vec_add_pairs(low, vec_add_pairs(v[2], v[3]));
}

// A group that is short repeats its last row.
INLINE void measure_group(const float *const *first, ptrdiff_t count, const Balance *balance, ptrdiff_t depth,
                          Vec sums[TOTALS][GROUPS], ptrdiff_t group) {
    const float *rows[GROUP];
    Vec totals[TOTALS][GROUP];
    UNROLL
    for (int r = 0; r < GROUP; r++) {
        rows[r] = first[least(group * GROUP + r, count - 1)];
        totals[SIZE][r] = totals[SQUARE][r] = totals[EXCESS][r] = vec_zero();
    }
    ptrdiff_t k = 0;
    for (; k + VEC_WIDTH < depth; k += VEC_WIDTH)
        add_to_totals(totals, rows, balance, k, VEC_WIDTH + 1);
    add_to_totals(totals, rows, balance, k, depth - k);
    UNROLL
    for (Total total = 0; total < TOTALS; total++)
        sums[total][group] = folded(totals[total], GROUP);
}

// A lane for each row.
typedef struct Verdicts {
    Vec scale, inverse, excess, is_uneven;
} Verdicts;

INLINE Verdicts judge_rows(const float *const *rows, ptrdiff_t count, const Balance *balance,
                           ptrdiff_t depth) {
    Vec sums[TOTALS][GROUPS];
    for (ptrdiff_t group = 0; group < GROUPS; group++) {
        if (group * GROUP < count)
            measure_group(rows, count, balance, depth, sums, group);
        else
            sums[SIZE][group] = sums[SQUARE][group] = sums[EXCESS][group] = vec_zero();
    }
    const Vec one = vec_splat(1), size = folded(sums[SIZE], GROUPS), square = folded(sums[SQUARE], GROUPS);
    const Vec is_zero = count_of(vec_equal(size, vec_zero()));
    const Vec is_even = count_of(vec_less(vec_splat(LEAST_SIZE), size)) *
                        count_of(vec_less(size, vec_splat(MOST_SIZE))) *
                        count_of(vec_less(square * vec_splat(LEAST_EQUALS), size * size));
    const Vec scale =
        vec_select(vec_equal(is_even, one), vec_sqrt(square * vec_splat(1 / (float)depth)), one);
    const Vec inverse = one / scale;
    return (Verdicts){scale - is_zero, inverse, -folded(sums[EXCESS], GROUPS) * inverse * inverse,
                      one - is_even - is_zero};
}

// The row may lie where its copy goes.
INLINE void copy_row(const float *row, const float *factors, float inverse, ptrdiff_t depth, float *copy) {
    ptrdiff_t k = 0;
    for (; k + VEC_WIDTH <= depth; k += VEC_WIDTH)
        vec_store(copy + k, vec_load(row + k) * vec_load(factors + k) * vec_splat(inverse));
    if (k < depth)
        vec_store(copy + k, vec_load_upto(row + k, depth - k) * vec_load(factors + k) * vec_splat(inverse));
}

static void join_taps(Product *product, float *staging) {
    const ptrdiff_t depth = product->panels->depth / product->taps;
    for (ptrdiff_t i = 0; i < product->row_count; i++) {
        float *row = staged_row(product->panels, staging, i);
        for (ptrdiff_t tap = 0; tap < product->taps; tap++)
            memcpy(row + tap * depth, product->rows[tap * product->row_count + i], depth * sizeof *row);
        product->rows[i] = row;
    }
    product->taps = 1;
}

// A tile looks only at its first row, so all that may share one with the row are marked.
static void mark_uneven(const Panels *panels, float *staging, ptrdiff_t row) {
    for (ptrdiff_t i = most(0, row + 1 - MOST_TILE_ROWS); i <= row; i++)
        staged_row(panels, staging, i)[ROW_IS_UNEVEN] = 1;
}

static void stage(Product *product, float *staging) {
    const Panels *panels = product->panels;
    if (!is_balanced(panels, product->weights))
        return;
    if (product->taps > 1)
        join_taps(product, staging);
    const Balance balance = balance_of(panels, product->weights);
    const ptrdiff_t depth = panels->depth, stride = staged_stride(panels);
    for (ptrdiff_t first = 0; first < product->row_count; first += VEC_WIDTH) {
        const ptrdiff_t count = least(VEC_WIDTH, product->row_count - first);
        const float **rows = product->rows + first;
        const Verdicts verdicts = judge_rows(rows, count, &balance, depth);
        float *copy = staged_row(panels, staging, first);
        for (ptrdiff_t i = 0; i < count; i++, copy += stride) {
            copy_row(rows[i], balance.factors, verdicts.inverse[i], depth, copy);
            copy[ROW_SCALE] = verdicts.scale[i];
            copy[ROW_EXCESS] = verdicts.excess[i];
            copy[ROW_IS_UNEVEN] = 0;
            rows[i] = copy;
            if (verdicts.is_uneven[i] != 0)
                mark_uneven(panels, staging, first + i);
        }
    }
}

const PairingKernels PER_ISA(pairing_kernels) = {balance, stage};
