/* Our calls to SuperLU (J. W. Demmel and others, SIAM J. Matrix Anal. Appl. 20(3), 1999). */
#ifndef LINALG_SPARSE_LU_SUPERLU_H
#define LINALG_SPARSE_LU_SUPERLU_H

#include "linalg/sparse_lu/columns.h"

/* Where pivots are expected on the diagonal, one is taken if it is this much of the largest. */
#define DIAGONAL_THRESHOLD 1e-3

/* Factors never change, so any number of threads may solve with them at once. */
struct superlu;

struct superlu_outcome {
    int64_t zero_pivot; /* a column of the matrix, or -1 */
    int64_t small_pivots;
    size_t bytes;
};

/* By COLAMD. Returns the queue's status. */
int superlu_order_columns(struct la_queue *q, const struct columns *c, int32_t *places);

/* What a factorisation will allocate if the estimate of fill is right. */
double superlu_bytes(const struct columns *c, const struct elimination *e);

/* For a matrix of full structural rank. NULL at a zero pivot, or with the queue failed. */
struct superlu *superlu_factorise(struct la_queue *q, const struct columns *c,
                                  const struct elimination *e, size_t budget, double small_pivot,
                                  struct superlu_outcome *outcome);

/* y = inv(op(A)) y, for packed columns in host memory. */
void superlu_solve(struct la_queue *q, struct superlu *lu, gpula_transpose op, void *y, int sides);

/* Accepts NULL. */
void superlu_release(struct superlu *lu);

#endif
