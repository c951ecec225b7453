/* A matrix whose unknowns are numbered at random makes every product miss the cache. Its twin has
 * the same entries with neighbours given near numbers, and an iteration can run on that instead. */
#ifndef LINALG_RENUMBERED_H
#define LINALG_RENUMBERED_H

#include "linalg/system.h"

/* Made on first need, and lives as long as A does. NULL if A would gain nothing from one. */
struct la_array *la_renumbered(struct la_queue *q, struct la_array *a);

/* The systems in the twin's numbering, in scratch; and their solutions put back. */
struct la_systems la_systems_renumbered(const struct la_systems *systems,
                                        const struct la_array *twin);
void la_systems_restore(const struct la_systems *systems, const struct la_array *twin,
                        struct la_view x);

#endif
