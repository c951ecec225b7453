/* The inverse and the determinant, from the factors F of P R A C that factors.h describes. */
#ifndef LINALG_STEPS_INVERSE_H
#define LINALG_STEPS_INVERSE_H

#include "linalg/steps/decompose.h"

struct inverse {
    struct la_view y; /* inv(F) */
    const int32_t *targets;
    const double *row_scales, *col_scales, *pivot_review;
    double probe_weight;
};

struct norm_pair {
    double *of_matrix, *of_inverse; /* the first gets their product */
};

/* (re + i im) 2^exponent, which holds a product of any length. */
struct long_product {
    double re, im;
    int64_t exponent;
};

/* Each run of pivots is multiplied out by itself, and then the runs of a member. */
enum { PIVOT_RUN = 16 };
struct determinant {
    struct la_view diagonal;
    bool cholesky;
    const int32_t *pivots;
    const double *row_scales, *col_scales, *pivot_review;
    int64_t runs;
    struct long_product *products;
    void *value, *sign, *logarithm; /* the last two are optional */
};

#define INVERSE_STEPS(X)                                   \
    X(MAP, inverse_unscale, inverse, 0, 0, no_end)         \
    X(MAP, inverse_probe, inverse, 0, 0, no_end)           \
    X(COLUMNS, inverse_probe_error, inverse, 1, 0, no_end) \
    X(VECTOR, determinant_run, determinant, 0, 0, no_end)  \
    X(VECTOR, determinant_finish, determinant, 0, 0, no_end)

#define INVERSE_UNTYPED_STEPS(X) X(VECTOR, norms_multiply, norm_pair, 0, 0, no_end)

LA_INLINE struct long_product long_product_of(double re, double im, int64_t exponent)
{
    int shift = 0;

    (void)frexp(fmax(fabs(re), fabs(im)), &shift);
    struct long_product p = { ldexp(re, -shift), ldexp(im, -shift), exponent + shift };

    return p;
}

LA_INLINE struct long_product long_product_times(struct long_product a, struct long_product b)
{
    return long_product_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re,
                           a.exponent + b.exponent);
}

#endif
#ifdef T

/* inv(A) = C inv(F) P R */
LA_INLINE T FN(inverse_unscale)(const struct inverse *v, int64_t i, int64_t j, int64_t k)
{
    int64_t member = k * v->y.rows;
    W y = FN(at)(&v->y, i, v->targets ? v->targets[member + j] : j, k);

    if (has_bad_pivot(v->pivot_review, k))
        return (T)WIDE(NAN, NAN);
    return (T)(v->row_scales[member + j] * (v->col_scales[member + i] * y));
}

LA_INLINE void FN(norms_multiply)(const struct norm_pair *v, const struct la_scalars *s, int64_t k,
                                  double *acc)
{
    double product = v->of_matrix[k] * v->of_inverse[k];

    v->of_matrix[k] = is_finite(product) ? product : INFINITY;
}

/* inv(R) z for a fixed z of noise, so that R A X times it should give z back. */
LA_INLINE T FN(inverse_probe)(const struct inverse *v, int64_t i, int64_t j, int64_t k)
{
    return (T)(R)(noise((uint64_t)i) / v->row_scales[k * v->y.rows + i]);
}

LA_INLINE void FN(inverse_probe_error)(const struct inverse *v, T returned, int64_t i, int64_t j,
                                       int64_t k, double *acc)
{
    W z = WIDE(noise((uint64_t)i), 0);

    acc[0] += v->probe_weight * FN(abs)(v->row_scales[k * v->y.rows + i] * (W)returned - z);
}

LA_INLINE void FN(determinant_run)(const struct determinant *v, const struct la_scalars *s,
                                   int64_t run, double *acc)
{
    int64_t n = v->diagonal.rows, k = run / v->runs, first = run % v->runs * PIVOT_RUN;
    struct long_product product = { 1, 0, 0 };

    for (int64_t i = first; i < MIN(first + PIVOT_RUN, n); i++) {
        T pivot = FN(at)(&v->diagonal, i, 0, k);
        double sign = v->pivots && v->pivots[k * n + i] != i + 1 ? -1 : 1;
        struct long_product factor = long_product_of(sign * RE(pivot), sign * IM(pivot), 0);

        if (v->cholesky)
            factor = long_product_times(factor, factor);
        factor.exponent -= ilogb(v->row_scales[k * n + i]) + ilogb(v->col_scales[k * n + i]);
        product = long_product_times(product, factor);
    }
    v->products[run] = product;
}

LA_INLINE void FN(determinant_finish)(const struct determinant *v, const struct la_scalars *s,
                                      int64_t k, double *acc)
{
    const int far = 1 << 12; /* past the range of every type */
    struct long_product p = { 1, 0, 0 };

    for (int64_t run = 0; run < v->runs; run++)
        p = long_product_times(p, v->products[k * v->runs + run]);
    if (has_bad_pivot(v->pivot_review, k))
        p.re = p.im = v->cholesky ? NAN : 0;
    int exponent = (int)MAX(-far, MIN(p.exponent, far));
    double size = hypot(p.re, p.im);

    VEC(v->value)[k] = (T)WIDE(ldexp(p.re, exponent), ldexp(p.im, exponent));
    if (v->sign)
        VEC(v->sign)[k] = size == 0 ? (T)0 : (T)WIDE(p.re / size, p.im / size);
    if (v->logarithm)
        ((R *)v->logarithm)[k] = (R)(log(size) + (double)p.exponent * M_LN2);
}

#endif
