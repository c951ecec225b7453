/* A solver: a matrix together with what was worked out to solve with it. To an operation that has
 * no use for that, it is just the matrix. Apart from its record of solves it never changes once
 * made, so any number of queues may use it at once. */
#ifndef LINALG_SOLVER_H
#define LINALG_SOLVER_H

#include "linalg/dense/factors.h"
#include "linalg/krylov/krylov.h"
#include "linalg/operation.h"

/* What a caller asks of a solver. */
struct la_wishes {
    gpula_options options;
    struct la_array *modes; /* for multigrid; may be NULL */
};

struct la_solver {
    struct la_array *matrix;
    struct la_wishes asked;

    /* Of a sparse matrix. A dense one has only the factors. */
    gpula_method method;
    struct la_factors factors;
    struct la_sparse_lu *sparse_lu;
    struct la_precond *precond;
    struct la_array *lender; /* a solver for earlier values, if the preconditioner is its */

    /* The most steps that a solve has taken while the preconditioner was new, and the latest. */
    _Atomic int64_t fresh_steps, latest_steps;
    _Atomic bool has_failed; /* a solve has had to turn to another method */
};

/* An array with the matrix's shape and an empty solver, whose device memory is to come from the
 * array's. NULL with the queue failed. */
struct la_array *la_solver_new(struct la_queue *q, struct la_array *matrix,
                               const struct la_wishes *asked);
void la_solver_free(struct la_queue *q, struct la_solver *solver);

/* What the solver holds besides its array's own memory. */
size_t la_solver_bytes(const struct la_solver *solver);

/* A request's wishes, with what it leaves out taken from the solver, which may be NULL. */
struct la_wishes la_wishes_of(const struct la_solver *solver, const gpula_options *given,
                              struct la_array *modes);

/* ---- Filling an empty solver ---- */

/* By a dense method, whether the matrix is dense or sparse. */
void la_solver_factorise(struct la_queue *q, struct la_array *made, gpula_method method);

/* Takes over the analysis. */
void la_solver_factorise_sparse(struct la_queue *q, struct la_array *made,
                                struct la_sparse_lu *analysis);

void la_solver_precondition(struct la_queue *q, struct la_array *made, gpula_method method,
                            gpula_precond precond);

/* Readies it for many solves, and reports its method and whether its factors are fit for use. */
void la_solver_judge(struct la_queue *q, struct la_array *made, gpula_report *report);

/* ---- Using one ---- */

/* For a sparse matrix. Only the limit and the patience of the settings count, and an iterative
 * method cannot transpose. */
enum krylov_ending la_solver_solve(const struct la_systems *systems, const struct la_solver *solver,
                                   const gpula_options *options, struct krylov_settings settings);

/* The factors of a dense input: its solver's, or else new ones in scratch. */
struct la_factors la_factors_of(struct la_task *task, int input);

#endif
