/* A resident matrix or solver with new values. It is a new array, which shares with the old one all
 * that the values do not change. */
#include "linalg/auto/strategy.h"
#include "linalg/dense/dense.h"
#include "linalg/solver.h"
#include "linalg/sparse/sparse.h"
#include "linalg/sparse_lu/sparse_lu.h"

#include "proto/names.h"

enum { A, VALUES };

static int plan_update(struct la_plan *plan)
{
    const gpula_array *a = plan->in[A], *values = plan->in[VALUES];
    double n = (double)a->rows;

    plan->type = GPULA_ANY_TYPE;
    plan->out[0] = *a;
    plan->flops = array_is_sparse(a) ? 1e4 * (double)a->entries : (double)a->batch * n * n * n;
    if (plan->wanted[0]->format && plan->wanted[0]->format != a->format)
        return error_set(plan->error, GPULA_EINVAL, "an update keeps the format of its matrix");
    if (type_is_complex(values->type) && !type_is_complex(a->type))
        return error_set(plan->error, GPULA_EINVAL, "the values are complex, but a is %s",
                         name_of(type_names, a->type));
    if (array_is_sparse(a) && !array_is_sparse(values))
        return (values->rows == 1 || values->cols == 1) && values->batch == 1
                   ? 0
                   : error_set(plan->error, GPULA_EINVAL,
                               "a is sparse, so the values must be a vector or a sparse matrix");
    if (values->batch != a->batch)
        return error_set(plan->error, GPULA_EINVAL,
                         "a has %" PRId64 " members, but the values have %" PRId64, a->batch,
                         values->batch);
    return la_plan_same_shape(plan, values, "the matrix of values", a);
}

static bool same_pattern(struct la_queue *q, const struct la_csr *a, const struct la_csr *b)
{
    const double *total;

    if (a->entries != b->entries)
        return false;
    patterns_compare(la_each(q, LA_UNTYPED, MAX(a->rows, a->entries)),
                     &(struct pattern_pair){ *a, *b });
    total = la_totals(q);
    return total && total[0] == 0;
}

static struct la_array *new_matrix(struct la_queue *q, struct la_array *a, struct la_array *values)
{
    const gpula_array *shape = &values->shape;

    if (values->solver)
        values = values->solver->matrix;
    if (!array_is_sparse(&a->shape))
        return la_array_as(q, values, a->shape.type, a->shape.format);
    if (!array_is_sparse(shape))
        return la_sparse_refill(q, a,
                                view_vector(shape->values, shape->type, shape->rows * shape->cols));
    if (same_pattern(q, &a->sparse.csr, &values->sparse.csr))
        return la_sparse_revalue(q, a, a->shape.type,
                                 view_vector(shape->values, shape->type, shape->entries));
    la_fail(q, GPULA_EINVAL, "the new values are not in the same places as the entries of a");
    return NULL;
}

static void renew_preconditioner(struct la_task *task, struct la_array *old, struct la_array *made)
{
    const struct la_solver *was = old->solver;
    struct la_solver *now = made->solver;
    int64_t fresh = was->fresh_steps, latest = was->latest_steps;

    if (!was->precond->apply) { /* it reads the new matrix, and has nothing to go stale */
        la_solver_precondition(task->q, made, was->method, was->precond->kind);
        now->fresh_steps = fresh;
    } else if (was->has_failed || latest > fresh + fresh / 2 + 2) {
        la_solver_precondition(task->q, made, was->method, was->precond->kind);
        la_note(&task->call->report, "rebuilt the preconditioner, since the steps had climbed");
    } else {
        now->method = was->method;
        now->precond = was->precond;
        now->lender = la_array_ref(was->lender ? was->lender : old);
        now->fresh_steps = fresh;
        now->latest_steps = latest;
        la_note(&task->call->report, "kept the preconditioner");
    }
}

static struct la_array *new_solver(struct la_task *task, struct la_array *old, struct la_array *a)
{
    struct la_queue *q = task->q;
    const struct la_solver *was = old->solver;
    struct la_wishes asked = la_wishes_of(was, task->options, NULL);
    bool as_before = asked.options.method == was->asked.options.method &&
                     asked.options.precond == was->asked.options.precond;
    struct la_array *made;

    /* Where a solver failed with nothing stale in it, its method is at fault; and where `auto`
     * chose the method, it may as well choose again. */
    if (!as_before || !array_is_sparse(&a->shape) ||
        (was->has_failed && (!was->lender || !asked.options.method)))
        return la_strategy_prepare(task, a, &asked);
    la_sparse_require_finite(q, a, "a");
    made = la_solver_new(q, a, &asked);
    if (!made)
        return NULL;
    if (was->precond)
        renew_preconditioner(task, old, made);
    else if (was->sparse_lu)
        la_solver_factorise_sparse(q, made,
                                   la_sparse_lu_analyse(q, &a->sparse.csr, was->sparse_lu, true));
    else
        la_solver_factorise(q, made, was->method);
    if (la_status(q) == GPULA_EINVAL && !asked.options.method && !asked.options.precond) {
        la_array_unref(q, made); /* the new values do not suit what `auto` chose for the old */
        q->error.status = 0;
        return la_strategy_prepare(task, a, &asked);
    }
    return la_array_unless_failed(q, made);
}

static void run_update(struct la_task *task)
{
    struct la_queue *q = task->q;
    struct la_array *old = task->in[A];
    struct la_array *a = new_matrix(q, old->solver ? old->solver->matrix : old, task->in[VALUES]);

    task->out[0] = a;
    if (a && old->solver) {
        task->out[0] = new_solver(task, old, a);
        la_array_unref(q, a);
        if (task->out[0])
            la_solver_judge(q, task->out[0], &task->call->report);
    }
    la_setup_done(task);
}

const struct la_operation la_update = { .plan = plan_update, .run = run_update };
