/* What kind of matrix this is, and what each way of solving with it is likely to cost. Costs are in
 * seconds, but come from the matrix and the back end's nominal speed, never from a clock. */
#ifndef LINALG_DIAGNOSIS_H
#define LINALG_DIAGNOSIS_H

#include "linalg/sparse_lu/sparse_lu.h"

struct la_diagnosis {
    const struct la_csr *a;
    struct la_speed speed;
    double solves; /* that one set-up is expected to serve */

    bool hermitian, positive_diagonal;
    bool dominant; /* nearly every row's diagonal is at least the rest of the row */
    int64_t diagonal_zeros;
    double jacobi_steps; /* expected; 0 if there is no telling */
};

struct la_diagnosis la_diagnose(struct la_queue *q, struct la_array *a, double solves);

static inline bool looks_definite(const struct la_diagnosis *d)
{
    return d->hermitian && d->positive_diagonal;
}

/* One step of CG or BiCGStab for every solve: with Jacobi, and with multigrid. */
double cost_of_step(const struct la_diagnosis *d);
double cost_of_cycle(const struct la_diagnosis *d);

/* Set-up and every solve. */
double cost_of_multigrid(const struct la_diagnosis *d);
double cost_of_dense(const struct la_diagnosis *d);

/* With no analysis, the cost if there is next to no fill. */
double cost_of_sparse_lu(const struct la_diagnosis *d, const struct la_sparse_lu *analysis);

#endif
