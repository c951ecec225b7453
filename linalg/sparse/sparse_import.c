/* From a client's sparse matrix, in whatever form and state, to checked and sorted CSR. */
#include "linalg/dense/dense.h"
#include "linalg/sparse/sparse.h"

#include "proto/names.h"

#include <inttypes.h>

struct import {
    struct la_queue *q;
    const gpula_array *from;
    const char *what;
    struct la_memory memory, value_memory; /* these become the result's if it is sorted */
    struct la_memory *order_memory;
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

    in->values = la_alloc(q, &in->value_memory, (size_t)a->entries * type_size(type));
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
    o.items = la_alloc(q, in->order_memory, (size_t)o.count * sizeof *o.items);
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

/* Gives s its indices, and returns the order that its values are to be merged in. */
static struct entry_order merge_pattern(const struct import *in, struct la_sparse *s)
{
    struct la_queue *q = in->q;
    struct la_memory *memory = &s->pattern->memory;
    struct la_csr *a = &s->csr;
    struct ordering o = sort_entries(in);
    const double *total;

    order_mark_distinct(la_each(q, LA_UNTYPED, o.count + 1), &o);
    total = la_totals(q);
    if (!total)
        return (struct entry_order){ 0 };
    a->entries = (int32_t)total[0];
    q->backend->scan(q, o.places, o.count + 1);
    a->offsets = o.offsets = la_alloc(q, memory, ((size_t)a->rows + 1) * sizeof *a->offsets);
    a->columns = o.columns = la_alloc(q, memory, (size_t)a->entries * sizeof *a->columns);
    o.starts = la_alloc(q, in->order_memory, ((size_t)a->entries + 1) * sizeof *o.starts);
    order_find_rows(la_each(q, LA_UNTYPED, a->rows + 1), &o);
    order_find_entries(la_each(q, LA_UNTYPED, o.count + 1), &o);
    return (struct entry_order){ in->pattern.entries, in->from->symmetry, o.items, o.starts };
}

static void allocate_values(struct la_queue *q, struct la_array *a)
{
    struct la_csr *csr = &a->sparse.csr;

    csr->values = la_alloc(q, &a->memory, (size_t)csr->entries * type_size(csr->type));
}

static void merge_values(struct la_queue *q, struct la_array *a, struct entry_order order,
                         const void *given)
{
    const struct la_csr *csr = &a->sparse.csr;

    allocate_values(q, a);
    sparse_merge(la_each(q, csr->type, csr->entries),
                 &(struct merging){ order, given, csr->values });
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

/* Once the CSR is filled in. */
static struct la_array *complete(struct la_queue *q, struct la_array *a)
{
    const struct la_csr *csr = &a->sparse.csr;

    a->shape.entries = csr->entries;
    a->shape.row_index = csr->offsets;
    a->shape.col_index = csr->columns;
    a->shape.values = csr->values;
    if (csr->type != a->shape.type)
        keep_narrow_values(q, a);
    profile(q, a);
    return la_array_unless_failed(q, a);
}

static struct la_array *csr_array(struct la_queue *q, const gpula_array *like, gpula_type type)
{
    struct la_array *a = la_array_new(
        q, &(gpula_array){
               .type = type, .format = GPULA_CSR, .rows = like->rows, .cols = like->cols });

    if (a)
        a->sparse.csr =
            (struct la_csr){ type_is_narrow(type) ? GPULA_F32 : type, (int32_t)like->rows,
                             (int32_t)like->cols, .entries = (int32_t)like->entries };
    return a;
}

static struct la_array *import(struct import *in, gpula_type type, bool conjugate, bool keep_order)
{
    struct la_queue *q = in->q;
    const gpula_array *from = in->from;
    struct la_array *a = csr_array(q, from, type);
    struct la_memory mark = q->scratch;
    struct la_sparse *s;

    if (!a)
        return NULL;
    s = &a->sparse;
    s->pattern = csr_array(q, from, type);
    if (!s->pattern)
        return la_array_unless_failed(q, a);
    in->order_memory = keep_order ? &s->pattern->memory : &q->scratch;
    in->pattern.format = from->format;
    in->pattern.lines = (int32_t)(from->format == GPULA_CSR ? from->rows : from->cols);
    in->pattern.entries = (int32_t)from->entries;
    s->csr.offsets = in->pattern.row_index = import_indices(in, PART_ROW_INDEX);
    s->csr.columns = in->pattern.col_index = import_indices(in, PART_COL_INDEX);
    if (from->format != GPULA_COO)
        check_offsets(in);
    import_values(in, s->csr.type, conjugate);

    if (is_sorted_csr(in)) {
        s->csr.values = in->values;
        s->pattern->memory = in->memory;
        a->memory = in->value_memory;
    } else {
        struct entry_order order = merge_pattern(in, s);

        merge_values(q, a, order, in->values);
        if (keep_order)
            s->order = order;
        la_release(q, &in->memory);
        la_release(q, &in->value_memory);
    }
    la_scratch_rewind(q, mark);
    return complete(q, a);
}

struct la_array *la_sparse_import(struct la_queue *q, const gpula_array *from, gpula_type type,
                                  bool conjugate, const char *what)
{
    return import(&(struct import){ q, from, .what = what }, type, conjugate, false);
}

struct la_array *la_sparse_put(struct la_queue *q, const gpula_array *from, const char *what)
{
    return import(&(struct import){ q, from, .what = what }, from->type, false, true);
}

/* With no values yet. */
static struct la_array *same_pattern(struct la_queue *q, struct la_array *a, gpula_type type)
{
    struct la_array *twin = csr_array(q, &a->shape, type);

    if (twin) {
        twin->sparse.pattern = la_array_ref(a->sparse.pattern ? a->sparse.pattern : a);
        twin->sparse.csr.offsets = a->sparse.csr.offsets;
        twin->sparse.csr.columns = a->sparse.csr.columns;
        twin->sparse.order = a->sparse.order;
    }
    return twin;
}

struct la_array *la_sparse_revalue(struct la_queue *q, struct la_array *a, gpula_type type,
                                   struct la_view values)
{
    struct la_array *twin = same_pattern(q, a, type);

    if (!twin)
        return NULL;
    if (type_is_narrow(type)) /* by way of f32 they would be rounded twice */
        values = la_packed(q, values, type, GPULA_COL_MAJOR);
    allocate_values(q, twin);
    la_assign(q, view_vector(twin->sparse.csr.values, twin->sparse.csr.type, values.rows), values);
    return complete(q, twin);
}

struct la_array *la_sparse_refill(struct la_queue *q, struct la_array *a, struct la_view values)
{
    struct entry_order order = a->sparse.order;
    int64_t given = order.items ? order.given : a->shape.entries;
    struct la_array *twin;

    if (values.rows != given)
        la_fail(q, GPULA_EINVAL,
                "a was given with %" PRId64 " entries, but there are %" PRId64 " new values", given,
                values.rows);
    if (!order.items)
        return la_sparse_revalue(q, a, a->shape.type, values);
    twin = same_pattern(q, a, a->shape.type);
    if (!twin)
        return NULL;
    values = la_packed(q, values, a->shape.type, GPULA_COL_MAJOR); /* as an import takes them */
    merge_values(q, twin, order, la_packed(q, values, a->sparse.csr.type, GPULA_COL_MAJOR).values);
    return complete(q, twin);
}
