/* MINRES, for Hermitian matrices, definite or not. The steps are in steps/minres.h. */
#include "linalg/krylov/recurrence.h"

enum { T, Q, OLD_Q, W, OLD_W, Z, R, VECTORS };

static int64_t vectors(const struct krylov *k)
{
    return krylov_is_preconditioned(k) ? VECTORS : Z;
}

static struct minres vectors_of(const struct krylov *k)
{
    return (struct minres){ .x = k->x,
                            .t = krylov_vector(k, T),
                            .q = krylov_vector(k, Q),
                            .old_q = krylov_vector(k, OLD_Q),
                            .w = krylov_vector(k, W),
                            .old_w = krylov_vector(k, OLD_W),
                            .z = krylov_vector(k, krylov_is_preconditioned(k) ? Z : Q),
                            .r = krylov_is_preconditioned(k) ? krylov_vector(k, R) : NULL,
                            .inverse_diagonal = k->inverse_diagonal,
                            .z_comes_later = k->precond };
}

static void find_z(const struct krylov *k, const struct minres *v)
{
    if (!k->precond)
        return;
    krylov_precondition(k, v->q, v->z);
    minres_find_beta(k->running_rows, v);
}

static void start(const struct krylov *k, struct krylov_start start)
{
    struct minres v = vectors_of(k);

    v.start = start;
    minres_start(k->rows, &v);
    find_z(k, &v);
}

static void pass(const void *krylov)
{
    const struct krylov *k = krylov;
    struct minres v = vectors_of(k);

    minres_product(k->running_rows, k->a, v.z, &v);
    minres_lanczos(k->running_rows, &v);
    find_z(k, &v);
    minres_update_x(k->running_rows, &v);
}

const struct krylov_method minres_method = { vectors, start, pass, .resumes = true,
                                             .needs_hermitian = true };
