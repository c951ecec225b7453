/* Products of narrow types, and of floats as TF32, on cuBLASLt. It is asked what it can do, since
 * its rules for layouts, sizes and types differ from one GPU to the next. */
#include "cuda/backend.h"

#include <cublasLt.h>

#define WORKSPACE_BYTES (32 * MIB)

#define SET(kind, descriptor, attribute, value) \
    cublasLt##kind##SetAttribute(descriptor, CUBLASLT_##attribute, &(value), sizeof(value))

/* The descriptors are plain structs, so there is nothing to destroy. */
struct description {
    cublasLtMatmulDescOpaque_t product;
    cublasLtMatrixLayoutOpaque_t a, b, c;
    cublasLtMatmulPreferenceOpaque_t wishes;
};

static bool describe_matrix(cublasLtMatrixLayout_t layout, const struct la_blas_matrix *m,
                            int64_t rows, int64_t cols, int32_t batch)
{
    return !cublasLtMatrixLayoutInit(layout, cuda_type(m->type), (uint64_t)(m->op ? cols : rows),
                                     (uint64_t)(m->op ? rows : cols), m->ld) &&
           !SET(MatrixLayout, layout, MATRIX_LAYOUT_BATCH_COUNT, batch) &&
           !SET(MatrixLayout, layout, MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, m->member_step);
}

static uint32_t alignment_of(const struct la_blas_matrix *m)
{
    uintptr_t bits = (uintptr_t)m->values | (uintptr_t)m->member_step * type_size(m->type) | 256;

    return (uint32_t)(bits & -bits);
}

static bool describe(struct description *d, const struct la_gemm *p, gpula_type scalar_type)
{
    cublasOperation_t op_a = cuda_operation(p->a.op), op_b = cuda_operation(p->b.op);
    uint32_t a = alignment_of(&p->a), b = alignment_of(&p->b), c = alignment_of(&p->c);
    uint32_t sums_stay_wide = CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE;
    uint64_t workspace = WORKSPACE_BYTES;
    cublasComputeType_t compute =
        type_is_narrow(p->a.type) ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_32F_FAST_TF32;

    return !cublasLtMatmulDescInit(&d->product, compute, cuda_type(scalar_type)) &&
           !SET(MatmulDesc, &d->product, MATMUL_DESC_TRANSA, op_a) &&
           !SET(MatmulDesc, &d->product, MATMUL_DESC_TRANSB, op_b) &&
           describe_matrix(&d->a, &p->a, p->m, p->k, (int32_t)p->batch) &&
           describe_matrix(&d->b, &p->b, p->k, p->n, (int32_t)p->batch) &&
           describe_matrix(&d->c, &p->c, p->m, p->n, (int32_t)p->batch) &&
           !cublasLtMatmulPreferenceInit(&d->wishes) &&
           !SET(MatmulPreference, &d->wishes, MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace) &&
           !SET(MatmulPreference, &d->wishes, MATMUL_PREF_REDUCTION_SCHEME_MASK, sums_stay_wide) &&
           !SET(MatmulPreference, &d->wishes, MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, a) &&
           !SET(MatmulPreference, &d->wishes, MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, b) &&
           !SET(MatmulPreference, &d->wishes, MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, c) &&
           !SET(MatmulPreference, &d->wishes, MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, c);
}

bool cuda_tensor_gemm(struct la_queue *base, const struct la_gemm *p)
{
    struct cuda_queue *q = cuda_queue(base);
    cublasLtHandle_t handle = (cublasLtHandle_t)q->blas; /* a cuBLAS handle holds one */
    gpula_type scalar_type = type_is_complex(p->a.type) ? GPULA_C64 : GPULA_F32;
    union la_blas_scalar alpha = la_blas_scalar(p->alpha, scalar_type),
                         beta = la_blas_scalar(p->beta, scalar_type);
    cublasLtMatmulHeuristicResult_t best;
    struct description d;
    void *workspace;
    int found = 0;

    /* An 8-bit result would be scaled and saturated, where ours are only rounded. */
    if (type_size(p->c.type) == 1 || !describe(&d, p, scalar_type) ||
        cublasLtMatmulAlgoGetHeuristic(handle, &d.product, &d.a, &d.b, &d.c, &d.c, &d.wishes, 1,
                                       &best, &found) ||
        !found)
        return false;
    workspace = la_workspace(base, best.workspaceSize);
    if (workspace)
        CUBLAS_OK(q, cublasLtMatmul(handle, &d.product, &alpha, p->a.values, &d.a, p->b.values,
                                    &d.b, &beta, p->c.values, &d.c, p->c.values, &d.c, &best.algo,
                                    workspace, best.workspaceSize, q->stream));
    return true;
}
