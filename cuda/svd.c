/* The SVD of square matrices, by the quickest of cuSOLVER's drivers that is accurate for each:
 *
 *     gesvdjBatched    Jacobi, for the small
 *     gesvdp           polar decomposition, unless it had to perturb the matrix beyond rounding
 *     gesvdp in double for a single-precision matrix, where that perturbation is below rounding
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
    double tolerance; /* of a perturbation */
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
    if (t->f.u.values)
        return t->f.u.values;
    return view_block(t->v, 0, t->v.cols * t->v.batch, 0, 0).values;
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
    return accept_v(t) && perturbation <= t->tolerance;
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

static struct la_svd some_of(const struct la_svd *f, int64_t first, int64_t count)
{
    return (struct la_svd){ members(f->a, first, count), members(f->u, first, count),
                            members(f->s, first, count), members(f->vt, first, count) };
}

static struct la_view room(struct la_queue *q, struct la_view like, gpula_type type, int copies)
{
    void *values = copies ? la_scratch(q, view_count(like) * copies, type_size(type)) : NULL;

    return view_packed(values, type, GPULA_COL_MAJOR, like.rows, like.cols, like.batch);
}

static struct attempt attempt_at(struct la_queue *q, struct la_svd f, double tolerance)
{
    return (struct attempt){ cuda_queue(q),
                             f,
                             room(q, f.a, f.a.type, 1),
                             room(q, f.a, f.a.type, f.u.values ? 1 : 2),
                             la_scratch(q, f.a.batch, sizeof(int)),
                             tolerance };
}

static void convert(struct la_queue *q, struct la_view to, struct la_view from)
{
    if (to.values)
        array_convert(q, to, &(struct source){ from });
}

static bool in_double(const struct attempt *single)
{
    struct la_queue *q = &single->q->base;
    struct la_memory mark = q->scratch;
    const struct la_svd *f = &single->f;
    gpula_type wide = type_wide(f->a.type);
    int sets = f->u.values != NULL;
    struct la_svd widened = { room(q, f->a, wide, 1), room(q, f->a, wide, sets),
                              room(q, f->s, GPULA_F64, 1), room(q, f->a, wide, sets) };
    struct attempt t = attempt_at(q, widened, single->tolerance);
    bool done;

    convert(q, widened.a, f->a);
    done = by_polar(&t) || by_qr_iteration(&t);
    convert(q, f->u, widened.u);
    convert(q, f->s, widened.s);
    convert(q, f->vt, widened.vt);
    la_scratch_rewind(q, mark);
    return done;
}

void cuda_gesvd(struct la_queue *q, const struct la_svd *f)
{
    struct la_memory mark = q->scratch;
    bool small = f->a.rows <= JACOBI_BATCH_ORDER;
    int64_t group = small ? MIN(f->a.batch, JACOBI_GROUP) : 1;
    struct attempt t = attempt_at(q, some_of(f, 0, group), type_epsilon(f->a.type));

    for (int64_t first = 0; first < f->a.batch && !la_status(q); first += group) {
        int64_t end = MIN(first + group, f->a.batch);

        t.f = some_of(f, first, end - first);
        if (small ? by_jacobi(&t) : by_polar(&t))
            continue;
        for (int64_t k = first; k < end && !la_status(q); k++) {
            t.f = some_of(f, k, 1);
            if (small && by_jacobi(&t))
                continue;
            if (!(type_is_single(f->a.type) ? in_double(&t) : by_qr_iteration(&t)))
                la_fail(q, GPULA_EDEVICE, "cuSOLVER's gesvd did not converge on this matrix");
        }
    }
    la_scratch_rewind(q, mark);
}
