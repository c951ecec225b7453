/* How far factors can be trusted. */
#include "linalg/dense/factors.h"

#include "linalg/dense/dense.h"
#include "linalg/sparse_lu/sparse_lu.h"

#include <inttypes.h>
#include <stdio.h>

static void apply_inverse(struct la_queue *q, const struct la_factors *f, bool as_given,
                          gpula_transpose op, const struct estimate *v, double *sizes)
{
    if (as_given)
        la_factors_solve(q, f, op, v->y, v->y, false);
    else
        la_factors_substitute(q, f, op, v->y); /* P changes no 1-norm */
    column_sizes(q, v->y, &(struct weighting){ 0 }, sizes);
}

/* W. W. Hager, SIAM J. Sci. Stat. Comput. 5(2), 1984. */
void la_factors_estimate(struct la_queue *q, const struct la_factors *f, bool as_given,
                         double *conditions)
{
    enum { ROUNDS = 2 };
    struct la_memory mark = q->scratch;
    int64_t n = f->a.rows, batch = f->a.batch;
    double *a_norms = la_scratch(q, batch, sizeof *a_norms);
    double *sizes = la_scratch(q, batch * ESTIMATE_STARTS * SIZE_TOTALS, sizeof *sizes);
    struct estimate v = {
        .y = la_scratch_matrix(q, f->a.type, GPULA_COL_MAJOR, n, ESTIMATE_STARTS, batch),
        .sizes = sizes,
        .peaks = la_scratch(q, batch * ESTIMATE_STARTS, sizeof(double)),
        .a_norms = a_norms,
        .conditions = conditions,
    };

    scaled_norm(
        q, view_packed(f->col_scales, GPULA_F64, GPULA_COL_MAJOR, n, 1, batch),
        &(struct scaled_norm){ as_given ? la_column_sizes(q, f->a) : f->col_sizes, n, !as_given },
        a_norms);
    la_zero(q, conditions, (size_t)batch * sizeof(double));
    estimate_start(q, v.y, &v);
    for (int round = 0; n; round++) {
        apply_inverse(q, f, as_given, GPULA_AS_IS, &v, sizes);
        estimate_record(la_each(q, LA_UNTYPED, batch), &v);
        if (round == ROUNDS)
            break;
        estimate_signs(q, v.y, &v);
        apply_inverse(q, f, as_given, GPULA_ADJOINT, &v, sizes);
        estimate_find_peak(q, v.y, &v, v.peaks);
        estimate_unit_vector(q, v.y, &v);
    }
    la_scratch_rewind(q, mark);
}

void la_factors_judge(struct la_queue *q, struct la_factors *f, struct la_memory *memory,
                      gpula_report *report)
{
    const double *total;
    struct error why;
    int64_t member;

    if (!f->conditions) {
        f->conditions = la_alloc(q, memory, (size_t)f->a.batch * sizeof *f->conditions);
        la_factors_estimate(q, f, false, f->conditions);
    }
    factors_find_unfit(
        la_each(q, LA_UNTYPED, f->a.batch),
        &(struct fitness){ f->pivot_review, f->conditions, type_epsilon(f->a.type) });
    total = la_totals(q);
    report->method = f->method;
    report->precond = GPULA_PRECOND_NONE;
    member = total ? first_position(total[0]) : -1;
    if (member < 0)
        return;
    report->status = la_factors_explain(q, f, member, &why);
    if (f->a.batch > 1)
        error_set(&why, why.status, "member %" PRId64 ": %s", member, why.message);
    memcpy(report->message, why.message, sizeof why.message);
}

gpula_status la_factors_explain(struct la_queue *q, const struct la_factors *f, int64_t member,
                                struct error *why)
{
    double failure = 0, condition = 0;
    int64_t pivot;

    if (f->sparse_lu && f->sparse_lu->structural_rank < f->a.rows)
        return error_set(why, GPULA_SINGULAR,
                         "the matrix is singular whatever its values: its nonzero entries allow a "
                         "rank of %" PRId32 " at most, out of %" PRId64,
                         f->sparse_lu->structural_rank, f->a.rows);
    if (f->conditions)
        la_copy(q, &condition, f->conditions + member, sizeof condition);
    la_read(q, &failure, f->pivot_review + member * PIVOTS_TOTALS + PIVOTS_FIRST_ZERO,
            sizeof failure);
    pivot = first_position(failure);
    if (pivot < 0)
        return error_set(why, GPULA_SINGULAR,
                         "the matrix is singular to working precision: equilibrated, its condition "
                         "number is at least %.2g",
                         condition);
    if (f->method == GPULA_METHOD_CHOLESKY)
        return error_set(why, GPULA_NOT_POSITIVE_DEFINITE,
                         "the matrix is not positive definite: pivot %" PRId64 " is not positive "
                         "(counting from 0)",
                         pivot);
    return error_set(why, GPULA_SINGULAR,
                     "the matrix is singular: pivot %" PRId64 " is zero (counting from 0)", pivot);
}
