/* One client. All of this belongs to the loop thread. A connection outlives its socket until the
 * last of its jobs has ended, so a job can count on it, and on what its slots hold. */
#ifndef DAEMON_CONNECTION_H
#define DAEMON_CONNECTION_H

#include "daemon/reader.h"
#include "daemon/slot.h"
#include "daemon/writer.h"

#include <uv.h>

enum connection_state {
    CONNECTION_OPEN,
    CONNECTION_DRAINING, /* takes no more requests, and closes once it has answered the rest */
    CONNECTION_BROKEN,   /* to be closed at once */
    CONNECTION_CLOSED
};

struct connection {
    struct server *server;
    struct user *user;
    pid_t pid;
    enum connection_state state;
    int socket, events;
    uv_poll_t poll;
    struct reader reader;
    struct writer writer;

    struct slots slots;
    struct device *home; /* for new objects; NULL until there has been one */
    struct job *jobs;    /* all, oldest first */
    struct job *ready;   /* those whose turn has come */
    size_t job_count, inline_bytes, descriptors; /* held by the jobs */
    size_t memory_counted;                       /* against the user's quota */
    bool admitted;                               /* and so counted too */
    struct connection *prev, *next;
};

/* Takes the socket, even on failure. */
void connection_open(struct server *server, int socket);

/* Takes the payload, which is from malloc or NULL. */
void connection_reply(struct connection *c, const struct reply *reply, char *payload, size_t bytes);

void connection_cancel_jobs(struct connection *c);

/* Moves on to a later state, never back. */
void connection_end(struct connection *c, enum connection_state state);

/* Does all that can be done without waiting. Whatever changes a connection only leaves a mark, and
 * every event ends with this call, so nothing is freed under a caller's feet. */
void connection_advance(struct connection *c);

#endif
