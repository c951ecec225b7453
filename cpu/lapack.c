/* Factorisations on LAPACKE. Dimensions are known to fit its integers. */
#include "cpu/by_type.h"
#include "cpu/cpu.h"

#include <lapacke.h>

struct factorisation {
    struct la_view a;
    int32_t *integers;
};

static void each_member(void (*work)(const void *, int64_t), struct factorisation f)
{
    cpu_share(f.a.batch, batch_cost(f.a.batch, f.a.rows, f.a.cols, f.a.cols), work, &f);
}

static void getrf_member(const void *context, int64_t k)
{
    const struct factorisation *f = context;
    int m = (int)f->a.rows, n = (int)f->a.cols;

    BY_TYPE(f->a.type, LAPACKE_, getrf_work, LAPACK_COL_MAJOR, m, n, view_member(f->a, k).values, m,
            f->integers + k * MIN(m, n));
}

void cpu_getrf(struct la_queue *q, const struct la_view *a, int32_t *pivots)
{
    (void)q;
    each_member(getrf_member, (struct factorisation){ *a, pivots });
}

static void potrf_member(const void *context, int64_t k)
{
    const struct factorisation *f = context;
    int n = (int)f->a.rows;

    f->integers[k] = BY_TYPE(f->a.type, LAPACKE_, potrf_work, LAPACK_COL_MAJOR, 'L', n,
                             view_member(f->a, k).values, n);
}

void cpu_potrf(struct la_queue *q, const struct la_view *a, int32_t *failed_at)
{
    (void)q;
    each_member(potrf_member, (struct factorisation){ *a, failed_at });
}
