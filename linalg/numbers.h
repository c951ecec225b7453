/* Arithmetic that is valid as both C and CUDA. */
#ifndef LINALG_NUMBERS_H
#define LINALG_NUMBERS_H

#include "proto/array.h"

#include <float.h>
#include <math.h>
#include <string.h>

typedef double f64;
typedef float f32;

#define LA_PRAGMA(text) _Pragma(#text)
#ifdef __CUDACC__
#define LA_INLINE static __host__ __device__ __forceinline__
#define LA_UNROLL(times) LA_PRAGMA(unroll times)
/* c128, c64, RE, IM and LA_COMPLEX come from cuda/complex.cuh. */
#else
#define LA_INLINE static inline __attribute__((always_inline, unused))
#define LA_UNROLL(times) LA_PRAGMA(GCC unroll times)
typedef double _Complex c128;
typedef float _Complex c64;
#define RE(x) ((double)__real__(x))
#define IM(x) ((double)__imag__(x))
#define LA_COMPLEX(re, im) __builtin_complex((double)(re), (double)(im))
#endif

/* A scalar of any type, on its way to a step. */
struct la_number {
    double re, im;
};

LA_INLINE bool type_is_single(gpula_type type)
{
    return type == GPULA_F32 || type == GPULA_C64;
}

LA_INLINE double type_epsilon(gpula_type type)
{
    return type_is_single(type) ? FLT_EPSILON : DBL_EPSILON;
}

LA_INLINE gpula_type type_wide(gpula_type type)
{
    return type == GPULA_C128 || type == GPULA_C64 ? GPULA_C128 : GPULA_F64;
}

LA_INLINE gpula_type type_real(gpula_type type)
{
    return type_is_single(type) ? GPULA_F32 : GPULA_F64;
}

LA_INLINE bool is_finite(double x)
{
    return fabs(x) <= DBL_MAX;
}

/* Unlike fmax, this keeps a NaN, so that a bad value cannot pass for a small one. */
LA_INLINE double larger(double a, double b)
{
    return b > a || b != b ? b : a;
}

LA_INLINE void keep_larger(double *most, double x)
{
    *most = larger(*most, x);
}

/* Finds the first position of something as a maximum, which starts at minus infinity. */
LA_INLINE void keep_first(double *most, int64_t position)
{
    keep_larger(most, -(double)position);
}

/* -1 if keep_first was never called. */
LA_INLINE int64_t first_position(double most)
{
    return is_finite(most) ? (int64_t)-most : -1;
}

/* The power of two that brings x near 1. Multiplying by it rounds nothing. */
LA_INLINE double unit_scale(double x)
{
    uint64_t bits, exponent;

    memcpy(&bits, &x, sizeof bits);
    exponent = bits >> 52 & 0x7ff;
    bits = (2046 - MIN(exponent, 2045)) << 52;
    if (x > 0)
        memcpy(&x, &bits, sizeof x);
    return x > 0 ? x : 1;
}

/* A 2-norm in one pass that neither overflows nor underflows: tiny, ordinary and huge values each
 * have their own sum of squares (J. L. Blue, ACM TOMS 4(1), 1978). */
enum { NORM_SUMS = 3 };

LA_INLINE void norm_add(double *sums, double x)
{
    bool tiny = fabs(x)<0x1p-480, huge = fabs(x)> 0x1p480;
    double scaled = x * (tiny ? 0x1p600 : huge ? 0x1p-600 : 1), square = scaled * scaled;

    sums[0] += tiny ? square : 0;
    sums[1] += tiny || huge ? 0 : square;
    sums[2] += huge ? square : 0;
}

LA_INLINE double norm_of(const double *sums)
{
    if ((sums[0] == 0 && sums[2] == 0) || sums[1] != sums[1]) /* hypot lets Inf hide a NaN */
        return sqrt(sums[1]);
    return hypot(hypot(sqrt(sums[0]) * 0x1p-600, sqrt(sums[1])), sqrt(sums[2]) * 0x1p600);
}

/* In [-1, 1), and the same on every back end. */
LA_INLINE double noise(uint64_t key)
{
    key = (key + 1) * 0x9e3779b97f4a7c15;
    key = (key ^ key >> 32) * 0xd6e8feb86659fd93;
    return (double)((key ^ key >> 32) & 0xffffffff) * 0x1p-31 - 1;
}

#endif
