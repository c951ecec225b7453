/* The work of a solve that does not depend on the right-hand side: `solver` does it and keeps it,
 * and `diagnose` only says what it would be. */
#include "linalg/solver.h"

#include "linalg/auto/strategy.h"
#include "linalg/sparse/sparse.h"

static int plan_solver(struct la_plan *plan)
{
    const gpula_array *a = plan->in[0];
    double n = (double)a->rows;

    plan->out[0] = *a;
    plan->out[0].type = plan->type;
    plan->flops = (double)a->batch * n * n * (n + 1e5);
    if (array_is_sparse(a))
        plan->out[0].format = GPULA_CSR;
    if (plan->wanted[0]->format && plan->wanted[0]->format != plan->out[0].format)
        return error_set(plan->error, GPULA_EINVAL, "a solver has the format of its matrix");
    return la_plan_square(plan, a);
}

static void run_solver(struct la_task *task)
{
    task->out[0] =
        la_strategy_prepare(task, task->in[0], &(struct la_wishes){ *task->options, task->in[1] });
    if (task->out[0])
        la_solver_judge(task->q, task->out[0], &task->call->report);
    la_setup_done(task);
}

static int plan_diagnosis(struct la_plan *plan)
{
    if (!array_is_sparse(plan->in[0]))
        return error_set(plan->error, GPULA_EINVAL, "a must be sparse");
    plan->flops = la_strategy_flops(plan->in[0], plan->options, 1);
    return la_plan_square(plan, plan->in[0]);
}

static void run_diagnosis(struct la_task *task)
{
    if (!la_sparse_require_finite(task->q, task->in[0], "a"))
        la_strategy_explain(task, task->in[0]);
}

const struct la_operation la_make_solver = { .plan = plan_solver, .run = run_solver };
const struct la_operation la_diagnosis = { .plan = plan_diagnosis, .run = run_diagnosis };
