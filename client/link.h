/* The socket: requests out and replies in. Only link_wait blocks, and it reads while it waits to
 * write, so a daemon that stops reading until we do cannot deadlock us. */
#ifndef CLIENT_LINK_H
#define CLIENT_LINK_H

#include "proto/message.h"

#include <poll.h>
#include <sys/queue.h>
#include <sys/uio.h>

/* A request, from when it is posted until its reply has come. */
struct exchange {
    TAILQ_ENTRY(exchange) entry;
    uint64_t id;
    gpula_op op;
    struct frame_head head;
    int descriptor; /* to send with it, or -1; not ours to close */

    /* For the poster */
    struct call *call; /* NULL if the reply is of no interest */
    uint64_t buffer;
    struct piece {
        const struct transfer *transfer;
        size_t first, bytes;
        int slot; /* of the ring, or -1 for a piece that is inline */
    } piece;

    int spans_sent, span_count;
    struct iovec spans[];
};

/* The payload lasts until the next link_receive or link_wait. */
struct answer {
    struct reply reply;
    char *payload;
    size_t payload_bytes;
};

struct link {
    int socket; /* -1 while there is none */
    bool spins;
    uint64_t last_id;
    TAILQ_HEAD(exchanges, exchange) unsent, awaited;
    char *inbox;
    size_t capacity, start, end; /* of the inbox, and of the unread bytes in it */
    struct error fault;          /* once set, the link is of no use until link_reset */
};

void link_init(struct link *link);

/* Forgets all traffic. The socket is for the caller to close. */
void link_reset(struct link *link);

/* Gives the request an id and queues it. The payload's memory must last until the reply. Returns
 * NULL, with the fault set, if memory ran out. */
struct exchange *link_post(struct link *link, struct request *request, const struct iovec *payload,
                           int span_count);

/* Sends as much as the socket takes. */
void link_send(struct link *link);

/* Reads once, and returns whether anything came. */
bool link_receive(struct link *link);

/* poll, for one descriptor; but with `spins` it keeps the core awake for a while. */
int poll_eagerly(struct pollfd *watched, bool spins, int milliseconds);

/* Returns once something has been read or could be sent. */
void link_wait(struct link *link);

/* The next exchange whose reply has been read, for the caller to free, or NULL. */
struct exchange *link_next(struct link *link, struct answer *answer);

static inline bool link_has_unsent(const struct link *link)
{
    return !TAILQ_EMPTY(&link->unsent);
}

#endif
