/* BiCGStab, for any square matrix. The steps are in steps/bicgstab.h. */
#include "linalg/krylov/recurrence.h"

enum { T, R, SHADOW, P, V, Y, Z, VECTORS };

static int64_t vectors(const struct krylov *k)
{
    return krylov_is_preconditioned(k) ? VECTORS : Y;
}

static struct bicgstab vectors_of(const struct krylov *k)
{
    return (struct bicgstab){ .x = k->x,
                              .t = krylov_vector(k, T),
                              .r = krylov_vector(k, R),
                              .shadow = krylov_vector(k, SHADOW),
                              .p = krylov_vector(k, P),
                              .v = krylov_vector(k, V),
                              .y = krylov_vector(k, krylov_is_preconditioned(k) ? Y : P),
                              .z = krylov_vector(k, krylov_is_preconditioned(k) ? Z : R),
                              .inverse_diagonal = k->inverse_diagonal };
}

static void start(const struct krylov *k, struct krylov_start start)
{
    struct bicgstab v = vectors_of(k);

    v.start = start;
    bicgstab_start(k->rows, &v);
}

static void pass(const void *krylov)
{
    const struct krylov *k = krylov;
    struct bicgstab v = vectors_of(k);

    bicgstab_update_p(k->running_rows, &v);
    krylov_precondition(k, v.p, v.y);
    bicgstab_find_v(k->running_rows, k->a, v.y, &v);
    bicgstab_find_s(k->running_rows, &v);
    krylov_precondition(k, v.r, v.z);
    bicgstab_find_t(k->running_rows, k->a, v.z, &v);
    bicgstab_update_xr(k->running_rows, &v);
}

const struct krylov_method bicgstab_method = { vectors, start, pass, .resumes = true };
