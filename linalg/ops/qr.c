/* A = Q R, where Q has min(m, n) orthonormal columns. */
#include "linalg/dense/decompose.h"

enum { OUT_Q, OUT_R };

static int plan_qr(struct la_plan *plan)
{
    const gpula_array *a = plan->in[0];
    int64_t k = MIN(a->rows, a->cols);

    plan->out[OUT_Q] = la_plan_part(plan, plan->type, a->rows, k);
    plan->out[OUT_R] = la_plan_part(plan, plan->type, k, a->cols);
    la_plan_cost(plan, 3);
    return la_plan_limits(plan, ARRAY_MAX_DIMENSION);
}

static void run_qr(struct la_task *task)
{
    struct la_queue *q = task->q;
    struct la_view a = la_dense_input(task);
    struct la_qr f;

    la_require_finite(q, a, "a");
    f = la_qr_factorise(q, a, NULL);
    la_qr_form_r(q, &f, (struct la_scales){ 0 }, la_output(task, OUT_R));
    la_qr_form_q(q, &f, la_output(task, OUT_Q));
}

const struct la_operation la_qr = { .plan = plan_qr, .run = run_qr };
