// Vectors of floats, for the sources in src/kernels/simd. The build names the instruction set in
// VECTOR_HEADER.
//
// Each instruction set supplies the same names:
//
//   Vec, VEC_WIDTH, VEC_REGISTERS      + - * / and negation work on a Vec as they do on a float
//   vec_splat(x), vec_load(p), vec_store(p, v)                  memory need not be aligned
//   vec_splat_pair(pair)               two floats, held as the bits of a double, in every two lanes
//   vec_load_part(p, n), vec_store_part(p, v, n)                0 <= n <= VEC_WIDTH; other lanes load as zero
//   vec_fma(a, b, c)                   a * b + c, rounded once where the processor can
//   vec_min(a, b), vec_max(a, b)       a < b ? a : b and a > b ? a : b, so b if either is NaN
//   vec_abs(v), vec_sqrt(v), vec_sum(v)
//   vec_add_pairs(a, b)                the sums of neighbouring lanes: those of a, then those of b
//   vec_scale(v, n)                    v * 2^n, for whole n from -126 to 128; 2^128 may count as infinite
//   VecMask, vec_less(a, b), vec_equal(a, b), vec_select(mask, if_true, if_false)
//
// One that defines VEC_HAS_FLOOR_SCALE has two more:
//
//   vec_fraction(v)                    v - floor(v)
//   vec_scale_floor(v, t)              v * 2^floor(t), for any t
#pragma once

#include <stddef.h>
#include <string.h>

// For functions whose loops unroll, and whose branches go, once their arguments are constants.
#define INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 32")

#ifndef VECTOR_HEADER // as for an editor or a linter
#define VECTOR_HEADER "kernels/vector/baseline.h"
#endif
#include VECTOR_HEADER

INLINE Vec vec_zero(void) {
    return vec_splat(0);
}

// As many of `count` floats as a vector holds. The count may be negative.
INLINE Vec vec_load_upto(const float *from, ptrdiff_t count) {
    if (count >= VEC_WIDTH)
        return vec_load(from);
    return count > 0 ? vec_load_part(from, (int)count) : vec_zero();
}

INLINE void vec_store_upto(float *to, Vec v, ptrdiff_t count) {
    if (count >= VEC_WIDTH)
        vec_store(to, v);
    else if (count > 0)
        vec_store_part(to, v, (int)count);
}

// A NaN stays.
INLINE Vec vec_clamp(Vec v, float low, float high) {
    return vec_min(vec_splat(high), vec_max(vec_splat(low), v));
}
