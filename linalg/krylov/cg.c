/* Conjugate gradients, for Hermitian positive definite matrices. The steps are in steps/cg.h. */
#include "linalg/krylov/recurrence.h"

enum { Q, R, P, VECTORS };

static int64_t vectors(const struct krylov *k)
{
    (void)k;
    return VECTORS;
}

static struct cg vectors_of(const struct krylov *k)
{
    return (struct cg){ .x = k->x,
                        .q = krylov_vector(k, Q),
                        .r = krylov_vector(k, R),
                        .p = krylov_vector(k, P),
                        .z = krylov_vector(k, k->precond ? Q : R),
                        .inverse_diagonal = k->inverse_diagonal };
}

static void start(const struct krylov *k, struct krylov_start start)
{
    cg_start(k->rows, &(struct cg_start){ vectors_of(k), start });
}

static void pass(const void *krylov)
{
    const struct krylov *k = krylov;
    struct cg v = vectors_of(k);

    if (k->precond) {
        krylov_precondition(k, v.r, v.q);
        cg_find_beta(k->running_rows, &v);
    }
    cg_update_xp(k->running_rows, &v);
    cg_product(k->running_rows, k->a, v.p, &v);
    cg_update_r(k->running_rows, &v);
}

static void settle(const struct krylov *k)
{
    struct cg v = vectors_of(k);

    cg_update_x(k->rows, &v);
}

const struct krylov_method cg_method = { vectors, start,           pass,
                                         settle,  .resumes = true, .needs_hermitian = true };
