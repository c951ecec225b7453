#include "linalg/dense/direct.h"

#include "linalg/dense/blas.h"
#include "linalg/dense/dense.h"
#include "linalg/sparse/sparse.h"

#include <inttypes.h>

enum { MAX_REFINEMENTS = 5, FEW_SIDES = 4 };

struct direct {
    const struct la_systems *systems;
    const struct la_factors *f;
    struct la_view a;              /* op(A) */
    const struct la_array *sparse; /* likewise, if A is sparse */
    struct direct_check check;
    struct direct_verdict verdict;
    double *checks;
    double total[VERDICT_TOTALS];
};

/* Member k of column j of ax is one run in memory, as the totals of wide_dot are. */
static struct la_view wide_product(struct la_queue *q, struct la_view a, struct la_view x)
{
    gpula_type wide = type_wide(x.type);
    struct la_view ax = la_scratch_matrix(q, wide, GPULA_COL_MAJOR, x.rows, x.cols, x.batch);

    if (wide == x.type) {
        la_gemm(q, LA_ONE, a, x, LA_ZERO, ax);
    } else if (x.cols > FEW_SIDES) {
        gpula_format order = view_is_row_major(a) ? GPULA_ROW_MAJOR : GPULA_COL_MAJOR;

        la_gemm(q, LA_ONE, la_packed(q, a, wide, order), la_packed(q, x, wide, GPULA_COL_MAJOR),
                LA_ZERO, ax);
    } else {
        a.batch = x.batch;
        ax.member_step = x.rows;
        ax.col_step = x.rows * x.batch;
        for (int64_t j = 0; j < x.cols; j++)
            wide_dot(q, view_transposed(a), &(struct wide_dot){ view_column(x, j) },
                     view_column(ax, j).values);
    }
    return ax;
}

static struct la_view wide_sparse_product(struct la_queue *q, const struct la_csr *a,
                                          struct la_view x)
{
    struct la_view ax = la_scratch_matrix(q, type_wide(x.type), GPULA_COL_MAJOR, x.rows, x.cols, 1);

    x = la_packed(q, x, x.type, GPULA_COL_MAJOR);
    for (int64_t j = 0; j < x.cols; j++)
        wide_store(la_each(q, a->type, a->rows), a, view_column(x, j).values,
                   &(struct wide_dot){ view_column(ax, j) });
    return ax;
}

/* Those of op(A), laid out as column_sizes leaves them. */
static const double *row_sizes(const struct direct *d, gpula_transpose op)
{
    struct la_queue *q = d->systems->q;
    struct la_view sizes;

    if (!d->sparse)
        return op == GPULA_AS_IS ? d->f->row_sizes : la_column_sizes(q, d->f->a);
    sizes = la_scratch_matrix(q, GPULA_F64, GPULA_ROW_MAJOR, d->a.rows, SIZE_TOTALS, 1);
    la_assign(q, view_column(sizes, SIZE_SUM),
              view_vector(d->sparse->sparse.row_norms, GPULA_F64, d->a.rows));
    return sizes.values;
}

static void measure(struct direct *d)
{
    const struct la_systems *s = d->systems;
    struct la_memory mark = s->q->scratch;

    d->check.ax = d->sparse ? wide_sparse_product(s->q, &d->sparse->sparse.csr, s->x)
                            : wide_product(s->q, d->a, s->x);
    d->check.x_sizes = la_column_sizes(s->q, s->x);
    direct_residual(s->q, s->b, &d->check, d->checks);
    la_scratch_rewind(s->q, mark);
}

static int judge(struct direct *d)
{
    const struct la_systems *s = d->systems;
    const double *total;

    direct_judge(la_each(s->q, LA_UNTYPED, s->x.cols * s->x.batch), &d->verdict);
    total = la_totals(s->q);
    if (total)
        memcpy(d->total, total, sizeof d->total);
    return la_status(s->q);
}

static void explain(const struct direct *d, int64_t system)
{
    const struct la_systems *s = d->systems;
    struct error why;
    double residual = 0;
    int32_t status = 0;

    la_copy(s->q, &status, d->verdict.statuses + system, sizeof status);
    la_read(s->q, &residual, d->verdict.residuals + system, sizeof residual);
    if (status == GPULA_INACCURATE && !is_finite(residual))
        error_set(&why, status, "x, or a number on the way to it, overflows");
    else if (status == GPULA_INACCURATE)
        error_set(&why, status, "refinement left the residual at %.3g", residual);
    else
        la_factors_explain(s->q, d->f, system / d->verdict.systems_per_matrix, &why);
    la_systems_fail(s, system, status, "%s", why.message);
}

void la_direct_solve(const struct la_systems *s, struct la_factors f, gpula_transpose op)
{
    struct la_queue *q = s->q;
    struct la_view x = s->x;
    int64_t count = x.cols * x.batch, refinements = 0;
    struct direct d = { s, &f, view_op(f.a, op), f.sparse ? la_sparse_op(q, f.sparse, op) : NULL,
                        .checks = la_scratch(q, count * DIRECT_TOTALS, sizeof(double)) };

    if (la_status(q))
        return;
    d.check = (struct direct_check){
        .r = la_scratch_matrix(q, x.type, GPULA_COL_MAJOR, x.rows, x.cols, x.batch),
        .row_sizes = row_sizes(&d, op),
        .stride = f.a.batch > 1 ? x.rows : 0,
    };
    d.verdict = (struct direct_verdict){
        .goal = s->goal,
        .fitness = { f.pivot_review, f.conditions, type_epsilon(x.type) },
        .failure = f.method == GPULA_METHOD_CHOLESKY ? GPULA_NOT_POSITIVE_DEFINITE : GPULA_SINGULAR,
        .systems_per_matrix = f.a.batch > 1 ? x.cols : count,
        .checks = d.checks,
        .statuses = s->statuses ? s->statuses : la_scratch(q, count, sizeof(int32_t)),
        .residuals = s->residuals ? s->residuals : la_scratch(q, count, sizeof(double)),
    };

    if (!f.first_x.values)
        la_factors_solve(q, &f, op, s->b, x, false);
    measure(&d);
    if (!judge(&d) && d.total[VERDICT_DOUBTFUL] > 0 && !f.conditions) {
        d.verdict.fitness.conditions = f.conditions = la_scratch(q, f.a.batch, sizeof(double));
        la_factors_estimate(q, &f, false, f.conditions);
        judge(&d);
    }
    /* An answer at rounding level gets one try at the full goal. */
    while (!la_status(q) && refinements < MAX_REFINEMENTS &&
           d.total[refinements ? VERDICT_INACCURATE : VERDICT_SHORT_OF_GOAL] > 0) {
        la_factors_solve(q, &f, op, d.check.r, x, true);
        measure(&d);
        judge(&d);
        refinements++;
    }
    if (la_status(q))
        return;
    s->report->method = f.method;
    s->report->precond = GPULA_PRECOND_NONE;
    s->report->iterations = refinements;
    s->report->residual = larger(0, d.total[VERDICT_RESIDUAL]);
    s->report->backward_error = larger(0, d.total[VERDICT_BACKWARD_ERROR]);
    if (first_position(d.total[VERDICT_FIRST_FAILURE]) >= 0)
        explain(&d, first_position(d.total[VERDICT_FIRST_FAILURE]));
}
