/* Copying, converting and sizing up dense arrays. */
#ifndef LINALG_STEPS_ARRAYS_H
#define LINALG_STEPS_ARRAYS_H

struct source {
    struct la_view from;
};

struct constant {
    struct la_number value;
};

struct survey {
    const void *values;
};
enum { SURVEY_NORM = 0, SURVEY_FIRST_NONFINITE = NORM_SUMS };

/* Of each column, with row i scaled by weights[i] if there are weights. */
struct weighting {
    const double *weights;
    int64_t stride; /* from one member to the next */
};
enum { SIZE_SUM, SIZE_MAX_ABS, SIZE_TOTALS };

#define ARRAY_STEPS(X)                            \
    X(MAP, array_copy, source, 0, 0, no_end)      \
    X(MAP, array_convert, source, 0, 0, no_end)   \
    X(MAP, array_fill, constant, 0, 0, no_end)    \
    X(VECTOR, array_survey, survey, 3, 1, no_end) \
    X(COLUMNS, column_sizes, weighting, 1, 1, no_end)

#endif
#ifdef T

LA_INLINE T FN(array_copy)(const struct source *v, int64_t i, int64_t j, int64_t k)
{
    return FN(at)(&v->from, i, j, k);
}

LA_INLINE T FN(array_convert)(const struct source *v, int64_t i, int64_t j, int64_t k)
{
    const void *values = v->from.values;
    int64_t at = view_index(&v->from, i, j, k);
    double sign = v->from.conjugate ? -1 : 1;

    switch (v->from.type) {
    case GPULA_F32:
        return (T)((const f32 *)values)[at];
    case GPULA_C128:
        return (T)WIDE(RE(((const c128 *)values)[at]), sign * IM(((const c128 *)values)[at]));
    case GPULA_C64:
        return (T)WIDE(RE(((const c64 *)values)[at]), sign * IM(((const c64 *)values)[at]));
    case GPULA_I32:
        return (T)(R)((const int32_t *)values)[at];
    case GPULA_I64:
        return (T)(R)((const int64_t *)values)[at];
    default:
        return (T)(R)((const f64 *)values)[at];
    }
}

LA_INLINE T FN(array_fill)(const struct constant *v, int64_t i, int64_t j, int64_t k)
{
    return NUMBER(v->value);
}

LA_INLINE void FN(array_survey)(const struct survey *v, const struct la_scalars *s, int64_t i,
                                double *acc)
{
    T x = VEC(v->values)[i];

    FN(norm_add)(&acc[SURVEY_NORM], x);
    if (!FN(is_finite)(x))
        keep_first(&acc[SURVEY_FIRST_NONFINITE], i);
}

LA_INLINE void FN(column_sizes)(const struct weighting *v, T a, int64_t i, int64_t j, int64_t k,
                                double *acc)
{
    double size = v->weights ? FN(abs)(a) * v->weights[k * v->stride + i] : FN(abs)(a);

    acc[SIZE_SUM] += size;
    keep_larger(&acc[SIZE_MAX_ABS], size);
}

#endif
