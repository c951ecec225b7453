/* Factors of a square matrix, or of each member of a batch. With diagonal R and C, whose powers of
 * two bring the rows and columns to like sizes:
 *
 *     lu           P R A C = L U
 *     cholesky       R A C = L L^H, and C = R
 *     triangular     R A C = L, or U */
#ifndef LINALG_FACTORS_H
#define LINALG_FACTORS_H

#include "linalg/dense/triangle.h"
#include "linalg/steps.h"

struct la_factors {
    gpula_method method;

    struct la_view a;                  /* not owned */
    struct la_view packed;             /* the factors, column-major, as LAPACK leaves them */
    struct la_triangular lower, upper; /* in `packed`; one of them may have no values */
    double *row_sizes, *col_sizes;     /* SIZE_TOTALS of A's rows, and of the columns of R A */
    double *row_scales, *col_scales;
    int32_t *pivots;                 /* lu: the row, from 1, that each row was swapped with */
    int32_t *sources, *targets;      /* lu: P, as in struct swaps */
    double *pivot_review;            /* PIVOTS_TOTALS for each member */
    struct la_view first_b, first_x; /* if set, first_x = inv(A) first_b came with the factors */
    double *conditions;              /* of each member as R A C; NULL until they are estimated */

    /* If A is sparse, this is it, and `a` has no values. Sparse factors replace `packed` and P. */
    struct la_array *sparse;
    const struct la_sparse_lu *sparse_lu;
};

/* `a` is packed. `auto` looks at a single matrix for structure, and takes lu for a batch. Fails the
 * queue if `a` holds a NaN or Inf, or lacks the structure that a named method needs. */
void la_factorise(struct la_queue *q, struct la_view a, gpula_method method,
                  struct la_memory *memory, struct la_factors *f);

/* The same in scratch, for one solve of A x = b, which may be done on the way. */
void la_factorise_for(struct la_queue *q, struct la_view a, gpula_method method, struct la_view b,
                      struct la_view x, struct la_factors *f);

/* Makes later solves with a few right-hand sides quicker, if f->conditions allow. */
void la_factors_tune(struct la_queue *q, struct la_factors *f, struct la_memory *memory);

/* x = inv(op(A)) b, or with `add`, x += that. A member whose factorisation failed gets NaN. */
void la_factors_solve(struct la_queue *q, const struct la_factors *f, gpula_transpose op,
                      struct la_view b, struct la_view x, bool add);

/* y = inv(op(F)) y, where F is the product of the factors: no scaling and no P. */
void la_factors_substitute(struct la_queue *q, const struct la_factors *f, gpula_transpose op,
                           struct la_view y);

/* ---- condition.c ---- */

/* Estimates each member's 1-norm condition number from below: that of R A C, which says whether
 * the factors can be trusted, or that of A as it was given. */
void la_factors_estimate(struct la_queue *q, const struct la_factors *f, bool as_given,
                         double *conditions);

/* Sets f->conditions, and reports the method and the first member that is not fit to solve with. */
void la_factors_judge(struct la_queue *q, struct la_factors *f, struct la_memory *memory,
                      gpula_report *report);

/* Says why a member is singular or not positive definite, and returns which. */
gpula_status la_factors_explain(struct la_queue *q, const struct la_factors *f, int64_t member,
                                struct error *why);

#endif
