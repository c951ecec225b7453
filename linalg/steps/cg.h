/* Conjugate gradients (Hestenes and Stiefel, 1952) in three steps a pass, which between them move
 * ten vectors. x takes each update a step late, where p is being read anyway. */
#ifndef LINALG_STEPS_CG_H
#define LINALG_STEPS_CG_H

#include "linalg/steps/krylov.h"

struct cg {
    void *x, *r, *p, *q;
    const void *z;                /* r itself, unless the preconditioner has steps of its own */
    const void *inverse_diagonal; /* NULL without Jacobi */
};

struct cg_start {
    struct cg cg;
    struct krylov_start start;
};

#define CG_STEPS(X)                                     \
    X(VECTOR, cg_start, cg_start, 2, 0, cg_start_end)   \
    X(VECTOR, cg_find_beta, cg, 1, 0, cg_find_beta_end) \
    X(VECTOR, cg_update_xp, cg, 0, 0, no_end)           \
    X(PRODUCT, cg_product, cg, 1, 0, cg_product_end)    \
    X(VECTOR, cg_update_r, cg, 2, 0, cg_update_r_end)   \
    X(VECTOR, cg_update_x, cg, 0, 0, no_end)

#endif
#ifdef T

LA_INLINE T FN(cg_next_x)(const struct la_scalars *s, T x, T p)
{
    return FN(krylov_moved)(x, (R)(s->owed * s->run.x_scale) * p);
}

/* r = the residual, p = 0, rho = r.z */
LA_INLINE void FN(cg_start)(const struct cg_start *v, const struct la_scalars *s, int64_t i,
                            double *acc)
{
    T r = FN(krylov_first_residual)(&v->start, i);

    acc[0] += FN(inner)(r, r);
    acc[1] += FN(inner)(r, FN(jacobi)(v->cg.inverse_diagonal, s, i, r));
    VEC(v->cg.r)[i] = r;
    VEC(v->cg.p)[i] = (T)0;
}

LA_INLINE void FN(cg_start_end)(const struct cg_start *v, struct la_scalars *s, const double *total)
{
    krylov_go(s, &v->start.run, total[0]);
    s->cg.rho = total[1];
    s->cg.beta = 0;
}

/* beta = r.z / rho, rho = r.z, for a z that cg_update_r could not form */
LA_INLINE void FN(cg_find_beta)(const struct cg *v, const struct la_scalars *s, int64_t i,
                                double *acc)
{
    acc[0] += FN(inner)(VEC(v->r)[i], VEC(v->z)[i]);
}

LA_INLINE void FN(cg_find_beta_end)(const struct cg *v, struct la_scalars *s, const double *total)
{
    s->cg.beta = total[0] / s->cg.rho;
    s->cg.rho = total[0];
}

/* x += alpha p, p = z + beta p */
LA_INLINE void FN(cg_update_xp)(const struct cg *v, const struct la_scalars *s, int64_t i,
                                double *acc)
{
    T x = VEC(v->x)[i], p = VEC(v->p)[i], z = FN(jacobi)(v->inverse_diagonal, s, i, VEC(v->z)[i]);

    VEC(v->x)[i] = FN(cg_next_x)(s, x, p);
    VEC(v->p)[i] = z + (R)s->cg.beta * p;
}

/* q = A p, alpha = rho / p.q */
LA_INLINE void FN(cg_product)(const struct cg *v, const struct la_scalars *s, int64_t i, T q,
                              double *acc)
{
    acc[0] += FN(inner)(VEC(v->p)[i], q);
    VEC(v->q)[i] = q;
}

LA_INLINE void FN(cg_product_end)(const struct cg *v, struct la_scalars *s, const double *total)
{
    double pq = total[0];

    if (pq <= 0 || s->cg.rho <= 0)
        krylov_stop(s, GPULA_NOT_POSITIVE_DEFINITE);
    else if (!is_finite(pq) || !is_finite(s->cg.rho / pq))
        krylov_stop(s, GPULA_BREAKDOWN);
    s->owed = s->running ? s->cg.rho / pq : 0;
}

/* r -= alpha q, beta = r.z / rho, rho = r.z */
LA_INLINE void FN(cg_update_r)(const struct cg *v, const struct la_scalars *s, int64_t i,
                               double *acc)
{
    T r = VEC(v->r)[i] - (R)s->owed * VEC(v->q)[i];

    acc[0] += FN(inner)(r, r);
    acc[1] += FN(inner)(r, FN(jacobi)(v->inverse_diagonal, s, i, r));
    VEC(v->r)[i] = r;
}

LA_INLINE void FN(cg_update_r_end)(const struct cg *v, struct la_scalars *s, const double *total)
{
    if (!is_finite(total[0] + total[1])) {
        krylov_stop(s, GPULA_BREAKDOWN);
        s->owed = 0;
        return;
    }
    if (v->z == v->r)
        FN(cg_find_beta_end)(v, s, &total[1]);
    krylov_advance(s, total[0]);
}

/* The update that x is still owed when the loop stops. */
LA_INLINE void FN(cg_update_x)(const struct cg *v, const struct la_scalars *s, int64_t i,
                               double *acc)
{
    VEC(v->x)[i] = FN(cg_next_x)(s, VEC(v->x)[i], VEC(v->p)[i]);
}

#endif
