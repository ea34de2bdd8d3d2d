// SSE2, which every x86-64 processor has. vector.h describes the operations.
#pragma once

#include <emmintrin.h>

#define ISA_NAME "baseline"
#define PER_ISA(name) name##_baseline
#define VEC_WIDTH 4
#define VEC_REGISTERS 16

typedef float Vec __attribute__((vector_size(VEC_WIDTH * sizeof(float))));
typedef __m128 VecMask;

INLINE Vec vec_splat(float x) {
    return _mm_set1_ps(x);
}

INLINE Vec vec_splat_pair(double pair) {
    return (Vec)_mm_set1_pd(pair);
}

INLINE Vec vec_load(const float *from) {
    return _mm_loadu_ps(from);
}

INLINE void vec_store(float *to, Vec v) {
    _mm_storeu_ps(to, v);
}

#include "kernels/vector/lanes.h"

INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return a * b + c;
}

INLINE Vec vec_min(Vec a, Vec b) {
    return _mm_min_ps(a, b);
}

INLINE Vec vec_max(Vec a, Vec b) {
    return _mm_max_ps(a, b);
}

INLINE Vec vec_abs(Vec v) {
    return _mm_andnot_ps(_mm_set1_ps(-0.0F), v);
}

INLINE Vec vec_sqrt(Vec v) {
    return _mm_sqrt_ps(v);
}

INLINE float vec_sum(Vec v) {
    return (v[0] + v[2]) + (v[1] + v[3]);
}

INLINE Vec vec_add_pairs(Vec a, Vec b) {
    return (Vec){a[0] + a[1], a[2] + a[3], b[0] + b[1], b[2] + b[3]};
}

INLINE Vec vec_scale(Vec v, Vec n) {
    __m128i exponent = _mm_add_epi32(_mm_cvtps_epi32(n), _mm_set1_epi32(127));
    return v * _mm_castsi128_ps(_mm_slli_epi32(exponent, 23));
}

INLINE VecMask vec_less(Vec a, Vec b) {
    return _mm_cmplt_ps(a, b);
}

INLINE VecMask vec_equal(Vec a, Vec b) {
    return _mm_cmpeq_ps(a, b);
}

INLINE Vec vec_select(VecMask mask, Vec if_true, Vec if_false) {
    return _mm_or_ps(_mm_and_ps(mask, if_true), _mm_andnot_ps(mask, if_false));
}
