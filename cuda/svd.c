/* The SVD of square matrices, by the quickest of cuSOLVER's drivers that is accurate for each:
 *
 *     gesvdjBatched    Jacobi, for the small
 *     gesvdp           polar decomposition, unless it had to perturb the matrix beyond rounding
 *     gesvd            QR iteration, several times slower, for whatever those leave
 *
 * The first two give V rather than its adjoint, and all destroy their input. */
#include "cuda/backend.h"
#include "cuda/by_type.h"

enum { JACOBI_BATCH_ORDER = 32, JACOBI_GROUP = 1 << 15 };

struct attempt {
    struct cuda_queue *q;
    struct la_svd f;  /* the members in hand */
    struct la_view a; /* room for a copy of them, */
    struct la_view v; /* and for V */
    int *infos;
};

static cusolverEigMode_t begin(const struct attempt *t)
{
    la_copy(&t->q->base, t->a.values, t->f.a.values,
            (size_t)view_count(t->f.a) * type_size(t->a.type));
    return t->f.u.values ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

static bool accept_v(const struct attempt *t)
{
    if (t->f.vt.values)
        array_copy(&t->q->base, t->f.vt, &(struct source){ view_op(t->v, GPULA_ADJOINT) });
    return cuda_all_converged(t->q, t->infos, t->f.a.batch);
}

/* Jacobi writes vectors even when it is not asked for them, so these are always somewhere. */
static void *u_of(const struct attempt *t)
{
    size_t bytes = (size_t)view_count(t->v) * type_size(t->v.type);

    return t->f.u.values ? t->f.u.values : (char *)t->v.values + bytes;
}

static bool by_jacobi(const struct attempt *t)
{
    struct cuda_queue *q = t->q;
    cusolverEigMode_t mode = begin(t);
    int n = (int)t->a.rows, batch = (int)t->f.a.batch, count = 0;
    gesvdjInfo_t settings;
    void *work;

    if (!CUSOLVER_OK(q, cusolverDnCreateGesvdjInfo(&settings)))
        return false;
#define ARGUMENTS mode, n, n, t->a.values, n, t->f.s.values, u_of(t), n, t->v.values, n
    CUSOLVER(q, t->a.type, gesvdjBatched_bufferSize, ARGUMENTS, &count, settings, batch);
    work = cuda_counted_workspace(q, count, t->a.type);
    if (work)
        CUSOLVER(q, t->a.type, gesvdjBatched, ARGUMENTS, work, count, t->infos, settings, batch);
#undef ARGUMENTS
    cusolverDnDestroyGesvdjInfo(settings);
    return accept_v(t);
}

static bool by_polar(const struct attempt *t)
{
    struct cuda_queue *q = t->q;
    cusolverEigMode_t mode = begin(t);
    cudaDataType type = cuda_type(t->a.type);
    int64_t n = t->a.rows;
    struct solver_work w = { 0 };
    double perturbation = 0;

#define ARGUMENTS                                                                             \
    q->solver, q->solver_params, mode, 1, n, n, type, t->a.values, n, cuda_type(t->f.s.type), \
        t->f.s.values, type, u_of(t), n, type, t->v.values, n, type
    if (CUSOLVER_OK(q, cusolverDnXgesvdp_bufferSize(ARGUMENTS, &w.device_bytes, &w.host_bytes)) &&
        cuda_solver_work_new(q, &w))
        CUSOLVER_OK(q, cusolverDnXgesvdp(ARGUMENTS, w.device, w.device_bytes, w.host, w.host_bytes,
                                         t->infos, &perturbation));
#undef ARGUMENTS
    cuda_solver_work_free(q, &w);
    return accept_v(t) && perturbation <= type_epsilon(t->a.type);
}

static bool by_qr_iteration(const struct attempt *t)
{
    struct cuda_queue *q = t->q;
    signed char want = begin(t) == CUSOLVER_EIG_MODE_VECTOR ? 'S' : 'N';
    cudaDataType type = cuda_type(t->a.type);
    int64_t n = t->a.rows;
    struct solver_work w = { 0 };

#define ARGUMENTS                                                                                \
    q->solver, q->solver_params, want, want, n, n, type, t->a.values, n, cuda_type(t->f.s.type), \
        t->f.s.values, type, t->f.u.values, n, type, t->f.vt.values, n, type
    if (CUSOLVER_OK(q, cusolverDnXgesvd_bufferSize(ARGUMENTS, &w.device_bytes, &w.host_bytes)) &&
        cuda_solver_work_new(q, &w))
        CUSOLVER_OK(q, cusolverDnXgesvd(ARGUMENTS, w.device, w.device_bytes, w.host, w.host_bytes,
                                        t->infos));
#undef ARGUMENTS
    cuda_solver_work_free(q, &w);
    return cuda_all_converged(q, t->infos, 1);
}

static struct la_view members(struct la_view v, int64_t first, int64_t count)
{
    struct la_view some = view_member(v, first);

    some.batch = count;
    some.member_step = v.member_step;
    return some;
}

static void take(struct attempt *t, const struct la_svd *f, int64_t first, int64_t count)
{
    t->f = (struct la_svd){ members(f->a, first, count), members(f->u, first, count),
                            members(f->s, first, count), members(f->vt, first, count) };
}

static struct la_view room(struct la_queue *q, struct la_view like, int64_t batch, int copies)
{
    void *values = la_scratch(q, like.rows * like.cols * batch * copies, type_size(like.type));

    return view_packed(values, like.type, GPULA_COL_MAJOR, like.rows, like.cols, batch);
}

void cuda_gesvd(struct la_queue *base, const struct la_svd *f)
{
    struct la_memory mark = base->scratch;
    bool small = f->a.rows <= JACOBI_BATCH_ORDER;
    int64_t group = small ? MIN(f->a.batch, JACOBI_GROUP) : 1;
    struct attempt t = { .q = cuda_queue(base),
                         .a = room(base, f->a, group, 1),
                         .v = room(base, f->a, group, f->u.values ? 1 : 2),
                         .infos = la_scratch(base, group, sizeof(int)) };

    for (int64_t first = 0; first < f->a.batch && !la_status(base); first += group) {
        int64_t end = MIN(first + group, f->a.batch);

        take(&t, f, first, end - first);
        if (small ? by_jacobi(&t) : by_polar(&t))
            continue;
        for (int64_t k = first; k < end && !la_status(base); k++) {
            take(&t, f, k, 1);
            if (!(small && by_jacobi(&t)) && !by_qr_iteration(&t))
                la_fail(base, GPULA_EDEVICE, "cuSOLVER's gesvd did not converge on this matrix");
        }
    }
    la_scratch_rewind(base, mark);
}
