/* The values of a sparse matrix: merging them, sizing them up, and multiplying by them. */
#ifndef LINALG_STEPS_SPARSE_H
#define LINALG_STEPS_SPARSE_H

#include "linalg/steps/pattern.h"

struct merging {
    struct entry_order order;
    const void *given; /* in the client's order */
    void *values;
};

struct profiling {
    struct la_csr a;
    double *row_norms;
    void *inverse_diagonal;
};
enum { PROFILE_LONGEST_ROW, PROFILE_FIRST_NONFINITE, PROFILE_FIRST_NONPOSITIVE };

struct probing {
    const double *row_norms;
    void *u, *w;
};

struct expansion {
    struct la_csr a;
    struct la_view dense; /* of zeros */
};

/* out = alpha A b + beta c, where c has no values if beta is 0. */
struct sparse_product {
    struct la_csr a;
    struct la_number alpha, beta;
    struct la_view b, c, out;
};

#define SPARSE_STEPS(X)                                           \
    X(VECTOR, sparse_merge, merging, 0, 0, no_end)                \
    X(VECTOR, sparse_profile, profiling, 0, 3, no_end)            \
    X(VECTOR, probe_fill, probing, 0, 0, no_end)                  \
    X(WIDE_PRODUCT, probe_product, probing, 1, 0, no_end)         \
    X(VECTOR, sparse_expand, expansion, 0, 0, no_end)             \
    X(PRODUCT, sparse_times_vector, sparse_product, 0, 0, no_end) \
    X(MAP, sparse_times_matrix, sparse_product, 0, 0, no_end)

#endif
#ifdef T

LA_INLINE void FN(sparse_merge)(const struct merging *v, const struct la_scalars *s, int64_t e,
                                double *acc)
{
    const struct entry_order *o = &v->order;
    W sum = (W)0;

    for (int32_t at = o->starts[e]; at < o->starts[e + 1]; at++) {
        int32_t item = o->items[at];
        T value = VEC(v->given)[item < o->given ? item : item - o->given];

        if (item >= o->given && o->symmetry == GPULA_HERMITIAN)
            value = FN(conj)(value);
        if (item >= o->given && o->symmetry == GPULA_SKEW_SYMMETRIC)
            value = -value;
        sum = at == o->starts[e] ? (W)value : sum + (W)value;
    }
    VEC(v->values)[e] = (T)sum;
}

LA_INLINE void FN(sparse_profile)(const struct profiling *v, const struct la_scalars *s, int64_t i,
                                  double *acc)
{
    int32_t begin = v->a.offsets[i], end = v->a.offsets[i + 1];
    T diagonal = (T)0;
    double norm = 0;

    for (int32_t e = begin; e < end; e++) {
        T value = VEC(v->a.values)[e];

        norm += FN(abs)(value);
        if (v->a.columns[e] == i)
            diagonal = value;
        if (!FN(is_finite)(value))
            keep_first(&acc[PROFILE_FIRST_NONFINITE], e);
    }
    v->row_norms[i] = norm;
    VEC(v->inverse_diagonal)[i] = FN(abs)(diagonal) > 0 ? (T)1 / diagonal : (T)1;
    keep_larger(&acc[PROFILE_LONGEST_ROW], end - begin);
    if (!(RE(diagonal) > 0))
        keep_first(&acc[PROFILE_FIRST_NONPOSITIVE], i);
}

/* Two random vectors, weighted so that every row of A counts alike in u.Aw. */
LA_INLINE void FN(probe_fill)(const struct probing *v, const struct la_scalars *s, int64_t i,
                              double *acc)
{
    double weight = v->row_norms[i] > 0 ? 1 / sqrt(v->row_norms[i]) : 1;

    VEC(v->u)[i] = (T)(weight * WIDE(noise(4 * i), noise(4 * i + 1)));
    VEC(v->w)[i] = (T)(weight * WIDE(noise(4 * i + 2), noise(4 * i + 3)));
}

LA_INLINE void FN(probe_product)(const struct probing *v, const struct la_scalars *s, int64_t i,
                                 W aw, double *acc)
{
    acc[0] += RE((W)FN(conj)(VEC(v->u)[i]) * aw);
}

LA_INLINE void FN(sparse_expand)(const struct expansion *v, const struct la_scalars *s, int64_t i,
                                 double *acc)
{
    for (int32_t e = v->a.offsets[i]; e < v->a.offsets[i + 1]; e++)
        VEC(v->dense.values)[view_index(&v->dense, i, v->a.columns[e], 0)] = VEC(v->a.values)[e];
}

LA_INLINE T FN(sparse_finish)(const struct sparse_product *v, T ab, int64_t i, int64_t j, int64_t k)
{
    T scaled = v->alpha.im == 0 ? (R)v->alpha.re * ab : NUMBER(v->alpha) * ab;

    return v->c.values ? scaled + NUMBER(v->beta) * FN(at)(&v->c, i, j, k) : scaled;
}

LA_INLINE void FN(sparse_times_vector)(const struct sparse_product *v, const struct la_scalars *s,
                                       int64_t i, T ab, double *acc)
{
    VEC(v->out.values)[i * v->out.row_step] = FN(sparse_finish)(v, ab, i, 0, 0);
}

LA_INLINE T FN(sparse_times_matrix)(const struct sparse_product *v, int64_t i, int64_t j, int64_t k)
{
    T ab = (T)0;

    for (int32_t e = v->a.offsets[i]; e < v->a.offsets[i + 1]; e++)
        ab = ab + VEC(v->a.values)[e] * FN(at)(&v->b, v->a.columns[e], j, k);
    return FN(sparse_finish)(v, ab, i, j, k);
}

#endif
