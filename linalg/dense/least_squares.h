/* Dense least squares, of any shape and rank. */
#ifndef LINALG_LEAST_SQUARES_H
#define LINALG_LEAST_SQUARES_H

#include "linalg/system.h"

/* `a` is packed; the options give op, the method and rcond. `ranks` may be NULL. */
void la_least_squares(const struct la_systems *systems, struct la_view a,
                      const gpula_options *options, int32_t *ranks);

#endif
