/* From a client's sparse matrix, in whatever form and state, to checked and sorted CSR. */
#include "linalg/dense.h"
#include "linalg/sparse.h"

#include "proto/names.h"

#include <inttypes.h>

struct import {
    struct la_queue *q;
    const gpula_array *from;
    const char *what;
    struct la_memory memory; /* of the pattern and values, which become the result's if sorted */
    struct pattern pattern;
    void *values;
};

static bool holds_offsets(const gpula_array *a, enum part part)
{
    return a->format == (part == PART_ROW_INDEX ? GPULA_CSR : GPULA_CSC);
}

static void refuse_index(const struct import *in, enum part part, const struct index_import *v,
                         int64_t at)
{
    int64_t index = 0;
    int32_t narrow = 0;

    if (v->from_i64)
        la_read(in->q, &index, (const int64_t *)v->from + at, sizeof index);
    else
        la_read(in->q, &narrow, (const int32_t *)v->from + at, sizeof narrow);
    la_fail(in->q, GPULA_EINVAL,
            "%s has %s %s %" PRId64 " at position %" PRId64 ", outside the range %" PRId64
            " to %" PRId64,
            in->what, part == PART_ROW_INDEX ? "row" : "column",
            holds_offsets(in->from, part) ? "offset" : "index", index + narrow, at, v->base,
            v->base + v->most);
}

static int32_t *import_indices(struct import *in, enum part part)
{
    struct la_queue *q = in->q;
    const gpula_array *a = in->from;
    struct extent e = array_extent(a, part);
    int64_t count = (int64_t)(e.width / type_size(e.type));
    int64_t size = part == PART_ROW_INDEX ? a->rows : a->cols;
    struct index_import v = { .from_i64 = e.type == GPULA_I64,
                              .to = la_alloc(q, &in->memory, (size_t)count * sizeof *v.to),
                              .base = a->index_base,
                              .most = holds_offsets(a, part) ? a->entries : size - 1 };
    struct la_memory mark = q->scratch;
    void *copy = v.from_i64 ? la_scratch(q, count, sizeof(int64_t)) : v.to;
    const double *total;

    la_gather(q, copy, part == PART_ROW_INDEX ? a->row_index : a->col_index, e);
    v.from = copy;
    index_import(la_each(q, LA_UNTYPED, count), &v);
    total = la_totals(q);
    if (total && first_position(total[0]) >= 0)
        refuse_index(in, part, &v, first_position(total[0]));
    la_scratch_rewind(q, mark);
    return v.to;
}

static void check_offsets(const struct import *in)
{
    const gpula_array *a = in->from;
    const double *total;

    offsets_check(la_each(in->q, LA_UNTYPED, in->pattern.lines + 1), &in->pattern);
    total = la_totals(in->q);
    if (total && first_position(total[0]) >= 0)
        la_fail(in->q, GPULA_EINVAL,
                "the %s offsets of %s must rise from %d to %" PRId64
                ", but fail to at position %" PRId64,
                a->format == GPULA_CSR ? "row" : "column", in->what, a->index_base,
                a->entries + a->index_base, first_position(total[0]));
}

static void import_values(struct import *in, gpula_type type, bool conjugate)
{
    struct la_queue *q = in->q;
    const gpula_array *a = in->from;
    struct la_view given = view_vector(NULL, a->type, a->entries);
    bool converted = conjugate || type != a->type;

    in->values = la_alloc(q, &in->memory, (size_t)a->entries * type_size(type));
    given.values = converted ? la_scratch(q, a->entries, type_size(a->type)) : in->values;
    la_gather(q, given.values, a->values, array_extent(a, PART_VALUES));
    if (converted)
        la_assign(q, view_vector(in->values, type, a->entries),
                  conjugate ? view_conjugated(given) : given);
}

static bool is_sorted_csr(const struct import *in)
{
    const double *total;

    if (in->from->format != GPULA_CSR || in->from->symmetry != GPULA_GENERAL)
        return false;
    rows_find_unsorted(la_each(in->q, LA_UNTYPED, in->pattern.lines), &in->pattern);
    total = la_totals(in->q);
    return total && first_position(total[0]) < 0;
}

static struct ordering sort_entries(const struct import *in)
{
    struct la_queue *q = in->q;
    const gpula_array *a = in->from;
    struct ordering o = { in->pattern, a->symmetry != GPULA_GENERAL, .shift = bits_for(a->cols) };
    const double *total;

    o.none = (uint64_t)a->rows << o.shift;
    o.count = o.mirrored ? 2 * a->entries : a->entries;
    if (o.count > ARRAY_MAX_DIMENSION)
        la_fail(q, GPULA_ELIMIT, "%s has %" PRId64 " entries once mirrored; the limit is %" PRId64,
                in->what, o.count, ARRAY_MAX_DIMENSION);
    o.keys = la_scratch(q, o.count, sizeof *o.keys);
    o.items = la_scratch(q, o.count, sizeof *o.items);
    o.places = la_scratch(q, o.count + 1, sizeof *o.places);
    order_make_keys(la_each(q, LA_UNTYPED, a->entries), &o);
    total = la_totals(q);
    if (total && first_position(total[KEYS_FIRST_BELOW]) >= 0 &&
        first_position(total[KEYS_FIRST_ABOVE]) >= 0)
        la_fail(q, GPULA_EINVAL,
                "%s is declared %s, so it must hold one triangle, but entry %" PRId64
                " is below the diagonal and entry %" PRId64 " is above it",
                in->what, name_of(symmetry_names, a->symmetry),
                first_position(total[KEYS_FIRST_BELOW]), first_position(total[KEYS_FIRST_ABOVE]));
    if (!la_status(q) && o.count)
        q->backend->sort(q, o.keys, o.items, o.count, o.shift + bits_for(a->rows));
    return o;
}

static void merge_entries(const struct import *in, struct la_csr *a, struct la_memory *memory)
{
    struct la_queue *q = in->q;
    struct ordering o = sort_entries(in);
    const double *total;

    order_mark_distinct(la_each(q, LA_UNTYPED, o.count + 1), &o);
    total = la_totals(q);
    if (!total)
        return;
    a->entries = (int32_t)total[0];
    q->backend->scan(q, o.places, o.count + 1);
    a->offsets = o.offsets = la_alloc(q, memory, ((size_t)a->rows + 1) * sizeof *a->offsets);
    a->columns = la_alloc(q, memory, (size_t)a->entries * sizeof *a->columns);
    a->values = la_alloc(q, memory, (size_t)a->entries * type_size(a->type));
    order_find_rows(la_each(q, LA_UNTYPED, a->rows + 1), &o);
    sparse_merge(la_each(q, a->type, o.count),
                 &(struct merging){ o, in->from->symmetry, in->values, *a });
}

static void profile(struct la_queue *q, struct la_array *a)
{
    struct la_sparse *s = &a->sparse;
    size_t rows = (size_t)s->csr.rows;
    const double *total;

    s->row_norms = la_alloc(q, &a->memory, rows * sizeof *s->row_norms);
    s->inverse_diagonal = la_alloc(q, &a->memory, rows * type_size(s->csr.type));
    sparse_profile(la_each(q, s->csr.type, s->csr.rows),
                   &(struct profiling){ s->csr, s->row_norms, s->inverse_diagonal });
    total = la_totals(q);
    if (!total)
        return;
    s->csr.longest_row = (int32_t)fmax(0, total[PROFILE_LONGEST_ROW]);
    s->first_nonfinite = first_position(total[PROFILE_FIRST_NONFINITE]);
    s->first_nonpositive = first_position(total[PROFILE_FIRST_NONPOSITIVE]);
    if (q->backend->plan_product)
        q->backend->plan_product(q, &s->csr, &a->memory);
}

/* Products read a narrow matrix's values as f32; the narrow copy is what the client gets back. */
static void keep_narrow_values(struct la_queue *q, struct la_array *a)
{
    gpula_array *shape = &a->shape;
    struct la_view wide = view_vector(shape->values, GPULA_F32, shape->entries), narrow;

    shape->values = la_alloc(q, &a->memory, (size_t)shape->entries * type_size(shape->type));
    narrow = view_vector(shape->values, shape->type, shape->entries);
    la_assign(q, narrow, wide);
    la_assign(q, wide, narrow);
}

struct la_array *la_sparse_import(struct la_queue *q, const gpula_array *from, gpula_type type,
                                  bool conjugate, const char *what)
{
    struct la_array *a = la_array_new(
        q, &(gpula_array){
               .type = type, .format = GPULA_CSR, .rows = from->rows, .cols = from->cols });
    struct import in = { q, from, .what = what };
    struct la_memory mark = q->scratch;
    struct la_csr *csr;

    if (!a)
        return NULL;
    in.pattern.format = from->format;
    in.pattern.lines = (int32_t)(from->format == GPULA_CSR ? from->rows : from->cols);
    in.pattern.entries = (int32_t)from->entries;
    in.pattern.row_index = import_indices(&in, PART_ROW_INDEX);
    in.pattern.col_index = import_indices(&in, PART_COL_INDEX);
    if (from->format != GPULA_COO)
        check_offsets(&in);
    if (type_is_narrow(type))
        type = GPULA_F32;
    import_values(&in, type, conjugate);

    csr = &a->sparse.csr;
    *csr = (struct la_csr){ type,
                            (int32_t)from->rows,
                            (int32_t)from->cols,
                            in.pattern.entries,
                            .offsets = in.pattern.row_index,
                            .columns = in.pattern.col_index,
                            .values = in.values };
    if (is_sorted_csr(&in)) {
        a->memory = in.memory;
    } else {
        merge_entries(&in, csr, &a->memory);
        la_release(q, &in.memory);
    }
    la_scratch_rewind(q, mark);

    a->shape.entries = csr->entries;
    a->shape.row_index = csr->offsets;
    a->shape.col_index = csr->columns;
    a->shape.values = csr->values;
    if (type != a->shape.type)
        keep_narrow_values(q, a);
    profile(q, a);
    return la_array_unless_failed(q, a);
}
