// NEON on 64-bit ARM. vector.h describes the operations.
#pragma once

#include <arm_neon.h>

#define ISA_NAME "neon"
#define PER_ISA(name) name##_neon
#define VEC_WIDTH 4
#define VEC_REGISTERS 32

typedef float32x4_t Vec;
typedef uint32x4_t VecMask;

INLINE Vec vec_splat(float x) {
    return vdupq_n_f32(x);
}

INLINE Vec vec_splat_pair(double pair) {
    return (Vec)vdupq_n_f64(pair);
}

INLINE Vec vec_load(const float *from) {
    return vld1q_f32(from);
}

INLINE void vec_store(float *to, Vec v) {
    vst1q_f32(to, v);
}

#include "kernels/vector/lanes.h"

INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return vfmaq_f32(c, a, b);
}

// NEON's own minimum and maximum treat NaN otherwise.
INLINE Vec vec_min(Vec a, Vec b) {
    return vbslq_f32(vcltq_f32(a, b), a, b);
}

INLINE Vec vec_max(Vec a, Vec b) {
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}

INLINE Vec vec_abs(Vec v) {
    return vabsq_f32(v);
}

INLINE Vec vec_sqrt(Vec v) {
    return vsqrtq_f32(v);
}

INLINE float vec_sum(Vec v) {
    return vaddvq_f32(v);
}

INLINE Vec vec_add_pairs(Vec a, Vec b) {
    return vpaddq_f32(a, b);
}

INLINE Vec vec_scale(Vec v, Vec n) {
    return v * vreinterpretq_f32_s32(vshlq_n_s32(vaddq_s32(vcvtnq_s32_f32(n), vdupq_n_s32(127)), 23));
}

INLINE VecMask vec_less(Vec a, Vec b) {
    return vcltq_f32(a, b);
}

INLINE VecMask vec_equal(Vec a, Vec b) {
    return vceqq_f32(a, b);
}

INLINE Vec vec_select(VecMask mask, Vec if_true, Vec if_false) {
    return vbslq_f32(mask, if_true, if_false);
}
