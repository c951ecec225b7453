/* LU and Cholesky on cuSOLVER, with the batched routines for many small matrices. */
#include "cuda/backend.h"
#include "cuda/by_type.h"

#include <stdlib.h>

bool cuda_solver_work_new(struct cuda_queue *q, struct solver_work *w)
{
    w->device = la_workspace(&q->base, w->device_bytes);
    w->host = w->host_bytes ? malloc(w->host_bytes) : NULL;
    if (w->host_bytes && !w->host)
        la_fail(&q->base, GPULA_ENOMEM, "out of memory");
    return !la_status(&q->base);
}

void cuda_solver_work_free(struct cuda_queue *q, struct solver_work *w)
{
    if (w->host)
        la_wait(&q->base);
    free(w->host);
}

/* Past this size one matrix at a time is quicker, unless there are very many. */
static bool suits_batched(const struct la_view *a)
{
    return a->batch > 1 && a->rows == a->cols && a->rows <= 64 * a->batch;
}

static void *members_of(struct cuda_queue *q, const struct la_view *a)
{
    return cuda_member_pointers(q, a->values, (size_t)a->member_step * type_size(a->type),
                                a->batch);
}

static void getrf_one(struct cuda_queue *q, struct la_view a, int64_t *pivots, int *info)
{
    cudaDataType type = cuda_type(a.type);
    struct solver_work w = { 0 };

    if (CUSOLVER_OK(q, cusolverDnXgetrf_bufferSize(q->solver, q->solver_params, a.rows, a.cols,
                                                   type, a.values, a.rows, type, &w.device_bytes,
                                                   &w.host_bytes)) &&
        cuda_solver_work_new(q, &w))
        CUSOLVER_OK(q, cusolverDnXgetrf(q->solver, q->solver_params, a.rows, a.cols, type, a.values,
                                        a.rows, pivots, type, w.device, w.device_bytes, w.host,
                                        w.host_bytes, info));
    cuda_solver_work_free(q, &w);
}

void cuda_getrf(struct la_queue *base, const struct la_view *a, int32_t *pivots)
{
    struct cuda_queue *q = cuda_queue(base);
    struct la_memory mark = base->scratch;
    int64_t steps = MIN(a->rows, a->cols);
    int *info = la_scratch(base, a->batch, sizeof *info); /* unread: the diagonal tells the same */

    if (suits_batched(a)) {
        void *members = members_of(q, a);

        if (!la_status(base))
            CUBLAS(q, a->type, getrfBatched, (int)a->rows, members, (int)a->rows, pivots, info,
                   (int)a->batch);
    } else {
        int64_t *wide_pivots = la_scratch(base, steps * a->batch, sizeof *wide_pivots);

        for (int64_t k = 0; k < a->batch && !la_status(base); k++)
            getrf_one(q, view_member(*a, k), wide_pivots + k * steps, info);
        cuda_narrow_pivots(q, pivots, wide_pivots, steps * a->batch);
    }
    la_scratch_rewind(base, mark);
}

static void potrf_one(struct cuda_queue *q, struct la_view a, int *info)
{
    cudaDataType type = cuda_type(a.type);
    struct solver_work w = { 0 };

    if (CUSOLVER_OK(q, cusolverDnXpotrf_bufferSize(q->solver, q->solver_params,
                                                   CUBLAS_FILL_MODE_LOWER, a.rows, type, a.values,
                                                   a.rows, type, &w.device_bytes, &w.host_bytes)) &&
        cuda_solver_work_new(q, &w))
        CUSOLVER_OK(q, cusolverDnXpotrf(q->solver, q->solver_params, CUBLAS_FILL_MODE_LOWER, a.rows,
                                        type, a.values, a.rows, type, w.device, w.device_bytes,
                                        w.host, w.host_bytes, info));
    cuda_solver_work_free(q, &w);
}

void cuda_potrf(struct la_queue *base, const struct la_view *a, int32_t *failed_at)
{
    struct cuda_queue *q = cuda_queue(base);
    struct la_memory mark = base->scratch;

    if (suits_batched(a)) {
        void *members = members_of(q, a);

        if (!la_status(base))
            CUSOLVER(q, a->type, potrfBatched, CUBLAS_FILL_MODE_LOWER, (int)a->rows, members,
                     (int)a->rows, failed_at, (int)a->batch);
    } else {
        for (int64_t k = 0; k < a->batch && !la_status(base); k++)
            potrf_one(q, view_member(*a, k), failed_at + k);
    }
    la_scratch_rewind(base, mark);
}
