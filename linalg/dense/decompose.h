/* What the dense decompositions share. */
#ifndef LINALG_DECOMPOSE_H
#define LINALG_DECOMPOSE_H

#include "linalg/dense/dense.h"
#include "linalg/dense/factors.h"
#include "linalg/operation.h"

/* Past these, a workspace would overflow the 32-bit integers of LAPACK and cuSOLVER. */
enum { LA_MAX_EIGH_ORDER = 32000, LA_MAX_SVD_ORDER = 20000, LA_MAX_QR_ELEMENTS = INT32_MAX };

/* ---- For plans. The matrix is the first input. ---- */

/* An output with a member for each of the matrix's. */
gpula_array la_plan_part(const struct la_plan *plan, gpula_type type, int64_t rows, int64_t cols);

/* An output with one number for each. */
gpula_array la_plan_per_member(const struct la_plan *plan, gpula_type type);

/* `weight` is the flops of a square matrix over the cube of its order. */
void la_plan_cost(struct la_plan *plan, double weight);

/* Refuses a matrix with too many elements for QR, or whose shorter side is over `order`. */
int la_plan_limits(struct la_plan *plan, int64_t order);

/* ---- For runs ---- */

/* The first input, which is replaced by a dense copy if it is sparse. */
struct la_view la_dense_input(struct la_task *task);

/* Where a library routine can form a result: `out` itself if it exists and is column-major, else
 * scratch of its shape. la_deliver then copies, if there is need. */
struct la_view la_workplace(struct la_queue *q, struct la_view out);
void la_deliver(struct la_queue *q, struct la_view out, struct la_view workplace);

/* Does nothing if `to` has no values. */
void la_excerpt(struct la_queue *q, struct la_view to, struct excerpt from);

/* Each member of a packed view as one column. */
struct la_view la_members_as_columns(struct la_view a);

/* What brings the largest entry of each column near 1. */
struct la_scales la_column_scales(struct la_queue *q, struct la_view a);

/* The same for each member of a packed view. Fails the queue if there is a NaN or Inf. */
struct la_scales la_member_scales(struct la_queue *q, struct la_view a);

/* Fills the lower triangle of a column-major view from a packed one, and zeroes the rest. Fails
 * the queue, naming the position, unless `a` is finite and Hermitian to within rounding. */
void la_hermitian_copy(struct la_queue *q, struct la_view lower, struct la_view a,
                       struct la_scales scales, double faint);

/* Gives each member a status and reports the first failure. Of the factors it reads the method, the
 * pivot review and the conditions. `errors` and `statuses` may be NULL. */
void la_judge_members(struct la_task *task, const struct la_factors *f, const double *errors,
                      int32_t *statuses);

/* The same for what getrf, or with `failed_at` potrf, has left. */
void la_judge_pivots(struct la_task *task, struct la_view packed, int32_t *failed_at,
                     int32_t *statuses);

/* ---- orthogonal.c ---- */

/* A D = Q R, as geqrf leaves it, where D scales the columns so that no square overflows. */
struct la_qr {
    struct la_view packed, riders;
    struct la_scales scales;
    void *tau;
};

/* `riders` is optional: further columns, which come out with the adjoint of Q applied, as far down
 * as R goes. */
struct la_qr la_qr_factorise(struct la_queue *q, struct la_view a, const struct excerpt *riders);

/* The reduced factors of A, with `r` multiplied by `times`. Q cannot be formed if there were
 * riders. Either does nothing for a view with no values. */
void la_qr_form_r(struct la_queue *q, const struct la_qr *f, struct la_scales times,
                  struct la_view r);
void la_qr_form_q(struct la_queue *q, const struct la_qr *f, struct la_view out);

/* Of square column-major members with entries near 1, into scratch. */
struct la_svd la_square_svd(struct la_queue *q, struct la_view a, bool with_vectors);

/* Of a packed view, which must be finite and Hermitian. `v` has no values if it is not wanted. */
void la_eigenvalues(struct la_queue *q, struct la_view a, struct la_view w, struct la_view v);

#endif
