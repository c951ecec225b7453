/* op(A) x = b: the choice of method. */
#include "linalg/dense.h"
#include "linalg/direct.h"
#include "linalg/krylov.h"
#include "linalg/operation.h"
#include "linalg/solver.h"
#include "linalg/sparse.h"

#include "proto/names.h"

enum { A, B, X0, MODES };
enum { X, STATUSES, RESIDUALS, HISTORY };

/* The largest sparse matrix that `auto` will make dense, at 2 GiB in f64. */
enum { AUTO_DENSE_LIMIT = 16384 };

static int plan_solve(struct la_plan *plan)
{
    const gpula_array *a = plan->in[A], *b = plan->in[B];
    const gpula_options *options = plan->options;
    int64_t batch = la_plan_batch(plan);
    double n = (double)a->rows, sides = (double)b->cols;

    if (batch < 0 || la_plan_square(plan, a))
        return plan->error->status;
    if (b->rows != a->rows)
        return error_set(plan->error, GPULA_EINVAL, "a has %" PRId64 " rows, but b has %" PRId64,
                         a->rows, b->rows);
    if (array_is_sparse(a) && batch > 1)
        return error_set(plan->error, GPULA_EUNSUPPORTED,
                         "a sparse matrix takes its right-hand sides as columns, not as a batch");
    plan->out[X] = shape_dense(plan->type, b->format, b->rows, b->cols, batch);
    plan->out[STATUSES] = shape_dense(GPULA_I32, GPULA_COL_MAJOR, b->cols * batch, 1, 1);
    plan->out[RESIDUALS] = shape_dense(GPULA_F64, GPULA_COL_MAJOR, b->cols * batch, 1, 1);
    la_plan_history(plan, HISTORY, b->cols * batch);

    /* An iteration takes up to n steps, and each has a GPU's launches to pay for. */
    if (array_is_sparse(a) && options->method != GPULA_METHOD_LU)
        plan->flops = sides * n * (n < 256 ? 2 * (double)a->entries : 1e8);
    else
        plan->flops = (double)batch * n * n * (2 * n / 3 + 4 * sides + (n < 256 ? 50 : 1e5));
    return la_plan_same_shape(plan, plan->in[X0], "x0", b);
}

static void solve_as_dense(struct la_task *task, const struct la_systems *systems,
                           const struct la_csr *a)
{
    struct la_view dense =
        la_scratch_matrix(task->q, a->type, GPULA_COL_MAJOR, a->rows, a->cols, 1);
    struct la_factors factors;

    la_sparse_expand(task->q, a, dense);
    la_factorise(task->q, dense, task->options->method ? task->options->method : GPULA_METHOD_LU,
                 &task->q->scratch, &factors);
    la_setup_done(task);
    la_direct_solve(systems, factors, GPULA_AS_IS);
}

static void solve_by_krylov(struct la_task *task, const struct la_systems *systems, struct la_array *a,
                            gpula_precond by_default)
{
    const gpula_options *options = task->options;
    struct la_precond *m =
        la_precond_new(systems->q, a, options->precond ? options->precond : by_default, la_precond_hints(options, task->in[MODES]));

    la_setup_done(task);
    la_krylov_solve(systems, a,
                    &(struct krylov_settings){ options->method ? options->method : GPULA_METHOD_CG,
                                               m, .limit = options->max_iter,
                                               .restart = options->restart,
                                               .null_space = options->null_space });
    la_precond_free(systems->q, m);
}

/* Jacobi CG for what looks positive definite; dense LU for the rest, and for what CG fails on. */
static void solve_auto(struct la_task *task, const struct la_systems *systems, struct la_array *a)
{
    const gpula_options *options = task->options;
    gpula_report *report = systems->report;
    bool fits_dense = a->shape.rows <= AUTO_DENSE_LIMIT;
    bool hermitian = la_sparse_is_hermitian(task->q, a);

    if (hermitian && a->sparse.first_nonpositive < 0) {
        solve_by_krylov(task, systems, a, GPULA_PRECOND_JACOBI);
        if (report->status == GPULA_OK || !fits_dense || options->max_iter ||
            la_interrupted(task->q))
            return;
        report->status = GPULA_OK;
        report->message[0] = '\0';
    }
    if (fits_dense)
        solve_as_dense(task, systems, &a->sparse.csr);
    else
        la_fail(task->q, GPULA_EUNSUPPORTED,
                "a %s, so cg does not apply, and it has %" PRId64 " rows, over the %d up to which "
                "auto uses dense lu; name a method to try one anyway",
                hermitian ? "has a diagonal entry that is not positive" : "is not symmetric",
                a->shape.rows, AUTO_DENSE_LIMIT);
}

static void solve_sparse(struct la_task *task, const struct la_systems *systems)
{
    const gpula_options *options = task->options;
    struct la_array *a;

    la_sparse_require_finite(task->q, task->in[A], "a");
    a = la_sparse_op(task->q, task->in[A], options->transpose_a);
    if (la_status(task->q))
        return;
    if (la_method_is_krylov(options->method))
        solve_by_krylov(task, systems, a, GPULA_PRECOND_NONE);
    else if (options->method)
        solve_as_dense(task, systems, &a->sparse.csr);
    else
        solve_auto(task, systems, a);
}

static void run_solve(struct la_task *task)
{
    struct la_queue *q = task->q;
    struct la_systems systems = {
        .q = q,
        .goal = goal_of(task->options, task->plan->type),
        .b = la_view_of(task->in[B]),
        .x = la_output(task, X),
        .statuses = la_output(task, STATUSES).values,
        .residuals = la_output(task, RESIDUALS).values,
        .history = la_history(task, HISTORY),
        .report = &task->call->report,
    };

    if (task->solver && task->solver->matrix != task->in[A]) {
        la_fail(q, GPULA_EINVAL, "the solver is %s, but this solve needs one made in %s",
                name_of(type_names, task->solver->matrix->shape.type),
                name_of(type_names, task->plan->type));
        return;
    }
    systems.b_norm = la_require_finite(q, systems.b, "b");
    systems.b.batch = systems.x.batch;
    if (task->in[X0]) {
        systems.x0 = la_view_of(task->in[X0]);
        la_require_finite(q, systems.x0, "x0");
    }
    if (array_is_sparse(&task->in[A]->shape))
        solve_sparse(task, &systems);
    else
        la_direct_solve(&systems, la_factors_of(task, A), task->options->transpose_a);
}

const struct la_operation la_solve = { .plan = plan_solve, .run = run_solve };
