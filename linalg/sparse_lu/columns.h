/* A square sparse matrix on the host as a sparse LU wants it, and what can be learnt from it. */
#ifndef LINALG_SPARSE_LU_COLUMNS_H
#define LINALG_SPARSE_LU_COLUMNS_H

#include "linalg/steps.h"

/* R A C by sorted columns, in double precision and without stored zeros. R and C are powers of two.
 */
struct columns {
    int32_t n;
    bool is_complex;
    int32_t *offsets, *rows;
    double *values; /* a complex one is two of these */
    double *row_scales, *col_scales;
};

struct elimination {
    bool on_diagonal;   /* pivots are expected there; if not, the order suits any choice of rows */
    int32_t *places;    /* the step at which each column is eliminated */
    int32_t entries;    /* of the matrix that this was worked out for */
    double fill, flops; /* estimates: the entries of both factors, and the work of making them */
};

/* Zeroed host memory for free(). NULL with the queue failed. */
void *host_array(struct la_queue *q, int64_t count, size_t size);

/* Returns the queue's status. Call columns_fini whatever that is. */
int columns_fetch(struct la_queue *q, const struct la_csr *a, struct columns *c);
void columns_fini(struct columns *c);

static inline double columns_size(const struct columns *c, int64_t entry)
{
    return c->is_complex ? hypot(c->values[2 * entry], c->values[2 * entry + 1])
                         : fabs(c->values[entry]);
}

/* matching.c: the most entries that can be chosen with no two in a row or a column. */
int32_t columns_structural_rank(struct la_queue *q, const struct columns *c);

/* ordering.c: `places` is the caller's to free. Returns the queue's status. */
int columns_order(struct la_queue *q, const struct columns *c, bool may_trust_diagonal,
                  struct elimination *e);

#endif
