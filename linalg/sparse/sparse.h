/* Sparse matrices on a device. */
#ifndef LINALG_SPARSE_H
#define LINALG_SPARSE_H

#include "linalg/array.h"

/* Makes sorted CSR of the given type from any sparse form, in any memory. No index is used before
 * our own copy of it has been checked. Returns a new reference, or NULL with the queue failed. */
struct la_array *la_sparse_import(struct la_queue *q, const gpula_array *from, gpula_type type,
                                  bool conjugate, const char *what);

/* Likewise for a client's matrix, which remembers the order that its entries came in. */
struct la_array *la_sparse_put(struct la_queue *q, const gpula_array *from, const char *what);

/* These make a matrix that shares the pattern of a. The values are on the device, in any type: for
 * the first in the order of CSR, and for the second in the order that a's entries came in. */
struct la_array *la_sparse_revalue(struct la_queue *q, struct la_array *a, gpula_type type,
                                   struct la_view values);
struct la_array *la_sparse_refill(struct la_queue *q, struct la_array *a, struct la_view values);

/* A new reference to the transpose or adjoint, or NULL with the queue failed. */
struct la_array *la_sparse_transposed(struct la_queue *q, const struct la_array *a,
                                      gpula_transpose op);

/* op(A), which lives as long as A does. NULL with the queue failed. */
struct la_array *la_sparse_op(struct la_queue *q, struct la_array *a, gpula_transpose op);

/* For a square matrix, to within rounding. */
bool la_sparse_is_hermitian(struct la_queue *q, struct la_array *a);

/* Fails the queue, naming the position, if there is a NaN or Inf. */
int la_sparse_require_finite(struct la_queue *q, const struct la_array *a, const char *what);

void la_sparse_expand(struct la_queue *q, const struct la_csr *a, struct la_view dense);

/* out = alpha A b + beta c; c has no values if beta is 0. */
void la_sparse_multiply(struct la_queue *q, const struct sparse_product *p);

#endif
