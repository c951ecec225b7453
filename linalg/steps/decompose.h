/* Around the decompositions that a caller gets to see: their input, their parts and their status.
 */
#ifndef LINALG_STEPS_DECOMPOSE_H
#define LINALG_STEPS_DECOMPOSE_H

#include "linalg/steps/factors.h"

/* A power of two for each column, or with no column step, for each member. No values means 1. */
struct la_scales {
    const double *values;
    int64_t col_step, member_step;
};

enum la_keep { KEEP_ALL, KEEP_UPPER, KEEP_LOWER, KEEP_UNIT_LOWER, KEEP_IDENTITY };

/* A part of a matrix, scaled, with zeros around it. */
struct excerpt {
    struct la_view from;
    enum la_keep keep;
    struct la_scales times, over;
};

/* Writes the lower triangle of a scaled (A + A^H) / 2, and finds the first entry that is not finite
 * or is too far from its image: beside the matrix if there are scales, else beside the diagonal. */
struct hermitian_part {
    struct la_view a, lower;
    struct la_scales scales;
    double tolerance;
    double faint; /* smaller entries off the diagonal become 0 */
};

struct candidates {
    const double *values;
};

struct flags {
    const int32_t *values;
};

struct row_order {
    int64_t rows, swaps;
    const int32_t *pivots;
    int32_t *order;
};

struct member_verdict {
    struct fitness fitness;
    gpula_status failure; /* of a factorisation that met a bad pivot */
    const double *errors; /* optional: in units of what rounding explains at condition number 1 */
    int32_t *statuses;
};

struct reflectors {
    struct la_view packed, q; /* both column-major */
    const void *tau;
};

/* Adds to each entry, with a random sign: a part of itself, and a fixed amount. */
struct dither {
    struct la_view from; /* zeros if it has no values */
    double relative, absolute;
};

#define DECOMPOSE_STEPS(X)                                   \
    X(MAP, excerpt_copy, excerpt, 0, 0, no_end)              \
    X(COLUMNS, hermitian_copy, hermitian_part, 0, 1, no_end) \
    X(MAP, dither_add, dither, 0, 0, no_end)                 \
    X(VECTOR, reflectors_expand, reflectors, 0, 0, no_end)

#define DECOMPOSE_UNTYPED_STEPS(X)                          \
    X(VECTOR, candidates_largest, candidates, 0, 1, no_end) \
    X(VECTOR, flags_count, flags, 1, 0, no_end)             \
    X(VECTOR, row_order_trace, row_order, 0, 0, no_end)     \
    X(VECTOR, members_judge, member_verdict, 0, 1, no_end)

LA_INLINE double scale_at(const struct la_scales *s, int64_t j, int64_t k)
{
    return s->values ? s->values[j * s->col_step + k * s->member_step] : 1;
}

LA_INLINE bool has_bad_pivot(const double *pivot_review, int64_t member)
{
    return first_position(pivot_review[member * PIVOTS_TOTALS + PIVOTS_FIRST_ZERO]) >= 0;
}

#endif
#ifdef T

LA_INLINE T FN(excerpt_copy)(const struct excerpt *v, int64_t i, int64_t j, int64_t k)
{
    if (v->keep == KEEP_IDENTITY || (v->keep == KEEP_UNIT_LOWER && i <= j))
        return (T)(R)(i == j);
    if (v->keep == KEEP_UPPER ? i > j : v->keep == KEEP_LOWER && i < j)
        return (T)0;
    W x = FN(at)(&v->from, i, j, k);
    double scale = scale_at(&v->times, j, k);

    if (!v->over.values)
        return (T)(scale * x);
    int shift = ilogb(scale) - ilogb(scale_at(&v->over, j, k)); /* their ratio may overflow */

    return (T)WIDE(ldexp(RE(x), shift), ldexp(IM(x), shift));
}

LA_INLINE void FN(hermitian_copy)(const struct hermitian_part *v, T a, int64_t i, int64_t j,
                                  int64_t k, double *acc)
{
    T *to = VEC(v->lower.values) + view_index(&v->lower, i, j, k);

    if (i < j) {
        *to = (T)0;
        return;
    }
    double scale = scale_at(&v->scales, 0, k), allowed = v->tolerance;
    W entry = scale * (W)a, gap = scale * (W)FN(conj)(FN(at)(&v->a, j, i, k)) - entry;
    W mean = entry + 0.5 * gap;

    *to = i > j && fabs(RE(mean)) + fabs(IM(mean)) < v->faint ? (T)0 : (T)mean;
    if (RE(gap) == 0 && IM(gap) == 0)
        return;
    if (!v->scales.values)
        allowed *= sqrt(FN(abs)(FN(at)(&v->a, i, i, k))) * sqrt(FN(abs)(FN(at)(&v->a, j, j, k)));
    if (!(FN(abs)(gap) <= allowed))
        keep_first(&acc[0], (k * v->a.cols + j) * v->a.rows + i);
}

LA_INLINE T FN(dither_add)(const struct dither *v, int64_t i, int64_t j, int64_t k)
{
    W x = v->from.values ? FN(at)(&v->from, i, j, k) : (T)0;
    double z = noise((uint64_t)i << 32 | (uint64_t)j) < 0 ? -1 : 1;

    return (T)(x + z * (v->relative * x + WIDE(v->absolute, 0)));
}

/* Column j of Q is H_0 ... H_j e_j, where H_r = I - tau_r v_r v_r^H and v_r starts with a 1. */
LA_INLINE void FN(reflectors_expand)(const struct reflectors *v, const struct la_scalars *s,
                                     int64_t column, double *acc)
{
    int64_t m = v->q.rows, j = column % v->q.cols, k = column / v->q.cols;
    T *x = VEC(v->q.values) + view_index(&v->q, 0, j, k);

    for (int64_t i = 0; i < m; i++)
        x[i] = (T)(R)(i == j);
    for (int64_t r = j; r >= 0; r--) {
        const T *reflector = VEC(v->packed.values) + view_index(&v->packed, 0, r, k);
        W along = x[r];

        for (int64_t i = r + 1; i < m; i++)
            along = along + (W)FN(conj)(reflector[i]) * (W)x[i];
        T step = (T)((W)VEC(v->tau)[k * v->q.cols + r] * along);

        x[r] = x[r] - step;
        for (int64_t i = r + 1; i < m; i++)
            x[i] = x[i] - step * reflector[i];
    }
}

LA_INLINE void FN(candidates_largest)(const struct candidates *v, const struct la_scalars *s,
                                      int64_t i, double *acc)
{
    keep_larger(&acc[0], v->values[i]);
}

LA_INLINE void FN(flags_count)(const struct flags *v, const struct la_scalars *s, int64_t i,
                               double *acc)
{
    acc[0] += v->values[i] != 0;
}

/* Follows one row back through the swaps. A tall matrix has more rows than swaps. */
LA_INLINE void FN(row_order_trace)(const struct row_order *v, const struct la_scalars *s,
                                   int64_t at, double *acc)
{
    const int32_t *pivots = v->pivots + at / v->rows * v->swaps;
    int32_t row = (int32_t)(at % v->rows);

    for (int32_t swap = (int32_t)MIN(row, v->swaps - 1); swap >= 0; swap--) {
        int32_t other = pivots[swap] - 1;

        row = row == swap ? other : row == other ? swap : row;
    }
    v->order[at] = row;
}

LA_INLINE void FN(members_judge)(const struct member_verdict *v, const struct la_scalars *s,
                                 int64_t k, double *acc)
{
    gpula_status status = GPULA_OK;

    if (has_bad_pivot(v->fitness.pivot_review, k))
        status = v->failure;
    else if (!factors_are_fit(&v->fitness, k))
        status = GPULA_SINGULAR;
    else if (v->errors && !(v->errors[k] <= larger(v->fitness.conditions[k], 1)))
        status = GPULA_INACCURATE;
    if (status != GPULA_OK)
        keep_first(&acc[0], k);
    v->statuses[k] = status;
}

#endif
