/* A = L L^H */
#include "linalg/dense/decompose.h"

enum { L, STATUSES };

static int plan_cholesky(struct la_plan *plan)
{
    const gpula_array *a = plan->in[0];

    plan->out[L] = la_plan_part(plan, plan->type, a->rows, a->cols);
    plan->out[STATUSES] = la_plan_per_member(plan, GPULA_I32);
    la_plan_cost(plan, 1.0 / 3);
    return la_plan_square(plan, a);
}

static void run_cholesky(struct la_task *task)
{
    struct la_queue *q = task->q;
    struct la_view a = la_dense_input(task), l = la_output(task, L), packed = la_workplace(q, l);
    int32_t *failed_at = la_scratch(q, a.batch, sizeof *failed_at);

    la_hermitian_copy(q, packed, a, (struct la_scales){ 0 }, 0);
    if (!la_status(q) && a.rows)
        q->backend->potrf(q, &packed, failed_at);
    /* cuSOLVER may use the other triangle for its own ends. */
    la_excerpt(q, l, (struct excerpt){ packed, .keep = KEEP_LOWER });
    la_judge_pivots(task, packed, failed_at, la_output(task, STATUSES).values);
}

const struct la_operation la_cholesky = { .plan = plan_cholesky, .run = run_cholesky };
