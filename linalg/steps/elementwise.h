/* Arithmetic on each element by itself. */
#ifndef LINALG_STEPS_ELEMENTWISE_H
#define LINALG_STEPS_ELEMENTWISE_H

struct term {
    struct la_number factor;
    struct la_view of;
};

struct two_terms {
    struct term first, second;
};

/* One end of a range: a number, or else one for each member. */
struct range_end {
    double given;
    const double *found;
};

struct remapping {
    struct la_view a;
    struct range_end from_low, from_high;
    double low, high;
};

#define ELEMENTWISE_STEPS(X)                   \
    X(MAP, array_scale, term, 0, 0, no_end)    \
    X(MAP, array_add, two_terms, 0, 0, no_end) \
    X(MAP, array_remap, remapping, 0, 0, no_end)

LA_INLINE double range_end_at(const struct range_end *end, int64_t k)
{
    return end->found ? end->found[k] : end->given;
}

#endif
#ifdef T

/* A real factor is applied as one, so that an Inf in one part does not make the other a NaN. */
LA_INLINE T FN(array_scale)(const struct term *v, int64_t i, int64_t j, int64_t k)
{
    T x = FN(at)(&v->of, i, j, k);

    return IS_COMPLEX && v->factor.im != 0 ? NUMBER(v->factor) * x : (R)v->factor.re * x;
}

LA_INLINE T FN(array_add)(const struct two_terms *v, int64_t i, int64_t j, int64_t k)
{
    return FN(array_scale)(&v->first, i, j, k) + FN(array_scale)(&v->second, i, j, k);
}

/* Measured from the nearer end, so both ends are hit exactly. Halves keep a width finite. */
LA_INLINE T FN(array_remap)(const struct remapping *v, int64_t i, int64_t j, int64_t k)
{
    double x = RE(FN(at)(&v->a, i, j, k));
    double from = range_end_at(&v->from_low, k), to = range_end_at(&v->from_high, k);
    double shrink = is_finite(to - from) ? 1 : 0.5, width = shrink * to - shrink * from;
    double t = (shrink * x - shrink * from) / (width == 0 ? INFINITY : width);
    double half = v->high / 2 - v->low / 2;

    return (T)(R)(t < 0.5 ? v->low + 2 * t * half : v->high - 2 * (1 - t) * half);
}

#endif
