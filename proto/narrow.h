/* The 16- and 8-bit floating-point types, to and from float. Valid as both C and CUDA. */
#ifndef PROTO_NARROW_H
#define PROTO_NARROW_H

#include "proto/array.h"

#include <string.h>

#ifdef __CUDACC__
#define NARROW_INLINE static __host__ __device__ __forceinline__
#else
#define NARROW_INLINE static inline
#endif

/* Codes are without the sign. e4m3 has no infinity: what is past its range becomes NaN. */
struct narrow {
    int bits, mantissa_bits, bias;
    uint32_t largest, nan;
};

static inline struct narrow narrow_of(gpula_type type)
{
    static const struct narrow formats[] = {
        { 16, 10, 15, 0x7bff, 0x7e00 }, /* f16 */
        { 16, 7, 127, 0x7f7f, 0x7fc0 }, /* bf16 */
        { 8, 3, 7, 0x7e, 0x7f },        /* f8e4m3 */
        { 8, 2, 15, 0x7b, 0x7e },       /* f8e5m2 */
    };

    return formats[type - GPULA_F16];
}

NARROW_INLINE uint32_t bits_of_float(float x)
{
    uint32_t bits;

    memcpy(&bits, &x, sizeof bits);
    return bits;
}

NARROW_INLINE float float_of_bits(uint32_t bits)
{
    float x;

    memcpy(&x, &bits, sizeof x);
    return x;
}

NARROW_INLINE float narrow_decode(const struct narrow *f, uint32_t code)
{
    uint32_t sign = code >> (f->bits - 1) << 31, size = code & ((1U << (f->bits - 1)) - 1);
    float rebias = float_of_bits((uint32_t)(254 - f->bias) << 23);
    uint32_t finite = bits_of_float(float_of_bits(size << (23 - f->mantissa_bits)) * rebias);
    uint32_t special = size == f->largest + 1 && size != f->nan ? 0x7f800000 : 0x7fc00000;

    return float_of_bits(sign | (size > f->largest ? special : finite));
}

/* To the nearest, and to even on a tie. */
NARROW_INLINE uint32_t narrow_encode(const struct narrow *f, float x)
{
    uint32_t bits = bits_of_float(x), size = bits & 0x7fffffff, code;
    int shift = 23 - f->mantissa_bits;
    uint32_t least_normal = (uint32_t)(128 - f->bias) << 23;

    if (size < least_normal) { /* adding this leaves the rounded code in the lowest bits */
        uint32_t magic = least_normal + ((uint32_t)shift << 23);

        code = bits_of_float(float_of_bits(size) + float_of_bits(magic)) - magic;
    } else {
        code = size - least_normal + (1U << 23) + (1U << (shift - 1)) - 1 + (size >> shift & 1);
        code = MIN(code >> shift, f->largest + 1);
    }
    return bits >> 31 << (f->bits - 1) | (size > 0x7f800000 ? f->nan : code);
}

/* Rounds to a float whose last bit is set if anything was lost, so that narrow_encode then gives
 * what one rounding would have. */
NARROW_INLINE float round_to_odd(double x)
{
    float nearest = (float)x;
    uint32_t bits = bits_of_float(nearest);

    if ((double)nearest == x || x != x)
        return nearest;
    return float_of_bits((bits - (x > 0 ? nearest > x : nearest < x)) | 1);
}

NARROW_INLINE uint32_t narrow_load(const struct narrow *f, const void *values, int64_t i)
{
    return f->bits == 16 ? ((const uint16_t *)values)[i] : ((const uint8_t *)values)[i];
}

NARROW_INLINE void narrow_store(const struct narrow *f, void *values, int64_t i, uint32_t code)
{
    if (f->bits == 16)
        ((uint16_t *)values)[i] = (uint16_t)code;
    else
        ((uint8_t *)values)[i] = (uint8_t)code;
}

#endif
