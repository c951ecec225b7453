/* The child of a fork lets go of each connection at once, whether or not it ever calls us, so it
 * can neither keep its parent's objects alive nor write to its parent's buffers. The list of
 * connections that this needs is the library's only global state. */
#ifndef CLIENT_FORK_H
#define CLIENT_FORK_H

#include "client/gpula.h"

int fork_watch(gpula *g);
void fork_unwatch(gpula *g);

/* Holds off fork while a connection's descriptors or list of buffers change. */
void fork_lock(void);
void fork_unlock(void);

/* Closes a descriptor that the child would close too, and sets it to -1. */
void fork_safe_close(int *descriptor);

#endif
