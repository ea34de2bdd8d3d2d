// AVX2 with FMA. vector.h describes the operations.
#pragma once

#include <immintrin.h>

#define ISA_NAME "avx2"
#define PER_ISA(name) name##_avx2
#define VEC_WIDTH 8
#define VEC_REGISTERS 16

typedef float Vec __attribute__((vector_size(VEC_WIDTH * sizeof(float))));
typedef __m256 VecMask;

INLINE Vec vec_splat(float x) {
    return _mm256_set1_ps(x);
}

INLINE Vec vec_splat_pair(double pair) {
    return (Vec)_mm256_set1_pd(pair);
}

INLINE Vec vec_load(const float *from) {
    return _mm256_loadu_ps(from);
}

INLINE void vec_store(float *to, Vec v) {
    _mm256_storeu_ps(to, v);
}

INLINE __m256i first_lanes(int count) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

INLINE Vec vec_load_part(const float *from, int count) {
    return _mm256_maskload_ps(from, first_lanes(count));
}

INLINE void vec_store_part(float *to, Vec v, int count) {
    _mm256_maskstore_ps(to, first_lanes(count), v);
}

INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return _mm256_fmadd_ps(a, b, c);
}

INLINE Vec vec_min(Vec a, Vec b) {
    return _mm256_min_ps(a, b);
}

INLINE Vec vec_max(Vec a, Vec b) {
    return _mm256_max_ps(a, b);
}

INLINE Vec vec_abs(Vec v) {
    return _mm256_andnot_ps(_mm256_set1_ps(-0.0F), v);
}

INLINE Vec vec_sqrt(Vec v) {
    return _mm256_sqrt_ps(v);
}

INLINE float vec_sum(Vec v) {
    __m128 half = _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
    return (half[0] + half[2]) + (half[1] + half[3]);
}

INLINE Vec vec_add_pairs(Vec a, Vec b) {
    return (Vec)_mm256_permute4x64_pd((__m256d)_mm256_hadd_ps(a, b), _MM_SHUFFLE(3, 1, 2, 0));
}

INLINE Vec vec_scale(Vec v, Vec n) {
    __m256i exponent = _mm256_add_epi32(_mm256_cvtps_epi32(n), _mm256_set1_epi32(127));
    return v * _mm256_castsi256_ps(_mm256_slli_epi32(exponent, 23));
}

INLINE VecMask vec_less(Vec a, Vec b) {
    return _mm256_cmp_ps(a, b, _CMP_LT_OQ);
}

INLINE VecMask vec_equal(Vec a, Vec b) {
    return _mm256_cmp_ps(a, b, _CMP_EQ_OQ);
}

INLINE Vec vec_select(VecMask mask, Vec if_true, Vec if_false) {
    return _mm256_blendv_ps(if_false, if_true, mask);
}
