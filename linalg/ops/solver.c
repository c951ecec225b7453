/* Does the work of a solve that does not depend on the right-hand side, and keeps it. */
#include "linalg/solver.h"

static int plan_solver(struct la_plan *plan)
{
    const gpula_array *a = plan->in[0];
    double n = (double)a->rows;

    plan->out[0] = *a;
    plan->out[0].type = plan->type;
    plan->flops = (double)a->batch * n * n * (n + 1e5);
    if (plan->wanted[0]->format && plan->wanted[0]->format != a->format)
        return error_set(plan->error, GPULA_EINVAL, "a solver has the format of its matrix");
    return la_plan_square(plan, a);
}

static void run_solver(struct la_task *task)
{
    struct la_queue *q = task->q;
    struct la_array *made = task->out[0] = la_solver_new(q, task->in[0]);
    struct la_factors *f;

    if (!made)
        return;
    f = &made->solver->factors;
    la_factorise(q, la_view_of(task->in[0]), task->options->method, &made->memory, f);
    la_factors_judge(q, f, &made->memory, &task->call->report);
    la_factors_tune(q, f, &made->memory);
    la_setup_done(task);
}

const struct la_operation la_make_solver = { .plan = plan_solver, .run = run_solver };
