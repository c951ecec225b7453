/* Replies on their way out of a socket. */
#ifndef DAEMON_WRITER_H
#define DAEMON_WRITER_H

#include "proto/message.h"

/* Start from zeros. */
struct writer {
    struct parcel *parcels;
    size_t sent;                 /* of the first parcel */
    size_t count, payload_bytes; /* of all parcels */
};

/* Takes the payload, which is from malloc or NULL, even on failure. Returns 0 or GPULA_ENOMEM. */
int writer_add(struct writer *writer, const struct reply *reply, char *payload, size_t bytes);

/* Sends what the socket will take now. Returns false if the peer is gone. */
bool writer_flush(struct writer *writer, int socket);

/* Drops what is unsent, and leaves the writer empty. */
void writer_fini(struct writer *writer);

#endif
