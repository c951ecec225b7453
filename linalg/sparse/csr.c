#include "linalg/sparse/csr.h"

struct la_csr la_csr_begin(struct la_queue *q, gpula_type type, int32_t rows, int32_t cols,
                           struct la_memory *memory)
{
    return (struct la_csr){ type, rows, cols,
                            .offsets = la_alloc(q, memory, ((size_t)rows + 1) * sizeof(int32_t)) };
}

void la_csr_allocate(struct la_queue *q, struct la_csr *a, struct la_memory *memory)
{
    a->columns = la_alloc(q, memory, (size_t)a->entries * sizeof *a->columns);
    a->values = la_alloc(q, memory, (size_t)a->entries * type_size(a->type));
}

bool la_csr_reserve(struct la_queue *q, struct la_csr *a, double most, struct la_memory *memory)
{
    const double *total;

    csr_measure_rows(la_each(q, LA_UNTYPED, (int64_t)a->rows + 1), a);
    total = la_totals(q);
    if (!total || total[ROWS_ENTRIES] > fmin(most, ARRAY_MAX_DIMENSION))
        return false;
    a->entries = (int32_t)total[ROWS_ENTRIES];
    a->longest_row = (int32_t)total[ROWS_LONGEST];
    q->backend->scan(q, a->offsets, (int64_t)a->rows + 1);
    la_csr_allocate(q, a, memory);
    return !la_status(q);
}

bool la_csr_multiply(struct la_queue *q, const struct la_csr *a, const struct la_csr *b,
                     double most, struct la_memory *memory, struct la_csr *c)
{
    *c = la_csr_begin(q, a->type, a->rows, b->cols, memory);
    if (!la_status(q))
        q->backend->sparse_gemm(q, a, b, c);
    if (!la_csr_reserve(q, c, most, memory))
        return false;
    q->backend->sparse_gemm(q, a, b, c);
    return !la_status(q);
}

struct la_csr la_csr_adjoint(struct la_queue *q, const struct la_csr *a, struct la_memory *memory)
{
    struct csr_transposition t = { *a,
                                   .adjoint = la_csr_begin(q, a->type, a->cols, a->rows, memory) };
    struct la_memory sorting = { 0 };
    const double *total;

    t.adjoint.entries = a->entries;
    la_csr_allocate(q, &t.adjoint, memory);
    t.keys = la_alloc(q, &sorting, (size_t)a->entries * sizeof *t.keys);
    t.items = la_alloc(q, &sorting, (size_t)a->entries * sizeof *t.items);
    csr_adjoint_keys(la_each(q, LA_UNTYPED, a->rows), &t);
    if (!la_status(q) && a->entries)
        q->backend->sort(q, t.keys, t.items, a->entries, bits_for(a->cols));
    csr_adjoint_entries(la_each(q, a->type, a->entries), &t);
    csr_adjoint_rows(la_each(q, LA_UNTYPED, (int64_t)a->cols + 1), &t);
    total = la_totals(q);
    t.adjoint.longest_row = total ? (int32_t)total[0] : 0;
    la_release(q, &sorting);
    return t.adjoint;
}

bool la_csr_is_scattered(struct la_queue *q, const struct la_csr *a)
{
    enum { ROWS_IN_CACHE = 1 << 15 };
    const double *jumps;

    if (a->rows <= ROWS_IN_CACHE)
        return false;
    renumber_count_jumps(la_each(q, LA_UNTYPED, a->rows), a);
    jumps = la_totals(q);
    return jumps && 2 * jumps[0] > a->rows;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): steps write it */
struct la_csr la_csr_renumbered(struct la_queue *q, const struct la_csr *a, int32_t *old_numbers,
                                struct la_memory *memory)
{
    enum { ROUNDS = 20 }; /* enough for the seeds to cover a mesh in two dimensions */
    struct renumbering r = { *a, la_csr_begin(q, a->type, a->rows, a->cols, memory),
                             .old_numbers = old_numbers };
    struct la_range rows = la_each(q, LA_UNTYPED, a->rows);
    struct la_memory sorting = { 0 };

    r.labels = la_alloc(q, &sorting, (size_t)a->rows * sizeof *r.labels);
    r.next_labels = la_alloc(q, &sorting, (size_t)a->rows * sizeof *r.next_labels);
    r.keys = la_alloc(q, &sorting, (size_t)a->rows * sizeof *r.keys);
    r.new_numbers = la_alloc(q, &sorting, (size_t)a->rows * sizeof *r.new_numbers);
    for (r.round = 0; r.round <= ROUNDS; r.round++) {
        uint32_t *spread = r.next_labels;

        renumber_spread(rows, &r);
        r.next_labels = r.labels;
        r.labels = spread;
    }
    renumber_make_keys(rows, &r);
    if (!la_status(q))
        q->backend->sort(q, r.keys, old_numbers, a->rows,
                         bits_for(a->rows / SEED_SPACING) + SEED_ROUND_BITS);
    renumber_rows(rows, &r);
    la_csr_reserve(q, &r.renumbered, INFINITY, memory);
    renumber_entries(la_each(q, a->type, a->rows), &r);
    la_release(q, &sorting);
    return r.renumbered;
}
