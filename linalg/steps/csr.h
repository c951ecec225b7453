/* Making one sparse matrix from another. */
#ifndef LINALG_STEPS_CSR_H
#define LINALG_STEPS_CSR_H

#include "linalg/steps/pattern.h"

/* A key is row << 32 | column, and is sorted by its column alone. */
struct csr_transposition {
    struct la_csr a, adjoint;
    uint64_t *keys;
    int32_t *items;
};
enum { ROWS_ENTRIES, ROWS_LONGEST };

#define CSR_STEPS(X) X(VECTOR, csr_adjoint_entries, csr_transposition, 0, 0, no_end)
#define CSR_UNTYPED_STEPS(X)                                     \
    X(VECTOR, csr_measure_rows, la_csr, 1, 1, no_end)            \
    X(VECTOR, csr_adjoint_keys, csr_transposition, 0, 0, no_end) \
    X(VECTOR, csr_adjoint_rows, csr_transposition, 0, 1, no_end)

/* How many of the sorted keys have a column before this one. */
LA_INLINE int32_t keys_before(const struct csr_transposition *v, int64_t column)
{
    return (int32_t)keys_below(v->keys, v->a.entries, UINT32_MAX, (uint64_t)column);
}

#endif
#ifdef T

/* While the offsets are still counts. */
LA_INLINE void FN(csr_measure_rows)(const struct la_csr *v, const struct la_scalars *s, int64_t i,
                                    double *acc)
{
    if (i == v->rows)
        v->offsets[i] = 0;
    acc[ROWS_ENTRIES] += v->offsets[i];
    keep_larger(&acc[ROWS_LONGEST], v->offsets[i]);
}

LA_INLINE void FN(csr_adjoint_keys)(const struct csr_transposition *v, const struct la_scalars *s,
                                    int64_t i, double *acc)
{
    for (int32_t e = v->a.offsets[i], end = v->a.offsets[i + 1]; e < end; e++) {
        v->keys[e] = (uint64_t)i << 32 | (uint32_t)v->a.columns[e];
        v->items[e] = e;
    }
}

LA_INLINE void FN(csr_adjoint_rows)(const struct csr_transposition *v, const struct la_scalars *s,
                                    int64_t i, double *acc)
{
    int32_t begin = keys_before(v, i);

    v->adjoint.offsets[i] = begin;
    keep_larger(&acc[0], keys_before(v, i + 1) - begin);
}

LA_INLINE void FN(csr_adjoint_entries)(const struct csr_transposition *v,
                                       const struct la_scalars *s, int64_t e, double *acc)
{
    v->adjoint.columns[e] = (int32_t)(v->keys[e] >> 32);
    VEC(v->adjoint.values)[e] = FN(conj)(VEC(v->a.values)[v->items[e]]);
}

#endif
