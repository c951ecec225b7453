/* Multigrid: the prolongator P, from the aggregates of a level to its unknowns (P. Vanek, J. Mandel
 * and M. Brezina, Computing 56, 1996). Modes are the vectors that P must be able to make. */
#ifndef LINALG_STEPS_AMG_TRANSFER_H
#define LINALG_STEPS_AMG_TRANSFER_H

/* T holds the modes, cut up by aggregate. */
struct amg_tentative {
    struct la_csr t;
    const int32_t *aggregates; /* of each node; NULL if each is its own */
    int32_t block;
    struct la_view modes; /* without values, mode j is 1 at the j-th unknown of every node, or at
                             all of them if there is one mode */
};

struct amg_orthogonalising {
    struct la_csr adjoint; /* of T */
    struct la_view coarse_modes;
};

struct amg_balancing {
    struct la_csr a;
    void *values;
};

struct amg_smoothing {
    struct la_csr p, ap; /* ap becomes the smoothed p */
    const void *scales;
    double weight;
    int32_t most_kept; /* of a row's entries */
    double least_share;
    struct la_csr kept;
};

struct amg_weighing {
    struct la_csr r;
    const double *masses;
    double *coarse_masses;
};

#define AMG_TRANSFER_STEPS(X)                                       \
    X(VECTOR, amg_tentative_fill, amg_tentative, 0, 0, no_end)      \
    X(VECTOR, amg_orthogonalise, amg_orthogonalising, 0, 0, no_end) \
    X(VECTOR, amg_balance_rows, amg_balancing, 0, 0, no_end)        \
    X(VECTOR, amg_smooth_rows, amg_smoothing, 0, 0, no_end)         \
    X(VECTOR, amg_prune_rows, amg_smoothing, 0, 0, no_end)          \
    X(VECTOR, amg_pack_rows, amg_smoothing, 0, 0, no_end)           \
    X(VECTOR, amg_weigh_coarse, amg_weighing, 0, 0, no_end)
#define AMG_TRANSFER_UNTYPED_STEPS(X) X(VECTOR, amg_tentative_count, amg_tentative, 0, 0, no_end)

LA_INLINE int32_t amg_aggregate_of(const struct amg_tentative *v, int64_t i)
{
    int32_t node = (int32_t)i / v->block;

    return v->aggregates ? v->aggregates[node] : node;
}

#endif
#ifdef T

LA_INLINE void FN(amg_tentative_count)(const struct amg_tentative *v, const struct la_scalars *s,
                                       int64_t i, double *acc)
{
    v->t.offsets[i] = amg_aggregate_of(v, i) < 0 ? 0 : (int32_t)v->modes.cols;
}

LA_INLINE void FN(amg_tentative_fill)(const struct amg_tentative *v, const struct la_scalars *s,
                                      int64_t i, double *acc)
{
    int32_t begin = v->t.offsets[i], count = v->t.offsets[i + 1] - begin;

    for (int32_t j = 0; j < count; j++) {
        v->t.columns[begin + j] = amg_aggregate_of(v, i) * count + j;
        VEC(v->t.values)
        [begin + j] =
            v->modes.values ? FN(at)(&v->modes, i, j, 0) : (T)(R)((int32_t)i % count == j);
    }
}

LA_INLINE T FN(amg_dot)(const T *x, const T *y, int32_t n)
{
    T sum = (T)0;

    for (int32_t i = 0; i < n; i++)
        sum = sum + FN(conj)(x[i]) * y[i];
    return sum;
}

/* Gram-Schmidt on the modes of aggregate g, which are rows of one length in T's adjoint. The
 * triangular factor is the coarse modes. A mode that adds nothing here is left as zeros. */
LA_INLINE void FN(amg_orthogonalise)(const struct amg_orthogonalising *v,
                                     const struct la_scalars *s, int64_t g, double *acc)
{
    int64_t modes = v->coarse_modes.cols, first = g * modes;
    int32_t n = v->adjoint.offsets[first + 1] - v->adjoint.offsets[first];
    T *rows = VEC(v->adjoint.values) + v->adjoint.offsets[first];

    for (int64_t j = 0; j < modes; j++) {
        T *row = rows + j * n;
        T *factor = VEC(v->coarse_modes.values) + view_index(&v->coarse_modes, first, j, 0);
        double before = RE(FN(amg_dot)(row, row, n)), after;

        for (int64_t k = 0; k < modes; k++) {
            T along = k < j ? FN(amg_dot)(rows + k * n, row, n) : (T)0;

            for (int32_t i = 0; k < j && i < n; i++)
                row[i] = row[i] - along * rows[k * n + i];
            factor[k] = FN(conj)(along);
        }
        after = RE(FN(amg_dot)(row, row, n));
        after = after > 1e-12 * before ? sqrt(after) : 0;
        factor[j] = (T)(R)after;
        for (int32_t i = 0; i < n; i++)
            row[i] = (R)(after > 0 ? 1 / after : 0) * row[i];
    }
}

/* The size of entry (i, j), or infinity if the row is too long to search. */
LA_INLINE double FN(amg_entry_size)(const struct la_csr *a, int32_t i, int64_t j)
{
    enum { MOST_SEARCHED = 256 };
    int32_t begin = a->offsets[i], end = a->offsets[i + 1];

    if (end - begin > MOST_SEARCHED)
        return INFINITY;
    for (int32_t e = begin; e < end; e++)
        if (a->columns[e] == j)
            return FN(abs)(VEC(a->values)[e]);
    return 0;
}

/* Cuts each entry down to twice its mirror image, and gives the rest to the diagonal. That leaves
 * diffusion and drops convection, which would smooth P into an unstable coarse matrix. */
LA_INLINE void FN(amg_balance_rows)(const struct amg_balancing *v, const struct la_scalars *s,
                                    int64_t i, double *acc)
{
    T cut = (T)0;
    int32_t diagonal = -1;

    for (int32_t e = v->a.offsets[i], end = v->a.offsets[i + 1]; e < end; e++) {
        T value = VEC(v->a.values)[e];
        double size = FN(abs)(value), most = 2 * FN(amg_entry_size)(&v->a, v->a.columns[e], i);
        T kept = size > most ? (R)(most / size) * value : value;

        VEC(v->values)[e] = kept;
        cut = cut + (value - kept);
        diagonal = v->a.columns[e] == i ? e : diagonal;
    }
    if (diagonal >= 0)
        VEC(v->values)[diagonal] = VEC(v->values)[diagonal] + cut;
}

/* ap = p - weight inv(D) A p */
LA_INLINE void FN(amg_smooth_rows)(const struct amg_smoothing *v, const struct la_scalars *s,
                                   int64_t i, double *acc)
{
    T scale = VEC(v->scales)[i], factor = (R)(v->weight * FN(abs)(scale)) * scale;
    int32_t own = v->p.offsets[i], own_end = v->p.offsets[i + 1];

    for (int32_t e = v->ap.offsets[i], end = v->ap.offsets[i + 1]; e < end; e++) {
        T value = -factor * VEC(v->ap.values)[e];

        for (int32_t f = own; f < own_end; f++)
            if (v->p.columns[f] == v->ap.columns[e])
                value = value + VEC(v->p.values)[f];
        VEC(v->ap.values)[e] = value;
    }
}

/* Moves a row's largest entries to its front, counts them, and shares the others out among them,
 * so that the row's sum, which is the one mode, stays as it was. */
LA_INLINE void FN(amg_prune_rows)(const struct amg_smoothing *v, const struct la_scalars *s,
                                  int64_t i, double *acc)
{
    int32_t begin = v->ap.offsets[i], n = v->ap.offsets[i + 1] - begin, kept = 0;
    int32_t *columns = v->ap.columns + begin;
    T *values = VEC(v->ap.values) + begin, dropped = (T)0;
    double size = 0;

    for (; kept < MIN(n, v->most_kept); kept++) {
        int32_t best = kept, column = columns[kept];
        T value = values[kept];

        for (int32_t k = kept + 1; k < n; k++)
            best =
                FN(inner)(values[k], values[k]) > FN(inner)(values[best], values[best]) ? k : best;
        if (!(FN(abs)(values[best]) > v->least_share * size))
            break;
        size += FN(abs)(values[best]);
        columns[kept] = columns[best];
        values[kept] = values[best];
        columns[best] = column;
        values[best] = value;
    }
    for (int32_t k = kept; k < n; k++)
        dropped = dropped + values[k];
    for (int32_t k = 0; k < kept; k++)
        values[k] = values[k] + (R)(FN(abs)(values[k]) / size) * dropped;
    v->kept.offsets[i] = kept;
}

LA_INLINE void FN(amg_pack_rows)(const struct amg_smoothing *v, const struct la_scalars *s,
                                 int64_t i, double *acc)
{
    int32_t from = v->ap.offsets[i];

    for (int32_t e = v->kept.offsets[i], end = v->kept.offsets[i + 1]; e < end; e++, from++) {
        v->kept.columns[e] = v->ap.columns[from];
        VEC(v->kept.values)[e] = VEC(v->ap.values)[from];
    }
}

LA_INLINE void FN(amg_weigh_coarse)(const struct amg_weighing *v, const struct la_scalars *s,
                                    int64_t i, double *acc)
{
    double mass = 0;

    for (int32_t e = v->r.offsets[i], end = v->r.offsets[i + 1]; e < end; e++)
        mass += FN(inner)(VEC(v->r.values)[e], VEC(v->r.values)[e]) * v->masses[v->r.columns[e]];
    v->coarse_masses[i] = mass;
}

#endif
