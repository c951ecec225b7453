/* Between packed real arrays and the narrow types; and splitting floats for TF32 products. */
#ifndef LINALG_STEPS_NARROW_H
#define LINALG_STEPS_NARROW_H

#include "proto/narrow.h"

/* Step i takes a group of elements, so that its loads are in flight together and it moves the
 * narrow ones as whole words. Both arrays start at an allocation. */
struct narrowing {
    struct narrow format;
    int64_t count;
    void *narrow, *wide;
};
enum { NARROW_GROUP = 4 };

/* The step's value is the high part. Columns past those of `from` are zeros. */
struct splitting {
    struct la_view from, low;
};

#define NARROW_STEPS(X)                               \
    X(VECTOR, narrow_pack, narrowing, 0, 0, no_end)   \
    X(VECTOR, narrow_unpack, narrowing, 0, 0, no_end) \
    X(MAP, tf32_split, splitting, 0, 0, no_end)

/* Rounds to the 11 bits of TF32, unless that would overflow. */
LA_INLINE double tf32_high(double x)
{
    uint32_t bits = bits_of_float((float)x);
    float high = float_of_bits((bits + 0x1000) & ~0x1fffU);

    if (!is_finite(x))
        return x;
    if (!is_finite(high))
        high = float_of_bits(bits & ~0x1fffU);
    return high;
}

#endif
#ifdef T

LA_INLINE uint32_t FN(narrow_code)(const struct narrowing *v, T x)
{
    return narrow_encode(&v->format,
                         sizeof(R) == sizeof(float) ? (float)RE(x) : round_to_odd(RE(x)));
}

struct __attribute__((aligned(16), may_alias)) FN(group) {
    T at[NARROW_GROUP];
};

LA_INLINE void FN(narrow_pack)(const struct narrowing *v, const struct la_scalars *s, int64_t i,
                               double *acc)
{
    struct FN(group) group;
    uint64_t word = 0;

    if ((i + 1) * NARROW_GROUP > v->count) {
        for (int64_t at = i * NARROW_GROUP; at < v->count; at++)
            narrow_store(&v->format, v->narrow, at, FN(narrow_code)(v, VEC(v->wide)[at]));
        return;
    }
    group = ((const struct FN(group) *)v->wide)[i];
    for (int g = 0; g < NARROW_GROUP; g++)
        word |= (uint64_t)FN(narrow_code)(v, group.at[g]) << g * v->format.bits;
    if (v->format.bits == 16)
        ((uint64_t *)v->narrow)[i] = word;
    else
        ((uint32_t *)v->narrow)[i] = (uint32_t)word;
}

LA_INLINE void FN(narrow_unpack)(const struct narrowing *v, const struct la_scalars *s, int64_t i,
                                 double *acc)
{
    struct FN(group) group;
    uint64_t word;

    if ((i + 1) * NARROW_GROUP > v->count) {
        for (int64_t at = i * NARROW_GROUP; at < v->count; at++)
            VEC(v->wide)
        [at] = (T)(R)narrow_decode(&v->format, narrow_load(&v->format, v->narrow, at));
        return;
    }
    word =
        v->format.bits == 16 ? ((const uint64_t *)v->narrow)[i] : ((const uint32_t *)v->narrow)[i];
    for (int g = 0; g < NARROW_GROUP; g++) {
        uint32_t code = (uint32_t)(word >> g * v->format.bits) & ((1U << v->format.bits) - 1);

        group.at[g] = (T)(R)narrow_decode(&v->format, code);
    }
    ((struct FN(group) *)v->wide)[i] = group;
}

LA_INLINE T FN(tf32_split)(const struct splitting *v, int64_t i, int64_t j, int64_t k)
{
    T x = j < v->from.cols ? FN(at)(&v->from, i, j, k) : (T)0;
    T high = (T)WIDE(tf32_high(RE(x)), tf32_high(IM(x)));

    VEC(v->low.values)[view_index(&v->low, i, j, k)] = FN(is_finite)(x) ? x - high : (T)0;
    return high;
}

#endif
