/* The two kinds of process in a soak. Each talks only to the daemon that the soak has started. */
#ifndef TESTS_SOAK_SOAK_H
#define TESTS_SOAK_SOAK_H

#include "tests/support/testing.h"

#include "client/gpula.h"

#include <stdatomic.h>

/* In memory that all of the processes share. */
struct progress {
    atomic_long begun, checked; /* requests */
    atomic_bool stop;
};

struct client {
    const char *socket;
    gpula *g;
    gpula_options options;
    uint64_t seed;
    struct progress *progress;
};

/* These two end the process with a message at the first wrong answer. The first makes the named
 * objects that the second uses until it is told to stop. */
void client_prepare(struct client *c);
void client_run(struct client *c);

/* Misbehaves in a way that the seed picks, until it is killed. */
void rogue_run(struct client *c);

void client_connect(struct client *c);

/* From 0 to count - 1. */
static inline int pick(struct client *c, int count)
{
    return (int)((random_real(&c->seed) + 1) / 2 * count);
}

/* The matrix (-1, diagonal, -1), in memory that has room for 3 n numbers and 4 n + 1 indices. */
gpula_array tridiagonal(int32_t n, double diagonal, double *values, int32_t *offsets);

#endif
