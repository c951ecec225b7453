/* The check of a direct solve. A system is one column of one member. */
#ifndef LINALG_STEPS_DIRECT_H
#define LINALG_STEPS_DIRECT_H

#include "linalg/goal.h"
#include "linalg/steps/factors.h"

/* One column of x against the columns of A's transpose; or where a sparse product goes. */
struct wide_dot {
    struct la_view x;
};

struct direct_check {
    struct la_view ax; /* in W */
    struct la_view r;
    const double *row_sizes, *x_sizes; /* from column_sizes */
    int64_t stride;                    /* of row_sizes: n, or 0 */
};
enum { DIRECT_R_NORM = 0, DIRECT_B_NORM = 3, DIRECT_BACKWARD_ERROR = 6, DIRECT_TOTALS };

struct direct_verdict {
    struct la_goal goal;
    struct fitness fitness;
    gpula_status failure; /* of a factorisation that met a bad pivot */
    int64_t systems_per_matrix;
    const double *checks;
    int32_t *statuses;
    double *residuals;
};
enum {
    VERDICT_SHORT_OF_GOAL,
    VERDICT_INACCURATE,
    VERDICT_DOUBTFUL,
    VERDICT_RESIDUAL,
    VERDICT_BACKWARD_ERROR,
    VERDICT_FIRST_FAILURE,
    VERDICT_TOTALS
};

#define DIRECT_STEPS(X)                                       \
    X(COLUMNS, wide_dot, wide_dot, 1 + IS_COMPLEX, 0, no_end) \
    X(WIDE_PRODUCT, wide_store, wide_dot, 0, 0, no_end)       \
    X(COLUMNS, direct_residual, direct_check, 6, 1, no_end)

#define DIRECT_UNTYPED_STEPS(X) X(VECTOR, direct_judge, direct_verdict, 3, 3, no_end)

#endif
#ifdef T

LA_INLINE void FN(wide_dot)(const struct wide_dot *v, T a, int64_t i, int64_t j, int64_t k,
                            double *acc)
{
    W product = (W)a * (W)FN(at)(&v->x, i, 0, k);

    acc[0] += RE(product);
    if (IS_COMPLEX)
        acc[IS_COMPLEX] += IM(product);
}

LA_INLINE void FN(wide_store)(const struct wide_dot *v, const struct la_scalars *s, int64_t i, W ax,
                              double *acc)
{
    ((W *)v->x.values)[i] = ax;
}

LA_INLINE void FN(direct_residual)(const struct direct_check *v, T b, int64_t i, int64_t j,
                                   int64_t k, double *acc)
{
    W r = (W)b - ((const W *)v->ax.values)[view_index(&v->ax, i, j, k)];
    double row_norm = v->row_sizes[(k * v->stride + i) * SIZE_TOTALS + SIZE_SUM];
    double x_max = v->x_sizes[(k * v->r.cols + j) * SIZE_TOTALS + SIZE_MAX_ABS];

    FN(norm_add)(&acc[DIRECT_R_NORM], r);
    FN(norm_add)(&acc[DIRECT_B_NORM], b);
    keep_larger(&acc[DIRECT_BACKWARD_ERROR],
                row_backward_error(FN(abs)(r), row_norm, x_max, FN(abs)(b)));
    VEC(v->r.values)[view_index(&v->r, i, j, k)] = (T)r;
}

LA_INLINE void FN(direct_judge)(const struct direct_verdict *v, const struct la_scalars *s,
                                int64_t system, double *acc)
{
    int64_t matrix = system / v->systems_per_matrix;
    const double *check = v->checks + system * DIRECT_TOTALS;
    const double *pivots = v->fitness.pivot_review + matrix * PIVOTS_TOTALS;
    struct la_quality x = { norm_of(check + DIRECT_R_NORM), norm_of(check + DIRECT_B_NORM),
                            larger(0, check[DIRECT_BACKWARD_ERROR]) };
    double residual = relative_residual(x);
    gpula_status status =
        first_position(pivots[PIVOTS_FIRST_ZERO]) < 0 ? GPULA_SINGULAR : v->failure;

    if (factors_are_fit(&v->fitness, matrix)) {
        bool met = goal_met(&v->goal, x);

        status = met || goal_at_rounding(&v->goal, x) ? GPULA_OK : GPULA_INACCURATE;
        acc[VERDICT_SHORT_OF_GOAL] += !met;
        acc[VERDICT_INACCURATE] += status == GPULA_INACCURATE;
        acc[VERDICT_DOUBTFUL] +=
            pivots[PIVOTS_SMALL] > 0 || !(residual * residual <= v->fitness.epsilon);
    }
    keep_larger(&acc[VERDICT_RESIDUAL], residual);
    keep_larger(&acc[VERDICT_BACKWARD_ERROR], x.backward_error);
    if (status != GPULA_OK)
        keep_first(&acc[VERDICT_FIRST_FAILURE], system);
    v->statuses[system] = status;
    v->residuals[system] = residual;
}

#endif
