/* A[p] = L U, by partial pivoting on A as it is given. */
#include "linalg/dense/decompose.h"

enum { L, U, P, STATUSES };

static int plan_lu(struct la_plan *plan)
{
    const gpula_array *a = plan->in[0];
    int64_t k = MIN(a->rows, a->cols);

    plan->out[L] = la_plan_part(plan, plan->type, a->rows, k);
    plan->out[U] = la_plan_part(plan, plan->type, k, a->cols);
    plan->out[P] = la_plan_part(plan, GPULA_I32, a->rows, 1);
    plan->out[STATUSES] = la_plan_per_member(plan, GPULA_I32);
    la_plan_cost(plan, 2.0 / 3);
    return 0;
}

static void run_lu(struct la_task *task)
{
    struct la_queue *q = task->q;
    struct la_view a = la_dense_input(task), packed;
    int64_t swaps = MIN(a.rows, a.cols);
    int32_t *pivots = la_scratch(q, swaps * a.batch, sizeof *pivots);

    la_require_finite(q, a, "a");
    packed = la_scratch_copy(q, a, a.type, GPULA_COL_MAJOR);
    if (!la_status(q) && swaps)
        q->backend->getrf(q, &packed, pivots);
    la_excerpt(q, la_output(task, L), (struct excerpt){ packed, .keep = KEEP_UNIT_LOWER });
    la_excerpt(q, la_output(task, U), (struct excerpt){ packed, .keep = KEEP_UPPER });
    row_order_trace(la_each(q, LA_UNTYPED, a.rows * a.batch),
                    &(struct row_order){ a.rows, swaps, pivots, la_output(task, P).values });
    la_judge_pivots(task, packed, NULL, la_output(task, STATUSES).values);
}

const struct la_operation la_lu = { .plan = plan_lu, .run = run_lu };
