#include "linalg/dense/blas.h"

#include "linalg/dense/dense.h"

static bool is_column_major(struct la_view v)
{
    return (v.row_step == 1 || v.rows == 1) && (v.col_step >= v.rows || v.cols == 1);
}

static struct la_blas_matrix stored_as(struct la_view v, gpula_transpose op)
{
    return (struct la_blas_matrix){ v.values, v.type, op, v.cols > 1 ? v.col_step : v.rows,
                                    v.member_step };
}

static struct la_blas_matrix operand(struct la_queue *q, struct la_view v)
{
    struct la_view t = view_transposed(v);

    if (is_column_major(v) && !v.conjugate)
        return stored_as(v, GPULA_AS_IS);
    if (is_column_major(t))
        return stored_as(t, v.conjugate ? GPULA_ADJOINT : GPULA_TRANSPOSE);
    /* BLAS cannot conjugate without transposing. */
    return stored_as(la_scratch_copy(q, v, v.type, GPULA_COL_MAJOR), GPULA_AS_IS);
}

static struct la_gemm gemm_of(struct la_queue *q, struct la_number alpha, struct la_view a,
                              struct la_view b, struct la_number beta, struct la_view c)
{
    if (!is_column_major(c)) {
        struct la_view a_transposed = view_transposed(a);

        a = view_transposed(b);
        b = a_transposed;
        c = view_transposed(c);
    }
    return (
        struct la_gemm){ c.type, c.rows, c.cols,        a.cols,        c.batch,
                         alpha,  beta,   operand(q, a), operand(q, b), stored_as(c, GPULA_AS_IS) };
}

void la_gemm(struct la_queue *q, struct la_number alpha, struct la_view a, struct la_view b,
             struct la_number beta, struct la_view c)
{
    struct la_memory mark = q->scratch;
    struct la_gemm p;

    if (!view_count(c))
        return;
    if (!a.cols) { /* an empty sum is the product of one column and row of zeros */
        a = la_scratch_matrix(q, a.type, GPULA_COL_MAJOR, c.rows, 1, 1);
        b = la_scratch_matrix(q, b.type, GPULA_COL_MAJOR, 1, c.cols, 1);
        la_fill(q, a, LA_ZERO);
        la_fill(q, b, LA_ZERO);
    }
    p = gemm_of(q, alpha, a, b, beta, c);
    if (!la_status(q))
        q->backend->gemm(q, &p);
    la_scratch_rewind(q, mark);
}

bool la_tensor_gemm(struct la_queue *q, struct la_number alpha, struct la_view a, struct la_view b,
                    struct la_number beta, struct la_view c)
{
    struct la_gemm p;

    if (!q->backend->tensor_gemm || !view_count(c) || !a.cols)
        return false;
    p = gemm_of(q, alpha, a, b, beta, c);
    return !la_status(q) && q->backend->tensor_gemm(q, &p);
}

void la_trsm(struct la_queue *q, struct la_view a, enum la_triangle triangle, gpula_transpose op,
             struct la_view b)
{
    struct la_trsm p = {
        b.type, triangle, b.rows, b.cols, b.batch, stored_as(a, op), stored_as(b, GPULA_AS_IS)
    };

    if (!la_status(q) && view_count(b))
        q->backend->trsm(q, &p);
}
