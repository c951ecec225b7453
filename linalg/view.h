/* Matrices in device memory, as steps and library routines see them. A view owns nothing. */
#ifndef LINALG_VIEW_H
#define LINALG_VIEW_H

#include "linalg/numbers.h"

/* Element (i, j) of member k is at i * row_step + j * col_step + k * member_step. */
struct la_view {
    void *values;
    gpula_type type;
    bool conjugate; /* readers take the conjugate of what is stored */
    int64_t rows, cols, batch;
    int64_t row_step, col_step, member_step;
};

/* The rows of an array are sorted and have no duplicates; a product needs neither. */
struct la_csr {
    gpula_type type;
    int32_t rows, cols, entries;
    int32_t longest_row;
    int32_t *offsets, *columns;
    void *values;
    void *plan; /* the back end's, from plan_product; one block from malloc */
};

LA_INLINE int64_t view_index(const struct la_view *v, int64_t i, int64_t j, int64_t k)
{
    return i * v->row_step + j * v->col_step + k * v->member_step;
}

static inline int64_t view_count(struct la_view v)
{
    return v.rows * v.cols * v.batch;
}

/* Neighbours in memory are in the same row. */
static inline bool view_is_row_major(struct la_view v)
{
    return v.cols > 1 && v.col_step == 1;
}

static inline gpula_format view_order(struct la_view v)
{
    return view_is_row_major(v) ? GPULA_ROW_MAJOR : GPULA_COL_MAJOR;
}

/* A batch of one has no member step, so that it serves every member of a larger batch. */
static inline struct la_view view_packed(void *values, gpula_type type, gpula_format format,
                                         int64_t rows, int64_t cols, int64_t batch)
{
    struct la_view v = { values, type, false, rows, cols, batch, 1, MAX(rows, 1), 0 };

    if (format == GPULA_ROW_MAJOR && rows > 1 && cols > 1) {
        v.row_step = cols;
        v.col_step = 1;
    }
    if (batch > 1)
        v.member_step = rows * cols;
    return v;
}

/* Of a checked dense array, gaps and all. */
static inline struct la_view view_of_array(const gpula_array *a)
{
    struct la_view v = view_packed(a->values, a->type, a->format, a->rows, a->cols, a->batch);

    v.row_step = a->format == GPULA_ROW_MAJOR && a->rows > 1 ? a->ld : 1;
    v.col_step = a->format == GPULA_ROW_MAJOR ? 1 : a->ld;
    if (a->batch > 1)
        v.member_step = a->ld * (a->format == GPULA_ROW_MAJOR ? a->rows : a->cols);
    return v;
}

static inline struct la_view view_vector(void *values, gpula_type type, int64_t n)
{
    return view_packed(values, type, GPULA_COL_MAJOR, n, 1, 1);
}

static inline struct la_view view_transposed(struct la_view v)
{
    struct la_view t = v;

    t.rows = v.cols;
    t.cols = v.rows;
    t.row_step = v.col_step;
    t.col_step = v.row_step;
    return t;
}

static inline struct la_view view_conjugated(struct la_view v)
{
    v.conjugate = !v.conjugate && type_is_complex(v.type);
    return v;
}

static inline struct la_view view_op(struct la_view v, gpula_transpose op)
{
    if (op == GPULA_ADJOINT)
        v = view_conjugated(v);
    return op == GPULA_AS_IS ? v : view_transposed(v);
}

static inline struct la_view view_block(struct la_view v, int64_t row, int64_t col, int64_t rows,
                                        int64_t cols)
{
    if (v.values)
        v.values = (char *)v.values + view_index(&v, row, col, 0) * (int64_t)type_size(v.type);
    v.rows = rows;
    v.cols = cols;
    return v;
}

static inline struct la_view view_column(struct la_view v, int64_t j)
{
    return view_block(v, 0, j, v.rows, 1);
}

static inline struct la_view view_member(struct la_view v, int64_t k)
{
    if (v.values)
        v.values = (char *)v.values + k * v.member_step * (int64_t)type_size(v.type);
    v.batch = 1;
    v.member_step = 0;
    return v;
}

/* Each member of a packed view as one column, in the order of memory. */
static inline struct la_view view_unrolled(struct la_view v)
{
    return view_packed(v.values, v.type, GPULA_COL_MAJOR, v.rows * v.cols, 1, v.batch);
}

/* As one column. */
static inline struct la_view view_diagonal(struct la_view v)
{
    v.rows = MIN(v.rows, v.cols);
    v.cols = 1;
    v.row_step += v.col_step;
    return v;
}

#endif
