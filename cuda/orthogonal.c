/* QR and eigenvalues on cuSOLVER. */
#include "cuda/backend.h"
#include "cuda/by_type.h"

/* ---- QR ---- */

static void geqrf_one(struct cuda_queue *q, struct la_view a, void *tau, int *info)
{
    cudaDataType type = cuda_type(a.type);
    struct solver_work w = { 0 };

#define ARGUMENTS \
    q->solver, q->solver_params, a.rows, a.cols, type, a.values, a.rows, type, tau, type
    if (CUSOLVER_OK(q, cusolverDnXgeqrf_bufferSize(ARGUMENTS, &w.device_bytes, &w.host_bytes)) &&
        cuda_solver_work_new(q, &w))
        CUSOLVER_OK(
            q, cusolverDnXgeqrf(ARGUMENTS, w.device, w.device_bytes, w.host, w.host_bytes, info));
#undef ARGUMENTS
    cuda_solver_work_free(q, &w);
}

void cuda_geqrf(struct la_queue *base, const struct la_view *a, void *tau)
{
    struct cuda_queue *q = cuda_queue(base);
    struct la_memory mark = base->scratch;
    size_t size = type_size(a->type), tau_bytes = (size_t)MIN(a->rows, a->cols) * size;

    if (a->batch > 1 && a->rows * a->cols <= 256 * a->batch) {
        void *members = cuda_member_pointers(q, a->values, (size_t)a->member_step * size, a->batch);
        void *taus = cuda_member_pointers(q, tau, tau_bytes, a->batch);
        int info;

        if (!la_status(base))
            CUBLAS(q, a->type, geqrfBatched, (int)a->rows, (int)a->cols, members, (int)a->rows,
                   taus, &info, (int)a->batch);
    } else {
        int *info = la_scratch(base, 1, sizeof *info); /* unread: it only tells of bad arguments */

        for (int64_t k = 0; k < a->batch && !la_status(base); k++)
            geqrf_one(q, view_member(*a, k), (char *)tau + (size_t)k * tau_bytes, info);
    }
    la_scratch_rewind(base, mark);
}

void *cuda_counted_workspace(struct cuda_queue *q, int count, gpula_type type)
{
    if (count < 0)
        la_fail(&q->base, GPULA_ELIMIT, "cuSOLVER needs a workspace of over its limit, %d elements",
                INT32_MAX);
    return la_workspace(&q->base, (size_t)count * type_size(type));
}

static void orgqr_one(struct cuda_queue *q, struct la_view a, const void *tau, int *info)
{
    int m = (int)a.rows, n = (int)a.cols, count = 0;
    void *work;

#define ARGUMENTS q->solver, m, n, n, a.values, m, tau
    CUSOLVER_OK(q, BY_KIND(a.type, orgqr_bufferSize(ARGUMENTS, &count),
                           ungqr_bufferSize(ARGUMENTS, &count)));
    work = cuda_counted_workspace(q, count, a.type);
    if (work)
        CUSOLVER_OK(q, BY_KIND(a.type, orgqr(ARGUMENTS, work, count, info),
                               ungqr(ARGUMENTS, work, count, info)));
#undef ARGUMENTS
}

void cuda_orgqr(struct la_queue *base, const struct la_view *a, const void *tau)
{
    int *info = la_scratch(base, 1, sizeof *info);

    for (int64_t k = 0; k < a->batch && !la_status(base); k++)
        orgqr_one(cuda_queue(base), view_member(*a, k),
                  (const char *)tau + (size_t)(k * a->cols) * type_size(a->type), info);
}

/* ---- Eigenvalues ---- */

bool cuda_all_converged(struct cuda_queue *q, const int *infos, int64_t count)
{
    const double *failures;

    flags_count(la_each(&q->base, LA_UNTYPED, count), &(struct flags){ infos });
    failures = la_totals(&q->base);
    return failures && *failures == 0;
}

static void heevd_members(struct cuda_queue *q, struct la_view a, struct la_view values,
                          cusolverEigMode_t mode, int *infos)
{
    cudaDataType type = cuda_type(a.type);
    bool batched = a.batch > 1 || a.rows <= 32; /* it has kernels of its own for the small */
    struct solver_work w = { 0 };

#define ARGUMENTS                                                                              \
    q->solver, q->solver_params, mode, CUBLAS_FILL_MODE_LOWER, a.rows, type, a.values, a.rows, \
        cuda_type(values.type), values.values, type
#define SIZES &w.device_bytes, &w.host_bytes
#define WORK w.device, w.device_bytes, w.host, w.host_bytes, infos
    if (CUSOLVER_OK(q, batched ? cusolverDnXsyevBatched_bufferSize(ARGUMENTS, SIZES, a.batch)
                               : cusolverDnXsyevd_bufferSize(ARGUMENTS, SIZES)) &&
        cuda_solver_work_new(q, &w))
        CUSOLVER_OK(q, batched ? cusolverDnXsyevBatched(ARGUMENTS, WORK, a.batch)
                               : cusolverDnXsyevd(ARGUMENTS, WORK));
#undef ARGUMENTS
#undef SIZES
#undef WORK
    cuda_solver_work_free(q, &w);
}

bool cuda_heevd(struct la_queue *base, const struct la_view *a, const struct la_view *w,
                bool with_vectors)
{
    /* The batched routine has 32-bit sizes, and a workspace many times as large as its input. */
    enum { GROUP_ELEMENTS = 1 << 26, GROUP_MEMBERS = 1 << 14 };
    struct cuda_queue *q = cuda_queue(base);
    int64_t group = MAX(1, MIN(GROUP_ELEMENTS / (a->rows * a->rows), GROUP_MEMBERS));
    int *infos = la_scratch(base, a->batch, sizeof *infos);

    for (int64_t k = 0; k < a->batch && !la_status(base); k += group) {
        struct la_view members = view_member(*a, k);

        members.batch = MIN(group, a->batch - k);
        heevd_members(q, members, view_member(*w, k),
                      with_vectors ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR,
                      infos + k);
    }
    return cuda_all_converged(q, infos, a->batch);
}
