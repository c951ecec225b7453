/* Multigrid: the steps of a cycle, and Lanczos's method for the spectrum that smoothing must
 * cover. All but amg_enter run in single precision. */
#ifndef LINALG_STEPS_AMG_CYCLE_H
#define LINALG_STEPS_AMG_CYCLE_H

/* out = alpha b + beta x + gamma (the product); b and x may be NULL. */
struct amg_update {
    const void *b, *x;
    void *out;
    float alpha, beta, gamma;
};

/* Between the caller's vector and the finest level's. */
struct amg_border {
    const void *scales;         /* in double precision */
    const int32_t *old_numbers; /* NULL unless the level is renumbered */
    double unit;
    bool wide; /* the caller's vector is */
    struct amg_update update;
};

/* `totals` holds |v|^2 and v.Av for each vector in turn. The vectors are not normalised. */
struct amg_lanczos {
    void *v, *other; /* the one before, and then the one after */
    const double *totals;
    int32_t step;
};

#define AMG_CYCLE_STEPS(X)                                 \
    X(VECTOR, amg_enter, amg_border, 0, 0, no_end)         \
    X(PRODUCT, amg_update, amg_update, 0, 0, no_end)       \
    X(WIDE_PRODUCT, amg_invert, amg_update, 0, 0, no_end)  \
    X(PRODUCT, amg_leave, amg_border, 0, 0, no_end)        \
    X(VECTOR, amg_lanczos_next, amg_lanczos, 1, 0, no_end) \
    X(PRODUCT, amg_lanczos_product, amg_lanczos, 1, 0, no_end)

LA_INLINE int64_t amg_old_number(const int32_t *old_numbers, int64_t i)
{
    return old_numbers ? old_numbers[i] : i;
}

#endif
#ifdef T

LA_INLINE void FN(amg_enter)(const struct amg_border *v, const struct la_scalars *s, int64_t i,
                             double *acc)
{
    W scale = v->unit * ((const W *)v->scales)[i - s->first];

    ((SINGLE *)v->update.out)[i] =
        (SINGLE)(scale *
                 (W)VEC(v->update.b)[s->first + amg_old_number(v->old_numbers, i - s->first)]);
}

LA_INLINE T FN(amg_updated)(const struct amg_update *v, int64_t i, T product)
{
    T b = v->b ? VEC(v->b)[i] : (T)0, x = v->x ? VEC(v->x)[i] : (T)0;

    return (R)v->beta * x + ((R)v->alpha * b + (R)v->gamma * product);
}

LA_INLINE void FN(amg_update)(const struct amg_update *v, const struct la_scalars *s, int64_t i,
                              T product, double *acc)
{
    VEC(v->out)[i] = FN(amg_updated)(v, i, product);
}

LA_INLINE void FN(amg_invert)(const struct amg_update *v, const struct la_scalars *s, int64_t i,
                              W product, double *acc)
{
    VEC(v->out)[i] = (T)product;
}

LA_INLINE void FN(amg_leave)(const struct amg_border *v, const struct la_scalars *s, int64_t i,
                             T product, double *acc)
{
    int64_t at = s->first + amg_old_number(v->old_numbers, i - s->first);
    double scale = v->unit * FN(abs)(((const W *)v->scales)[i - s->first]);
    W z = scale * (W)FN(amg_updated)(&v->update, i, product);

    if (v->wide)
        ((W *)v->update.out)[at] = z;
    else
        VEC(v->update.out)[at] = (T)z;
}

/* v = noise at first; later, v -= its part along the vector before it. */
LA_INLINE void FN(amg_lanczos_next)(const struct amg_lanczos *v, const struct la_scalars *s,
                                    int64_t i, double *acc)
{
    const double *last = v->totals + 2 * (v->step - 1);
    T x = v->step ? VEC(v->v)[i] - (R)last[1] / (R)last[0] * VEC(v->other)[i]
                  : (T)WIDE(noise(2 * i), noise(2 * i + 1));

    VEC(v->v)[i] = x;
    acc[0] += FN(inner)(x, x);
}

/* other = A v, less its part along the vector before v. */
LA_INLINE void FN(amg_lanczos_product)(const struct amg_lanczos *v, const struct la_scalars *s,
                                       int64_t i, T av, double *acc)
{
    const double *now = v->totals + 2 * v->step;

    acc[0] += FN(inner)(VEC(v->v)[i], av);
    VEC(v->other)[i] = v->step ? av - (R)now[0] / (R)now[-2] * VEC(v->other)[i] : av;
}

#endif
