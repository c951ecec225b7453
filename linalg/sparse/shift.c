#include "linalg/sparse/shift.h"

#include "linalg/dense/blas.h"
#include "linalg/dense/dense.h"
#include "linalg/sparse/csr.h"
#include "linalg/sparse/sparse.h"

int la_plan_shift(struct la_plan *plan, int m, int t)
{
    const gpula_array *a = plan->in[0];

    if (plan->in[m] && !plan->in[t])
        return error_set(plan->error, GPULA_EINVAL, "m is given, but t is not");
    if (plan->in[t] && !plan->in[m] && a->rows != a->cols)
        return error_set(plan->error, GPULA_EINVAL,
                         "a is " SHAPE_FORMAT
                         ", but must be square to have t added to its diagonal",
                         SHAPE_OF(*a));
    return la_plan_same_shape(plan, plan->in[m], "m", a);
}

static struct la_array *import(struct la_queue *q, const struct la_csr *a)
{
    gpula_array shape = { .type = a->type,
                          .format = GPULA_CSR,
                          .rows = a->rows,
                          .cols = a->cols,
                          .values = a->values,
                          .batch = 1,
                          .entries = a->entries,
                          .row_index = a->offsets,
                          .col_index = a->columns,
                          .index_type = GPULA_I32 };

    return la_status(q) ? NULL : la_sparse_import(q, &shape, a->type, false, "a");
}

static struct la_array *sparse_sum(struct la_queue *q, struct shifting v)
{
    struct la_range rows = la_each(q, v.a.type, v.a.rows);

    v.sum = la_csr_begin(q, v.a.type, v.a.rows, v.a.cols, &q->scratch);
    shift_merge_row(rows, &v);
    if (!la_csr_reserve(q, &v.sum, ARRAY_MAX_DIMENSION, &q->scratch))
        la_fail(q, GPULA_ELIMIT, "a + t m would have over %" PRId64 " entries",
                ARRAY_MAX_DIMENSION);
    shift_merge_row(rows, &v);
    return import(q, &v.sum);
}

static struct la_view as_dense(struct la_queue *q, const struct la_array *a)
{
    struct la_view dense;

    if (!array_is_sparse(&a->shape))
        return la_view_of(a);
    dense = la_scratch_matrix(q, a->shape.type, GPULA_COL_MAJOR, a->shape.rows, a->shape.cols, 1);
    la_sparse_expand(q, &a->sparse.csr, dense);
    return dense;
}

static struct la_array *dense_sum(struct la_queue *q, struct la_array *a, struct la_array *m,
                                  struct la_number t)
{
    gpula_array shape = array_is_sparse(&a->shape) ? m->shape : a->shape;
    struct la_array *sum;
    struct la_view out, one;

    shape.batch = MAX(a->shape.batch, m ? m->shape.batch : 1);
    sum = la_array_alloc(q, &shape);
    if (!sum)
        return NULL;
    out = la_view_of(sum);
    if (m) {
        array_add(q, out, &(struct two_terms){ { LA_ONE, as_dense(q, a) }, { t, as_dense(q, m) } });
    } else {
        one = la_scratch_matrix(q, out.type, GPULA_COL_MAJOR, out.rows, 1, 1);
        la_fill(q, one, LA_ONE);
        la_assign(q, out, la_view_of(a));
        out = view_diagonal(out);
        array_add(q, out, &(struct two_terms){ { LA_ONE, out }, { t, one } });
    }
    return la_array_unless_failed(q, sum);
}

struct la_array *la_shifted(struct la_queue *q, struct la_array *a, struct la_array *m,
                            struct la_number t)
{
    struct la_memory mark = q->scratch;
    struct la_array *sum;

    if (array_is_sparse(&a->shape) && (!m || array_is_sparse(&m->shape)))
        sum = sparse_sum(q, (struct shifting){ a->sparse.csr,
                                               m ? m->sparse.csr : (struct la_csr){ 0 }, .t = t });
    else
        sum = dense_sum(q, a, m, t);
    la_scratch_rewind(q, mark);
    return sum;
}

static struct la_array *sparse_of_dense(struct la_queue *q, struct la_view a)
{
    struct la_memory mark = q->scratch;
    struct la_csr csr = { a.type, (int32_t)a.rows, .cols = (int32_t)a.cols };
    struct la_array *sparse;

    if (a.rows * a.cols > ARRAY_MAX_DIMENSION) {
        la_fail(q, GPULA_ELIMIT,
                "a is " SHAPE_FORMAT ", but an iterative method takes at most %" PRId64 " entries",
                SHAPE_OF(a), ARRAY_MAX_DIMENSION);
        return NULL;
    }
    csr.entries = csr.rows * csr.cols;
    csr.offsets = la_scratch(q, a.rows + 1, sizeof *csr.offsets);
    csr.columns = la_scratch(q, csr.entries, sizeof *csr.columns);
    csr.values = la_packed(q, a, a.type, GPULA_ROW_MAJOR).values;
    if (a.cols)
        fill_pattern(la_each(q, LA_UNTYPED, (int64_t)csr.entries + 1),
                     &(struct full_pattern){ csr.offsets, csr.columns, a.cols, csr.entries });
    else
        la_zero(q, csr.offsets, (size_t)(a.rows + 1) * sizeof *csr.offsets);
    sparse = import(q, &csr);
    la_scratch_rewind(q, mark);
    return sparse;
}

struct la_array *la_as_sparse(struct la_queue *q, struct la_array *a)
{
    return array_is_sparse(&a->shape) ? la_array_ref(a) : sparse_of_dense(q, la_view_of(a));
}
