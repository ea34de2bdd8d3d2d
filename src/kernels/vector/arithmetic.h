// A Unary or a Binary on vectors. Given a constant op, only that case is compiled.
#pragma once

#include <math.h>
#include <stdint.h>

#include "kernels/elementwise.h"
#include "kernels/vector/activate.h"

// The bits of a Vec. A cast between the two changes none.
typedef int32_t VecBits __attribute__((vector_size(sizeof(Vec))));

// To the nearest whole number, and to the even one of two.
INLINE Vec vec_round(Vec x) {
    const Vec shift = vec_splat(0x1p23F); // floats this large have no fraction
    Vec size = vec_abs(x);
    Vec rounded = (Vec)((VecBits)(size + shift - shift) | ((VecBits)x & INT32_MIN));
    return vec_select(vec_less(size, shift), rounded, x);
}

INLINE Vec vec_floor(Vec x) {
    Vec rounded = vec_round(x);
    return vec_select(vec_less(x, rounded), rounded - vec_splat(1), rounded);
}

// log(1 + x) for x from -1/2 to 1, by the series of 2 atanh(x / (2 + x)).
INLINE Vec vec_log1p_near_zero(Vec x) {
    static const float series[] = {2.0F / 13, 2.0F / 11, 2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2};
    Vec ratio = x / (vec_splat(2) + x);
    return ratio * vec_polynomial(ratio * ratio, series, 7);
}

INLINE Vec vec_log(Vec x) {
    const int32_t root_half = 0x3f3504f3, fraction_bits = 0x7fffff;
    VecMask is_subnormal = vec_less(x, vec_splat(0x1p-126F));
    Vec size = vec_abs(vec_select(is_subnormal, x * vec_splat(0x1p23F), x));
    VecBits bits = (VecBits)size - root_half;
    Vec exponent = __builtin_convertvector(bits >> 23, Vec);
    exponent -= vec_select(is_subnormal, vec_splat(23), vec_zero());
    Vec near_one = (Vec)((bits & fraction_bits) + root_half);
    Vec y = vec_fma(exponent, vec_splat(0.693147181F), vec_log1p_near_zero(near_one - vec_splat(1)));
    y = vec_select(vec_less(x, vec_splat(INFINITY)), y, x);
    y = vec_select(vec_equal(x, vec_zero()), vec_splat(-INFINITY), y);
    return vec_select(vec_less(x, vec_zero()), vec_splat(NAN), y);
}

// 1 - erf(x) cancels as x grows. From 1 on, Laplace's continued fraction takes over, in its even form.
INLINE Vec vec_erfc(Vec x) {
    Vec far = vec_clamp(x, 1, 11);
    Vec twice_square = vec_splat(2) * far * far;
    Vec fraction = twice_square + vec_splat(4 * 16 + 1);
    for (int k = 16; k > 0; k--)
        fraction =
            twice_square + vec_splat((float)(4 * k - 3)) - vec_splat((float)((2 * k - 1) * 2 * k)) / fraction;
    Vec tail = vec_splat(1.12837917F) * far * vec_exp(-far * far) / fraction;
    return vec_select(vec_less(vec_splat(1), x), tail, vec_splat(1) - vec_erf(x));
}

INLINE Vec vec_unary(Unary op, float slope, Vec x) {
    const Vec one = vec_splat(1);
    switch (op) { // clang-format off
    case UNARY_ABS:        return vec_abs(x);
    case UNARY_NEGATE:     return -x;
    case UNARY_SQUARE:     return x * x;
    case UNARY_SQRT:       return vec_sqrt(x);
    case UNARY_RSQRT:      return one / vec_sqrt(x);
    case UNARY_RECIPROCAL: return one / x;
    case UNARY_FLOOR:      return vec_floor(x);
    case UNARY_CEIL:       return -vec_floor(-x);
    case UNARY_ROUND:      return vec_round(x);
    case UNARY_EXP:        return vec_exp(x);
    case UNARY_LOG:        return vec_log(x);
    case UNARY_ERF:        return vec_erf(x);
    case UNARY_ERFC:       return vec_erfc(x);
    case UNARY_SIGMOID:    return vec_sigmoid(x);
    case UNARY_TANH:       return vec_tanh(x);
    case UNARY_RELU:       return vec_activate((Activation){ACTIVATION_RELU}, x);
    case UNARY_RELU6:      return vec_activate((Activation){ACTIVATION_RELU6}, x);
    case UNARY_LEAKY_RELU: return vec_activate((Activation){ACTIVATION_LEAKY_RELU, slope}, x);
    case UNARY_ELU:        return vec_elu(x, 1);
    case UNARY_SELU:       return vec_splat((float)SELU_SCALE) * vec_elu(x, (float)SELU_ALPHA);
    case UNARY_SOFTPLUS:   return vec_max(vec_zero(), x) + vec_log1p_near_zero(vec_exp(-vec_abs(x)));
    case UNARY_SOFTSIGN:   return x / (one + vec_abs(x));
    default:               return x;
    } // clang-format on
}

// A comparison gives all bits set where it holds.
INLINE Vec vec_binary(Binary op, Vec a, Vec b) {
    switch (op) { // clang-format off
    case BINARY_ADD:                return a + b;
    case BINARY_MULTIPLY:           return a * b;
    case BINARY_MINIMUM:            return vec_select(vec_equal(a, a), vec_min(a, b), a);
    case BINARY_MAXIMUM:            return vec_select(vec_equal(a, a), vec_max(a, b), a);
    case BINARY_SUBTRACT:           return a - b;
    case BINARY_DIVIDE:             return a / b;
    case BINARY_SQUARED_DIFFERENCE: return (a - b) * (a - b);
    case BINARY_EQUAL:              return (Vec)(a == b);
    case BINARY_NOT_EQUAL:          return (Vec)(a != b);
    case BINARY_LESS:               return (Vec)(a < b);
    case BINARY_LESS_EQUAL:         return (Vec)(a <= b);
    case BINARY_GREATER:            return (Vec)(a > b);
    case BINARY_GREATER_EQUAL:      return (Vec)(a >= b);
    default:                        return a;
    } // clang-format on
}
