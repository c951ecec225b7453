/* Everyday work on dense views. */
#ifndef LINALG_DENSE_H
#define LINALG_DENSE_H

#include "linalg/steps.h"

struct la_view la_scratch_matrix(struct la_queue *q, gpula_type type, gpula_format format,
                                 int64_t rows, int64_t cols, int64_t batch);

struct la_view la_scratch_copy(struct la_queue *q, struct la_view a, gpula_type type,
                               gpula_format format);

/* The view itself if it is already packed in that type and order, else a scratch copy. */
struct la_view la_packed(struct la_queue *q, struct la_view a, gpula_type type,
                         gpula_format format);

/* Copies between views of one shape, in any types and orders. */
void la_assign(struct la_queue *q, struct la_view to, struct la_view from);

void la_fill(struct la_queue *q, struct la_view to, struct la_number value);

/* Scratch with each column's SIZE_TOTALS. */
double *la_column_sizes(struct la_queue *q, struct la_view a);

/* Fails the queue, naming the position, if a packed view holds a NaN or Inf. Otherwise returns
 * its Frobenius norm. */
double la_require_finite(struct la_queue *q, struct la_view a, const char *what);

int la_fail_nonfinite(struct la_queue *q, const char *what, int64_t row, int64_t col);

#endif
