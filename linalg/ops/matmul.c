/* out = alpha op(A) op(B) + beta C */
#include "linalg/blas.h"
#include "linalg/dense.h"
#include "linalg/operation.h"
#include "linalg/sparse.h"

enum { A, B, C, ALPHA, BETA };

static int plan_matmul(struct la_plan *plan)
{
    gpula_array a = shape_op(plan->in[A], plan->options->transpose_a);
    gpula_array b = shape_op(plan->in[B], plan->options->transpose_b);
    int64_t batch = la_plan_batch(plan);
    double a_entries = array_is_sparse(&a) ? (double)a.entries : (double)a.rows * (double)a.cols;

    if (batch < 0)
        return plan->error->status;
    if (a.cols != b.rows)
        return error_set(plan->error, GPULA_EINVAL,
                         "cannot multiply " SHAPE_FORMAT " by " SHAPE_FORMAT
                         ": the inner sizes differ",
                         SHAPE_OF(a), SHAPE_OF(b));
    if (plan->in[BETA] && !plan->in[C])
        return error_set(plan->error, GPULA_EINVAL, "beta is given, but c is not");
    plan->out[0] = shape_dense(plan->type, b.format, a.rows, b.cols, batch);
    plan->flops = 2 * a_entries * (double)b.cols * (double)batch;
    return la_plan_same_shape(plan, plan->in[C], "c", &plan->out[0]);
}

static void run_matmul(struct la_task *task)
{
    struct la_queue *q = task->q;
    struct la_number alpha = task->plan->in[ALPHA] ? task->scalars[ALPHA] : LA_ONE;
    struct la_number beta = task->plan->in[BETA] ? task->scalars[BETA] : LA_ONE;
    struct la_view b = view_op(la_view_of(task->in[B]), task->options->transpose_b);
    struct la_view c = { 0 }, out = la_output(task, 0);

    if (task->in[C] && (beta.re != 0 || beta.im != 0))
        c = la_view_of(task->in[C]);
    else
        beta = LA_ZERO;

    if (array_is_sparse(&task->in[A]->shape)) {
        struct la_array *a = la_sparse_op(q, task->in[A], task->options->transpose_a);

        if (a)
            la_sparse_multiply(q,
                               &(struct sparse_product){ a->sparse.csr, alpha, beta, b, c, out });
        return;
    }
    if (c.values)
        la_assign(q, out, c);
    la_gemm(q, alpha, view_op(la_view_of(task->in[A]), task->options->transpose_a), b, beta, out);
}

const struct la_operation la_matmul = { plan_matmul, run_matmul, false };
