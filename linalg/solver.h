/* A resident solver: a matrix together with what was worked out to solve with it. To an operation
 * that has no use for that, it is just the matrix. */
#ifndef LINALG_SOLVER_H
#define LINALG_SOLVER_H

#include "linalg/factors.h"
#include "linalg/operation.h"

struct la_solver {
    struct la_array *matrix;
    struct la_factors factors; /* of a dense matrix */
};

/* An array with the matrix's shape and an empty solver, whose device memory is to come from the
 * array's. NULL with the queue failed. */
struct la_array *la_solver_new(struct la_queue *q, struct la_array *matrix);
void la_solver_free(struct la_queue *q, struct la_solver *solver);

/* The factors of a dense input: its solver's, or else new ones in scratch. */
struct la_factors la_factors_of(struct la_task *task, int input);

#endif
