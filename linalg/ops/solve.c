/* op(A + t M) x = b. */
#include "linalg/auto/strategy.h"
#include "linalg/dense/dense.h"
#include "linalg/dense/direct.h"
#include "linalg/krylov/krylov.h"
#include "linalg/operation.h"
#include "linalg/solver.h"
#include "linalg/sparse/shift.h"
#include "linalg/sparse/sparse.h"

#include "proto/names.h"

enum { A, B, X0, MODES, M, T };
enum { X, STATUSES, RESIDUALS, HISTORY };

static int plan_solve(struct la_plan *plan)
{
    const gpula_array *a = plan->in[A], *b = plan->in[B];
    const gpula_options *options = plan->options;
    int64_t batch = la_plan_batch(plan);
    double n = (double)a->rows, sides = (double)b->cols;

    if (batch < 0 || la_plan_square(plan, a) || la_plan_shift(plan, M, T))
        return plan->error->status;
    if (b->rows != a->rows)
        return error_set(plan->error, GPULA_EINVAL, "a has %" PRId64 " rows, but b has %" PRId64,
                         a->rows, b->rows);
    if ((array_is_sparse(a) || la_method_is_krylov(options->method)) && batch > 1)
        return error_set(
            plan->error, GPULA_EUNSUPPORTED,
            "a sparse or iterative solve takes its right-hand sides as columns, not as a batch");
    plan->out[X] = shape_dense(plan->type, b->format, b->rows, b->cols, batch);
    plan->out[STATUSES] = shape_dense(GPULA_I32, GPULA_COL_MAJOR, b->cols * batch, 1, 1);
    plan->out[RESIDUALS] = shape_dense(GPULA_F64, GPULA_COL_MAJOR, b->cols * batch, 1, 1);
    la_plan_history(plan, HISTORY, b->cols * batch);

    if (array_is_sparse(a) && options->method != GPULA_METHOD_LU)
        plan->flops = la_strategy_flops(a, options, b->cols);
    else
        plan->flops = (double)batch * n * n * (2 * n / 3 + 4 * sides + (n < 256 ? 50 : 1e5));
    return la_plan_same_shape(plan, plan->in[X0], "x0", b);
}

/* Takes over the reference. Of the solver only a preconditioner is still of use, as a loan. */
static void replace_matrix(struct la_task *task, struct la_array *a, struct la_solver *borrower)
{
    const struct la_solver *was = task->solver;

    la_array_unref(task->q, task->in[A]);
    task->in[A] = a;
    task->solver = NULL;
    if (!was || !was->precond || !a || !array_is_sparse(&a->shape))
        return;
    *borrower = (struct la_solver){ a,
                                    was->asked,
                                    was->method,
                                    .precond = was->precond,
                                    .lender = task->call->in[A].resident,
                                    .fresh_steps = was->fresh_steps };
    task->solver = borrower;
}

/* Puts in A's place the matrix to solve with, in the form that the method takes. */
static int form_matrix(struct la_task *task, gpula_method method, struct la_solver *borrower)
{
    struct la_queue *q = task->q;
    struct la_number t = task->scalars[T];

    if (task->plan->in[T] && !(is_finite(t.re) && is_finite(t.im)))
        return la_fail(q, GPULA_EINVAL, "t is not finite");
    if (task->plan->in[T])
        replace_matrix(task, la_shifted(q, task->in[A], task->in[M], t), borrower);
    if (!la_status(q) && la_method_is_krylov(method) && !array_is_sparse(&task->in[A]->shape))
        replace_matrix(task, la_as_sparse(q, task->in[A]), borrower);
    return la_status(q);
}

static void solve_dense(struct la_task *task, const struct la_systems *systems)
{
    gpula_transpose op = task->options->transpose_a;
    struct la_factors factors;

    if (task->solver || op != GPULA_AS_IS) {
        factors = la_factors_of(task, A);
    } else {
        la_factorise_for(task->q, la_view_of(task->in[A]), task->options->method, systems->b,
                         systems->x, &factors);
        la_setup_done(task);
    }
    la_direct_solve(systems, factors, op);
}

static void run_solve(struct la_task *task)
{
    struct la_queue *q = task->q;
    struct la_wishes asked = la_wishes_of(task->solver, task->options, task->in[MODES]);
    struct la_solver borrower;
    struct la_systems systems = {
        .q = q,
        .goal = goal_of(&asked.options, task->plan->type),
        .b = la_view_of(task->in[B]),
        .x = la_output(task, X),
        .statuses = la_output(task, STATUSES).values,
        .residuals = la_output(task, RESIDUALS).values,
        .history = la_history(task, HISTORY),
        .report = &task->call->report,
    };

    if (task->solver && task->solver->matrix != task->in[A] && task->plan->in[T]) {
        task->solver = NULL; /* a complex shift of a real matrix, say */
    } else if (task->solver && task->solver->matrix != task->in[A]) {
        la_fail(q, GPULA_EINVAL, "the solver is %s, but this solve needs one made in %s",
                name_of(type_names, task->solver->matrix->shape.type),
                name_of(type_names, task->plan->type));
        return;
    }
    if (form_matrix(task, asked.options.method, &borrower))
        return;
    systems.b_norm = la_require_finite(q, systems.b, "b");
    systems.b.batch = systems.x.batch;
    if (task->in[X0]) {
        systems.x0 = la_view_of(task->in[X0]);
        la_require_finite(q, systems.x0, "x0");
    }
    if (!array_is_sparse(&task->in[A]->shape))
        solve_dense(task, &systems);
    else if (!la_sparse_require_finite(q, task->in[A], "a"))
        la_strategy_solve(task, &systems, task->in[A], &asked);
}

const struct la_operation la_solve = { .plan = plan_solve, .run = run_solve };
