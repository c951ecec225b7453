/* LU factors of a square matrix, or of each member of a batch: P R A C = L U, where the diagonal
 * R and C hold powers of two that bring each row's and column's largest entry near 1. */
#ifndef LINALG_FACTORS_H
#define LINALG_FACTORS_H

#include "linalg/steps.h"

struct la_factors {
    struct la_view a;              /* not owned */
    struct la_view lu;             /* column-major */
    double *row_sizes, *col_sizes; /* SIZE_TOTALS of A's rows, and of the columns of R A */
    double *row_scales, *col_scales;
    int32_t *sources, *targets; /* P, as in struct swaps */
    double *pivot_review;       /* PIVOTS_TOTALS for each member */
};

/* `a` is packed. Fails the queue if it holds a NaN or Inf. */
void la_factorise(struct la_queue *q, struct la_view a, struct la_memory *memory,
                  struct la_factors *f);

/* x = inv(op(A)) b, or with `add`, x += that. A member with a zero pivot gets NaN. */
void la_factors_solve(struct la_queue *q, const struct la_factors *f, gpula_transpose op,
                      struct la_view b, struct la_view x, bool add);

/* Scratch with an estimate, from below, of each member's 1-norm condition number as R A C. */
double *la_factors_conditions(struct la_queue *q, const struct la_factors *f);

#endif
