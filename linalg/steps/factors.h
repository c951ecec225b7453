/* Around a dense factorisation: scaling, pivots, and the estimate of its condition. Arrays with a
 * number per row or column hold n for each member of the batch. */
#ifndef LINALG_STEPS_FACTORS_H
#define LINALG_STEPS_FACTORS_H

#include "linalg/steps/arrays.h"

/* Counts the entries of each column that speak against each kind of structure. */
struct mirror {
    struct la_view a;
    double tolerance;
};
enum {
    STRUCTURE_BELOW,
    STRUCTURE_ABOVE,
    STRUCTURE_UNMATCHED,
    STRUCTURE_NONPOSITIVE,
    STRUCTURE_TOTALS
};

struct diagonal_scales {
    struct la_view a;
    double *scales;
};

struct scale_choice {
    const double *sizes; /* from column_sizes */
    double *scales;
};

struct scaling {
    struct la_view a;
    const double *row_scales, *col_scales;
};

struct swaps {
    int64_t n;
    const int32_t *pivots;
    int32_t *sources; /* the row of A that became each row of the factors, */
    int32_t *targets; /* and the other way round */
};

struct pivot_review {
    double small;
    int32_t *failed_at; /* from potrf, if that made the factors */
};
enum { PIVOTS_SMALL, PIVOTS_FIRST_ZERO, PIVOTS_TOTALS };

struct fitness {
    const double *pivot_review;
    const double *conditions; /* NULL until they are estimated */
    double epsilon;
};

/* Row i is to_scales[i] from_scales[p] from[p], with p = order[i]. Every pointer may be NULL. */
struct reordering {
    struct la_view from;
    struct la_view addend;
    const int32_t *order;
    const double *from_scales, *to_scales;
    const double *pivot_review; /* a member with a zero pivot gets NaN */
    int64_t stride;             /* of the arrays: n, or 0 if one matrix serves every member */
};

/* Hager's estimate of the 1-norm of an inverse, from two starting vectors at once. */
struct estimate {
    struct la_view y;
    const double *sizes;   /* of y's columns */
    double *peaks;         /* where each column of y is largest */
    const double *a_norms; /* of each member */
    double *conditions;
};
enum { ESTIMATE_STARTS = 2 };

struct scaled_norm {
    const double *sizes;
    int64_t n;
    bool scaled;
};

#define FACTOR_STEPS(X)                                            \
    X(COLUMNS, structure_count, mirror, 4, 0, no_end)              \
    X(VECTOR, scales_from_diagonal, diagonal_scales, 0, 0, no_end) \
    X(MAP, factors_scale, scaling, 0, 0, no_end)                   \
    X(COLUMNS, pivots_review, pivot_review, 1, 1, no_end)          \
    X(MAP, rows_reorder, reordering, 0, 0, no_end)                 \
    X(MAP, estimate_start, estimate, 0, 0, no_end)                 \
    X(MAP, estimate_signs, estimate, 0, 0, no_end)                 \
    X(COLUMNS, estimate_find_peak, estimate, 0, 1, no_end)         \
    X(MAP, estimate_unit_vector, estimate, 0, 0, no_end)

#define FACTOR_UNTYPED_STEPS(X)                          \
    X(VECTOR, scales_choose, scale_choice, 0, 1, no_end) \
    X(VECTOR, swaps_trace, swaps, 0, 0, no_end)          \
    X(COLUMNS, scaled_norm, scaled_norm, 0, 1, no_end)   \
    X(VECTOR, estimate_record, estimate, 0, 0, no_end)   \
    X(VECTOR, factors_find_unfit, fitness, 0, 1, no_end)

LA_INLINE bool factors_are_fit(const struct fitness *v, int64_t member)
{
    return first_position(v->pivot_review[member * PIVOTS_TOTALS + PIVOTS_FIRST_ZERO]) < 0 &&
           !(v->conditions && v->conditions[member] * v->epsilon > 1);
}

#endif
#ifdef T

LA_INLINE void FN(structure_count)(const struct mirror *v, T a, int64_t i, int64_t j, int64_t k,
                                   double *acc)
{
    if (i < j)
        return;
    T image = FN(at)(&v->a, j, i, k);

    acc[STRUCTURE_BELOW] += i > j && FN(abs)(a) != 0;
    acc[STRUCTURE_ABOVE] += i > j && FN(abs)(image) != 0;
    acc[STRUCTURE_UNMATCHED] += FN(abs)(a - FN(conj)(image)) > v->tolerance * FN(abs)(a);
    acc[STRUCTURE_NONPOSITIVE] += i == j && !(RE(a) > 0);
}

LA_INLINE void FN(scales_from_diagonal)(const struct diagonal_scales *v, const struct la_scalars *s,
                                        int64_t at, double *acc)
{
    int64_t i = at % v->a.rows;

    v->scales[at] = unit_scale(sqrt(FN(abs)(FN(at)(&v->a, i, i, at / v->a.rows))));
}

LA_INLINE void FN(factors_find_unfit)(const struct fitness *v, const struct la_scalars *s,
                                      int64_t k, double *acc)
{
    if (!factors_are_fit(v, k))
        keep_first(&acc[0], k);
}

LA_INLINE void FN(scales_choose)(const struct scale_choice *v, const struct la_scalars *s,
                                 int64_t i, double *acc)
{
    double largest = v->sizes[i * SIZE_TOTALS + SIZE_MAX_ABS];

    v->scales[i] = unit_scale(largest);
    keep_larger(&acc[0], largest);
}

LA_INLINE T FN(factors_scale)(const struct scaling *v, int64_t i, int64_t j, int64_t k)
{
    W a = FN(at)(&v->a, i, j, k);

    return (T)(v->col_scales[k * v->a.cols + j] * (v->row_scales[k * v->a.rows + i] * a));
}

/* Undoes the swaps for one row. Quadratic over all rows, but parallel, and small beside getrf. */
LA_INLINE void FN(swaps_trace)(const struct swaps *v, const struct la_scalars *s, int64_t at,
                               double *acc)
{
    int32_t i = (int32_t)(at % v->n);
    const int32_t *pivots = v->pivots + (at - i);
    int32_t row = pivots[i] - 1;

    for (int32_t swap = i - 1; swap >= 0; swap--)
        row = row == pivots[swap] - 1 ? swap : row;
    v->sources[at] = row;
    v->targets[at - i + row] = i;
}

LA_INLINE void FN(pivots_review)(const struct pivot_review *v, T pivot, int64_t i, int64_t j,
                                 int64_t k, double *acc)
{
    acc[PIVOTS_SMALL] += !(FN(abs)(pivot) >= v->small);
    /* Only an indefinite matrix makes potrf overflow, and not every potrf stops at a NaN. */
    if (v->failed_at ? v->failed_at[k] == i + 1 || !FN(is_finite)(pivot) : FN(abs)(pivot) == 0)
        keep_first(&acc[PIVOTS_FIRST_ZERO], i);
}

LA_INLINE T FN(rows_reorder)(const struct reordering *v, int64_t i, int64_t j, int64_t k)
{
    int64_t member = k * v->stride, p = v->order ? v->order[member + i] : i;
    W x = FN(at)(&v->from, p, j, k);

    if (v->from_scales)
        x = v->from_scales[member + p] * x;
    if (v->to_scales)
        x = v->to_scales[member + i] * x;
    if (v->addend.values)
        x = x + (W)FN(at)(&v->addend, i, j, k);
    if (v->pivot_review &&
        first_position(v->pivot_review[(v->stride ? k : 0) * PIVOTS_TOTALS + PIVOTS_FIRST_ZERO]) >=
            0)
        x = WIDE(NAN, NAN);
    return (T)x;
}

/* Both have 1-norm 1: a constant, and Higham's alternating ramp for what that misses. */
LA_INLINE T FN(estimate_start)(const struct estimate *v, int64_t i, int64_t j, int64_t k)
{
    double n = (double)v->y.rows, ramp = (1 + ((double)i + 0.5) / n) / 1.5;

    return (T)(R)((j == 0 ? 1 : i % 2 ? -ramp : ramp) / n);
}

LA_INLINE T FN(estimate_signs)(const struct estimate *v, int64_t i, int64_t j, int64_t k)
{
    W y = FN(at)(&v->y, i, j, k);

    return FN(abs)(y) > DBL_MIN ? (T)(1 / FN(abs)(y) * y) : (T)1;
}

LA_INLINE void FN(estimate_find_peak)(const struct estimate *v, T y, int64_t i, int64_t j,
                                      int64_t k, double *acc)
{
    if (FN(abs)(y) >= v->sizes[(k * ESTIMATE_STARTS + j) * SIZE_TOTALS + SIZE_MAX_ABS])
        keep_first(&acc[0], i);
}

LA_INLINE T FN(estimate_unit_vector)(const struct estimate *v, int64_t i, int64_t j, int64_t k)
{
    return (T)(R)(i == first_position(v->peaks[k * ESTIMATE_STARTS + j]));
}

LA_INLINE void FN(scaled_norm)(const struct scaled_norm *v, T scale, int64_t i, int64_t j,
                               int64_t k, double *acc)
{
    keep_larger(&acc[0],
                (v->scaled ? RE(scale) : 1) * v->sizes[(k * v->n + i) * SIZE_TOTALS + SIZE_SUM]);
}

/* Every |inv(A) x|_1 with |x|_1 = 1 is a lower bound; keep the best. */
LA_INLINE void FN(estimate_record)(const struct estimate *v, const struct la_scalars *s, int64_t k,
                                   double *acc)
{
    for (int j = 0; j < ESTIMATE_STARTS; j++) {
        double bound = v->a_norms[k] * v->sizes[(k * ESTIMATE_STARTS + j) * SIZE_TOTALS + SIZE_SUM];

        keep_larger(&v->conditions[k], is_finite(bound) ? bound : INFINITY);
    }
}

#endif
