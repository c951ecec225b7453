/* The shortest x that minimises |b - op(A) x|: the choice of method. */
#include "linalg/decompose.h"
#include "linalg/least_squares.h"

enum { A, B };
enum { X, STATUSES, RESIDUALS, RANKS };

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

    if (method && method != GPULA_METHOD_QR && method != GPULA_METHOD_SVD)
        return error_set(plan->error, GPULA_EUNSUPPORTED,
                         "the method for dense least squares must be qr or svd");
    la_plan_cost(plan, 4 * (double)batch / (double)a.batch);
    plan->flops += 6 * (double)batch * (double)a.rows * (double)a.cols * (double)b->cols;
    return la_plan_limits(plan, LA_MAX_SVD_ORDER);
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
    la_least_squares(&systems, la_dense_input(task), task->options, la_output(task, RANKS).values);
}

const struct la_operation la_lstsq = { .plan = plan_lstsq, .run = run_lstsq };
