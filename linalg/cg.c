/* Conjugate gradients, for Hermitian positive definite matrices. The steps are in steps/cg.h. */
#include "linalg/recurrence.h"

static struct cg vectors_of(const struct krylov *k)
{
    return (struct cg){ .x = k->x,
                        .q = k->vectors[0],
                        .r = k->vectors[1],
                        .p = k->vectors[2],
                        .z = k->vectors[k->precond ? 0 : 1],
                        .inverse_diagonal = k->inverse_diagonal,
                        .x_scale = 1 / k->unit };
}

static void start(const struct krylov *k, const void *residual, double scale, struct krylov_run run)
{
    cg_start(k->rows, &(struct cg_start){ vectors_of(k), residual, scale, run });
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

const struct krylov_method cg_method = { 3, start, pass, settle };
