#include "linalg/sparse/renumbered.h"

#include "linalg/dense/dense.h"
#include "linalg/sparse/csr.h"
#include "linalg/sparse/sparse.h"

static struct la_array *twin_new(struct la_queue *q, const struct la_array *a)
{
    struct la_memory mark = q->scratch;
    size_t bytes = (size_t)a->shape.rows * sizeof(int32_t);
    int32_t *old_numbers = la_scratch(q, a->shape.rows, sizeof *old_numbers);
    struct la_csr csr = la_csr_renumbered(q, &a->sparse.csr, old_numbers, &q->scratch);
    gpula_array shape = a->shape;
    struct la_array *twin;

    shape.row_index = csr.offsets;
    shape.col_index = csr.columns;
    shape.values = csr.values;
    twin = la_array_import(q, &shape, "the renumbered matrix");
    if (twin) {
        struct la_sparse *s = &twin->sparse;

        s->old_numbers = la_alloc(q, &twin->memory, bytes);
        s->new_numbers = la_alloc(q, &twin->memory, bytes);
        la_copy(q, s->old_numbers, old_numbers, bytes);
        renumber_invert(
            la_each(q, LA_UNTYPED, csr.rows),
            &(struct renumbering){ .old_numbers = s->old_numbers, .new_numbers = s->new_numbers });
    }
    la_scratch_rewind(q, mark);
    return twin;
}

struct la_array *la_renumbered(struct la_queue *q, struct la_array *a)
{
    struct la_sparse *s = &a->sparse;

    if (s->scattered == LA_UNKNOWN) {
        bool scattered = la_csr_is_scattered(q, &s->csr);

        if (!la_status(q))
            s->scattered = scattered ? LA_YES : LA_NO;
    }
    if (s->scattered != LA_YES || s->renumbered)
        return s->renumbered;
    return la_array_publish(q, &s->renumbered, twin_new(q, a));
}

static struct la_view reordered(struct la_queue *q, struct la_view v, const int32_t *order)
{
    struct la_view copy = la_scratch_matrix(q, v.type, GPULA_COL_MAJOR, v.rows, v.cols, 1);

    rows_reorder(q, copy, &(struct reordering){ v, .order = order });
    return copy;
}

struct la_systems la_systems_renumbered(const struct la_systems *systems,
                                        const struct la_array *twin)
{
    struct la_systems s = *systems;

    s.b = reordered(s.q, s.b, twin->sparse.old_numbers);
    s.x = la_scratch_matrix(s.q, s.x.type, GPULA_COL_MAJOR, s.x.rows, s.x.cols, 1);
    if (s.x0.values)
        s.x0 = reordered(s.q, s.x0, twin->sparse.old_numbers);
    return s;
}

void la_systems_restore(const struct la_systems *systems, const struct la_array *twin,
                        struct la_view x)
{
    rows_reorder(systems->q, systems->x,
                 &(struct reordering){ x, .order = twin->sparse.new_numbers });
}
