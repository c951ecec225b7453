/* Iterative solves of sparse systems. */
#ifndef LINALG_KRYLOV_H
#define LINALG_KRYLOV_H

#include "linalg/krylov/precond.h"
#include "linalg/operation.h"
#include "linalg/system.h"

/* Zero is the default, for all but the method. */
struct krylov_settings {
    gpula_method method;
    const struct la_precond *precond;
    int64_t limit;   /* on steps */
    int64_t restart; /* of GMRES */
    gpula_null_space null_space;

    /* For a caller with another method to try: give up once this many steps in a row have not cut
     * the residual tenfold. */
    int64_t patience;
};

/* Why a solve was given up before its limit. The status is then GPULA_STAGNATED. */
enum krylov_ending { KRYLOV_NOT_GIVEN_UP, KRYLOV_TOO_SLOW, KRYLOV_DIVERGED };

bool la_method_is_krylov(gpula_method method);

/* Fills in the systems, and the report with its method and preconditioner. The ending is that of
 * the first system to fail. LSMR takes a matrix of any shape, and for Jacobi scales its columns. */
enum krylov_ending la_krylov_solve(const struct la_systems *systems, struct la_array *a,
                                   const struct krylov_settings *settings);

/* The output that has, for each system, the relative residual after 0, 1, 2... steps, and NaN from
 * where the steps end. The caller's own memory sets its length. */
void la_plan_history(struct la_plan *plan, int output, int64_t systems);
struct la_view la_history(struct la_task *task, int output);

#endif
