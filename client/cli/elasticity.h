/* Linear elasticity on trilinear unit cubes, with Poisson's ratio 0.3: a block of side^3 free nodes
 * whose face x = -1 is clamped. A node's three displacements are neighbouring unknowns. */
#ifndef CLIENT_CLI_ELASTICITY_H
#define CLIENT_CLI_ELASTICITY_H

#include "gpula_types.h"

enum { ELASTICITY_ENTRIES_PER_ROW = 81, RIGID_BODY_MODES = 6 };

/* Fills f64 CSR arrays. */
void elasticity_stiffness(int32_t side, gpula_array *a);

/* Fills a row-major f64 matrix: three translations, then three rotations about the centre. */
void elasticity_modes(int32_t side, gpula_array *modes);

#endif
