/* A = U diag(s) V^H, with min(m, n) singular values in descending order. */
#include "linalg/dense/decompose.h"

enum { U, S, VT };

static int plan_svd(struct la_plan *plan)
{
    const gpula_array *a = plan->in[0];
    int64_t k = MIN(a->rows, a->cols);

    plan->out[U] = la_plan_part(plan, plan->type, a->rows, k);
    plan->out[S] = la_plan_part(plan, type_real(plan->type), k, 1);
    plan->out[VT] = la_plan_part(plan, plan->type, k, a->cols);
    la_plan_cost(plan, 20);
    return la_plan_limits(plan, LA_MAX_SVD_ORDER);
}

/* A tall matrix has the singular values and the V of its R. */
static void decompose(struct la_queue *q, struct la_view a, struct la_scales scales,
                      struct la_view u, struct la_view s, struct la_view vt)
{
    struct la_view square = la_scratch_matrix(q, a.type, GPULA_COL_MAJOR, a.cols, a.cols, a.batch);
    struct la_view basis = { 0 };
    struct la_svd f;

    if (a.rows > a.cols) {
        struct la_qr qr = la_qr_factorise(q, a, NULL);

        if (u.values)
            basis = la_scratch_matrix(q, a.type, GPULA_COL_MAJOR, a.rows, a.cols, a.batch);
        la_qr_form_r(q, &qr, scales, square);
        la_qr_form_q(q, &qr, basis);
    } else {
        la_excerpt(q, square, (struct excerpt){ a, .times = scales });
    }
    f = la_square_svd(q, square, u.values || vt.values);
    la_excerpt(q, s, (struct excerpt){ f.s, .over = scales });
    if (basis.values)
        la_gemm(q, LA_ONE, basis, f.u, LA_ZERO, u);
    else
        la_deliver(q, u, f.u);
    la_deliver(q, vt, f.vt);
}

static void run_svd(struct la_task *task)
{
    struct la_view a = la_dense_input(task);
    struct la_scales scales = la_member_scales(task->q, a);
    struct la_view u = la_output(task, U), s = la_output(task, S), vt = la_output(task, VT);

    if (a.rows >= a.cols)
        decompose(task->q, a, scales, u, s, vt);
    else
        decompose(task->q, view_transposed(a), scales, view_transposed(vt), s, view_transposed(u));
}

const struct la_operation la_svd = { .plan = plan_svd, .run = run_svd };
