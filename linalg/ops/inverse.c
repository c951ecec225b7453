/* What follows from the factors of a square matrix, which may be a resident solver's: its inverse,
 * its determinant and its condition number. */
#include "linalg/dense/decompose.h"
#include "linalg/solver.h"

static int plan_factors(struct la_plan *plan, double weight)
{
    la_plan_cost(plan, weight);
    return la_plan_square(plan, plan->in[0]);
}

static bool factors_of_input(struct la_task *task, struct la_factors *f)
{
    la_dense_input(task);
    if (!la_status(task->q))
        *f = la_factors_of(task, 0);
    return !la_status(task->q);
}

/* A zero pivot of LU settles the answer. Cholesky, once named, gives up and leaves it open. */
static void require_complete(struct la_task *task, struct la_factors f)
{
    f.conditions = NULL;
    if (f.method == GPULA_METHOD_CHOLESKY)
        la_judge_members(task, &f, NULL, NULL);
}

/* ---- inv ---- */

enum { X, STATUSES };

static int plan_inv(struct la_plan *plan)
{
    plan->out[X] = la_plan_part(plan, plan->type, plan->in[0]->rows, plan->in[0]->cols);
    plan->out[STATUSES] = la_plan_per_member(plan, GPULA_I32);
    return plan_factors(plan, 3);
}

/* With its inverse at hand, the condition number of R A C needs no estimate. */
static double *exact_conditions(struct la_queue *q, const struct la_factors *f, struct la_view y)
{
    struct la_view scales =
        view_packed(f->col_scales, GPULA_F64, GPULA_COL_MAJOR, y.rows, 1, y.batch);
    struct norm_pair norms = { la_scratch(q, y.batch, sizeof(double)),
                               la_scratch(q, y.batch, sizeof(double)) };

    scaled_norm(q, scales, &(struct scaled_norm){ f->col_sizes, y.rows, true }, norms.of_matrix);
    scaled_norm(q, scales, &(struct scaled_norm){ la_column_sizes(q, y), y.rows, false },
                norms.of_inverse);
    norms_multiply(la_each(q, LA_UNTYPED, y.batch), &norms);
    return norms.of_matrix;
}

/* Tries A X = I on one vector, which is enough to show pivot growth or overflow. */
static double *probe_errors(struct la_queue *q, struct la_view a, struct la_view x,
                            struct inverse v)
{
    struct la_view z = la_scratch_matrix(q, x.type, GPULA_COL_MAJOR, x.rows, 1, x.batch);
    struct la_view xz = la_scratch_matrix(q, x.type, GPULA_COL_MAJOR, x.rows, 1, x.batch);
    double *errors = la_scratch(q, x.batch, sizeof *errors), n = (double)x.rows;

    v.probe_weight = 1 / (n * (16 + sqrt(n)) * type_epsilon(x.type));
    inverse_probe(q, z, &v);
    la_gemm(q, LA_ONE, x, z, LA_ZERO, xz);
    la_gemm(q, LA_ONE, a, xz, LA_ZERO, z);
    inverse_probe_error(q, z, &v, errors);
    return errors;
}

static void run_inv(struct la_task *task)
{
    struct la_queue *q = task->q;
    struct la_factors f;
    struct la_view x, y;
    struct inverse v;

    if (!factors_of_input(task, &f))
        return;
    x = la_output(task, X);
    y = la_scratch_matrix(q, x.type, GPULA_COL_MAJOR, x.rows, x.cols, x.batch);
    v = (struct inverse){ y, f.method == GPULA_METHOD_LU ? f.targets : NULL, f.row_scales,
                          f.col_scales, .pivot_review = f.pivot_review };
    la_excerpt(q, y, (struct excerpt){ .keep = KEEP_IDENTITY });
    la_factors_substitute(q, &f, GPULA_AS_IS, y);
    inverse_unscale(q, x, &v);
    f.conditions = x.rows ? exact_conditions(q, &f, y) : NULL;
    la_judge_members(task, &f, x.rows ? probe_errors(q, f.a, x, v) : NULL,
                     la_output(task, STATUSES).values);
}

const struct la_operation la_inv = { .plan = plan_inv, .run = run_inv };

/* ---- det ---- */

enum { VALUE, SIGN, LOGARITHM };

static int plan_det(struct la_plan *plan)
{
    plan->out[VALUE] = plan->out[SIGN] = la_plan_per_member(plan, plan->type);
    plan->out[LOGARITHM] = la_plan_per_member(plan, type_real(plan->type));
    return plan_factors(plan, 2.0 / 3);
}

static void run_det(struct la_task *task)
{
    struct la_queue *q = task->q;
    struct determinant v;
    struct la_factors f;

    if (!factors_of_input(task, &f))
        return;
    v = (struct determinant){
        .diagonal = view_diagonal(f.packed),
        .cholesky = f.method == GPULA_METHOD_CHOLESKY,
        .pivots = f.method == GPULA_METHOD_LU ? f.pivots : NULL,
        .row_scales = f.row_scales,
        .col_scales = f.col_scales,
        .pivot_review = f.pivot_review,
        .runs = CEIL_DIV(f.a.rows, PIVOT_RUN),
        .value = la_output(task, VALUE).values,
        .sign = la_output(task, SIGN).values,
        .logarithm = la_output(task, LOGARITHM).values,
    };
    v.products = la_scratch(q, v.runs * f.a.batch, sizeof *v.products);
    determinant_run(la_each(q, f.a.type, v.runs * f.a.batch), &v);
    determinant_finish(la_each(q, f.a.type, f.a.batch), &v);
    require_complete(task, f);
}

const struct la_operation la_det = { .plan = plan_det, .run = run_det };

/* ---- cond ---- */

static int plan_cond(struct la_plan *plan)
{
    plan->out[VALUE] = la_plan_per_member(plan, GPULA_F64);
    return plan_factors(plan, 1);
}

static void run_cond(struct la_task *task)
{
    struct la_factors f;

    if (!factors_of_input(task, &f))
        return;
    la_factors_estimate(task->q, &f, true, la_output(task, VALUE).values);
    require_complete(task, f);
}

const struct la_operation la_cond = { .plan = plan_cond, .run = run_cond };
