/* One type's steps as loops over a tile; see steps.c. Included by each_type.h. */

LA_INLINE T FN(row_product)(const struct la_csr *a, const T *x, int64_t i)
{
    T sum = 0;

    for (int32_t e = a->offsets[i]; e < a->offsets[i + 1]; e++)
        sum += VEC(a->values)[e] * x[a->columns[e]];
    return sum;
}

LA_INLINE W FN(wide_row_product)(const struct la_csr *a, const T *x, int64_t i)
{
    W sum = 0;

    for (int32_t e = a->offsets[i]; e < a->offsets[i + 1]; e++)
        sum += (W)VEC(a->values)[e] * (W)x[a->columns[e]];
    return sum;
}

STEPS(DEFINE_TILE)
STEPS(DEFINE_END)

static const struct cpu_step FN(steps)[LA_STEP_COUNT] = { STEPS(TABLE_ROW) };
