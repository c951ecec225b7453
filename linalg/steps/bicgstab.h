/* BiCGStab (van der Vorst, 1992), preconditioned on the right, in five steps a pass. The residual
 * after the first half, s in the paper, takes the place of r. */
#ifndef LINALG_STEPS_BICGSTAB_H
#define LINALG_STEPS_BICGSTAB_H

#include "linalg/steps/krylov.h"

struct bicgstab {
    void *x, *t, *r, *shadow, *p, *v;
    void *y, *z; /* M^-1 p and M^-1 s, or p and r themselves */
    const void *inverse_diagonal;
    struct krylov_start start;
};

#define BICGSTAB_STEPS(X)                                            \
    X(VECTOR, bicgstab_start, bicgstab, 1, 0, bicgstab_start_end)    \
    X(VECTOR, bicgstab_update_p, bicgstab, 0, 0, no_end)             \
    X(PRODUCT, bicgstab_find_v, bicgstab, 2, 0, bicgstab_find_v_end) \
    X(VECTOR, bicgstab_find_s, bicgstab, 0, 0, no_end)               \
    X(PRODUCT, bicgstab_find_t, bicgstab, 3, 0, bicgstab_find_t_end) \
    X(VECTOR, bicgstab_update_xr, bicgstab, 3, 0, bicgstab_update_xr_end)

#endif
#ifdef T

/* r = shadow = the residual, p = v = 0, rho = shadow.r */
LA_INLINE void FN(bicgstab_start)(const struct bicgstab *v, const struct la_scalars *s, int64_t i,
                                  double *acc)
{
    T r = FN(krylov_first_residual)(&v->start, i);

    acc[0] += FN(inner)(r, r);
    VEC(v->r)[i] = VEC(v->shadow)[i] = r;
    VEC(v->p)[i] = VEC(v->v)[i] = (T)0;
}

LA_INLINE void FN(bicgstab_start_end)(const struct bicgstab *v, struct la_scalars *s,
                                      const double *total)
{
    krylov_go(s, &v->start.run, total[0]);
    s->bicgstab.rho = FN(number_of)((W)total[0]);
    s->bicgstab.beta = s->bicgstab.omega = FN(number_of)((W)0);
}

/* p = r + beta (p - omega v) */
LA_INLINE void FN(bicgstab_update_p)(const struct bicgstab *v, const struct la_scalars *s,
                                     int64_t i, double *acc)
{
    T old = VEC(v->p)[i] - NUMBER(s->bicgstab.omega) * VEC(v->v)[i];
    T p = VEC(v->r)[i] + NUMBER(s->bicgstab.beta) * old;

    if (v->inverse_diagonal)
        VEC(v->y)[i] = FN(jacobi)(v->inverse_diagonal, s, i, p);
    VEC(v->p)[i] = p;
}

/* v = A y, alpha = rho / shadow.v */
LA_INLINE void FN(bicgstab_find_v)(const struct bicgstab *v, const struct la_scalars *s, int64_t i,
                                   T ay, double *acc)
{
    FN(dot_add)(acc, VEC(v->shadow)[i], ay);
    VEC(v->v)[i] = ay;
}

LA_INLINE void FN(bicgstab_find_v_end)(const struct bicgstab *v, struct la_scalars *s,
                                       const double *total)
{
    W alpha = WIDE_NUMBER(s->bicgstab.rho) / WIDE(total[0], total[1]);

    if (!FN(is_finite)((T)alpha))
        krylov_stop(s, GPULA_BREAKDOWN);
    s->bicgstab.alpha = FN(number_of)(alpha);
}

/* s = r - alpha v */
LA_INLINE void FN(bicgstab_find_s)(const struct bicgstab *v, const struct la_scalars *s, int64_t i,
                                   double *acc)
{
    T half = VEC(v->r)[i] - NUMBER(s->bicgstab.alpha) * VEC(v->v)[i];

    if (v->inverse_diagonal)
        VEC(v->z)[i] = FN(jacobi)(v->inverse_diagonal, s, i, half);
    VEC(v->r)[i] = half;
}

/* t = A z, omega = t.s / t.t */
LA_INLINE void FN(bicgstab_find_t)(const struct bicgstab *v, const struct la_scalars *s, int64_t i,
                                   T t, double *acc)
{
    FN(dot_add)(acc, t, VEC(v->r)[i]);
    acc[2] += FN(inner)(t, t);
    VEC(v->t)[i] = t;
}

/* t is 0 when the first half has solved the system, and x must still take that half. */
LA_INLINE void FN(bicgstab_find_t_end)(const struct bicgstab *v, struct la_scalars *s,
                                       const double *total)
{
    W omega = total[2] == 0 ? (W)0 : WIDE(total[0] / total[2], total[1] / total[2]);

    if (!FN(is_finite)((T)omega))
        krylov_stop(s, GPULA_BREAKDOWN);
    s->bicgstab.omega = FN(number_of)(omega);
}

/* x += alpha y + omega z, r = s - omega t, beta = (shadow.r / rho) (alpha / omega) */
LA_INLINE void FN(bicgstab_update_xr)(const struct bicgstab *v, const struct la_scalars *s,
                                      int64_t i, double *acc)
{
    T alpha = NUMBER(s->bicgstab.alpha), omega = NUMBER(s->bicgstab.omega);
    T change = alpha * VEC(v->y)[i] + omega * VEC(v->z)[i];
    T x = VEC(v->x)[i], r = VEC(v->r)[i] - omega * VEC(v->t)[i];

    FN(dot_add)(acc, VEC(v->shadow)[i], r);
    acc[2] += FN(inner)(r, r);
    VEC(v->x)[i] = FN(krylov_moved)(x, (R)s->run.x_scale * change);
    VEC(v->r)[i] = r;
}

LA_INLINE void FN(bicgstab_update_xr_end)(const struct bicgstab *v, struct la_scalars *s,
                                          const double *total)
{
    struct bicgstab_scalars b = s->bicgstab;
    W rho = WIDE(total[0], total[1]);
    W beta = rho / WIDE_NUMBER(b.rho) * (WIDE_NUMBER(b.alpha) / WIDE_NUMBER(b.omega));

    krylov_advance(s, total[2]);
    if (FN(abs)(rho) <= DBL_EPSILON * DBL_EPSILON * sqrt(total[2]) || !FN(is_finite)((T)beta))
        krylov_stop(s, GPULA_BREAKDOWN);
    s->bicgstab.beta = FN(number_of)(beta);
    s->bicgstab.rho = FN(number_of)(rho);
}

#endif
