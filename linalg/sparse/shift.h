/* The operator A + t M, where M is the identity unless it is given. */
#ifndef LINALG_SHIFT_H
#define LINALG_SHIFT_H

#include "linalg/operation.h"

/* For an operation whose first input is A, and which has M and t at these places. */
int la_plan_shift(struct la_plan *plan, int m, int t);

/* The sum, which is sparse unless either matrix is dense. m may be NULL. Returns a new reference,
 * or NULL with the queue failed. */
struct la_array *la_shifted(struct la_queue *q, struct la_array *a, struct la_array *m,
                            struct la_number t);

/* The matrix itself if it is sparse, or else one that has every entry. Likewise a new reference. */
struct la_array *la_as_sparse(struct la_queue *q, struct la_array *a);

#endif
