/* Multigrid: sizing up a level, and bringing its matrices to single precision.
 *
 * With a level's scales S, the matrix S A |S| has ones on its diagonal.
 *
 * An unknown's mass is what its diagonal entry would be had nothing cancelled on the way from the
 * finest level. An entry that is only a rounding error of its mass stands for a null vector. */
#ifndef LINALG_STEPS_AMG_LEVEL_H
#define LINALG_STEPS_AMG_LEVEL_H

struct amg_survey {
    struct la_csr a;
    bool finest; /* so the masses are to be set */
    double *masses;
    double rounding;
    void *scales;
    const int32_t *old_numbers;
};
enum { LEVEL_RADIUS_BOUND, LEVEL_LARGEST_SCALE, LEVEL_FIRST_HOLLOW };

/* Both ends of a matrix's entry are scaled alike: as a residual is, or as a correction is. */
enum amg_role { AMG_OPERATOR, AMG_PROLONGATOR, AMG_RESTRICTOR };

struct amg_scaling {
    struct la_csr from;
    enum amg_role role;
    const void *row_scales, *col_scales;
    void *values;
};

/* One step of Gauss-Jordan elimination; step -1 only copies. */
struct amg_elimination {
    struct la_view from;
    int64_t step;
    const void *scales;
    const double *masses;
    double rounding;
};

/* Each entry of the inverse is stored twice over, as its value in single precision and the rest. */
struct amg_splitting {
    struct la_view inverse;
    const void *scales;
    struct la_csr to;
};

#define AMG_LEVEL_STEPS(X)                               \
    X(VECTOR, amg_survey_rows, amg_survey, 0, 3, no_end) \
    X(VECTOR, amg_scale_rows, amg_scaling, 0, 0, no_end) \
    X(MAP, amg_eliminate, amg_elimination, 0, 0, no_end) \
    X(VECTOR, amg_split_inverse, amg_splitting, 0, 0, no_end)

#endif
#ifdef T

LA_INLINE void FN(amg_survey_rows)(const struct amg_survey *v, const struct la_scalars *s,
                                   int64_t i, double *acc)
{
    T diagonal = (T)0;
    double norm = 0, size;

    for (int32_t e = v->a.offsets[i], end = v->a.offsets[i + 1]; e < end; e++) {
        norm += FN(abs)(VEC(v->a.values)[e]);
        diagonal = v->a.columns[e] == i ? VEC(v->a.values)[e] : diagonal;
    }
    size = FN(abs)(diagonal);
    if (v->finest)
        v->masses[i] = size;
    if (size == 0 && norm > 0)
        keep_first(&acc[LEVEL_FIRST_HOLLOW], v->finest ? amg_old_number(v->old_numbers, i) : i);
    if (size <= v->rounding * v->masses[i]) {
        size = v->masses[i] > 0 ? v->masses[i] : 1;
        diagonal = (T)(R)size;
    }
    VEC(v->scales)[i] = (R)(1 / sqrt(size)) * ((R)(1 / size) * FN(conj)(diagonal));
    keep_larger(&acc[LEVEL_RADIUS_BOUND], norm / size);
    keep_larger(&acc[LEVEL_LARGEST_SCALE], norm > 0 ? 1 / sqrt(size) : 0);
}

LA_INLINE void FN(amg_scale_rows)(const struct amg_scaling *v, const struct la_scalars *s,
                                  int64_t i, double *acc)
{
    T row = VEC(v->row_scales)[i];

    if (v->role == AMG_PROLONGATOR)
        row = (T)(R)(1 / FN(abs)(row));
    for (int32_t e = v->from.offsets[i], end = v->from.offsets[i + 1]; e < end; e++) {
        T col = VEC(v->col_scales)[v->from.columns[e]], value = row * VEC(v->from.values)[e];

        ((SINGLE *)v->values)[e] =
            (SINGLE)(v->role == AMG_RESTRICTOR ? value / col : (R)FN(abs)(col) * value);
    }
}

LA_INLINE T FN(amg_eliminated)(const struct amg_elimination *v, int64_t i, int64_t j)
{
    const struct la_view *a = &v->from;
    int64_t k = v->step;
    T in_row;

    if (k < 0)
        return FN(at)(a, i, j, 0);
    in_row = (j == k ? (T)1 : FN(at)(a, k, j, 0)) / FN(at)(a, k, k, 0);
    return i == k ? in_row : (j == k ? (T)0 : FN(at)(a, i, j, 0)) - FN(at)(a, i, k, 0) * in_row;
}

/* The next pivot is the energy of the vector above it. If that is a null vector, the pivot is put
 * back to the diagonal entry, which pins the unknown as a spring would. */
LA_INLINE T FN(amg_eliminate)(const struct amg_elimination *v, int64_t i, int64_t j, int64_t k)
{
    T value = FN(amg_eliminated)(v, i, j), diagonal;
    double mass;

    if (i != j || i != v->step + 1)
        return value;
    diagonal = (T)1 / ((R)FN(abs)(VEC(v->scales)[i]) * VEC(v->scales)[i]);
    if (FN(abs)(value) > 0.1 * FN(abs)(diagonal))
        return value;
    mass = v->masses[i];
    for (int64_t above = 0; above < i; above++) {
        T x = FN(amg_eliminated)(v, above, j);

        mass += FN(inner)(x, x) * v->masses[above];
    }
    return FN(abs)(value) > v->rounding * mass ? value : diagonal;
}

LA_INLINE void FN(amg_split_inverse)(const struct amg_splitting *v, const struct la_scalars *s,
                                     int64_t e, double *acc)
{
    int32_t n = v->to.rows, i = (int32_t)e / n, j = (int32_t)e % n;
    T scale = (R)FN(abs)(VEC(v->scales)[i]) * VEC(v->scales)[j];
    T value = FN(at)(&v->inverse, i, j, 0) / scale;
    SINGLE *parts = (SINGLE *)v->to.values + 2 * e;

    parts[0] = (SINGLE)value;
    parts[1] = (SINGLE)(value - (T)parts[0]);
    v->to.columns[2 * e] = v->to.columns[2 * e + 1] = j;
    if (j == n - 1)
        v->to.offsets[i + 1] = 2 * ((int32_t)e + 1);
    if (e == 0)
        v->to.offsets[0] = 0;
}

#endif
