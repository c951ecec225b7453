/* Reductions whose results stay on the device. None of them waits. */
#ifndef LINALG_REDUCE_H
#define LINALG_REDUCE_H

#include "linalg/steps.h"

/* Fills the vector r.out with a result for each member. */
void la_reduce(struct la_queue *q, struct reduction r);

/* Scratch with a real result for each member of a packed view. */
const double *la_reduce_to_scratch(struct la_queue *q, enum reduction_kind kind, struct la_view a);

#endif
