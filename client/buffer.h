/* Memory that the daemon maps too: what gpula_alloc hands out, and the staging ring. */
#ifndef CLIENT_BUFFER_H
#define CLIENT_BUFFER_H

#include "client/call.h"

struct buffer {
    LIST_ENTRY(buffer) entry;
    uint64_t id;
    char *memory;
    size_t bytes;
    int memfd;       /* kept for the next daemon; -1 after fork has made this ordinary memory */
    bool registered; /* with the daemon that we have now */
};

/* NULL on failure. */
struct buffer *buffer_new(gpula *g, size_t bytes, struct error *error);

/* Accepts NULL. */
void buffer_free(gpula *g, struct buffer *buffer);

/* The shared buffer that `memory` points into, or NULL. */
struct buffer *buffer_holding(const gpula *g, const void *memory);

/* Registers the buffer unless it is registered. If the daemon refuses, the call fails. */
void buffer_register(gpula *g, struct buffer *buffer, struct call *call);
void buffer_refused(gpula *g, uint64_t id);

/* For the child of a fork: it may read the buffers, but what it writes is its own. */
void buffers_disown(gpula *g);

#endif
