/* The linear finite-element Laplacian on the Delaunay triangulation of a jittered square grid. */
#ifndef CLIENT_CLI_MESH_H
#define CLIENT_CLI_MESH_H

#include "gpula_types.h"

/* Rows have this many entries on average, at most: a planar graph has under 3 edges a node. */
#define MESH_ENTRIES_PER_ROW 7

/* Fills f64 CSR arrays that have room for (side - 2)^2 rows: the nodes off the boundary, numbered
 * at random. Returns 0 or GPULA_ENOMEM. */
int mesh_laplacian(int32_t side, gpula_array *a);

#endif
