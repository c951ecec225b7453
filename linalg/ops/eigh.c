/* A V = V diag(w) for a Hermitian A, with w in ascending order. */
#include "linalg/dense/decompose.h"

enum { VALUES, VECTORS };

static int plan_eigh(struct la_plan *plan)
{
    const gpula_array *a = plan->in[0];

    plan->out[VALUES] = la_plan_part(plan, type_real(plan->type), a->rows, 1);
    plan->out[VECTORS] = la_plan_part(plan, plan->type, a->rows, a->cols);
    la_plan_cost(plan, 10);
    return la_plan_square(plan, a) || la_plan_limits(plan, LA_MAX_EIGH_ORDER);
}

static void run_eigh(struct la_task *task)
{
    struct la_view a = la_dense_input(task);

    la_eigenvalues(task->q, a, la_output(task, VALUES), la_output(task, VECTORS));
}

const struct la_operation la_eigh = { .plan = plan_eigh, .run = run_eigh };
