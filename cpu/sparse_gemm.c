/* The product of two sparse matrices, a row at a time (F. G. Gustavson, ACM TOMS 4(3), 1978). */
#include "cpu/cpu.h"

#include <omp.h>

/* Each part of the rows has a mark for every column of c. */
struct parts {
    struct la_csr a, b, c;
    int64_t height;
    int32_t *marks;
};

/* A mark is the last row that had the column. */
static void count_row(const struct parts *p, int32_t i, int32_t *marks)
{
    const struct la_csr a = p->a, b = p->b;
    int32_t count = 0;

    for (int32_t e = a.offsets[i]; e < a.offsets[i + 1]; e++)
        for (int32_t f = b.offsets[a.columns[e]], end = b.offsets[a.columns[e] + 1]; f < end; f++) {
            count += marks[b.columns[f]] != i;
            marks[b.columns[f]] = i;
        }
    p->c.offsets[i] = count;
}

/* A mark is the last entry of c that had the column. */
LA_INLINE void fill_row(const struct parts *p, int32_t i, int32_t *marks, bool is_complex)
{
    const struct la_csr a = p->a, b = p->b, c = p->c;
    int32_t begin = c.offsets[i], next = begin;

    for (int32_t e = a.offsets[i]; e < a.offsets[i + 1]; e++)
        for (int32_t f = b.offsets[a.columns[e]], end = b.offsets[a.columns[e] + 1]; f < end; f++) {
            int32_t column = b.columns[f], at = marks[column];

            if (at < begin)
                c.columns[at = marks[column] = next++] = column;
            if (is_complex)
                ((c128 *)c.values)[at] += ((c128 *)a.values)[e] * ((c128 *)b.values)[f];
            else
                ((f64 *)c.values)[at] += ((f64 *)a.values)[e] * ((f64 *)b.values)[f];
        }
}

static void run_part(const void *context, int64_t part)
{
    const struct parts *p = context;
    int32_t *marks = p->marks + part * p->c.cols;

    memset(marks, -1, (size_t)p->c.cols * sizeof *marks);
    for (int64_t i = part * p->height; i < MIN((part + 1) * p->height, p->c.rows); i++)
        if (!p->c.columns)
            count_row(p, (int32_t)i, marks);
        else if (type_is_complex(p->c.type))
            fill_row(p, (int32_t)i, marks, true);
        else
            fill_row(p, (int32_t)i, marks, false);
}

void cpu_sparse_gemm(struct la_queue *q, const struct la_csr *a, const struct la_csr *b,
                     const struct la_csr *c)
{
    /* The marks are never to outweigh the operands. */
    int64_t count = MIN(omp_get_max_threads(), 1 + a->entries / MAX(c->cols, 1));
    struct parts p = { *a, *b, *c, CEIL_DIV(c->rows, count),
                       la_workspace(q, (size_t)(count * c->cols) * sizeof *p.marks) };

    if (c->columns)
        la_zero(q, c->values, (size_t)c->entries * type_size(c->type));
    if (p.marks)
        cpu_share(count, 4.0 * a->entries, run_part, &p);
}
