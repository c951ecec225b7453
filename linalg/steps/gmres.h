/* Restarted GMRES (Saad and Schultz, 1986), preconditioned on the right. A pass is one step of
 * Arnoldi's process, and the device itself ends one cycle and begins the next.
 *
 * Classical Gram-Schmidt is done twice, but reads the basis only twice: the sweep that subtracts
 * V h from w also measures what is left, g = V^H u, and the next step's first sweep takes that
 * away. So A meets each vector before its correction, and the end of the cycle allows for that. */
#ifndef LINALG_STEPS_GMRES_H
#define LINALG_STEPS_GMRES_H

#include "linalg/steps/krylov.h"

struct gmres {
    void *x, *w, *u;
    void *z;          /* M^-1 u, or u itself */
    void *basis;      /* V */
    void *directions; /* M^-1 V, or NULL where settling can form that by itself */
    int64_t stride;   /* between the vectors of either */
    const void *inverse_diagonal;
    int32_t restart;
    int32_t from; /* the first of the basis vectors whose products this sweep sums */
    void *arrays;
    struct krylov_start start;
};

/* A sweep has this many sums for products with the basis, and keeps a few loads in flight. */
enum { GMRES_SUMS = 32, GMRES_LOADS = 8 };

/* A system's small arrays, in the wide type. Each has restart + 1 elements, but for the last. */
enum gmres_array {
    GMRES_H,
    GMRES_G,
    GMRES_COSINES,
    GMRES_SINES,
    GMRES_RIGHT_SIDE, /* rotated; its last element is the norm of the residual */
    GMRES_Y,          /* the change of x, in the basis */
    GMRES_RESIDUAL,   /* likewise */
    GMRES_TRIANGLES   /* R, then the corrections of each vector, both column by column */
};

LA_INLINE int64_t gmres_array_elements(int64_t restart)
{
    return (GMRES_TRIANGLES + restart) * (restart + 1);
}

#define GMRES_STEPS(X)                                                      \
    X(VECTOR, gmres_start, gmres, 1, 0, gmres_start_end)                    \
    X(PRODUCT, gmres_product, gmres, 1, 0, gmres_product_end)               \
    X(VECTOR, gmres_project, gmres, GMRES_SUMS, 0, gmres_project_end)       \
    X(VECTOR, gmres_subtract, gmres, GMRES_SUMS + 1, 0, gmres_subtract_end) \
    X(VECTOR, gmres_cut_short, gmres, 1, 0, gmres_cut_short_end)            \
    X(VECTOR, gmres_update_x, gmres, 0, 0, no_end)

#endif
#ifdef T

enum { FN(GMRES_SWEEP) = GMRES_SUMS / (1 + IS_COMPLEX) }; /* basis vectors */

LA_INLINE W *FN(gmres_array)(const struct gmres *v, const struct la_scalars *s,
                             enum gmres_array which)
{
    return (W *)s->gmres.arrays + (int64_t)which * (v->restart + 1);
}

LA_INLINE W *FN(gmres_column)(const struct gmres *v, const struct la_scalars *s, int64_t j)
{
    return FN(gmres_array)(v, s, GMRES_TRIANGLES) + j * (j + 1) / 2;
}

/* How much of each earlier vector was still in vector j when A met it. */
LA_INLINE W *FN(gmres_corrections)(const struct gmres *v, const struct la_scalars *s, int64_t j)
{
    return FN(gmres_column)(v, s, v->restart) + j * (j - 1) / 2;
}

/* Row i of the first `count` vectors, times one of the arrays. */
LA_INLINE T FN(gmres_combine)(const struct gmres *v, const struct la_scalars *s, int64_t i,
                              const void *vectors, enum gmres_array which, int32_t count)
{
    const W *weights = FN(gmres_array)(v, s, which);
    T sum = (T)0;

    LA_UNROLL(8)
    for (int32_t k = 0; k < count; k++)
        sum = sum + (T)weights[k] * VEC(vectors)[k * v->stride + i];
    return sum;
}

/* Adds row i to this sweep's part of V^H w. Unrolled, so that the sums stay in registers. */
LA_INLINE void FN(gmres_dots)(const struct gmres *v, const struct la_scalars *s, int64_t i, T w,
                              double *acc)
{
    const T *row = VEC(v->basis) + v->from * v->stride + i;
    int32_t count = s->gmres.steps + 1 - v->from;

    LA_UNROLL(4)
    for (int first = 0; first < FN(GMRES_SWEEP); first += GMRES_LOADS) {
        T held[GMRES_LOADS];

        if (first >= count)
            break;
        LA_UNROLL(8)
        for (int k = 0; k < GMRES_LOADS; k++)
            held[k] = first + k < count ? row[(first + k) * v->stride] : (T)0;
        LA_UNROLL(8)
        for (int k = 0; k < GMRES_LOADS; k++)
            FN(dot_add)(&acc[(first + k) * (1 + IS_COMPLEX)], held[k], w);
    }
}

LA_INLINE void FN(gmres_keep_dots)(const struct gmres *v, const struct la_scalars *s,
                                   enum gmres_array which, const double *total)
{
    W *dots = FN(gmres_array)(v, s, which) + v->from;
    int32_t count = s->gmres.steps + 1 - v->from;

    LA_UNROLL(32)
    for (int k = 0; k < FN(GMRES_SWEEP); k++)
        if (k < count)
            dots[k] = WIDE(total[k * (1 + IS_COMPLEX)], total[k * (1 + IS_COMPLEX) + IS_COMPLEX]);
}

LA_INLINE void FN(gmres_store_u)(const struct gmres *v, const struct la_scalars *s, int64_t i, T u)
{
    if (v->inverse_diagonal)
        VEC(v->z)[i] = FN(jacobi)(v->inverse_diagonal, s, i, u);
    VEC(v->u)[i] = u;
}

/* Solves the triangle for y, turns the residual back into the basis, and begins a cycle there. */
LA_INLINE void FN(gmres_end_cycle)(const struct gmres *v, struct la_scalars *s)
{
    W *side = FN(gmres_array)(v, s, GMRES_RIGHT_SIDE), *y = FN(gmres_array)(v, s, GMRES_Y);
    W *residual = FN(gmres_array)(v, s, GMRES_RESIDUAL), *g = FN(gmres_array)(v, s, GMRES_G);
    const W *c = FN(gmres_array)(v, s, GMRES_COSINES), *sines = FN(gmres_array)(v, s, GMRES_SINES);
    const W *triangle = FN(gmres_column)(v, s, 0);
    int64_t m = s->gmres.steps;
    double left = 1, x_scale = s->run.x_scale;

    for (int64_t k = m - 1; k >= 0; k--) {
        W sum = x_scale * side[k];

        for (int64_t j = k + 1; j < m; j++)
            sum = sum - triangle[j * (j + 1) / 2 + k] * y[j];
        y[k] = 1 / RE(triangle[k * (k + 1) / 2 + k]) * sum;
        residual[k + 1] = left * FN(wide_conj)(c[k]);
        left *= -RE(sines[k]);
    }
    for (int64_t k = 0; k < m && !v->directions; k++) {
        W sum = y[k];

        for (int64_t j = k + 1; j < m; j++)
            sum = sum + FN(gmres_corrections)(v, s, j)[k] * y[j];
        y[k] = sum;
    }
    residual[0] = (W)left;
    residual[m] = s->gmres.u_scale * residual[m]; /* the last vector is still u - V g */
    for (int64_t k = 0; k < m; k++)
        residual[k] = residual[k] - residual[m] * g[k];
    side[0] = side[m];
    s->gmres.ending = (int32_t)m;
    s->gmres.steps = 0;
    s->gmres.u_scale = 1;
}

/* Brings the new column, h + |w| g above `below`, to triangular form. Returns the squared norm of
 * the residual, or NaN if the column adds nothing to those before it. */
LA_INLINE double FN(gmres_rotate)(const struct gmres *v, const struct la_scalars *s, double below)
{
    const W *h = FN(gmres_array)(v, s, GMRES_H), *g = FN(gmres_array)(v, s, GMRES_G);
    W *c = FN(gmres_array)(v, s, GMRES_COSINES), *sines = FN(gmres_array)(v, s, GMRES_SINES);
    W *side = FN(gmres_array)(v, s, GMRES_RIGHT_SIDE);
    int32_t j = s->gmres.steps;
    W *column = FN(gmres_column)(v, s, j);
    double w_norm = s->gmres.w_norm, residual = RE(side[j]), norm;
    W upper = h[0] + w_norm * g[0];

    for (int32_t k = 0; k < j; k++) {
        W lower = h[k + 1] + w_norm * g[k + 1], cosine = c[k];
        double sine = RE(sines[k]);

        column[k] = FN(wide_conj)(cosine) * upper + sine * lower;
        upper = cosine * lower - sine * upper;
    }
    norm = hypot(FN(abs)(upper), below);
    if (!(norm > FN(epsilon)() * w_norm))
        return NAN;
    column[j] = (W)norm;
    c[j] = 1 / norm * upper;
    sines[j] = (W)(below / norm);
    side[j] = residual / norm * FN(wide_conj)(upper);
    residual *= -below / norm;
    side[j + 1] = (W)residual;
    return residual * residual;
}

LA_INLINE void FN(gmres_keep_correction)(const struct gmres *v, const struct la_scalars *s)
{
    const W *g = FN(gmres_array)(v, s, GMRES_G);
    int32_t j = s->gmres.steps;
    W *corrections = FN(gmres_corrections)(v, s, j);
    double scale = s->gmres.u_scale;

    for (int32_t k = 0; k < j; k++)
        corrections[k] = scale * g[k];
}

/* u = the residual */
LA_INLINE void FN(gmres_start)(const struct gmres *v, const struct la_scalars *s, int64_t i,
                               double *acc)
{
    T r = FN(krylov_first_residual)(&v->start, i);

    acc[0] += FN(inner)(r, r);
    FN(gmres_store_u)(v, s, i, r);
}

LA_INLINE void FN(gmres_start_end)(const struct gmres *v, struct la_scalars *s, const double *total)
{
    struct gmres_scalars first = { .arrays = v->arrays, .u_scale = 1 / sqrt(total[0]) };

    krylov_go(s, &v->start.run, total[0]);
    s->gmres = first;
    FN(gmres_array)(v, s, GMRES_RIGHT_SIDE)[0] = (W)sqrt(total[0]);
}

/* w = A z / |u| */
LA_INLINE void FN(gmres_product)(const struct gmres *v, const struct la_scalars *s, int64_t i, T az,
                                 double *acc)
{
    R scale = (R)s->gmres.u_scale;
    T w = scale * az;

    if (v->directions)
        VEC(v->directions)[s->gmres.steps * v->stride + i] = scale * VEC(v->z)[i];
    acc[0] += FN(inner)(w, w);
    VEC(v->w)[i] = w;
}

LA_INLINE void FN(gmres_product_end)(const struct gmres *v, struct la_scalars *s,
                                     const double *total)
{
    s->gmres.w_norm = sqrt(total[0]);
    s->gmres.ending = 0;
}

/* V gains the vector (u - V g) / |u|, h = V^H w */
LA_INLINE void FN(gmres_project)(const struct gmres *v, const struct la_scalars *s, int64_t i,
                                 double *acc)
{
    int32_t j = s->gmres.steps;
    T w = v->from <= j ? VEC(v->w)[i] : (T)0;

    if (v->from == 0) {
        T corrected = VEC(v->u)[i] - FN(gmres_combine)(v, s, i, v->basis, GMRES_G, j);

        VEC(v->basis)[j * v->stride + i] = (R)s->gmres.u_scale * corrected;
    }
    FN(gmres_dots)(v, s, i, w, acc);
}

LA_INLINE void FN(gmres_project_end)(const struct gmres *v, struct la_scalars *s,
                                     const double *total)
{
    FN(gmres_keep_dots)(v, s, GMRES_H, total);
}

/* u = (w - V h) / |w|, g = V^H u */
LA_INLINE void FN(gmres_subtract)(const struct gmres *v, const struct la_scalars *s, int64_t i,
                                  double *acc)
{
    int32_t j = s->gmres.steps;
    T u = v->from == 0 ? VEC(v->w)[i] : v->from <= j ? VEC(v->u)[i] : (T)0;

    if (v->from == 0) {
        u = (R)(1 / s->gmres.w_norm) * (u - FN(gmres_combine)(v, s, i, v->basis, GMRES_H, j + 1));
        acc[GMRES_SUMS] += FN(inner)(u, u);
    }
    FN(gmres_dots)(v, s, i, u, acc);
    if (v->from == 0)
        FN(gmres_store_u)(v, s, i, u);
}

LA_INLINE void FN(gmres_subtract_end)(const struct gmres *v, struct la_scalars *s,
                                      const double *total)
{
    double gg = 0, uu, length, rr;

    FN(gmres_keep_dots)(v, s, GMRES_G, total);
    LA_UNROLL(32)
    for (int k = 0; k < GMRES_SUMS; k++)
        gg += total[k] * total[k];
    s->gmres.uu = uu = v->from ? s->gmres.uu : total[GMRES_SUMS];
    s->gmres.gg = gg += v->from ? s->gmres.gg : 0;
    if (v->from + FN(GMRES_SWEEP) < v->restart)
        return;

    /* A u that lies mostly in the basis is rounding noise: the space has stopped growing. */
    length = 2 * gg < uu ? sqrt(uu - gg) : 0;
    rr = FN(gmres_rotate)(v, s, s->gmres.w_norm * length);
    if (!is_finite(rr)) {
        krylov_stop(s, GPULA_BREAKDOWN);
        return;
    }
    s->gmres.u_scale = length > 0 ? 1 / length : 0;
    s->gmres.steps++;
    FN(gmres_keep_correction)(v, s);
    krylov_advance(s, rr);
    if (s->running && s->gmres.steps == v->restart)
        FN(gmres_end_cycle)(v, s);
}

LA_INLINE void FN(gmres_cut_short)(const struct gmres *v, const struct la_scalars *s, int64_t i,
                                   double *acc)
{
}

LA_INLINE void FN(gmres_cut_short_end)(const struct gmres *v, struct la_scalars *s,
                                       const double *total)
{
    FN(gmres_end_cycle)(v, s);
}

/* At the end of a cycle only: x += M^-1 V y, u = the residual */
LA_INLINE void FN(gmres_update_x)(const struct gmres *v, const struct la_scalars *s, int64_t i,
                                  double *acc)
{
    int32_t m = s->gmres.ending;
    T change, u;

    if (!m)
        return;
    change = FN(gmres_combine)(v, s, i, v->directions ? v->directions : v->basis, GMRES_Y, m);
    u = FN(gmres_combine)(v, s, i, v->basis, GMRES_RESIDUAL, m) +
        (T)FN(gmres_array)(v, s, GMRES_RESIDUAL)[m] * VEC(v->u)[i];
    VEC(v->x)[i] = FN(krylov_moved)(VEC(v->x)[i], FN(jacobi)(v->inverse_diagonal, s, i, change));
    FN(gmres_store_u)(v, s, i, u);
}

#endif
