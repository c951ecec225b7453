/* Giving things back to the kernel can take a tenth of a second for each GiB, which the loop thread
 * cannot spare. These hand such work to libuv's thread pool. */
#ifndef DAEMON_CHORE_H
#define DAEMON_CHORE_H

#include <stddef.h>

/* Accepts NULL. */
void chore_free(void *memory, size_t bytes);

/* For a descriptor from a client, which may be the last reference to a large file. Accepts -1. */
void chore_close(int descriptor);

#endif
