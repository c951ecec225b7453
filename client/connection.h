/* What a `gpula` is. The library has no thread that talks to the daemon: work moves on only in
 * connection_advance, which every call that can make progress runs. */
#ifndef CLIENT_CONNECTION_H
#define CLIENT_CONNECTION_H

#include "client/buffer.h"
#include "client/dial.h"
#include "client/stream.h"
#include "client/tray.h"

/* Behind gpula_fd, and made when that is first called. */
struct poller {
    int epoll;
    int bell; /* an eventfd, rung for calls that finished while the program looked elsewhere */
    bool ringing;
    uint32_t socket_events; /* 0 if the socket is not in the set */
    bool spins; /* a copy of the link's that never changes, for gpula_poll on other threads */
};

struct gpula {
    LIST_ENTRY(gpula) entry;
    struct error error; /* for gpula_message */
    struct dial dial;
    struct link link;
    struct poller poller;
    bool forked;

    /* Each socket has a range of object ids that starts at random, so any other id is stale. */
    uint64_t first_object, next_object;

    struct calls calls;
    LIST_HEAD(, buffer) buffers;
    uint64_t last_buffer;
    struct ring ring;
    struct tray tray;
};

/* Every public function starts with this, which settles a fork. False if g is NULL. */
bool connection_enter(gpula *g);

/* Connects, unless the daemon is still there. Sets g->error. */
int connection_ensure(gpula *g);

/* Acts on the replies that have been read, and sends what can be sent. Never waits. */
void connection_advance(gpula *g);

/* Closes the socket, and ends every unfinished call with this cause. */
void connection_drop(gpula *g, int status, const char *cause);

static inline bool connection_owns(const gpula *g, uint64_t object)
{
    return object >= g->first_object && object < g->next_object;
}

#endif
