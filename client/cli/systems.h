/* Generated linear systems, named FAMILY-SIZE. A name always gives the same system. */
#ifndef CLIENT_CLI_SYSTEMS_H
#define CLIENT_CLI_SYSTEMS_H

#include "proto/error.h"

/* The families are tridiag (f32; the rest are f64), poisson2d, poisson3d, stencil27, diffusion,
 * convection, mesh, anisotropic, heat, elasticity, modes, powerlaw and dense. A is sorted CSR with
 * 32-bit indices from 0, or row-major for modes and dense, and b is a vector. Their memory is from
 * malloc; after a failure there is none. */
int system_generate(const char *name, gpula_array *a, gpula_array *b, struct error *error);

void system_free(gpula_array *a, gpula_array *b);

#endif
