/* Forming sparse matrices: A + t M, whose rows are merged, and one that has every entry. */
#ifndef LINALG_STEPS_SHIFT_H
#define LINALG_STEPS_SHIFT_H

/* m has no offsets if it is the identity. While the sum has no columns, its offsets get counts. */
struct shifting {
    struct la_csr a, m, sum;
    struct la_number t;
};

struct full_pattern {
    int32_t *offsets, *columns;
    int64_t cols, entries;
};

#define SHIFT_STEPS(X) X(VECTOR, shift_merge_row, shifting, 0, 0, no_end)
#define SHIFT_UNTYPED_STEPS(X) X(VECTOR, fill_pattern, full_pattern, 0, 0, no_end)

#endif
#ifdef T

LA_INLINE void FN(shift_merge_row)(const struct shifting *v, const struct la_scalars *s, int64_t i,
                                   double *acc)
{
    bool identity = !v->m.offsets, writes = v->sum.columns;
    int32_t e = v->a.offsets[i], e_end = v->a.offsets[i + 1];
    int32_t f = identity ? 0 : v->m.offsets[i], f_end = identity ? 1 : v->m.offsets[i + 1];
    int64_t at = writes ? v->sum.offsets[i] : 0;

    for (; e < e_end || f < f_end; at++) {
        int32_t in_a = e < e_end ? v->a.columns[e] : INT32_MAX;
        int32_t in_m = f == f_end ? INT32_MAX : identity ? (int32_t)i : v->m.columns[f];

        if (writes) {
            T value = in_a <= in_m ? VEC(v->a.values)[e] : (T)0;

            if (in_m <= in_a)
                value = value + NUMBER(v->t) * (identity ? (T)1 : VEC(v->m.values)[f]);
            v->sum.columns[at] = MIN(in_a, in_m);
            VEC(v->sum.values)[at] = value;
        }
        e += in_a <= in_m;
        f += in_m <= in_a;
    }
    if (!writes)
        v->sum.offsets[i] = (int32_t)at;
}

/* For each entry, and one more. */
LA_INLINE void FN(fill_pattern)(const struct full_pattern *v, const struct la_scalars *s, int64_t e,
                                double *acc)
{
    if (e % v->cols == 0)
        v->offsets[e / v->cols] = (int32_t)e;
    if (e < v->entries)
        v->columns[e] = (int32_t)(e % v->cols);
}

#endif
