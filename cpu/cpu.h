/* The parts of the CPU back end. Work is done by the time a call returns. */
#ifndef CPU_CPU_H
#define CPU_CPU_H

#include "linalg/dense/blas.h"
#include "linalg/steps.h"

void cpu_step(struct la_queue *q, const struct la_launch *launch);
void cpu_product(struct la_queue *q, const struct la_launch *launch, const struct la_csr *a,
                 const void *x);

void cpu_scan(struct la_queue *q, int32_t *counts, int64_t n);
void cpu_sort(struct la_queue *q, uint64_t *keys, int32_t *items, int64_t n, int bits);
void cpu_sparse_gemm(struct la_queue *q, const struct la_csr *a, const struct la_csr *b,
                     const struct la_csr *c);

void cpu_gemm(struct la_queue *q, const struct la_gemm *p);
void cpu_trsm(struct la_queue *q, const struct la_trsm *p);
void cpu_getrf(struct la_queue *q, const struct la_view *a, int32_t *pivots);
void cpu_potrf(struct la_queue *q, const struct la_view *a, int32_t *failed_at);

void cpu_geqrf(struct la_queue *q, const struct la_view *a, void *tau);
void cpu_orgqr(struct la_queue *q, const struct la_view *a, const void *tau);
void cpu_gesvd(struct la_queue *q, const struct la_svd *f);
bool cpu_heevd(struct la_queue *q, const struct la_view *a, const struct la_view *w,
               bool with_vectors);

/* Calls work(context, i) for each i < count, on several threads if `cost`, in elements touched,
 * repays waking them. */
void cpu_share(int64_t count, double cost, void (*work)(const void *context, int64_t i),
               const void *context);

/* For cpu_share, of a batch of m x n x k routines. OpenBLAS shares out a large member itself. */
static inline double batch_cost(int64_t batch, int64_t m, int64_t n, int64_t k)
{
    return MAX(m, MAX(n, k)) > 64 ? 0 : (double)batch * ((double)(m * n * k) / 8 + 64);
}

#endif
