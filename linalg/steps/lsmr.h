/* LSMR (Fong and Saunders, SIAM J. Sci. Comput. 33(5), 2011) on A D, where D scales the columns or
 * is the identity, in three steps a pass. The vectors u and v of the bidiagonalisation are kept
 * beta and alpha times too long, and x takes each update a step late. */
#ifndef LINALG_STEPS_LSMR_H
#define LINALG_STEPS_LSMR_H

#include "linalg/steps/krylov.h"

struct lsmr {
    void *x, *u, *v, *h, *h_bar;
    void *z;              /* D v, or v itself */
    const double *scales; /* D, or NULL */
    struct krylov_start start;
};

struct column_scaling {
    struct la_csr a, adjoint;
    double *scales;
};
enum { SCALING_NORM = 0, SCALING_UNANCHORED = NORM_SUMS };

#define LSMR_STEPS(X)                                          \
    X(VECTOR, lsmr_size_columns, column_scaling, 4, 0, no_end) \
    X(VECTOR, lsmr_start_u, lsmr, 1, 0, lsmr_start_u_end)      \
    X(VECTOR, lsmr_start_v, lsmr, 0, 0, no_end)                \
    X(VECTOR, lsmr_update_x, lsmr, 0, 0, no_end)               \
    X(PRODUCT, lsmr_find_u, lsmr, 1, 0, lsmr_find_u_end)       \
    X(PRODUCT, lsmr_find_v, lsmr, 1, 0, lsmr_find_v_end)

/* The two rotations of a step, and the third that gives |r|. Returns its square. */
LA_INLINE double lsmr_rotate(struct lsmr_scalars *m, double *step)
{
    struct rotation p = rotation_of(m->alpha_bar, m->beta);
    double theta = p.s * m->alpha, theta_bar = m->s_bar * p.norm, zeta, tau_d;
    struct rotation bar = rotation_of(m->c_bar * p.norm, theta);
    struct rotation tilde = rotation_of(m->rho_d, theta_bar);

    zeta = bar.c * m->zeta_bar;
    m->h_bar_decay = theta_bar / m->rho_bar * (p.norm / m->rho);
    m->h_decay = theta / p.norm;
    *step = zeta / p.norm / bar.norm;

    m->tau_tilde = (m->zeta - m->theta_tilde * m->tau_tilde) / tilde.norm;
    m->theta_tilde = tilde.s * bar.norm;
    m->rho_d = tilde.c * bar.norm;
    m->beta_d = tilde.c * p.c * m->beta_dd - tilde.s * m->beta_d;
    m->beta_dd *= -p.s;
    tau_d = (zeta - m->theta_tilde * m->tau_tilde) / m->rho_d;

    m->alpha_bar = p.c * m->alpha;
    m->rho = p.norm;
    m->rho_bar = bar.norm;
    m->c_bar = bar.c;
    m->s_bar = bar.s;
    m->zeta = zeta;
    m->zeta_bar *= -bar.s;
    return (m->beta_d - tau_d) * (m->beta_d - tau_d) + m->beta_dd * m->beta_dd;
}

LA_INLINE double reciprocal_or_zero(double x)
{
    return x > 0 ? 1 / x : 0;
}

#endif
#ifdef T

/* A column is anchored by a row that has no other entry. If all are, the rank is full. */
LA_INLINE void FN(lsmr_size_columns)(const struct column_scaling *v, const struct la_scalars *s,
                                     int64_t j, double *acc)
{
    double sums[NORM_SUMS] = { 0 }, norm;
    bool anchored = false;

    for (int32_t e = v->adjoint.offsets[j]; e < v->adjoint.offsets[j + 1]; e++) {
        const int32_t *row = &v->a.offsets[v->adjoint.columns[e]];
        T value = VEC(v->adjoint.values)[e];

        FN(norm_add)(sums, value);
        anchored |= row[1] - row[0] == 1 && FN(abs)(value) > 0;
    }
    norm = norm_of(sums);
    v->scales[j] = norm > 0 ? 1 / norm : 1;
    norm_add(&acc[SCALING_NORM], norm);
    acc[SCALING_UNANCHORED] += !anchored;
}

/* u = the residual, beta = |u| */
LA_INLINE void FN(lsmr_start_u)(const struct lsmr *v, const struct la_scalars *s, int64_t i,
                                double *acc)
{
    T r = FN(krylov_first_residual)(&v->start, i);

    acc[0] += FN(inner)(r, r);
    VEC(v->u)[i] = r;
}

LA_INLINE void FN(lsmr_start_u_end)(const struct lsmr *v, struct la_scalars *s, const double *total)
{
    double beta = sqrt(total[0]);
    struct lsmr_scalars m = {
        .beta = beta, .rho = 1, .rho_bar = 1, .c_bar = 1, .beta_dd = beta, .rho_d = 1
    };

    krylov_go(s, &v->start.run, total[0]);
    s->lsmr = m;
}

LA_INLINE void FN(lsmr_start_v)(const struct lsmr *v, const struct la_scalars *s, int64_t j,
                                double *acc)
{
    VEC(v->v)[j] = VEC(v->h)[j] = VEC(v->h_bar)[j] = (T)0;
}

/* h_bar = h - decay h_bar, x += step D h_bar, h = v / alpha - decay h */
LA_INLINE void FN(lsmr_update_x)(const struct lsmr *v, const struct la_scalars *s, int64_t j,
                                 double *acc)
{
    const struct lsmr_scalars *m = &s->lsmr;
    double step = s->owed * s->run.x_scale * (v->scales ? v->scales[j] : 1);
    T x = VEC(v->x)[j], h = VEC(v->h)[j], h_bar = h - (R)m->h_bar_decay * VEC(v->h_bar)[j];

    VEC(v->h)[j] = (R)reciprocal_or_zero(m->alpha) * VEC(v->v)[j] - (R)m->h_decay * h;
    VEC(v->h_bar)[j] = h_bar;
    VEC(v->x)[j] = FN(krylov_moved)(x, (R)step * h_bar);
}

/* u = A z / alpha - (alpha / beta) u, beta = |u| */
LA_INLINE void FN(lsmr_find_u)(const struct lsmr *v, const struct la_scalars *s, int64_t i, T az,
                               double *acc)
{
    const struct lsmr_scalars *m = &s->lsmr;
    T u = (R)(1 / m->alpha) * az - (R)(m->alpha / m->beta) * VEC(v->u)[i];

    acc[0] += FN(inner)(u, u);
    VEC(v->u)[i] = u;
}

LA_INLINE void FN(lsmr_find_u_end)(const struct lsmr *v, struct la_scalars *s, const double *total)
{
    s->lsmr.beta = sqrt(total[0]);
    s->owed = 0;
}

/* v = D A^H u / beta - (beta / alpha) v, alpha = |v| */
LA_INLINE void FN(lsmr_find_v)(const struct lsmr *v, const struct la_scalars *s, int64_t j, T au,
                               double *acc)
{
    const struct lsmr_scalars *m = &s->lsmr;
    double scale = v->scales ? v->scales[j] : 1;
    T next = (R)(scale * reciprocal_or_zero(m->beta)) * au -
             (R)(m->beta * reciprocal_or_zero(m->alpha)) * VEC(v->v)[j];

    acc[0] += FN(inner)(next, next);
    if (v->scales)
        VEC(v->z)[j] = (R)scale * next;
    VEC(v->v)[j] = next;
}

LA_INLINE void FN(lsmr_find_v_end)(const struct lsmr *v, struct la_scalars *s, const double *total)
{
    struct lsmr_scalars m = s->lsmr;
    bool first = m.alpha == 0;
    double rr, step;

    m.alpha = sqrt(total[0]);
    if (first) {
        m.alpha_bar = m.alpha;
        m.zeta_bar = m.alpha * m.beta;
        m.slope_target = m.alpha * s->run.slope_reduction;
        m.slope_mark = INFINITY;
        s->lsmr = m;
        if (!(m.alpha > 0 && is_finite(m.alpha)))
            krylov_stop(s, GPULA_BREAKDOWN);
        return;
    }
    rr = lsmr_rotate(&m, &step);
    if (m.zeta_bar * m.zeta_bar <= m.slope_mark) {
        m.slope_mark = m.zeta_bar * m.zeta_bar * s->run.gain;
        krylov_mark(s);
    }
    s->lsmr = m;
    s->owed = is_finite(rr) ? step : 0;
    krylov_advance(s, rr);
    if (fabs(m.zeta_bar) <= m.slope_target * sqrt(rr))
        s->running = 0;
}

#endif
