// AVX-512. vector.h describes the operations.
#pragma once

#include <immintrin.h>

#define ISA_NAME "avx512"
#define PER_ISA(name) name##_avx512
#define VEC_WIDTH 16
#define VEC_REGISTERS 32

typedef float Vec __attribute__((vector_size(VEC_WIDTH * sizeof(float))));
typedef __mmask16 VecMask;

INLINE Vec vec_splat(float x) {
    return _mm512_set1_ps(x);
}

INLINE Vec vec_splat_pair(double pair) {
    return (Vec)_mm512_set1_pd(pair);
}

INLINE Vec vec_load(const float *from) {
    return _mm512_loadu_ps(from);
}

INLINE void vec_store(float *to, Vec v) {
    _mm512_storeu_ps(to, v);
}

INLINE VecMask first_lanes(int count) {
    return (VecMask)((1U << count) - 1);
}

INLINE Vec vec_load_part(const float *from, int count) {
    return _mm512_maskz_loadu_ps(first_lanes(count), from);
}

INLINE void vec_store_part(float *to, Vec v, int count) {
    _mm512_mask_storeu_ps(to, first_lanes(count), v);
}

INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return _mm512_fmadd_ps(a, b, c);
}

INLINE Vec vec_min(Vec a, Vec b) {
    return _mm512_min_ps(a, b);
}

INLINE Vec vec_max(Vec a, Vec b) {
    return _mm512_max_ps(a, b);
}

INLINE Vec vec_abs(Vec v) {
    return _mm512_abs_ps(v);
}

INLINE Vec vec_sqrt(Vec v) {
    return _mm512_sqrt_ps(v);
}

INLINE float vec_sum(Vec v) {
    return _mm512_reduce_add_ps(v);
}

INLINE Vec vec_add_pairs(Vec a, Vec b) {
    const __m512i even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    const __m512i odd = _mm512_setr_epi32(1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31);
    return _mm512_permutex2var_ps(a, even, b) + _mm512_permutex2var_ps(a, odd, b);
}

INLINE Vec vec_scale(Vec v, Vec n) {
    return _mm512_scalef_ps(v, n);
}

#define VEC_HAS_FLOOR_SCALE

INLINE Vec vec_fraction(Vec v) {
    return _mm512_reduce_ps(v, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
}

INLINE Vec vec_scale_floor(Vec v, Vec t) {
    return _mm512_scalef_ps(v, t);
}

INLINE VecMask vec_less(Vec a, Vec b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

INLINE VecMask vec_equal(Vec a, Vec b) {
    return _mm512_cmp_ps_mask(a, b, _CMP_EQ_OQ);
}

INLINE Vec vec_select(VecMask mask, Vec if_true, Vec if_false) {
    return _mm512_mask_blend_ps(mask, if_false, if_true);
}
