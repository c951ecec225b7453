/* Algebraic multigrid by smoothed aggregation, as a preconditioner. */
#ifndef LINALG_AMG_AMG_H
#define LINALG_AMG_AMG_H

#include "linalg/krylov/precond.h"

/* Builds the hierarchy of m->matrix. Fails the queue with GPULA_EINVAL if the hints do not fit the
 * matrix, or if a row that is not empty has 0 on the diagonal. */
void la_amg_init(struct la_queue *q, struct la_precond *m, struct la_precond_hints hints);

#endif
