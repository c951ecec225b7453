/* A socket copies a payload twice each way, which for tens of kilobytes takes longer than the
 * arithmetic. So once a program has made a few such calls, the payloads of one call at a time go
 * through a small shared buffer instead. */
#ifndef CLIENT_TRAY_H
#define CLIENT_TRAY_H

#include "client/call.h"

struct tray {
    struct buffer *buffer;
    const struct call *user;
    int calls_missed; /* that it could have carried */
};

/* Before a call's operation is posted. May post a frame for the call to await; the next time,
 * moves its inline parts to the tray if that is free and worthwhile. */
void tray_load(gpula *g, struct call *call);

/* The reply as it would have been with inline outputs. It lasts until the next tray_load. */
struct answer tray_unload(gpula *g, struct call *call, const struct answer *answer);

/* For when the socket has gone. */
void tray_clear(gpula *g);

#endif
