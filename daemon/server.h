/* The daemon as a whole: it starts, accepts clients, keeps time and stops. Everything here belongs
 * to the loop thread, which runs libuv's default loop. */
#ifndef DAEMON_SERVER_H
#define DAEMON_SERVER_H

#include "daemon/listener.h"
#include "daemon/user.h"

struct settings {
    const char *socket;                   /* NULL for the user's default */
    const char *devices[MAX_DEVICES + 1]; /* ends with NULL */
    double idle_exit;                     /* seconds; 0 for never */
};

enum server_phase {
    SERVING,
    FINISHING,  /* jobs may run to their end */
    CANCELLING, /* replies may still go out */
    CLOSING
};

struct server {
    const struct settings *settings;
    enum server_phase phase;
    struct listener listener;
    struct devices devices;
    struct mailbox mailbox;
    struct user *users;
    struct connection *connections;
    size_t connection_count, mapped_bytes, mapped_limit;
    uint64_t requests;
    double started, next_deadline; /* the deadline is 0 if no job has one */

    uv_poll_t arrivals;
    uv_signal_t signals[2];
    uv_timer_t accept_timer, idle_timer, deadline_timer, stop_timer;
};

/* Start from zeros. Returns when the daemon is warm and listening. */
int server_init(struct server *server, const struct settings *settings, struct error *error);

/* Returns when the daemon has stopped and its last connection is gone. */
void server_run(struct server *server);

/* Also after server_init has failed. */
void server_fini(struct server *server);

/* Begins a clean stop, and logs the reason. */
void server_stop(struct server *server, const char *reason);

/* After a lost device, which only a new process can use again: fails every job and exits. */
_Noreturn void server_abandon(struct server *server, const struct error *error);

/* Makes sure that jobs are checked against their deadlines by this time. */
void server_watch_deadline(struct server *server, double deadline);

void server_connections_changed(struct server *server);

/* Of all users. */
size_t server_names(const struct server *server);

#endif
