/* Substitution is a chain of n dependent steps. With the inverses of a triangle's diagonal blocks
 * at hand, it becomes a few matrix products that run at the speed of memory. */
#ifndef LINALG_TRIANGLE_H
#define LINALG_TRIANGLE_H

#include "linalg/dense/blas.h"

struct la_triangular {
    struct la_view t; /* column-major; only the one triangle is read */
    enum la_triangle triangle;
    struct la_view inverses; /* side by side; no values if they have not been made */
};

/* Inverses cost accuracy in proportion to the condition number, so make them only if it is low.
 * Does nothing where they would not pay. */
void la_triangular_invert_blocks(struct la_queue *q, struct la_triangular *t,
                                 struct la_memory *memory);

/* y = inv(op(T)) y, for column-major y. */
void la_triangular_solve(struct la_queue *q, const struct la_triangular *t, gpula_transpose op,
                         struct la_view y);

#endif
