/* Solving with a sparse matrix by the method that the options name, or by whichever works. */
#ifndef LINALG_STRATEGY_H
#define LINALG_STRATEGY_H

#include "linalg/solver.h"

/* For a plan: what decides whether the work is worth a GPU. */
double la_strategy_flops(const gpula_array *a, const gpula_options *options, int64_t sides);

/* Solves op(A) x = b, starting with the task's solver if it has one. */
void la_strategy_solve(struct la_task *task, const struct la_systems *systems, struct la_array *a,
                       const struct la_wishes *asked);

/* A solver for many right-hand sides, for a dense matrix too. NULL with the queue failed. */
struct la_array *la_strategy_prepare(struct la_task *task, struct la_array *a,
                                     const struct la_wishes *asked);

/* Reports how a solve would begin. */
void la_strategy_explain(struct la_task *task, struct la_array *a);

#endif
