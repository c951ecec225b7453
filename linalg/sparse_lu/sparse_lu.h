/* LU of a sparse matrix, made and applied on the host in double precision. Once it is in a struct
 * la_factors, it is checked, refined and judged as dense factors are. */
#ifndef LINALG_SPARSE_LU_SPARSE_LU_H
#define LINALG_SPARSE_LU_SPARSE_LU_H

#include "linalg/array.h"
#include "linalg/dense/factors.h"
#include "linalg/sparse_lu/columns.h"

struct la_sparse_lu {
    struct elimination plan; /* empty if the structural rank falls short */
    int32_t structural_rank;
    double bytes; /* estimated */
    bool has_poor_pivots;

    struct columns matrix; /* until it has been factorised */
    struct superlu *factors;
};

/* Everything short of factorising. `like` lends its ordering, and may be NULL. NULL with the queue
 * failed. */
struct la_sparse_lu *la_sparse_lu_analyse(struct la_queue *q, const struct la_csr *a,
                                          const struct la_sparse_lu *like, bool may_trust_diagonal);

/* The factors count against the device's memory limit, as part of `memory`. Fails the queue at once
 * if they are not expected to fit, and with the status of an interruption if there is one. */
void la_sparse_lu_factorise(struct la_queue *q, struct la_sparse_lu *lu, struct la_array *a,
                            struct la_memory *memory, struct la_factors *f);

/* For la_factors_substitute. */
void la_sparse_lu_substitute(struct la_queue *q, const struct la_sparse_lu *lu, gpula_transpose op,
                             struct la_view y);

/* Accepts NULL. */
void la_sparse_lu_free(struct la_sparse_lu *lu);

#endif
