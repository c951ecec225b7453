/* Products and triangular solves on OpenBLAS. Dimensions are known to fit its integers. */
#include "cpu/by_type.h"
#include "cpu/cpu.h"

#include <cblas.h>

/* Real routines take scalars by value and complex ones by pointer: `call` is a macro that takes the
 * routine and a way to pass a scalar. */
#define AS_DOUBLE(scalar) (scalar).in_double[0]
#define AS_FLOAT(scalar) (scalar).in_single[0]
#define AS_POINTER(scalar) &(scalar)
#define WITH_SCALARS(type, name, call)                        \
    ((type) == GPULA_F64    ? call(cblas_d##name, AS_DOUBLE)  \
     : (type) == GPULA_F32  ? call(cblas_s##name, AS_FLOAT)   \
     : (type) == GPULA_C128 ? call(cblas_z##name, AS_POINTER) \
                            : call(cblas_c##name, AS_POINTER))

static const enum CBLAS_TRANSPOSE transposes[] = {
    [GPULA_AS_IS] = CblasNoTrans,
    [GPULA_TRANSPOSE] = CblasTrans,
    [GPULA_ADJOINT] = CblasConjTrans,
};

static void *member(const struct la_blas_matrix *m, gpula_type type, int64_t k)
{
    return (char *)m->values + k * m->member_step * (int64_t)type_size(type);
}

/* gemm would first copy the whole matrix into its packed form. */
static void gemv_member(const struct la_gemm *p, int64_t k)
{
    union la_blas_scalar alpha = la_blas_scalar(p->alpha, p->type),
                         one = la_blas_scalar(LA_ONE, p->type);
    union la_blas_scalar beta = la_blas_scalar(p->beta, p->type);
    bool by_column = p->n == 1;
    const struct la_blas_matrix *matrix = by_column ? &p->a : &p->b,
                                *vector = by_column ? &p->b : &p->a;
    bool stored_long =
        (matrix->op == GPULA_AS_IS) == by_column; /* as many rows as the result has */
    int length = (int)(by_column ? p->m : p->n), inner = (int)p->k;
    int x_step = (vector->op == GPULA_AS_IS) == by_column ? 1 : (int)vector->ld;
    int y_step = by_column ? 1 : (int)p->c.ld;
    char *y = member(&p->c, p->type, k);
    size_t size = type_size(p->type);

    /* Some versions scale y by a beta of 0, which would keep a NaN. */
    if (p->beta.re == 0 && p->beta.im == 0) {
        for (int i = 0; i < length; i++)
            memset(y + (size_t)i * (size_t)y_step * size, 0, size);
        beta = one;
    }
#define GEMV(routine, pass)                                                                       \
    routine(CblasColMajor, stored_long ? CblasNoTrans : CblasTrans, stored_long ? length : inner, \
            stored_long ? inner : length, pass(alpha), member(matrix, p->type, k),                \
            (int)matrix->ld, member(vector, p->type, k), x_step, pass(beta), (void *)y, y_step)
    WITH_SCALARS(p->type, gemv, GEMV);
}

static void gemm_member(const void *context, int64_t k)
{
    const struct la_gemm *p = context;
    union la_blas_scalar alpha = la_blas_scalar(p->alpha, p->type);
    union la_blas_scalar beta = la_blas_scalar(p->beta, p->type);

    if ((p->m == 1 || p->n == 1) && p->a.op != GPULA_ADJOINT && p->b.op != GPULA_ADJOINT) {
        gemv_member(p, k);
        return;
    }
#define GEMM(routine, pass)                                                                 \
    routine(CblasColMajor, transposes[p->a.op], transposes[p->b.op], (int)p->m, (int)p->n,  \
            (int)p->k, pass(alpha), member(&p->a, p->type, k), (int)p->a.ld,                \
            member(&p->b, p->type, k), (int)p->b.ld, pass(beta), member(&p->c, p->type, k), \
            (int)p->c.ld)
    WITH_SCALARS(p->type, gemm, GEMM);
}

/* A small product is done before the hardware has noticed its pattern, and its operands are often
 * still in the cache of the client's core. */
static void prefetch(const struct la_blas_matrix *m, int64_t rows, int64_t cols, bool for_writing)
{
    size_t bytes = (size_t)(m->ld * (m->op ? rows : cols)) * type_size(m->type);

    for (size_t at = 0; bytes <= 64 * KIB && at < bytes; at += 64)
        if (for_writing)
            __builtin_prefetch((char *)m->values + at, 1, 2);
        else
            __builtin_prefetch((char *)m->values + at, 0, 2);
}

void cpu_gemm(struct la_queue *q, const struct la_gemm *p)
{
    (void)q;
    prefetch(&p->a, p->m, p->k, false);
    prefetch(&p->b, p->k, p->n, false);
    prefetch(&p->c, p->m, p->n, true);
    cpu_share(p->batch, batch_cost(p->batch, p->m, p->n, p->k), gemm_member, p);
}

static void trsm_member(const void *context, int64_t k)
{
    const struct la_trsm *p = context;
    union la_blas_scalar one = la_blas_scalar(LA_ONE, p->type);
    enum CBLAS_UPLO half = p->triangle == LA_UPPER ? CblasUpper : CblasLower;
    enum CBLAS_DIAG diagonal = p->triangle == LA_UNIT_LOWER ? CblasUnit : CblasNonUnit;
    void *a = member(&p->a, p->type, k), *b = member(&p->b, p->type, k);

#define TRSM(routine, pass)                                                           \
    routine(CblasColMajor, CblasLeft, half, transposes[p->a.op], diagonal, (int)p->n, \
            (int)p->sides, pass(one), a, (int)p->a.ld, b, (int)p->b.ld)
    if (p->sides == 1)
        BY_TYPE(p->type, cblas_, trsv, CblasColMajor, half, transposes[p->a.op], diagonal,
                (int)p->n, a, (int)p->a.ld, b, 1);
    else
        WITH_SCALARS(p->type, trsm, TRSM);
}

void cpu_trsm(struct la_queue *q, const struct la_trsm *p)
{
    (void)q;
    cpu_share(p->batch, batch_cost(p->batch, p->n, p->n, p->sides), trsm_member, p);
}
