/* Copies between an array's memory, which may have gaps, and packed bytes. One core moves a fifth
 * of what the link to a GPU can take, so large copies are shared among threads. */
#ifndef CLIENT_COPY_H
#define CLIENT_COPY_H

#include "proto/array.h"

struct copy {
    enum { COPY_PACK, COPY_UNPACK } direction;
    char *memory;
    struct extent extent;
    char *packed;        /* holds just the range */
    size_t first, bytes; /* the range, counted without the gaps */
};

struct copy_pool;

int usable_cores(void);

/* On this thread alone. */
void copy_here(const struct copy *copy);

/* Makes *pool when a copy first needs it. Without one, the copy is only slower. */
void copy_shared(struct copy_pool **pool, const struct copy *copy);

/* Both accept NULL. The second is for the child of a fork, which has none of the threads. */
void copy_pool_free(struct copy_pool *pool);
void copy_pool_forget(struct copy_pool *pool);

#endif
