#include "linalg/sparse/sparse.h"

#include "linalg/dense/blas.h"
#include "linalg/dense/dense.h"

struct la_array *la_sparse_transposed(struct la_queue *q, const struct la_array *a,
                                      gpula_transpose op)
{
    bool conjugate = op == GPULA_ADJOINT && type_is_complex(a->shape.type);
    gpula_array as_csc = a->shape;

    as_csc.format = GPULA_CSC;
    as_csc.rows = a->shape.cols;
    as_csc.cols = a->shape.rows;
    as_csc.row_index = a->shape.col_index;
    as_csc.col_index = a->shape.row_index;
    return la_sparse_import(q, &as_csc, as_csc.type, conjugate, "the transpose");
}

struct la_array *la_sparse_op(struct la_queue *q, struct la_array *a, gpula_transpose op)
{
    bool conjugate = op == GPULA_ADJOINT && type_is_complex(a->shape.type);
    struct la_array *_Atomic *cache = &a->sparse.transposes[conjugate];
    struct la_array *cached = atomic_load(cache);

    if (op == GPULA_AS_IS)
        return a;
    return cached ? cached : la_array_publish(q, cache, la_sparse_transposed(q, a, op));
}

static double probe(struct la_queue *q, const struct la_sparse *a, void *u, void *w)
{
    const double *total;

    probe_product(la_each(q, a->csr.type, a->csr.rows), &a->csr, w,
                  &(struct probing){ a->row_norms, u, w });
    total = la_totals(q);
    return total ? total[0] : NAN;
}

/* Compares u.Aw with w.Au for random u and w, which takes two products and no search. */
bool la_sparse_is_hermitian(struct la_queue *q, struct la_array *a)
{
    struct la_sparse *s = &a->sparse;
    gpula_type type = s->csr.type;
    int64_t n = s->csr.rows;

    if (s->hermitian == LA_UNKNOWN) {
        struct la_memory mark = q->scratch;
        void *u = la_scratch(q, n, type_size(type)), *w = la_scratch(q, n, type_size(type));
        double rounding = (8 * type_epsilon(type) + 1000 * DBL_EPSILON) * sqrt((double)n), gap;

        probe_fill(la_each(q, type, n), &(struct probing){ s->row_norms, u, w });
        gap = fabs(probe(q, s, u, w) - probe(q, s, w, u));
        if (!la_status(q))
            s->hermitian = gap <= rounding ? LA_YES : LA_NO;
        la_scratch_rewind(q, mark);
    }
    return s->hermitian == LA_YES;
}

int la_sparse_require_finite(struct la_queue *q, const struct la_array *a, const char *what)
{
    const struct la_csr *csr = &a->sparse.csr;
    int64_t entry = a->sparse.first_nonfinite;
    int32_t col = 0;
    const double *total;

    if (entry < 0)
        return la_status(q);
    entry_find_row(la_each(q, LA_UNTYPED, csr->rows),
                   &(struct entry_search){ csr->offsets, entry });
    la_copy(q, &col, csr->columns + entry, sizeof col);
    total = la_totals(q);
    return total ? la_fail_nonfinite(q, what, first_position(total[0]), col) : la_status(q);
}

void la_sparse_expand(struct la_queue *q, const struct la_csr *a, struct la_view dense)
{
    struct la_view own = dense;

    if (own.type != a->type)
        own = la_scratch_matrix(q, a->type, view_order(dense), dense.rows, dense.cols, 1);
    la_fill(q, own, LA_ZERO);
    sparse_expand(la_each(q, a->type, a->rows), &(struct expansion){ *a, own });
    if (own.values != dense.values)
        la_assign(q, dense, own);
}

static void multiply_by_columns(struct la_queue *q, const struct sparse_product *p)
{
    struct la_view b = la_packed(q, p->b, p->a.type, GPULA_COL_MAJOR);
    struct sparse_product column = *p;

    for (int64_t k = 0; k < p->out.batch; k++) {
        for (int64_t j = 0; j < p->out.cols; j++) {
            column.c = view_column(view_member(p->c, k), j);
            column.out = view_column(view_member(p->out, k), j);
            sparse_times_vector(la_each(q, p->a.type, p->a.rows), &p->a,
                                view_column(view_member(b, k), j).values, &column);
        }
    }
}

/* Neighbouring elements of a row of the result share A's row, and read neighbours in b. */
static void multiply_by_rows(struct la_queue *q, const struct sparse_product *p)
{
    struct sparse_product rows = *p;
    struct la_view out = p->out;

    rows.b = la_packed(q, p->b, p->a.type, GPULA_ROW_MAJOR);
    if (!view_is_row_major(out))
        rows.out = la_scratch_matrix(q, out.type, GPULA_ROW_MAJOR, out.rows, out.cols, out.batch);
    sparse_times_matrix(q, rows.out, &rows);
    if (rows.out.values != out.values)
        la_assign(q, out, rows.out);
}

void la_sparse_multiply(struct la_queue *q, const struct sparse_product *p)
{
    /* By rows, the longest row is one thread's work; by columns, each product is shared out. */
    enum { FEW_COLUMNS = 4, ROW_ENTRIES_PER_PRODUCT = 256 };

    if (p->out.cols <= FEW_COLUMNS || p->a.longest_row > ROW_ENTRIES_PER_PRODUCT * p->out.cols)
        multiply_by_columns(q, p);
    else
        multiply_by_rows(q, p);
}
