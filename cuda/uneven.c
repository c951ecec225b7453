/* Products with matrices whose rows are too uneven for slices. */
#include "cuda/backend.h"

static void *widened(struct la_queue *q, void *values, gpula_type from, gpula_type to, int64_t n)
{
    struct la_view wide;

    if (from == to)
        return values;
    wide = view_vector(la_scratch(q, n, type_size(to)), to, n);
    array_convert(q, wide, &(struct source){ view_vector(values, from, n) });
    return wide.values;
}

void *cuda_uneven_product(struct cuda_queue *q, const struct la_csr *a, const void *x, int vectors,
                          gpula_type type)
{
    const cusparseSpMVAlg_t repeatable = CUSPARSE_SPMV_CSR_ALG2;
    union la_blas_scalar one = la_blas_scalar(LA_ONE, type), zero = la_blas_scalar(LA_ZERO, type);
    struct la_memory mark = q->base.scratch;
    void *values = widened(&q->base, a->values, a->type, type, a->entries);
    char *operand = widened(&q->base, (void *)x, a->type, type, vectors * (int64_t)a->cols);
    size_t x_step = (size_t)a->cols * type_size(type), y_step = (size_t)a->rows * type_size(type);
    size_t y_bytes = ROUND_UP((size_t)vectors * y_step, 256), buffer_bytes = 0;
    cudaDataType data = cuda_type(type);
    cusparseSpMatDescr_t matrix = NULL;
    cusparseDnVecDescr_t in = NULL, out = NULL;
    char *y = la_workspace(&q->base, y_bytes);

    if (y &&
        CUSPARSE_OK(q, cusparseCreateCsr(&matrix, a->rows, a->cols, a->entries, a->offsets,
                                         a->columns, values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                         CUSPARSE_INDEX_BASE_ZERO, data)) &&
        CUSPARSE_OK(q, cusparseCreateDnVec(&in, a->cols, operand, data)) &&
        CUSPARSE_OK(q, cusparseCreateDnVec(&out, a->rows, y, data)) &&
        CUSPARSE_OK(q, cusparseSpMV_bufferSize(q->sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one,
                                               matrix, in, &zero, out, data, repeatable,
                                               &buffer_bytes)))
        y = la_workspace(&q->base, y_bytes + buffer_bytes);
    for (size_t i = 0; i < (size_t)vectors && !la_status(&q->base); i++)
        if (CUSPARSE_OK(q, cusparseDnVecSetValues(in, operand + i * x_step)) &&
            CUSPARSE_OK(q, cusparseDnVecSetValues(out, y + i * y_step)))
            CUSPARSE_OK(q, cusparseSpMV(q->sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix,
                                        in, &zero, out, data, repeatable, y + y_bytes));
    if (out)
        cusparseDestroyDnVec(out);
    if (in)
        cusparseDestroyDnVec(in);
    if (matrix)
        cusparseDestroySpMat(matrix);
    la_scratch_rewind(&q->base, mark);
    return y;
}
