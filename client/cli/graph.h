/* The Laplacian of a graph grown by preferential attachment (Barabasi and Albert), whose degrees
 * follow a power law. Node 0 also has an edge to the ground, so the matrix is positive definite. */
#ifndef CLIENT_CLI_GRAPH_H
#define CLIENT_CLI_GRAPH_H

#include "gpula_types.h"

/* Each node brings this many edges, so rows have the second figure on average, at most. */
enum { GRAPH_LINKS = 4, GRAPH_ENTRIES_PER_ROW = 2 * GRAPH_LINKS + 1 };

/* Fills f64 CSR arrays. Returns 0 or GPULA_ENOMEM. */
int graph_laplacian(gpula_array *a);

#endif
