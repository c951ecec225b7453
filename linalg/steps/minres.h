/* MINRES (Paige and Saunders, 1975) in three steps a pass. The Lanczos vectors q and z = M^-1 q
 * are kept beta times too long, and each direction w gamma times.
 *
 * With a preconditioner the method minimises another norm than the one that we stop by, so the
 * residual itself is carried along (Choi, Paige and Saunders, SIAM J. Sci. Comput. 33(4), 2011). */
#ifndef LINALG_STEPS_MINRES_H
#define LINALG_STEPS_MINRES_H

#include "linalg/steps/krylov.h"

struct minres {
    void *x, *t, *q, *old_q, *w, *old_w;
    void *z, *r; /* q and NULL without a preconditioner */
    const void *inverse_diagonal;
    bool z_comes_later; /* from a preconditioner with steps of its own */
    struct krylov_start start;
};

#define MINRES_STEPS(X)                                             \
    X(VECTOR, minres_start, minres, 2, 0, minres_start_end)         \
    X(PRODUCT, minres_product, minres, 1, 0, minres_product_end)    \
    X(VECTOR, minres_lanczos, minres, 1, 0, minres_lanczos_end)     \
    X(VECTOR, minres_find_beta, minres, 1, 0, minres_find_beta_end) \
    X(VECTOR, minres_update_x, minres, 1, 0, minres_update_x_end)

/* Follows the length of w, which is a lower bound on gamma |A^-1|. */
LA_INLINE void minres_measure_w(struct minres_scalars *m)
{
    double a = (m->c * m->delta_bar + m->s * m->alpha) / m->gamma, b = m->epsilon / m->old_gamma;
    double ww = 1 + fmax(0, a * a * m->ww + 2 * a * b * m->w_old_w + b * b * m->old_ww);

    m->w_old_w = -a * m->ww - b * m->w_old_w;
    m->old_ww = m->ww;
    m->ww = ww;
}

/* Takes in beta^2 = q.z, and with it one more column of the tridiagonal matrix. */
LA_INLINE void minres_rotate(struct la_scalars *s, double qz, double epsilon)
{
    struct minres_scalars m = s->minres;
    double beta = sqrt(qz);
    struct rotation g = rotation_of(m.s * m.delta_bar - m.c * m.alpha, beta);

    if (qz < 0 || (m.beta == 0 && qz == 0))
        krylov_stop(s, GPULA_NOT_POSITIVE_DEFINITE);
    if (m.beta == 0) { /* the first vector, which has no column */
        s->minres.beta = s->minres.phi_bar = beta;
        return;
    }
    m.a_norm = fmax(m.a_norm, hypot(m.alpha, beta));
    minres_measure_w(&m);
    if (qz >= 0 && !(g.norm > 10 * epsilon * m.a_norm * sqrt(m.ww))) /* A is singular */
        krylov_stop(s, GPULA_BREAKDOWN);
    m.epsilon = m.s * beta;
    m.delta_bar = -m.c * beta;
    m.c = g.c;
    m.s = g.s;
    m.step = g.c * m.phi_bar / g.norm;
    m.phi_bar *= g.s;
    m.old_gamma = m.gamma;
    m.gamma = g.norm;
    m.old_beta = m.beta;
    m.beta = beta;
    s->minres = m;
}

#endif
#ifdef T

/* Stores q, and z if it can be formed here. Returns q.z. Jacobi must be positive for MINRES. */
LA_INLINE double FN(minres_store_q)(const struct minres *v, const struct la_scalars *s, int64_t i,
                                    T q)
{
    T z = v->inverse_diagonal ? (R)fabs(RE(VEC(v->inverse_diagonal)[i - s->first])) * q : q;

    if (v->inverse_diagonal)
        VEC(v->z)[i] = z;
    VEC(v->q)[i] = q;
    return FN(inner)(q, z);
}

/* beta = sqrt(q.z), for a z that came from steps of its own */
LA_INLINE void FN(minres_find_beta)(const struct minres *v, const struct la_scalars *s, int64_t i,
                                    double *acc)
{
    acc[0] += FN(inner)(VEC(v->q)[i], VEC(v->z)[i]);
}

LA_INLINE void FN(minres_find_beta_end)(const struct minres *v, struct la_scalars *s,
                                        const double *total)
{
    minres_rotate(s, total[0], FN(epsilon)());
}

/* q = r = the residual, and all that came before is 0 */
LA_INLINE void FN(minres_start)(const struct minres *v, const struct la_scalars *s, int64_t i,
                                double *acc)
{
    T r = FN(krylov_first_residual)(&v->start, i);

    acc[0] += FN(minres_store_q)(v, s, i, r);
    acc[1] += FN(inner)(r, r);
    VEC(v->old_q)[i] = VEC(v->w)[i] = VEC(v->old_w)[i] = (T)0;
    if (v->r)
        VEC(v->r)[i] = r;
}

LA_INLINE void FN(minres_start_end)(const struct minres *v, struct la_scalars *s,
                                    const double *total)
{
    struct minres_scalars m = { .old_beta = INFINITY, .c = -1, .gamma = 1, .old_gamma = 1 };

    krylov_go(s, &v->start.run, total[1]);
    s->minres = m;
    if (!v->z_comes_later)
        FN(minres_find_beta_end)(v, s, total);
}

/* t = A z / beta - (beta / old beta) old q, alpha = z.t / beta */
LA_INLINE void FN(minres_product)(const struct minres *v, const struct la_scalars *s, int64_t i,
                                  T az, double *acc)
{
    const struct minres_scalars *m = &s->minres;
    T t = (R)(1 / m->beta) * az - (R)(m->beta / m->old_beta) * VEC(v->old_q)[i];

    acc[0] += FN(inner)(VEC(v->z)[i], t);
    VEC(v->t)[i] = t;
}

LA_INLINE void FN(minres_product_end)(const struct minres *v, struct la_scalars *s,
                                      const double *total)
{
    s->minres.alpha = total[0] / s->minres.beta;
}

/* q = t - (alpha / beta) q, w = z / beta - (delta / gamma) w - (epsilon / old gamma) old w */
LA_INLINE void FN(minres_lanczos)(const struct minres *v, const struct la_scalars *s, int64_t i,
                                  double *acc)
{
    const struct minres_scalars *m = &s->minres;
    double delta = m->c * m->delta_bar + m->s * m->alpha;
    T q = VEC(v->q)[i], w = VEC(v->w)[i];
    T next_w = (R)(1 / m->beta) * VEC(v->z)[i] - (R)(delta / m->gamma) * w -
               (R)(m->epsilon / m->old_gamma) * VEC(v->old_w)[i];

    acc[0] += FN(minres_store_q)(v, s, i, VEC(v->t)[i] - (R)(m->alpha / m->beta) * q);
    VEC(v->old_q)[i] = q;
    VEC(v->old_w)[i] = w;
    VEC(v->w)[i] = next_w;
}

LA_INLINE void FN(minres_lanczos_end)(const struct minres *v, struct la_scalars *s,
                                      const double *total)
{
    if (!v->z_comes_later)
        FN(minres_find_beta_end)(v, s, total);
}

/* x += (phi / gamma) w, r = s^2 r - (phi / gamma) q */
LA_INLINE void FN(minres_update_x)(const struct minres *v, const struct la_scalars *s, int64_t i,
                                   double *acc)
{
    const struct minres_scalars *m = &s->minres;
    T x = FN(krylov_moved)(VEC(v->x)[i], (R)(m->step * s->run.x_scale) * VEC(v->w)[i]);

    if (v->r) {
        T r = (R)(m->s * m->s) * VEC(v->r)[i] - (R)m->step * VEC(v->q)[i];

        acc[0] += FN(inner)(r, r);
        VEC(v->r)[i] = r;
    }
    VEC(v->x)[i] = x;
}

LA_INLINE void FN(minres_update_x_end)(const struct minres *v, struct la_scalars *s,
                                       const double *total)
{
    krylov_advance(s, v->r ? total[0] : s->minres.phi_bar * s->minres.phi_bar);
}

#endif
