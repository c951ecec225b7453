/* Large arrays in ordinary memory move in pieces, through the slots of one shared buffer: while we
 * copy into or out of one slot, the device works on another. */
#ifndef CLIENT_STREAM_H
#define CLIENT_STREAM_H

#include "client/call.h"
#include "client/copy.h"

struct ring {
    struct buffer *buffer;
    unsigned busy_slots; /* a bit for each */
    size_t moved_bytes;  /* ever, which says how large a ring has earned its cost */
    struct copy_pool *copiers;
};

/* Posts pieces of the call's transfers while there are slots. Returns whether all are posted; if
 * not, the call may have been abandoned. */
bool stream_feed(gpula *g, struct call *call);

void stream_answered(gpula *g, const struct exchange *exchange, const struct answer *answer);

/* For when the socket has gone. */
void ring_clear(gpula *g);

#endif
