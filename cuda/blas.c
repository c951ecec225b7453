/* Products and triangular solves on cuBLAS. */
#include "cuda/backend.h"
#include "cuda/by_type.h"

cublasOperation_t cuda_operation(gpula_transpose op)
{
    return op == GPULA_AS_IS ? CUBLAS_OP_N : op == GPULA_TRANSPOSE ? CUBLAS_OP_T : CUBLAS_OP_C;
}

void cuda_gemm(struct la_queue *base, const struct la_gemm *p)
{
    struct cuda_queue *q = cuda_queue(base);
    union la_blas_scalar scalars[] = { la_blas_scalar(p->alpha, p->type),
                                       la_blas_scalar(p->beta, p->type) };
    const void *alpha = &scalars[0], *beta = &scalars[1];
    const struct la_blas_matrix *a = &p->a, *b = &p->b, *c = &p->c;

    if (p->batch == 1 && p->n == 1 && b->op == GPULA_AS_IS)
        CUBLAS(q, p->type, gemv_64, cuda_operation(a->op), a->op ? p->k : p->m, a->op ? p->m : p->k,
               alpha, a->values, a->ld, b->values, 1, beta, c->values, 1);
    else if (p->batch == 1)
        CUBLAS(q, p->type, gemm_64, cuda_operation(a->op), cuda_operation(b->op), p->m, p->n, p->k,
               alpha, a->values, a->ld, b->values, b->ld, beta, c->values, c->ld);
    else
        CUBLAS(q, p->type, gemmStridedBatched_64, cuda_operation(a->op), cuda_operation(b->op),
               p->m, p->n, p->k, alpha, a->values, a->ld, a->member_step, b->values, b->ld,
               b->member_step, beta, c->values, c->ld, c->member_step, p->batch);
}

static void *pointers_to(struct cuda_queue *q, const struct la_trsm *p,
                         const struct la_blas_matrix *m)
{
    return cuda_member_pointers(q, m->values, (size_t)m->member_step * type_size(p->type),
                                p->batch);
}

void cuda_trsm(struct la_queue *base, const struct la_trsm *p)
{
    struct cuda_queue *q = cuda_queue(base);
    union la_blas_scalar scalar = la_blas_scalar(LA_ONE, p->type);
    const void *one = &scalar;
    cublasFillMode_t half =
        p->triangle == LA_UPPER ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
    cublasDiagType_t diagonal =
        p->triangle == LA_UNIT_LOWER ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
    cublasOperation_t op = cuda_operation(p->a.op);

    if (cuda_trsm_small(q, p))
        return;
    if (p->batch > 1) {
        struct la_memory mark = base->scratch;
        void *a = pointers_to(q, p, &p->a), *b = pointers_to(q, p, &p->b);

        if (!la_status(base))
            CUBLAS(q, p->type, trsmBatched_64, CUBLAS_SIDE_LEFT, half, op, diagonal, p->n, p->sides,
                   one, a, p->a.ld, b, p->b.ld, p->batch);
        la_scratch_rewind(base, mark);
    } else if (p->sides <= 2) { /* trsm is several times slower on so few */
        for (int64_t j = 0; j < p->sides; j++) {
            void *x = (char *)p->b.values + (size_t)(j * p->b.ld) * type_size(p->type);

            CUBLAS(q, p->type, trsv_64, half, op, diagonal, p->n, p->a.values, p->a.ld, x, 1);
        }
    } else {
        CUBLAS(q, p->type, trsm_64, CUBLAS_SIDE_LEFT, half, op, diagonal, p->n, p->sides, one,
               p->a.values, p->a.ld, p->b.values, p->b.ld);
    }
}
