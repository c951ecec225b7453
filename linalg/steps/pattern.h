/* Checking a client's indices, and putting entries in the order of CSR. */
#ifndef LINALG_STEPS_PATTERN_H
#define LINALG_STEPS_PATTERN_H

struct index_import {
    const void *from;
    bool from_i64;
    int32_t *to; /* may be the same memory; an index that is out of range is left as it was */
    int64_t base, most;
};

/* Indices from 0. Compressed rows or columns are offsets, `lines` + 1 of them. */
struct pattern {
    gpula_format format;
    int32_t lines, entries;
    int32_t *row_index, *col_index;
};

/* A key is row << shift | column. When one triangle is given, item entries + e is the mirror image
 * of entry e; a diagonal entry's has the key `none`, which sorts last. */
struct ordering {
    struct pattern pattern;
    bool mirrored;
    int shift;
    uint64_t none;
    int64_t count;
    uint64_t *keys;
    int32_t *items;
    int32_t *places; /* count + 1: where each sorted item lands once duplicates are merged */
    int32_t *offsets, *columns, *starts;
};
enum { KEYS_FIRST_BELOW, KEYS_FIRST_ABOVE };

/* Entry e of CSR is the sum of the items from starts[e] up to starts[e + 1]. With no items, the
 * entries came in the order of CSR. */
struct entry_order {
    int32_t given;
    gpula_symmetry symmetry;
    int32_t *items, *starts;
};

struct pattern_pair {
    struct la_csr a, b; /* of one shape, with as many entries */
};

struct entry_search {
    const int32_t *offsets;
    int64_t entry;
};

#define PATTERN_STEPS(X)                                    \
    X(VECTOR, index_import, index_import, 0, 1, no_end)     \
    X(VECTOR, offsets_check, pattern, 0, 1, no_end)         \
    X(VECTOR, rows_find_unsorted, pattern, 0, 1, no_end)    \
    X(VECTOR, order_make_keys, ordering, 0, 2, no_end)      \
    X(VECTOR, order_mark_distinct, ordering, 1, 0, no_end)  \
    X(VECTOR, order_find_rows, ordering, 0, 0, no_end)      \
    X(VECTOR, order_find_entries, ordering, 0, 0, no_end)   \
    X(VECTOR, patterns_compare, pattern_pair, 1, 0, no_end) \
    X(VECTOR, entry_find_row, entry_search, 0, 1, no_end)

/* The row of CSR, or column of CSC, that entry e is in. */
LA_INLINE int32_t line_of_entry(const int32_t *offsets, int32_t lines, int64_t e)
{
    int32_t low = 0, high = lines;

    while (high - low > 1) {
        int32_t middle = low + (high - low) / 2;

        if (offsets[middle] <= e)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* How many keys are less than `bound` in the bits that they are sorted by. */
LA_INLINE int64_t keys_below(const uint64_t *keys, int64_t count, uint64_t bits, uint64_t bound)
{
    int64_t low = 0, high = count;

    while (low < high) {
        int64_t middle = (low + high) / 2;

        if ((keys[middle] & bits) < bound)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
#ifdef T

LA_INLINE void FN(index_import)(const struct index_import *v, const struct la_scalars *s, int64_t i,
                                double *acc)
{
    int64_t index = v->from_i64 ? ((const int64_t *)v->from)[i] : ((const int32_t *)v->from)[i];

    if (index < v->base || index - v->base > v->most)
        keep_first(&acc[0], i);
    else if (v->base || v->from_i64)
        v->to[i] = (int32_t)(index - v->base);
}

LA_INLINE void FN(offsets_check)(const struct pattern *v, const struct la_scalars *s, int64_t i,
                                 double *acc)
{
    const int32_t *offsets = v->format == GPULA_CSR ? v->row_index : v->col_index;

    if ((i ? offsets[i] < offsets[i - 1] : offsets[i] != 0) ||
        (i == v->lines && offsets[i] != v->entries))
        keep_first(&acc[0], i);
}

LA_INLINE void FN(rows_find_unsorted)(const struct pattern *v, const struct la_scalars *s,
                                      int64_t i, double *acc)
{
    bool unsorted = false;

    for (int32_t e = v->row_index[i] + 1; e < v->row_index[i + 1]; e++)
        unsorted |= v->col_index[e] <= v->col_index[e - 1];
    if (unsorted)
        keep_first(&acc[0], i);
}

LA_INLINE void FN(order_make_keys)(const struct ordering *v, const struct la_scalars *s, int64_t e,
                                   double *acc)
{
    const struct pattern *p = &v->pattern;
    uint64_t row =
        p->format == GPULA_CSR ? line_of_entry(p->row_index, p->lines, e) : p->row_index[e];
    uint64_t col =
        p->format == GPULA_CSC ? line_of_entry(p->col_index, p->lines, e) : p->col_index[e];

    v->keys[e] = row << v->shift | col;
    v->items[e] = (int32_t)e;
    if (!v->mirrored)
        return;
    v->keys[p->entries + e] = row == col ? v->none : col << v->shift | row;
    v->items[p->entries + e] = p->entries + (int32_t)e;
    if (row > col)
        keep_first(&acc[KEYS_FIRST_BELOW], e);
    if (row < col)
        keep_first(&acc[KEYS_FIRST_ABOVE], e);
}

LA_INLINE void FN(order_mark_distinct)(const struct ordering *v, const struct la_scalars *s,
                                       int64_t e, double *acc)
{
    bool distinct = e < v->count && v->keys[e] != v->none && (!e || v->keys[e] != v->keys[e - 1]);

    v->places[e] = distinct;
    acc[0] += distinct;
}

LA_INLINE void FN(order_find_rows)(const struct ordering *v, const struct la_scalars *s, int64_t i,
                                   double *acc)
{
    v->offsets[i] = v->places[keys_below(v->keys, v->count, UINT64_MAX, (uint64_t)i << v->shift)];
}

/* The first of each run of equal keys starts an entry, and the first item that is none ends all. */
LA_INLINE void FN(order_find_entries)(const struct ordering *v, const struct la_scalars *s,
                                      int64_t e, double *acc)
{
    bool is_item = e < v->count && v->keys[e] != v->none;

    if (e && (v->keys[e - 1] == v->none || (is_item && v->keys[e - 1] == v->keys[e])))
        return;
    v->starts[v->places[e]] = (int32_t)e;
    if (is_item)
        v->columns[v->places[e]] = (int32_t)(v->keys[e] & (((uint64_t)1 << v->shift) - 1));
}

LA_INLINE void FN(patterns_compare)(const struct pattern_pair *v, const struct la_scalars *s,
                                    int64_t i, double *acc)
{
    acc[0] += (i < v->a.rows && v->a.offsets[i] != v->b.offsets[i]) ||
              (i < v->a.entries && v->a.columns[i] != v->b.columns[i]);
}

LA_INLINE void FN(entry_find_row)(const struct entry_search *v, const struct la_scalars *s,
                                  int64_t i, double *acc)
{
    if (v->offsets[i + 1] > v->entry)
        keep_first(&acc[0], i);
}

#endif
