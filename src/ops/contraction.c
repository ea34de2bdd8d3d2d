// Runs a contraction: float32 as dense layers, copying only the operands that are out of order, and the rest
// plainly.
#include "ops/contraction.h"

// The roles of an operand's rows and columns, when it is seen as a batch of matrices.
static const Role matrix_roles[OPERAND_COUNT][2] = {
    {ROLE_ROW, ROLE_DEPTH}, {ROLE_DEPTH, ROLE_COLUMN}, {ROLE_ROW, ROLE_COLUMN}};

static ptrdiff_t offset_at(Offsets offsets, ptrdiff_t index) {
    return offsets.table ? offsets.table[index] : index * offsets.stride;
}

// Appends an axis, as the innermost, to `count` indices.
static Offsets offsets_with_axis(Pool *pool, Offsets outer, ptrdiff_t count, ptrdiff_t size,
                                 ptrdiff_t stride) {
    if (size == 1)
        return outer;
    if (count <= 1 || size == 0 || (!outer.table && outer.stride == size * stride))
        return (Offsets){stride};
    ptrdiff_t *table = NEW_ARRAY(pool, ptrdiff_t, count * size);
    for (ptrdiff_t i = 0; i < count * size; i++)
        table[i] = offset_at(outer, i / size) + i % size * stride;
    return (Offsets){0, table};
}

static bool is_in_order(const Contraction *plan, Operand operand) {
    const Role *roles = matrix_roles[operand];
    const Offsets rows = plan->offsets[operand][roles[0]], columns = plan->offsets[operand][roles[1]];
    if (rows.table || columns.table)
        return false;
    return operand == OPERAND_RIGHT || // packing takes any strides
           ((plan->sizes[roles[1]] <= 1 || columns.stride == 1) &&
            (plan->sizes[roles[0]] <= 1 || rows.stride == plan->sizes[roles[1]]));
}

static void plan_float32(Contraction *plan, int threads) {
    const ptrdiff_t *sizes = plan->sizes;
    const Kernels *table = kernels();
    double work = (double)sizes[ROLE_BATCH] * (double)sizes[ROLE_ROW] * (double)sizes[ROLE_DEPTH] *
                  (double)divide_up(sizes[ROLE_COLUMN], table->width);
    plan->parts = sizes[ROLE_BATCH] >= threads ? threads_worth(work, threads) : 1;
    Convolution dense = dense_shape(sizes[ROLE_ROW], sizes[ROLE_DEPTH], sizes[ROLE_COLUMN]);
    dense.packs_each_run = true; // it may, and so has one plain layout for any number of rows
    plan->dense = convolution_plan(table, dense, plan->parts > 1 ? 1 : threads);
    reserve_floats(&plan->part_floats, plan->dense.scratch_floats);
    for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
        plan->is_copied[operand] = !is_in_order(plan, operand);
        if (plan->is_copied[operand])
            plan->copy_at[operand] = reserve_floats(&plan->part_floats, sizes[matrix_roles[operand][0]] *
                                                                            sizes[matrix_roles[operand][1]]);
    }
    plan->weights_at = reserve_floats(&plan->part_floats, plan->dense.weight_floats);
    plan->can_pack = !plan->is_copied[OPERAND_RIGHT];
    plan->weight_floats = sizes[ROLE_BATCH] * plan->dense.weight_floats;
    plan->scratch_floats = plan->parts * plan->part_floats;
}

Contraction contraction_plan(const Setup *setup, const ContractionAxis *axes, int axis_count,
                             bool is_float32) {
    Contraction plan = {.sizes = {1, 1, 1, 1}, .is_float32 = is_float32};
    for (const ContractionAxis *axis = axes; axis < axes + axis_count; axis++) {
        ptrdiff_t count = plan.sizes[axis->role];
        plan.sizes[axis->role] = dim_mul(NULL, count, axis->size);
        for (Operand operand = 0; operand < OPERAND_COUNT; operand++) {
            Offsets *offsets = &plan.offsets[operand][axis->role];
            *offsets = offsets_with_axis(setup->pool, *offsets, count, axis->size, axis->strides[operand]);
        }
    }
    if (!plan.sizes[ROLE_BATCH] || !plan.sizes[ROLE_ROW] || !plan.sizes[ROLE_COLUMN])
        return (Contraction){0};
    if (is_float32)
        plan_float32(&plan, setup->threads);
    else
        reserve_words(&plan.scratch_floats, plan.sizes[ROLE_COLUMN]);
    return plan;
}

Contraction matrix_product_plan(const Setup *setup, ptrdiff_t rows, ptrdiff_t depth, ptrdiff_t columns,
                                bool is_float32) {
    const ContractionAxis axes[] = {{ROLE_ROW, rows, {depth, 0, columns}},
                                    {ROLE_DEPTH, depth, {1, columns, 0}},
                                    {ROLE_COLUMN, columns, {0, 1, 1}}};
    return contraction_plan(setup, axes, COUNT_OF(axes), is_float32);
}

// ---- float32

static float *matrix_at(const Contraction *plan, Operand operand, const void *data, ptrdiff_t batch) {
    return (float *)data + offset_at(plan->offsets[operand][ROLE_BATCH], batch);
}

// Copies an input into row-major order, or the result out of it.
static void copy_matrix(const Contraction *plan, Operand operand, float *matrix, float *in_order) {
    const Role *roles = matrix_roles[operand];
    const Offsets columns = plan->offsets[operand][roles[1]];
    const ptrdiff_t width = plan->sizes[roles[1]];
    for (ptrdiff_t i = 0; i < plan->sizes[roles[0]]; i++, in_order += width) {
        float *row = matrix + offset_at(plan->offsets[operand][roles[0]], i);
        for (ptrdiff_t j = 0; operand == OPERAND_RESULT && j < width; j++)
            row[offset_at(columns, j)] = in_order[j];
        for (ptrdiff_t j = 0; operand != OPERAND_RESULT && j < width; j++)
            in_order[j] = row[offset_at(columns, j)];
    }
}

static void pack_right(const Contraction *plan, const float *matrix, float *weights) {
    const Offsets *offsets = plan->offsets[OPERAND_RIGHT];
    Matrix source = {matrix, offsets[ROLE_DEPTH].stride, offsets[ROLE_COLUMN].stride};
    if (plan->is_copied[OPERAND_RIGHT])
        source = (Matrix){matrix, plan->sizes[ROLE_COLUMN], 1};
    convolution_pack(&plan->dense, source, (Matrix){0}, weights);
}

void contraction_pack(const Contraction *plan, const float *right, float *weights) {
    for (ptrdiff_t batch = 0; batch < plan->sizes[ROLE_BATCH]; batch++)
        pack_right(plan, matrix_at(plan, OPERAND_RIGHT, right, batch),
                   weights + batch * plan->dense.weight_floats);
}

typedef struct Job {
    const Contraction *plan;
    Operands operands;
    float *scratch;
} Job;

static float *input_in_order(const Contraction *plan, Operand operand, const Tensor *tensor, ptrdiff_t batch,
                             float *scratch) {
    float *matrix = matrix_at(plan, operand, tensor->data, batch);
    if (!plan->is_copied[operand])
        return matrix;
    copy_matrix(plan, operand, matrix, scratch + plan->copy_at[operand]);
    return scratch + plan->copy_at[operand];
}

static void multiply_batches(const void *context, int part) {
    const Job *job = context;
    const Contraction *plan = job->plan;
    const Operands operands = job->operands;
    float *scratch = job->scratch + part * plan->part_floats;
    const Range batches = range_part(plan->sizes[ROLE_BATCH], part, plan->parts);
    for (ptrdiff_t batch = batches.first; batch < batches.end; batch++) {
        if (!operands.weights)
            pack_right(plan, input_in_order(plan, OPERAND_RIGHT, operands.right, batch, scratch),
                       scratch + plan->weights_at);
        const float *weights = operands.weights ? operands.weights + batch * plan->dense.weight_floats
                                                : scratch + plan->weights_at;
        float *result = matrix_at(plan, OPERAND_RESULT, operands.result->data, batch);
        Images images = {input_in_order(plan, OPERAND_LEFT, operands.left, batch, scratch), NULL,
                         plan->is_copied[OPERAND_RESULT] ? scratch + plan->copy_at[OPERAND_RESULT] : result};
        convolution_run(&plan->dense, weights, images, scratch);
        if (plan->is_copied[OPERAND_RESULT])
            copy_matrix(plan, OPERAND_RESULT, result, images.y);
    }
}

// ---- Other dtypes

// Integers wrap round, as TensorFlow's do.
typedef union Sum {
    double real;
    uint64_t integer;
} Sum;

static void add_multiple(const Contraction *plan, Operands operands, ptrdiff_t left, ptrdiff_t right,
                         Sum *sums) {
    const Offsets columns = plan->offsets[OPERAND_RIGHT][ROLE_COLUMN];
    const ptrdiff_t count = plan->sizes[ROLE_COLUMN];
    if (!dtype_is_float(operands.result->dtype)) {
        uint64_t factor = tensor_get_int(operands.left, left);
        for (ptrdiff_t i = 0; i < count; i++)
            sums[i].integer += factor * tensor_get_int(operands.right, right + offset_at(columns, i));
        return;
    }
    double factor = tensor_get(operands.left, left);
    if (operands.right->dtype == DT_DOUBLE && columns.stride == 1) {
        const double *row = (const double *)operands.right->data + right;
#pragma omp simd
        for (ptrdiff_t i = 0; i < count; i++)
            sums[i].real += factor * row[i];
        return;
    }
    for (ptrdiff_t i = 0; i < count; i++)
        sums[i].real += factor * tensor_get(operands.right, right + offset_at(columns, i));
}

static void multiply_row(const Contraction *plan, Operands operands, ptrdiff_t batch, ptrdiff_t row,
                         Sum *sums) {
    const Offsets *left = plan->offsets[OPERAND_LEFT], *right = plan->offsets[OPERAND_RIGHT],
                  *result = plan->offsets[OPERAND_RESULT];
    for (ptrdiff_t i = 0; i < plan->sizes[ROLE_COLUMN]; i++)
        sums[i].integer = 0;
    for (ptrdiff_t k = 0; k < plan->sizes[ROLE_DEPTH]; k++)
        add_multiple(plan, operands,
                     offset_at(left[ROLE_BATCH], batch) + offset_at(left[ROLE_ROW], row) +
                         offset_at(left[ROLE_DEPTH], k),
                     offset_at(right[ROLE_BATCH], batch) + offset_at(right[ROLE_DEPTH], k), sums);
    for (ptrdiff_t i = 0; i < plan->sizes[ROLE_COLUMN]; i++) {
        ptrdiff_t at = offset_at(result[ROLE_BATCH], batch) + offset_at(result[ROLE_ROW], row) +
                       offset_at(result[ROLE_COLUMN], i);
        if (dtype_is_float(operands.result->dtype))
            tensor_set(operands.result, at, sums[i].real);
        else
            tensor_set_int(operands.result, at, (int64_t)sums[i].integer);
    }
}

void contraction_run(const Contraction *plan, Operands operands, float *scratch) {
    if (plan->is_float32) {
        parallel_for(plan->parts, multiply_batches, &(Job){plan, operands, scratch});
        return;
    }
    for (ptrdiff_t batch = 0; batch < plan->sizes[ROLE_BATCH]; batch++)
        for (ptrdiff_t row = 0; row < plan->sizes[ROLE_ROW]; row++)
            multiply_row(plan, operands, batch, row, (Sum *)scratch);
}
