/* Factorisations on cuSOLVER, and on cuBLAS for batches of small matrices. */
#include "cuda/backend.h"
#include "cuda/by_type.h"

#include <stdlib.h>

/* Past this size one matrix at a time is quicker, unless there are very many. */
static bool suits_batched(const struct la_view *a)
{
    return a->batch > 1 && a->rows == a->cols && a->rows <= 64 * a->batch;
}

static void getrf_one(struct cuda_queue *q, struct la_view a, int32_t *pivots, int64_t *wide_pivots,
                      int *info)
{
    cudaDataType type = cuda_type(a.type);
    size_t device_bytes = 0, host_bytes = 0;
    void *on_device, *on_host;

    if (!CUSOLVER_OK(q, cusolverDnXgetrf_bufferSize(q->solver, q->solver_params, a.rows, a.cols,
                                                    type, a.values, a.rows, type, &device_bytes,
                                                    &host_bytes)))
        return;
    on_device = la_workspace(&q->base, device_bytes);
    on_host = malloc(host_bytes + 1);
    if (!on_host)
        la_fail(&q->base, GPULA_ENOMEM, "out of memory");
    if (!la_status(&q->base))
        CUSOLVER_OK(q, cusolverDnXgetrf(q->solver, q->solver_params, a.rows, a.cols, type, a.values,
                                        a.rows, wide_pivots, type, on_device, device_bytes, on_host,
                                        host_bytes, info));
    cuda_narrow_pivots(q, pivots, wide_pivots, MIN(a.rows, a.cols));
    if (host_bytes)
        la_wait(&q->base);
    free(on_host);
}

void cuda_getrf(struct la_queue *base, const struct la_view *a, int32_t *pivots)
{
    struct cuda_queue *q = cuda_queue(base);
    struct la_memory mark = base->scratch;
    int64_t steps = MIN(a->rows, a->cols);
    int *info = la_scratch(base, a->batch, sizeof *info); /* unread: the diagonal tells the same */

    if (suits_batched(a)) {
        void *members = cuda_member_pointers(q, a->values,
                                             (size_t)a->member_step * type_size(a->type), a->batch);

        if (!la_status(base))
            CUBLAS(q, a->type, getrfBatched, (int)a->rows, members, (int)a->rows, pivots, info,
                   (int)a->batch);
    } else {
        int64_t *wide_pivots = la_scratch(base, steps, sizeof *wide_pivots);

        for (int64_t k = 0; k < a->batch && !la_status(base); k++)
            getrf_one(q, view_member(*a, k), pivots + k * steps, wide_pivots, info);
    }
    la_scratch_rewind(base, mark);
}
