/* QR, the SVD and eigenvalues on LAPACKE. Workspaces come from the queue, by the formulas of
 * LAPACK's manual plus room for blocking; a query would round their sizes to f32. */
#include "cpu/by_type.h"
#include "cpu/cpu.h"

#include <lapacke.h>

enum { BLOCK = 64, MAX_LANES = 64 };

/* Counts of elements, of real numbers and of integers. */
struct needs {
    int64_t work, reals, integers;
};

struct workspace {
    void *work, *reals, *integers;
    int work_size, real_size, integer_size;
};

/* Members are dealt out to lanes, each of which has a workspace. */
struct job {
    int (*routine)(const struct job *job, int64_t k, const struct workspace *w);
    const struct la_view *a;
    const void *extra; /* whatever else the routine takes */
    bool with_vectors;
    struct needs needs;
    int64_t lanes;
    char *memory;
    int failed[MAX_LANES];
};

static size_t bytes_for(const struct job *job, int64_t count, gpula_type type)
{
    return (size_t)job->lanes * ROUND_UP((size_t)count * type_size(type), 64);
}

static void *lane_part(const struct job *job, int64_t lane, char **next, size_t bytes)
{
    char *part = *next + (size_t)lane * (bytes / (size_t)job->lanes);

    *next += bytes;
    return part;
}

static void run_lane(const void *context, int64_t lane)
{
    struct job *job = *(struct job *const *)context;
    struct needs n = job->needs;
    struct workspace w = { .work_size = (int)n.work,
                           .real_size = (int)n.reals,
                           .integer_size = (int)n.integers };
    char *next = job->memory;

    w.work = lane_part(job, lane, &next, bytes_for(job, n.work, job->a->type));
    w.reals = lane_part(job, lane, &next, bytes_for(job, n.reals, type_real(job->a->type)));
    w.integers = lane_part(job, lane, &next, bytes_for(job, n.integers, GPULA_I32));
    for (int64_t k = lane; k < job->a->batch; k += job->lanes)
        job->failed[lane] |= job->routine(job, k, &w);
}

static void run_job(struct la_queue *q, const char *name, struct job *job)
{
    const struct la_view *a = job->a;
    double cost = 8 * batch_cost(a->batch, a->rows, a->cols, a->cols);

    job->lanes = cost > 0 ? MIN(a->batch, MAX_LANES) : 1;
    job->memory = la_workspace(q, bytes_for(job, job->needs.work, a->type) +
                                      bytes_for(job, job->needs.reals, type_real(a->type)) +
                                      bytes_for(job, job->needs.integers, GPULA_I32));
    if (!job->memory)
        return;
    cpu_share(job->lanes, cost, run_lane, (const void *)&job);
    for (int64_t lane = 0; lane < job->lanes; lane++)
        if (job->failed[lane])
            la_fail(q, GPULA_EDEVICE, "LAPACK's %s did not finish on this matrix", name);
}

/* ---- QR ---- */

static void *tau_of(const struct job *job, int64_t k)
{
    const struct la_view *a = job->a;

    return (char *)job->extra + (size_t)(k * MIN(a->rows, a->cols)) * type_size(a->type);
}

static struct needs qr_needs(const struct la_view *a)
{
    return (struct needs){ .work = MIN(a->cols * MIN(a->rows, BLOCK), INT32_MAX) };
}

static int geqrf_member(const struct job *job, int64_t k, const struct workspace *w)
{
    struct la_view a = view_member(*job->a, k);
    int m = (int)a.rows;

    return BY_TYPE(a.type, LAPACKE_, geqrf_work, LAPACK_COL_MAJOR, m, (int)a.cols, a.values, m,
                   tau_of(job, k), w->work, w->work_size);
}

void cpu_geqrf(struct la_queue *q, const struct la_view *a, void *tau)
{
    run_job(q, "geqrf", &(struct job){ geqrf_member, a, tau, .needs = qr_needs(a) });
}

static int orgqr_member(const struct job *job, int64_t k, const struct workspace *w)
{
    struct la_view a = view_member(*job->a, k);
    int m = (int)a.rows, n = (int)a.cols;

#define ARGUMENTS (LAPACK_COL_MAJOR, m, n, n, a.values, m, tau_of(job, k), w->work, w->work_size)
    return BY_KIND(a.type, orgqr_work ARGUMENTS, ungqr_work ARGUMENTS);
#undef ARGUMENTS
}

void cpu_orgqr(struct la_queue *q, const struct la_view *a, const void *tau)
{
    run_job(q, "orgqr", &(struct job){ orgqr_member, a, tau, .needs = qr_needs(a) });
}

/* ---- SVD ---- */

/* Divide and conquer, and on the rare matrix that defeats it, QR iteration. Both destroy their
 * input, so the workspace starts with a copy. */
static int gesvd_member(const struct job *job, int64_t k, const struct workspace *w)
{
    const struct la_svd *f = job->extra;
    gpula_type type = f->a.type;
    int n = (int)f->a.rows, size = w->work_size - n * n;
    size_t bytes = (size_t)n * (size_t)n * type_size(type);
    void *a = w->work, *work = (char *)a + bytes, *s = view_member(f->s, k).values;
    void *u = view_member(f->u, k).values, *vt = view_member(f->vt, k).values;
    const char *given = (const char *)f->a.values + (size_t)k * bytes;
    char want = u ? 'S' : 'N';

#define ARGUMENTS n, n, a, n, s, u, n, vt, n, work, size
    memcpy(a, given, bytes);
    if (!BY_KIND(type, gesdd_work(LAPACK_COL_MAJOR, want, ARGUMENTS, w->integers),
                 gesdd_work(LAPACK_COL_MAJOR, want, ARGUMENTS, w->reals, w->integers)))
        return 0;
    memcpy(a, given, bytes);
    return BY_KIND(type, gesvd_work(LAPACK_COL_MAJOR, want, want, ARGUMENTS),
                   gesvd_work(LAPACK_COL_MAJOR, want, want, ARGUMENTS, w->reals));
#undef ARGUMENTS
}

void cpu_gesvd(struct la_queue *q, const struct la_svd *f)
{
    int64_t n = f->a.rows, square = f->u.values ? n * n : 0;
    struct needs needs = { n * n + (2 * BLOCK + 10) * n, 0, 8 * n };

    needs.work += type_is_complex(f->a.type) ? square : 4 * square;
    needs.reals = type_is_complex(f->a.type) ? 5 * square + 7 * n : 0;
    run_job(q, "gesvd", &(struct job){ gesvd_member, &f->a, f, .needs = needs });
}

/* ---- Eigenvalues ---- */

static int heevd_member(const struct job *job, int64_t k, const struct workspace *w)
{
    struct la_view a = view_member(*job->a, k);
    void *values = view_member(*(const struct la_view *)job->extra, k).values;
    int n = (int)a.rows;
    char want = job->with_vectors ? 'V' : 'N';

#define ARGUMENTS LAPACK_COL_MAJOR, want, 'L', n, a.values, n, values, w->work, w->work_size
    return BY_KIND(a.type, syevd_work(ARGUMENTS, w->integers, w->integer_size),
                   heevd_work(ARGUMENTS, w->reals, w->real_size, w->integers, w->integer_size));
#undef ARGUMENTS
}

bool cpu_heevd(struct la_queue *q, const struct la_view *a, const struct la_view *w,
               bool with_vectors)
{
    int64_t n = a->rows, square = with_vectors ? n * n : 0;
    struct needs needs = { 2 * square + (BLOCK + 6) * n + 1, 0, 5 * n + 3 };

    needs.reals = type_is_complex(a->type) ? 2 * square + 5 * n + 1 : 0;
    run_job(q, "heevd", &(struct job){ heevd_member, a, w, with_vectors, .needs = needs });
    return !la_status(q);
}
