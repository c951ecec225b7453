/* Restarted GMRES, for any square matrix. The steps are in steps/gmres.h.
 *
 * What a preconditioner with steps of its own gives back is kept (Saad's flexible GMRES, 1993), so
 * that one which rounds to a lower precision costs the answer no accuracy. */
#include "linalg/krylov/recurrence.h"

enum { W, U, Z, BASIS };

static int64_t vectors(const struct krylov *k)
{
    return BASIS + (k->precond ? 2 : 1) * k->restart;
}

static struct gmres vectors_of(const struct krylov *k)
{
    return (struct gmres){ .x = k->x,
                           .w = krylov_vector(k, W),
                           .u = krylov_vector(k, U),
                           .z = krylov_vector(k, krylov_is_preconditioned(k) ? Z : U),
                           .basis = krylov_vector(k, BASIS),
                           .directions = k->precond ? krylov_vector(k, BASIS + k->restart) : NULL,
                           .stride = k->stride,
                           .inverse_diagonal = k->inverse_diagonal,
                           .restart = k->restart,
                           .arrays = k->arrays };
}

static void start(const struct krylov *k, struct krylov_start start)
{
    struct gmres v = vectors_of(k);

    v.start = start;
    gmres_start(k->rows, &v);
}

static void pass(const void *krylov)
{
    const struct krylov *k = krylov;
    struct gmres v = vectors_of(k);
    int32_t sweep = type_is_complex(k->a->type) ? GMRES_SUMS / 2 : GMRES_SUMS;

    krylov_precondition(k, v.u, v.z);
    gmres_product(k->running_rows, k->a, v.z, &v);
    for (v.from = 0; v.from < v.restart; v.from += sweep)
        gmres_project(k->running_rows, &v);
    for (v.from = 0; v.from < v.restart; v.from += sweep)
        gmres_subtract(k->running_rows, &v);
    gmres_update_x(k->running_rows, &v);
}

static void settle(const struct krylov *k)
{
    struct gmres v = vectors_of(k);

    gmres_cut_short(krylov_once(k), &v);
    gmres_update_x(k->rows, &v);
}

const struct krylov_method gmres_method = { vectors, start, pass, settle, .resumes = false };
