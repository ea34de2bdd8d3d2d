// Arithmetic on floats, element by element.
#include "kernels/simd/families.h"
#include "kernels/vector/arithmetic.h"

typedef uint8_t VecBytes __attribute__((vector_size(VEC_WIDTH)));

INLINE void unary_loop(Unary op, float slope, const float *x, float *y, ptrdiff_t count) {
    for (ptrdiff_t i = 0; i < count; i += VEC_WIDTH)
        vec_store_upto(y + i, vec_unary(op, slope, vec_load_upto(x + i, count - i)), count - i);
}

// The ops that models spend their time in get a loop of their own.
static void unary(Unary op, float slope, const float *x, float *y, ptrdiff_t count) {
    if (op == UNARY_RELU)
        unary_loop(UNARY_RELU, slope, x, y, count);
    else if (op == UNARY_SIGMOID)
        unary_loop(UNARY_SIGMOID, slope, x, y, count);
    else if (op == UNARY_TANH)
        unary_loop(UNARY_TANH, slope, x, y, count);
    else
        unary_loop(op, slope, x, y, count);
}

INLINE Vec load_or_splat(const float *row, bool is_broadcast, ptrdiff_t at, ptrdiff_t count) {
    return is_broadcast ? vec_splat(*row) : vec_load_upto(row + at, count);
}

INLINE void store_result(Binary op, void *row, ptrdiff_t at, Vec result, ptrdiff_t count) {
    if (is_comparison(op)) {
        VecBytes flags = __builtin_convertvector((VecBits)result & 1, VecBytes);
        memcpy((uint8_t *)row + at, &flags, count < VEC_WIDTH ? (size_t)count : VEC_WIDTH);
    } else {
        vec_store_upto((float *)row + at, result, count);
    }
}

INLINE void binary_rows(Binary op, const Plane *plane, bool splat_a, bool splat_b) {
    ptrdiff_t count = plane->columns.size, rest = count % VEC_WIDTH;
    for (ptrdiff_t row = 0; row < plane->rows.size; row++) {
        void *y = plane_at(plane, 0, row, 0);
        const float *a = plane_at(plane, 1, row, 0), *b = plane_at(plane, 2, row, 0);
        ptrdiff_t i = 0;
        for (; i < count - rest; i += VEC_WIDTH) {
            Vec left = load_or_splat(a, splat_a, i, VEC_WIDTH),
                right = load_or_splat(b, splat_b, i, VEC_WIDTH);
            store_result(op, y, i, vec_binary(op, left, right), VEC_WIDTH);
        }
        if (rest) {
            Vec left = load_or_splat(a, splat_a, i, rest), right = load_or_splat(b, splat_b, i, rest);
            store_result(op, y, i, vec_binary(op, left, right), rest);
        }
    }
}

INLINE void binary_plane(Binary op, const Plane *plane) {
    if (plane->columns.strides[1] == 0)
        binary_rows(op, plane, true, false);
    else if (plane->columns.strides[2] == 0)
        binary_rows(op, plane, false, true);
    else
        binary_rows(op, plane, false, false);
}

static void binary_long_rows(const Plane *plane, Binary op) {
    if (op == BINARY_ADD)
        binary_plane(BINARY_ADD, plane);
    else if (op == BINARY_MULTIPLY)
        binary_plane(BINARY_MULTIPLY, plane);
    else if (op == BINARY_SUBTRACT)
        binary_plane(BINARY_SUBTRACT, plane);
    else
        binary_plane(op, plane);
}

static bool rows_adjoin(const Plane *plane, int operand) {
    const ptrdiff_t step = plane->columns.strides[operand];
    return step != 0 && plane->rows.strides[operand] == plane->columns.size * step;
}

// With a few channels, and a number for each, many rows are taken as one, against the numbers repeated.
static void binary(const Plane *plane, const void *context) {
    const Binary op = *(const Binary *)context;
    const ptrdiff_t width = plane->columns.size;
    const int fixed = plane->rows.strides[1] == 0 ? 1 : 2;
    Plane rest = *plane;
    if (width < VEC_WIDTH && plane->rows.size >= 4L * VEC_WIDTH && plane->rows.strides[fixed] == 0 &&
        rows_adjoin(plane, 0) && rows_adjoin(plane, 3 - fixed)) {
        float repeated[VEC_WIDTH * VEC_WIDTH];
        for (ptrdiff_t i = 0; i < width * VEC_WIDTH; i++)
            repeated[i] = *(const float *)plane_at(plane, fixed, 0, i % width);
        Plane joined = *plane;
        joined.data[fixed] = (char *)repeated;
        joined.columns.strides[fixed] = sizeof(float);
        joined.columns.size *= VEC_WIDTH;
        joined.rows.size /= VEC_WIDTH;
        rest.rows.size %= VEC_WIDTH;
        for (int operand = 0; operand < 3; operand++) {
            joined.rows.strides[operand] *= VEC_WIDTH;
            rest.data[operand] += joined.rows.size * joined.rows.strides[operand];
        }
        binary_long_rows(&joined, op);
    }
    binary_long_rows(&rest, op);
}

static void scale_and_shift(const Plane *plane, const void *context) {
    (void)context;
    ptrdiff_t count = plane->columns.size;
    bool is_broadcast = plane->columns.strides[2] == 0;
    for (ptrdiff_t row = 0; row < plane->rows.size; row++) {
        float *y = plane_at(plane, 0, row, 0);
        const float *x = plane_at(plane, 1, row, 0);
        const float *scales = plane_at(plane, 2, row, 0), *shifts = plane_at(plane, 3, row, 0);
        for (ptrdiff_t i = 0; i < count; i += VEC_WIDTH) {
            Vec scale = load_or_splat(scales, is_broadcast, i, count - i);
            Vec shift = load_or_splat(shifts, is_broadcast, i, count - i);
            vec_store_upto(y + i, vec_fma(vec_load_upto(x + i, count - i), scale, shift), count - i);
        }
    }
}

INLINE void resample_rows(const Tap *taps, ptrdiff_t tap_count, const float *x, float *y, ptrdiff_t outputs,
                          ptrdiff_t width) {
    for (ptrdiff_t output = 0; output < outputs; output++, taps += tap_count, y += width) {
        for (ptrdiff_t i = 0; i < width; i += VEC_WIDTH) {
            Vec sum = vec_zero();
            for (const Tap *tap = taps; tap < taps + tap_count; tap++)
                sum = vec_fma(vec_splat(tap->weight), vec_load_upto(x + tap->index * width + i, width - i),
                              sum);
            vec_store_upto(y + i, sum, width - i);
        }
    }
}

static void resample(const Tap *taps, ptrdiff_t tap_count, const float *x, float *y, ptrdiff_t outputs,
                     ptrdiff_t width) {
    if (tap_count == 2)
        resample_rows(taps, 2, x, y, outputs, width);
    else
        resample_rows(taps, tap_count, x, y, outputs, width);
}

const ElementwiseKernels PER_ISA(elementwise_kernels) = {unary, binary, scale_and_shift, resample};
