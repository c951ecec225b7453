/* Many elements to one number, formed in double.
 *
 * A single array takes one step, built for its kind of reduction, which also stores the result.
 * A batch takes two steps that serve every kind. */
#ifndef LINALG_STEPS_REDUCTIONS_H
#define LINALG_STEPS_REDUCTIONS_H

enum reduction_kind {
    REDUCE_SUM,
    REDUCE_DOT,
    REDUCE_NORM,
    REDUCE_ABS_SUM,
    REDUCE_ABS_MAX,
    REDUCE_MIN,
    REDUCE_MAX,
    REDUCE_FIND /* the first position whose absolute value is the member's peak */
};

enum {
    REDUCE_DEPTH = 4, /* elements that one call of a body loads, to keep the memory busy */
    REDUCE_TOTALS = NORM_SUMS + 1
};

struct reduction {
    enum reduction_kind kind;
    struct la_view a, b; /* each member is one column; b is for REDUCE_DOT */
    struct la_view out;  /* a vector of T, f64, f32 or i64 */

    /* REDUCE_FIND counts positions by rows; `height` elements of a column lie together. */
    const double *peaks;
    int64_t height;

    int64_t stretch;      /* between the elements of one call */
    const double *totals; /* REDUCE_TOTALS for each member of a batch */
};

struct sparse_source {
    struct la_csr a;
};

#define REDUCTION_STEPS(X)                                         \
    X(VECTOR, reduce_sum, reduction, 2, 0, reduce_sum_end)         \
    X(VECTOR, reduce_dot, reduction, 2, 0, reduce_dot_end)         \
    X(VECTOR, reduce_norm, reduction, 3, 0, reduce_norm_end)       \
    X(VECTOR, reduce_abs_sum, reduction, 1, 0, reduce_abs_sum_end) \
    X(VECTOR, reduce_abs_max, reduction, 0, 1, reduce_abs_max_end) \
    X(VECTOR, reduce_min, reduction, 0, 1, reduce_min_end)         \
    X(VECTOR, reduce_max, reduction, 0, 1, reduce_max_end)         \
    X(VECTOR, reduce_find, reduction, 0, 1, reduce_find_end)       \
    X(COLUMNS, reduce_members, reduction, 3, 1, no_end)            \
    X(VECTOR, reduce_members_store, reduction, 0, 0, no_end)       \
    X(MAP, sparse_diagonal, sparse_source, 0, 0, no_end)

#endif
#ifdef T

/* Takes in element i of member k, which is x in a and y in b. A kind uses `sums` or `most`. */
LA_INLINE void FN(reduce_fold)(enum reduction_kind kind, const struct reduction *v, T x, T y,
                               int64_t i, int64_t k, double *sums, double *most)
{
    switch (kind) {
    case REDUCE_SUM:
        sums[0] += RE(x);
        if (IS_COMPLEX)
            sums[1] += IM(x);
        break;
    case REDUCE_DOT:
        sums[0] += FN(inner)(x, y);
        if (IS_COMPLEX)
            sums[1] += RE(x) * IM(y) - IM(x) * RE(y);
        break;
    case REDUCE_NORM:
        if (sizeof(R) == 4) /* every square is an ordinary double */
            sums[1] += FN(inner)(x, x);
        else
            FN(norm_add)(sums, x);
        break;
    case REDUCE_ABS_SUM:
        sums[0] += FN(abs)(x);
        break;
    case REDUCE_ABS_MAX:
        keep_larger(most, FN(abs)(x));
        break;
    case REDUCE_MIN:
        keep_larger(most, -RE(x));
        break;
    case REDUCE_MAX:
        keep_larger(most, RE(x));
        break;
    case REDUCE_FIND:
        if (FN(abs)(x) == v->peaks[k] || isnan(FN(abs)(x)))
            keep_first(most, i % v->height * (v->a.rows / v->height) + i / v->height);
        break;
    }
}

LA_INLINE W FN(reduce_result)(enum reduction_kind kind, const double *sums, const double *most)
{
    switch (kind) {
    case REDUCE_SUM:
    case REDUCE_DOT:
        return WIDE(sums[0], sums[1]);
    case REDUCE_NORM:
        return (W)norm_of(sums);
    case REDUCE_ABS_SUM:
        return (W)sums[0];
    case REDUCE_ABS_MAX:
        return (W)larger(0, *most);
    case REDUCE_MAX:
        return (W)most[0];
    default:
        return (W)-most[0];
    }
}

LA_INLINE void FN(reduce_store)(const struct la_view *out, int64_t k, W result)
{
    if (out->type == GPULA_I64)
        ((int64_t *)out->values)[k] = (int64_t)RE(result);
    else if (out->type == GPULA_F64)
        ((f64 *)out->values)[k] = RE(result);
    else if (out->type == GPULA_F32)
        ((f32 *)out->values)[k] = (f32)RE(result);
    else
        VEC(out->values)[k] = (T)result;
}

/* All the loads come first, with no branch between them, so that they are in flight together. */
LA_INLINE void FN(reduce_some)(enum reduction_kind kind, const struct reduction *v, int64_t first,
                               double *acc)
{
    T x[REDUCE_DEPTH], y[REDUCE_DEPTH];

    for (int d = 0; d < REDUCE_DEPTH; d++) {
        int64_t i = MIN(first + d * v->stretch, v->a.rows - 1);

        x[d] = VEC(v->a.values)[i * v->a.row_step];
        y[d] = kind == REDUCE_DOT ? VEC(v->b.values)[i * v->b.row_step] : x[d];
    }
    for (int d = 0; d < REDUCE_DEPTH; d++)
        if (first + d * v->stretch < v->a.rows)
            FN(reduce_fold)(kind, v, x[d], y[d], first + d * v->stretch, 0, acc, acc);
}

/* clang-format off */
#define REDUCTION_OF_ONE(name, kind)                                                               \
    LA_INLINE void FN(name)(const struct reduction *v, const struct la_scalars *s, int64_t i,      \
                            double *acc)                                                           \
    { FN(reduce_some)(kind, v, i, acc); }                                                          \
    LA_INLINE void FN(name##_end)(const struct reduction *v, struct la_scalars *s,                 \
                                  const double *total)                                             \
    { FN(reduce_store)(&v->out, 0, FN(reduce_result)(kind, total, total)); }

REDUCTION_OF_ONE(reduce_sum, REDUCE_SUM)
REDUCTION_OF_ONE(reduce_dot, REDUCE_DOT)
REDUCTION_OF_ONE(reduce_norm, REDUCE_NORM)
REDUCTION_OF_ONE(reduce_abs_sum, REDUCE_ABS_SUM)
REDUCTION_OF_ONE(reduce_abs_max, REDUCE_ABS_MAX)
REDUCTION_OF_ONE(reduce_min, REDUCE_MIN)
REDUCTION_OF_ONE(reduce_max, REDUCE_MAX)
REDUCTION_OF_ONE(reduce_find, REDUCE_FIND)
/* clang-format on */

LA_INLINE void FN(reduce_members)(const struct reduction *v, T x, int64_t i, int64_t j, int64_t k,
                                  double *acc)
{
    T y = v->kind == REDUCE_DOT ? FN(at)(&v->b, i, 0, k) : x;

    FN(reduce_fold)(v->kind, v, x, y, i, k, acc, &acc[NORM_SUMS]);
}

LA_INLINE void FN(reduce_members_store)(const struct reduction *v, const struct la_scalars *s,
                                        int64_t k, double *acc)
{
    const double *total = &v->totals[k * REDUCE_TOTALS];

    FN(reduce_store)(&v->out, k, FN(reduce_result)(v->kind, total, &total[NORM_SUMS]));
}

LA_INLINE T FN(sparse_diagonal)(const struct sparse_source *v, int64_t i, int64_t j, int64_t k)
{
    for (int32_t e = v->a.offsets[i]; e < v->a.offsets[i + 1] && v->a.columns[e] <= i; e++)
        if (v->a.columns[e] == i)
            return VEC(v->a.values)[e];
    return (T)0;
}

#endif
