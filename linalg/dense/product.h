/* Dense products in every type and precision, on the device or streamed through it. */
#ifndef LINALG_PRODUCT_H
#define LINALG_PRODUCT_H

#include "linalg/dense/blas.h"

/* out = alpha a b + beta c, where c has no values if beta is 0. */
struct la_product {
    struct la_number alpha, beta;
    struct la_view a, b, c, out;
    gpula_precision precision; /* the lowest that is allowed; afterwards, the one that ran */
};

/* All of one type, except that a and b may both be narrow, with any real c and out. */
void la_multiply(struct la_queue *q, struct la_product *p);

/* For one product of one type in host memory, where out overlaps neither a nor b. Panels go up,
 * are multiplied and come back all at once, and a product too large for the device goes in parts.
 */
void la_multiply_streamed(struct la_queue *q, struct la_product *p);

#endif
