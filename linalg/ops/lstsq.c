/* The shortest x that minimises |b - op(A) x|: the choice of method. */
#include "linalg/dense/decompose.h"
#include "linalg/dense/least_squares.h"
#include "linalg/krylov/krylov.h"
#include "linalg/sparse/shift.h"
#include "linalg/sparse/sparse.h"

enum { A, B };
enum { X, STATUSES, RESIDUALS, RANKS };

/* A sparse matrix is made dense up to the first size, which takes a fraction of a second, and up to
 * the second if LSMR has failed. Both count rows times columns times the lesser of the two. */
#define QUICK_DENSE_WORK 2e9
#define BEARABLE_DENSE_WORK 2e11

static double dense_work(const gpula_array *a)
{
    double m = (double)a->rows, n = (double)a->cols;

    return m * n * fmax(fmin(m, n), 200); /* for a thin one, memory is what counts */
}

static bool takes_lsmr(const struct la_plan *plan)
{
    const gpula_options *options = plan->options;
    bool needs_rank = plan->wanted[RANKS] || options->rcond > 0;

    if (options->method)
        return options->method == GPULA_METHOD_LSMR;
    return array_is_sparse(plan->in[A]) && plan->in[B]->batch == 1 && !needs_rank &&
           dense_work(plan->in[A]) > QUICK_DENSE_WORK;
}

static int plan_lsmr(struct la_plan *plan)
{
    const gpula_array *a = plan->in[A];
    double steps = (double)MIN(a->rows, a->cols);

    plan->flops = (double)plan->in[B]->cols * steps * (steps < 256 ? 4 * (double)a->entries : 1e8);
    if (plan->out[X].batch > 1 || plan->wanted[RANKS] || plan->options->rcond > 0)
        return error_set(plan->error, GPULA_EUNSUPPORTED,
                         "lsmr takes no batch or rcond, and finds no rank");
    if (plan->options->precond > GPULA_PRECOND_JACOBI)
        return error_set(plan->error, GPULA_EUNSUPPORTED,
                         "the preconditioner for lsmr must be none or jacobi");
    return 0;
}

static int plan_lstsq(struct la_plan *plan)
{
    gpula_array a = shape_op(plan->in[A], plan->options->transpose_a);
    const gpula_array *b = plan->in[B];
    gpula_method method = plan->options->method;
    int64_t batch = la_plan_batch(plan);

    if (batch < 0)
        return plan->error->status;
    if (b->rows != a.rows)
        return error_set(plan->error, GPULA_EINVAL, "a has %" PRId64 " rows, but b has %" PRId64,
                         a.rows, b->rows);
    plan->out[X] = shape_dense(plan->type, b->format, a.cols, b->cols, batch);
    plan->out[STATUSES] = shape_dense(GPULA_I32, GPULA_COL_MAJOR, b->cols * batch, 1, 1);
    plan->out[RESIDUALS] = shape_dense(GPULA_F64, GPULA_COL_MAJOR, b->cols * batch, 1, 1);
    plan->out[RANKS] = shape_dense(GPULA_I32, GPULA_COL_MAJOR, batch, 1, 1);

    if (takes_lsmr(plan))
        return plan_lsmr(plan);
    if (method && method != GPULA_METHOD_QR && method != GPULA_METHOD_SVD)
        return error_set(plan->error, GPULA_EUNSUPPORTED,
                         "the method for least squares must be qr, svd or lsmr");
    la_plan_cost(plan, 4 * (double)batch / (double)a.batch);
    plan->flops += 6 * (double)batch * (double)a.rows * (double)a.cols * (double)b->cols;
    return la_plan_limits(plan, LA_MAX_SVD_ORDER);
}

/* Returns whether that settles it. */
static bool solve_by_lsmr(struct la_task *task, const struct la_systems *systems)
{
    const gpula_options *options = task->options;
    struct la_queue *q = task->q;
    struct la_array *sparse = la_as_sparse(q, task->in[A]), *a = NULL;
    gpula_report *report = systems->report, before = *report;

    if (sparse && !la_sparse_require_finite(q, sparse, "a"))
        a = la_sparse_op(q, sparse, options->transpose_a);
    if (a)
        la_krylov_solve(systems, a,
                        &(struct krylov_settings){ GPULA_METHOD_LSMR,
                                                   &(struct la_precond){ .kind = options->precond },
                                                   .limit = options->max_iter });
    la_array_unref(q, sparse);
    if (la_status(q) || !report->status || options->method || options->max_iter ||
        la_interrupted(q) || dense_work(&task->in[A]->shape) > BEARABLE_DENSE_WORK)
        return true;
    *report = before;
    return false;
}

static void run_lstsq(struct la_task *task)
{
    struct la_systems systems = {
        .q = task->q,
        .goal = goal_of(task->options, task->plan->type),
        .b = la_view_of(task->in[B]),
        .x = la_output(task, X),
        .statuses = la_output(task, STATUSES).values,
        .residuals = la_output(task, RESIDUALS).values,
        .report = &task->call->report,
    };

    systems.b_norm = la_require_finite(task->q, systems.b, "b");
    systems.b.batch = systems.x.batch;
    if (takes_lsmr(task->plan) && solve_by_lsmr(task, &systems))
        return;
    la_least_squares(&systems, la_dense_input(task), task->options, la_output(task, RANKS).values);
}

const struct la_operation la_lstsq = { .plan = plan_lstsq, .run = run_lstsq };
