/* Algebra whose results are sparse matrices. They have no plan, and their rows, like those of the
 * operands, may be in any order. */
#ifndef LINALG_CSR_H
#define LINALG_CSR_H

#include "linalg/steps.h"

/* Only the offsets, in which the caller is to put each row's number of entries. */
struct la_csr la_csr_begin(struct la_queue *q, gpula_type type, int32_t rows, int32_t cols,
                           struct la_memory *memory);

/* Room for a->entries. */
void la_csr_allocate(struct la_queue *q, struct la_csr *a, struct la_memory *memory);

/* Turns those numbers into offsets, and makes room for the entries. Returns false if there would
 * be more than `most`, or if the queue has failed. */
bool la_csr_reserve(struct la_queue *q, struct la_csr *a, double most, struct la_memory *memory);

/* c = a b in double precision, with the same result as la_csr_reserve. A row of `a` may repeat a
 * column. */
bool la_csr_multiply(struct la_queue *q, const struct la_csr *a, const struct la_csr *b,
                     double most, struct la_memory *memory, struct la_csr *c);

/* Its rows are sorted. */
struct la_csr la_csr_adjoint(struct la_queue *q, const struct la_csr *a, struct la_memory *memory);

/* Whether a square matrix is large, and so ordered that a product gains little from caches. */
bool la_csr_is_scattered(struct la_queue *q, const struct la_csr *a);

/* The same square matrix, with neighbouring unknowns given near numbers.
 * Unknown i was old_numbers[i]. */
struct la_csr la_csr_renumbered(struct la_queue *q, const struct la_csr *a, int32_t *old_numbers,
                                struct la_memory *memory);

#endif
