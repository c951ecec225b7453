#include "linalg/sparse_lu/columns.h"

#include "linalg/dense/dense.h"

#include <stdlib.h>

void *host_array(struct la_queue *q, int64_t count, size_t size)
{
    void *memory = la_status(q) ? NULL : calloc((size_t)count + 1, size);

    if (!memory)
        la_fail(q, GPULA_ENOMEM, "cannot allocate %zu bytes of host memory", (size_t)count * size);
    return memory;
}

static struct columns columns_new(struct la_queue *q, const struct la_csr *a)
{
    return (struct columns){ a->rows, type_is_complex(a->type),
                             .offsets = host_array(q, (int64_t)a->rows + 2, sizeof(int32_t)),
                             .rows = host_array(q, a->entries, sizeof(int32_t)),
                             .values = host_array(q, a->entries, type_size(type_wide(a->type))) };
}

void columns_fini(struct columns *c)
{
    free(c->offsets);
    free(c->rows);
    free(c->values);
    free(c->row_scales);
    free(c->col_scales);
    *c = (struct columns){ 0 };
}

static bool is_zero(const struct columns *c, int64_t entry)
{
    return c->values[entry << c->is_complex] == 0 &&
           c->values[(entry << c->is_complex) + c->is_complex] == 0;
}

static void transpose(const struct columns *from, struct columns *to)
{
    int32_t *next = to->offsets + 1;
    int wide = from->is_complex;

    for (int32_t e = 0; e < from->offsets[from->n]; e++)
        next[from->rows[e] + 1] += !is_zero(from, e);
    for (int32_t j = 0; j < from->n; j++)
        next[j + 1] += next[j];
    for (int32_t j = 0; j < from->n; j++)
        for (int64_t e = from->offsets[j]; e < from->offsets[j + 1]; e++) {
            int64_t place;

            if (is_zero(from, e))
                continue;
            place = next[from->rows[e]]++;
            to->rows[place] = j;
            to->values[place << wide] = from->values[e << wide];
            to->values[(place << wide) + wide] = from->values[(e << wide) + wide];
        }
}

/* Makes the diagonal near 1, and says whether that leaves no entry much larger, as is so for any
 * positive definite matrix. Such a scaling keeps the best pivots on the diagonal. */
static bool scale_by_diagonal(struct columns *c)
{
    for (int32_t j = 0; j < c->n; j++) {
        int32_t e = c->offsets[j];

        while (e < c->offsets[j + 1] && c->rows[e] != j)
            e++;
        if (e == c->offsets[j + 1])
            return false;
        c->row_scales[j] = c->col_scales[j] = unit_scale(sqrt(columns_size(c, e)));
    }
    for (int32_t j = 0; j < c->n; j++)
        for (int32_t e = c->offsets[j]; e < c->offsets[j + 1]; e++)
            if (columns_size(c, e) * c->row_scales[c->rows[e]] * c->col_scales[j] > 4)
                return false;
    return true;
}

/* Likewise for such a matrix whose columns have been scaled, which scaling rows first would hide.
 */
static bool scale_columns_by_diagonal(struct columns *c)
{
    for (int32_t j = 0; j < c->n; j++) {
        double diagonal = 0, largest = 0;

        for (int32_t e = c->offsets[j]; e < c->offsets[j + 1]; e++) {
            keep_larger(&largest, columns_size(c, e));
            diagonal = c->rows[e] == j ? columns_size(c, e) : diagonal;
        }
        if (diagonal == 0 || largest > 4 * diagonal)
            return false;
        c->row_scales[j] = 1;
        c->col_scales[j] = unit_scale(diagonal);
    }
    return true;
}

static void scale_by_largest(struct columns *c)
{
    memset(c->row_scales, 0, (size_t)c->n * sizeof *c->row_scales);
    for (int32_t e = 0; e < c->offsets[c->n]; e++)
        keep_larger(&c->row_scales[c->rows[e]], columns_size(c, e));
    for (int32_t i = 0; i < c->n; i++)
        c->row_scales[i] = unit_scale(c->row_scales[i]);
    for (int32_t j = 0; j < c->n; j++) {
        double largest = 0;

        for (int32_t e = c->offsets[j]; e < c->offsets[j + 1]; e++)
            keep_larger(&largest, columns_size(c, e) * c->row_scales[c->rows[e]]);
        c->col_scales[j] = unit_scale(largest);
    }
}

static void equilibrate(struct columns *c)
{
    int64_t parts = 1 + c->is_complex;

    if (!scale_by_diagonal(c) && !scale_columns_by_diagonal(c))
        scale_by_largest(c);
    for (int32_t j = 0; j < c->n; j++)
        for (int64_t at = c->offsets[j] * parts; at < c->offsets[j + 1] * parts; at++)
            c->values[at] =
                c->values[at] * c->row_scales[c->rows[at >> c->is_complex]] * c->col_scales[j];
}

int columns_fetch(struct la_queue *q, const struct la_csr *a, struct columns *c)
{
    struct la_memory mark = q->scratch;
    struct la_view values = la_packed(q, view_vector(a->values, a->type, a->entries),
                                      type_wide(a->type), GPULA_COL_MAJOR);
    struct columns by_rows = columns_new(q, a);

    *c = columns_new(q, a);
    c->row_scales = host_array(q, c->n, sizeof(double));
    c->col_scales = host_array(q, c->n, sizeof(double));
    la_copy(q, by_rows.offsets, a->offsets, ((size_t)a->rows + 1) * sizeof(int32_t));
    la_copy(q, by_rows.rows, a->columns, (size_t)a->entries * sizeof(int32_t));
    if (!la_read(q, by_rows.values, values.values, (size_t)a->entries * type_size(values.type))) {
        transpose(&by_rows, c);
        equilibrate(c);
    }
    columns_fini(&by_rows);
    la_scratch_rewind(q, mark);
    return la_status(q);
}
