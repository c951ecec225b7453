/* LSMR, for least squares with any matrix. x only ever moves within the span of A's rows, so from
 * 0 it reaches the solution of least norm. The steps are in steps/lsmr.h. */
#include "linalg/krylov/recurrence.h"

enum { U, V, H, H_BAR, Z, VECTORS };

static int64_t vectors(const struct krylov *k)
{
    return k->column_scales ? VECTORS : Z;
}

static struct lsmr vectors_of(const struct krylov *k)
{
    return (struct lsmr){ .x = k->x,
                          .u = krylov_vector(k, U),
                          .v = krylov_vector(k, V),
                          .h = krylov_vector(k, H),
                          .h_bar = krylov_vector(k, H_BAR),
                          .z = krylov_vector(k, k->column_scales ? Z : V),
                          .scales = k->column_scales };
}

static struct la_range columns(const struct krylov *k, struct la_range range)
{
    range.n = k->a->cols;
    return range;
}

static void start(const struct krylov *k, struct krylov_start start)
{
    struct lsmr v = vectors_of(k);

    v.start = start;
    lsmr_start_u(k->rows, &v);
    lsmr_start_v(columns(k, k->rows), &v);
    lsmr_find_v(columns(k, k->rows), k->adjoint, v.u, &v);
}

static void pass(const void *krylov)
{
    const struct krylov *k = krylov;
    struct lsmr v = vectors_of(k);

    lsmr_update_x(columns(k, k->running_rows), &v);
    lsmr_find_u(k->running_rows, k->a, v.z, &v);
    lsmr_find_v(columns(k, k->running_rows), k->adjoint, v.u, &v);
}

static void settle(const struct krylov *k)
{
    struct lsmr v = vectors_of(k);

    lsmr_update_x(columns(k, k->rows), &v);
}

const struct krylov_method lsmr_method = { vectors, start, pass, settle, .resumes = false };
