// Transcendental functions on vectors, each within a few units in the last place. A NaN stays a NaN.
// The coefficients are minimax fits for relative error, highest power first.
#pragma once

#include "kernels/vector/vector.h"

INLINE Vec vec_polynomial(Vec x, const float *coefficients, int count) {
    Vec sum = vec_splat(coefficients[0]);
    UNROLL
    for (int i = 1; i < count; i++)
        sum = vec_fma(sum, x, vec_splat(coefficients[i]));
    return sum;
}

// The whole number nearest to x * factor. Floats as large as the shift have no fraction.
INLINE Vec vec_nearest_multiple(Vec x, float factor) {
    const Vec shift = vec_splat(0x1.8p23F);
    return vec_fma(x, vec_splat(factor), shift) - shift;
}

// Splits e^x into 2^n and a factor near 1, which it gives.
INLINE Vec vec_exp_parts(Vec x, Vec *n) {
    static const float fit[] = {0.00829028369F, 0.0418980991F, 0.166676376F, 0.499991483F, 0.999999707F, 1};
    *n = vec_nearest_multiple(x, 1.44269504F);
    Vec rest = vec_fma(*n, vec_splat(-0.693359375F), x); // ln 2 in two pieces, the first of them short
    rest = vec_fma(*n, vec_splat(2.12194440e-4F), rest);
    return vec_polynomial(rest, fit, 6);
}

INLINE Vec vec_exp(Vec x) {
    Vec n;
    Vec factor = vec_exp_parts(vec_clamp(x, -105, 89), &n);
    Vec half = vec_nearest_multiple(n, 0.5F); // two steps reach the subnormal and the largest numbers
    return vec_scale(vec_scale(factor, half), n - half);
}

INLINE Vec vec_elu(Vec x, float alpha) {
    return vec_select(vec_less(x, vec_zero()), vec_splat(alpha) * (vec_exp(x) - vec_splat(1)), x);
}

INLINE Vec vec_sigmoid(Vec x) {
    Vec n;
    Vec factor = vec_exp_parts(vec_clamp(-x, -87, 89), &n);
    return vec_splat(1) / (vec_splat(1) + vec_scale(factor, n));
}

// An odd function that levels off at 1, as x * p(x^2) / q(x^2) for |x| up to `limit`.
typedef struct Ratio {
    Vec above, below;
} Ratio;

INLINE Ratio vec_odd_ratio(Vec x, float limit, const float *p, const float *q, int count) {
    x = vec_clamp(x, -limit, limit);
    Vec square = x * x;
    return (Ratio){x * vec_polynomial(square, p, count), vec_polynomial(square, q, count)};
}

INLINE Vec vec_saturated(Ratio ratio) {
    return vec_clamp(ratio.above / ratio.below, -1, 1);
}

INLINE Ratio vec_tanh_ratio(Vec x) {
    static const float p[] = {1.3177547e-08F, 2.04812057e-05F, 0.00348781225F, 0.133744762F, 1};
    static const float q[] = {7.7040566e-07F, 0.000327292212F, 0.0258473932F, 0.4670779F, 1};
    return vec_odd_ratio(x, 10, p, q, 5);
}

INLINE Vec vec_tanh(Vec x) {
    return vec_saturated(vec_tanh_ratio(x));
}

// 1 + e^-x, for gates, which divide by it. It skips the care that vec_exp takes over large x, so a gate is
// right to within 2e-7, but not to its last place when it is nearly shut.
INLINE Vec vec_gate_divisor(Vec x) {
    Vec t = x * vec_splat(-1.44269504F);
#ifdef VEC_HAS_FLOOR_SCALE
    static const float fit[] = {0.00186713127F, 0.00901702775F, 0.055799915F, 0.24016445F, 0.693151312F, 1};
    return vec_scale_floor(vec_polynomial(vec_fraction(t), fit, 6), t) + vec_splat(1);
#else
    static const float fit[] = {0.00132647273F, 0.00967151305F, 0.0555073375F, 0.240222421F, 0.693146978F, 1};
    t = vec_clamp(t, -126, 128);
    Vec n = vec_nearest_multiple(t, 1);
    return vec_scale(vec_polynomial(t - n, fit, 6), n) + vec_splat(1);
#endif
}

// tanh(x) * sigmoid(gate), with one division.
INLINE Vec vec_gated_tanh(Vec x, Vec gate) {
    Ratio ratio = vec_tanh_ratio(x);
    return ratio.above / (ratio.below * vec_gate_divisor(gate));
}

INLINE Vec vec_erf(Vec x) {
    static const float p[] = {1.98678263e-06F, 0.000284566734F, 0.00388336649F,
                              0.0531018141F,   0.193545543F,    1.12837914F};
    static const float q[] = {3.7420222e-05F, 0.00118557725F, 0.0152072951F, 0.115350203F, 0.504857827F, 1};
    return vec_saturated(vec_odd_ratio(x, 4.5F, p, q, 6));
}
