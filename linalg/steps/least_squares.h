/* Dense least squares: the rank, and the check of the answer. */
#ifndef LINALG_STEPS_LEAST_SQUARES_H
#define LINALG_STEPS_LEAST_SQUARES_H

#include "linalg/steps/direct.h"

struct rank_cut {
    double rcond;
    int64_t n;
    const double *r_squares, *inverse_squares; /* of each member's R and inv(R) */
    struct la_view s;                          /* descending; no values if the rank is full */
    struct la_view z;
    int32_t *ranks;
};

struct fit_verdict {
    const double *checks; /* from direct_residual */
    int32_t *statuses;    /* both optional */
    double *residuals;
};
enum { FIT_RESIDUAL, FIT_BACKWARD_ERROR, FIT_FIRST_FAILURE };

#define LEAST_SQUARES_STEPS(X)                      \
    X(COLUMNS, squares_sum, rank_cut, 1, 0, no_end) \
    X(VECTOR, rank_count, rank_cut, 0, 1, no_end)   \
    X(MAP, rank_divide, rank_cut, 0, 0, no_end)

#define LEAST_SQUARES_UNTYPED_STEPS(X)            \
    X(VECTOR, rank_doubt, rank_cut, 1, 0, no_end) \
    X(VECTOR, fit_judge, fit_verdict, 0, 3, no_end)

#endif
#ifdef T

LA_INLINE void FN(squares_sum)(const struct rank_cut *v, T a, int64_t i, int64_t j, int64_t k,
                               double *acc)
{
    acc[0] += FN(inner)(a, a);
}

/* The product of the Frobenius norms bounds the condition number from above. */
LA_INLINE void FN(rank_doubt)(const struct rank_cut *v, const struct la_scalars *s, int64_t k,
                              double *acc)
{
    acc[0] += !(sqrt(v->r_squares[k] * v->inverse_squares[k]) * v->rcond < 0.5);
}

/* The total is the least rank, as a first position. */
LA_INLINE void FN(rank_count)(const struct rank_cut *v, const struct la_scalars *s, int64_t k,
                              double *acc)
{
    const R *values = (const R *)v->s.values;
    int64_t rank = v->n;

    while (values && rank && !(values[k * v->n + rank - 1] > v->rcond * values[k * v->n]))
        rank--;
    v->ranks[k] = (int32_t)rank;
    keep_first(&acc[0], rank);
}

LA_INLINE T FN(rank_divide)(const struct rank_cut *v, int64_t i, int64_t j, int64_t k)
{
    if (i >= v->ranks[k])
        return (T)0;
    return (T)(1.0 / ((const R *)v->s.values)[k * v->n + i] * (W)FN(at)(&v->z, i, j, k));
}

LA_INLINE void FN(fit_judge)(const struct fit_verdict *v, const struct la_scalars *s,
                             int64_t system, double *acc)
{
    const double *check = v->checks + system * DIRECT_TOTALS;
    struct la_quality x = { norm_of(check + DIRECT_R_NORM), norm_of(check + DIRECT_B_NORM),
                            check[DIRECT_BACKWARD_ERROR] };
    double residual = relative_residual(x);
    bool sound = residual <= 1.01; /* x = 0 gives 1 */

    keep_larger(&acc[FIT_RESIDUAL], residual);
    keep_larger(&acc[FIT_BACKWARD_ERROR], x.backward_error);
    if (!sound)
        keep_first(&acc[FIT_FIRST_FAILURE], system);
    if (v->statuses)
        v->statuses[system] = sound ? GPULA_OK : GPULA_INACCURATE;
    if (v->residuals)
        v->residuals[system] = residual;
}

#endif
