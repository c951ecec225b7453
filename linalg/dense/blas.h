/* Products and triangular solves of views, on the back end's BLAS. */
#ifndef LINALG_BLAS_H
#define LINALG_BLAS_H

#include "linalg/queue.h"
#include "linalg/view.h"

/* Column-major, as BLAS has it. */
struct la_blas_matrix {
    void *values;
    gpula_type type;
    gpula_transpose op;
    int64_t ld, member_step;
};

/* c = alpha op(a) op(b) + beta c; no dimension is 0. */
struct la_gemm {
    gpula_type type;
    int64_t m, n, k, batch;
    struct la_number alpha, beta;
    struct la_blas_matrix a, b, c;
};

enum la_triangle { LA_UNIT_LOWER, LA_LOWER, LA_UPPER }; /* of the matrix as it is stored */

/* b = inv(op(a)) b, where b is n x sides; no dimension is 0. */
struct la_trsm {
    gpula_type type;
    enum la_triangle triangle;
    int64_t n, sides, batch;
    struct la_blas_matrix a, b;
};

/* a = u diag(s) vt, in packed column-major views. `a` is square, has entries near 1, and is left as
 * it is; u and vt have no values if they are not wanted. */
struct la_svd {
    struct la_view a, u, s, vt;
};

static const struct la_number LA_ZERO = { 0, 0 }, LA_ONE = { 1, 0 };

/* With beta 0, c is not read. */
void la_gemm(struct la_queue *q, struct la_number alpha, struct la_view a, struct la_view b,
             struct la_number beta, struct la_view c);

/* The same on tensor cores, if they take it: see tensor_gemm in backend.h. */
bool la_tensor_gemm(struct la_queue *q, struct la_number alpha, struct la_view a, struct la_view b,
                    struct la_number beta, struct la_view c);

/* Both a and b are column-major. */
void la_trsm(struct la_queue *q, struct la_view a, enum la_triangle triangle, gpula_transpose op,
             struct la_view b);

/* A number in the form that BLAS takes by pointer. */
union __attribute__((aligned(16))) la_blas_scalar {
    double in_double[2];
    float in_single[2];
};

static inline union la_blas_scalar la_blas_scalar(struct la_number z, gpula_type type)
{
    union la_blas_scalar scalar = { { z.re, z.im } };

    if (type_is_single(type)) {
        scalar.in_single[0] = (float)z.re;
        scalar.in_single[1] = (float)z.im;
    }
    return scalar;
}

#endif
