/* The daemon as a whole: it starts, accepts clients, keeps time and stops. Everything here belongs
 * to the loop thread, which runs libuv's default loop. */
#ifndef DAEMON_SERVER_H
#define DAEMON_SERVER_H

#include "daemon/listener.h"
#include "daemon/metrics.h"
#include "daemon/user.h"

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
    struct users users;
    struct connection *connections;
    struct job *waiting; /* for device memory */
    uint64_t requests, hung_job;
    struct tally tallies[OP_COUNT];
    double started, next_deadline; /* the deadline is 0 if no job has one */

    uv_poll_t arrivals;
    uv_signal_t signals[3];
    uv_timer_t accept_timer, idle_timer, deadline_timer, stop_timer, waiting_timer, upkeep_timer;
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

/* Advances every connection, once the caller has returned to the loop. */
void server_advance_soon(struct server *server);

void server_connections_changed(struct server *server);

#endif
