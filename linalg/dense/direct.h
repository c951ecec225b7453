/* Solving with factors: substitute, check, and refine where the check asks for it. */
#ifndef LINALG_DIRECT_H
#define LINALG_DIRECT_H

#include "linalg/dense/factors.h"
#include "linalg/system.h"

void la_direct_solve(const struct la_systems *systems, struct la_factors f, gpula_transpose op);

#endif
