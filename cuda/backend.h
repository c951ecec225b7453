/* The parts of the CUDA back end. A queue is a stream with its own library handles. */
#ifndef CUDA_BACKEND_H
#define CUDA_BACKEND_H

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <cusparse.h>
#include <pthread.h>

#ifdef __CUDACC__
#include "cuda/complex.cuh"
extern "C" {
#endif

#include "linalg/dense/blas.h"
#include "linalg/steps.h"

/* Blocks that store partial totals, and columns of totals that one of them may hold. */
enum { MAX_PARTIAL_BLOCKS = 2048, MAX_PARTIAL_COLUMNS = 32 };

enum { SHELF_BLOCKS = 256 };

/* Released blocks, the oldest first. */
struct shelf {
    size_t count, bytes;
    struct shelved {
        void *memory;
        size_t bytes;
    } blocks[SHELF_BLOCKS];
};

struct cuda_device {
    struct la_device base;
    int ordinal, multiprocessors;
    bool overlaps_launches; /* a kernel can be set up while the one before it finishes */
    cudaMemPool_t pool;
    pthread_mutex_t shelf_lock;
    struct shelf shelf;
    size_t shelf_bytes; /* the most on any shelf */
};

/* Pinned host memory that kernels write. */
struct cuda_notices {
    double mailbox[LA_MAILBOX_SIZE];
    volatile int halted; /* a guarded step has found its loop stopped */
};

struct cuda_queue {
    struct la_queue base;
    struct cuda_device *device;
    cudaStream_t stream;
    cudaStream_t lanes[LA_LANES]; /* the first is `stream` */
    cublasHandle_t blas;
    cusparseHandle_t sparse;
    cusolverDnHandle_t solver;
    cusolverDnParams_t solver_params;
    struct cuda_notices *notices;
    struct shelf shelf;

    double *partials;
    unsigned *tickets; /* MAX_PARTIAL_BLOCKS counters, each 0 between kernels */

    cudaEvent_t events[2];
    cudaGraphExec_t
        graph; /* the last loop's, kept because updating one is quicker than making one */
    size_t graph_nodes;
};

static inline struct cuda_queue *cuda_queue(struct la_queue *q)
{
    return (struct cuda_queue *)q;
}

/* Each fails the queue unless the call succeeded, and returns whether the queue is still sound. */
#define CUDA_OK(q, call) cuda_check(q, call, #call)
#define CUBLAS_OK(q, call) cublas_check(q, call, #call)
#define CUSPARSE_OK(q, call) cusparse_check(q, call, #call)
#define CUSOLVER_OK(q, call) cusolver_check(q, call, #call)
bool cuda_check(struct cuda_queue *q, cudaError_t result, const char *call);
bool cublas_check(struct cuda_queue *q, cublasStatus_t result, const char *call);
bool cusparse_check(struct cuda_queue *q, cusparseStatus_t result, const char *call);
bool cusolver_check(struct cuda_queue *q, cusolverStatus_t result, const char *call);
int cuda_error(struct error *error, cudaError_t result, const char *call);

cudaDataType cuda_type(gpula_type type);
cublasOperation_t cuda_operation(gpula_transpose op);

/* memory.c */
cudaError_t cuda_make_pool(struct cuda_device *device);
void *cuda_alloc(struct la_queue *base, size_t bytes);
void cuda_release(struct la_queue *base, void *memory, size_t bytes);
void cuda_trim(struct la_queue *base);
void cuda_wait(struct la_queue *base);
void cuda_clear_shelves(struct cuda_queue *q);

/* steps.cu */
void cuda_step(struct la_queue *q, const struct la_launch *launch);
void cuda_product(struct la_queue *q, const struct la_launch *launch, const struct la_csr *a,
                  const void *x);

/* slices.cu */
void cuda_plan_product(struct la_queue *q, struct la_csr *a, struct la_memory *memory);

/* uneven.c: A x by cuSPARSE for each vector in turn, summed in `type` and left in the workspace. */
void *cuda_uneven_product(struct cuda_queue *q, const struct la_csr *a, const void *x, int vectors,
                          gpula_type type);

/* loop.c */
int cuda_repeat(struct la_queue *base, const struct la_loop *loop);

/* sort.cu */
void cuda_scan(struct la_queue *q, int32_t *counts, int64_t n);
void cuda_sort(struct la_queue *q, uint64_t *keys, int32_t *items, int64_t n, int bits);

/* sparse_gemm.cu */
void cuda_sparse_gemm(struct la_queue *q, const struct la_csr *a, const struct la_csr *b,
                      const struct la_csr *c);

/* blas.c and lapack.c */
void cuda_gemm(struct la_queue *base, const struct la_gemm *p);
void cuda_trsm(struct la_queue *base, const struct la_trsm *p);
void cuda_getrf(struct la_queue *base, const struct la_view *a, int32_t *pivots);
void cuda_potrf(struct la_queue *base, const struct la_view *a, int32_t *failed_at);

/* tensor_gemm.c and small.cu */
bool cuda_tensor_gemm(struct la_queue *q, const struct la_gemm *p);
bool cuda_factorise_small(struct la_queue *q, const struct la_factors *f);
bool cuda_trsm_small(struct cuda_queue *q, const struct la_trsm *p);

/* orthogonal.c and svd.c */
void cuda_geqrf(struct la_queue *base, const struct la_view *a, void *tau);
void cuda_orgqr(struct la_queue *base, const struct la_view *a, const void *tau);
void cuda_gesvd(struct la_queue *q, const struct la_svd *f);
bool cuda_heevd(struct la_queue *base, const struct la_view *a, const struct la_view *w,
                bool with_vectors);

/* The workspace of a routine that counts it in an int. */
void *cuda_counted_workspace(struct cuda_queue *q, int count, gpula_type type);

/* Waits, and returns whether every `info` is 0. */
bool cuda_all_converged(struct cuda_queue *q, const int *infos, int64_t count);

/* What a cuSOLVER routine asks for: fill in the sizes, then call the first function. */
struct solver_work {
    size_t device_bytes, host_bytes;
    void *device, *host;
};
bool cuda_solver_work_new(struct cuda_queue *q, struct solver_work *w);
void cuda_solver_work_free(struct cuda_queue *q, struct solver_work *w);

/* adapters.cu: small kernels that put arguments in the form a library wants. */
void **cuda_member_pointers(struct cuda_queue *q, void *first, size_t step_bytes, int64_t batch);
void cuda_narrow_pivots(struct cuda_queue *q, int32_t *to, const int64_t *from, int64_t n);

#ifdef __CUDACC__
}
#endif
#endif
