/* Renumbering the unknowns of a square matrix so that neighbours are near each other in memory.
 *
 * Every SEED_SPACING-th unknown is a seed, and all seeds spread along the matrix's entries at once.
 * Unknowns are then sorted by the seed that reached them, and by how soon it did. */
#ifndef LINALG_STEPS_RENUMBER_H
#define LINALG_STEPS_RENUMBER_H

enum { SEED_SPACING = 256, SEED_ROUND_BITS = 5 };

struct renumbering {
    struct la_csr a, renumbered;
    int32_t round;
    uint32_t *labels, *next_labels; /* seed << SEED_ROUND_BITS | round; all ones until reached */
    uint64_t *keys;
    int32_t *old_numbers, *new_numbers;
};

#define RENUMBER_STEPS(X) X(VECTOR, renumber_entries, renumbering, 0, 0, no_end)
#define RENUMBER_UNTYPED_STEPS(X)                            \
    X(VECTOR, renumber_count_jumps, la_csr, 1, 0, no_end)    \
    X(VECTOR, renumber_spread, renumbering, 0, 0, no_end)    \
    X(VECTOR, renumber_make_keys, renumbering, 0, 0, no_end) \
    X(VECTOR, renumber_invert, renumbering, 0, 0, no_end)    \
    X(VECTOR, renumber_rows, renumbering, 0, 0, no_end)

#endif
#ifdef T

/* Rows that start far from where the next one does. */
LA_INLINE void FN(renumber_count_jumps)(const struct la_csr *v, const struct la_scalars *s,
                                        int64_t i, double *acc)
{
    int32_t own = v->offsets[i], next = v->offsets[i + 1];

    if (next < v->entries)
        acc[0] += fabs((double)v->columns[own] - v->columns[next]) > SEED_SPACING;
}

LA_INLINE void FN(renumber_spread)(const struct renumbering *v, const struct la_scalars *s,
                                   int64_t i, double *acc)
{
    uint32_t label = UINT32_MAX;

    if (v->round)
        label = v->labels[i];
    else if (i % SEED_SPACING == 0)
        label = (uint32_t)(i / SEED_SPACING) << SEED_ROUND_BITS;
    if (v->round && label == UINT32_MAX) {
        for (int32_t e = v->a.offsets[i], end = v->a.offsets[i + 1]; e < end; e++)
            label = MIN(label, v->labels[v->a.columns[e]]);
        label += label != UINT32_MAX;
    }
    v->next_labels[i] = label;
}

LA_INLINE void FN(renumber_make_keys)(const struct renumbering *v, const struct la_scalars *s,
                                      int64_t i, double *acc)
{
    v->keys[i] = v->labels[i];
    v->old_numbers[i] = (int32_t)i;
}

LA_INLINE void FN(renumber_invert)(const struct renumbering *v, const struct la_scalars *s,
                                   int64_t i, double *acc)
{
    v->new_numbers[v->old_numbers[i]] = (int32_t)i;
}

LA_INLINE void FN(renumber_rows)(const struct renumbering *v, const struct la_scalars *s, int64_t i,
                                 double *acc)
{
    int32_t old = v->old_numbers[i];

    v->new_numbers[old] = (int32_t)i;
    v->renumbered.offsets[i] = v->a.offsets[old + 1] - v->a.offsets[old];
}

LA_INLINE void FN(renumber_entries)(const struct renumbering *v, const struct la_scalars *s,
                                    int64_t i, double *acc)
{
    const struct la_csr *to = &v->renumbered;
    int32_t from = v->a.offsets[v->old_numbers[i]];

    for (int32_t e = to->offsets[i], end = to->offsets[i + 1]; e < end; e++, from++) {
        to->columns[e] = v->new_numbers[v->a.columns[from]];
        VEC(to->values)[e] = VEC(v->a.values)[from];
    }
}

#endif
