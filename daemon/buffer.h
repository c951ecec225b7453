/* Memory shared with a client: a sealed memfd, mapped and pinned once. Both steps, and undoing
 * them, are slow and happen in libuv's thread pool. */
#ifndef DAEMON_BUFFER_H
#define DAEMON_BUFFER_H

#include "linalg/backend.h"

#include <uv.h>

struct buffer {
    uv_work_t work;
    struct user *user;
    char *memory;
    size_t bytes;
    struct la_device *pinned_by; /* NULL if it is not pinned */
};

/* Counts the bytes against the user's quotas; maps nothing yet. */
int buffer_new(struct user *user, uint64_t bytes, struct buffer **out, struct error *error);

/* Checks, maps and pins the memfd. Not for the loop thread. */
int buffer_map(struct buffer *buffer, int memfd, struct error *error);

/* Accepts NULL. */
void buffer_free(struct buffer *buffer);

#endif
