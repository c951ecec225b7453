#include "daemon/server.h"

#include "daemon/catalog.h"
#include "daemon/job.h"
#include "daemon/log.h"
#include "daemon/upkeep.h"

#include <errno.h>
#include <sys/resource.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#define ACCEPT_PAUSE_MS 100

static void init_timer(struct server *server, uv_timer_t *timer)
{
    uv_timer_init(uv_default_loop(), timer);
    timer->data = server;
}

/* Rounds up, and keeps absurd times within libuv's range. */
static void start_timer(uv_timer_t *timer, uv_timer_cb callback, double seconds)
{
    uv_update_time(timer->loop);
    uv_timer_start(timer, callback, (uint64_t)MIN(MAX(seconds, 0) * 1e3, 1e15) + 1, 0);
}

/* ---- Arrivals ---- */

static void on_arrival(uv_poll_t *arrivals, int status, int events);

static void on_accept_timer(uv_timer_t *timer)
{
    struct server *server = timer->data;

    uv_poll_start(&server->arrivals, UV_READABLE, on_arrival);
}

static void accept_client(struct server *server)
{
    int socket = accept4(server->listener.socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

    if (socket >= 0) {
        connection_open(server, socket);
    } else if (errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
        /* The client stays in the backlog, so without a pause the loop would spin. */
        log_line(LOG_WARNING, "cannot accept a client for now: %s", strerror(errno));
        uv_poll_stop(&server->arrivals);
        uv_timer_start(&server->accept_timer, on_accept_timer, ACCEPT_PAUSE_MS, 0);
    }
}

static void on_arrival(uv_poll_t *arrivals, int status, int events)
{
    (void)status, (void)events;
    accept_client(arrivals->data);
}

/* ---- Deadlines ---- */

static void on_deadline(uv_timer_t *timer)
{
    struct server *server = timer->data;
    double now = now_seconds();
    struct job *job, *next;

    server->next_deadline = 0;
    for (struct connection *c = server->connections; c; c = c->next) {
        DL_FOREACH_SAFE2 (c->jobs, job, next, younger)
            if (job->deadline > now)
                server_watch_deadline(server, job->deadline);
            else if (job->deadline)
                job_interrupt(job, GPULA_TIMED_OUT);
        connection_advance(c);
    }
}

void server_watch_deadline(struct server *server, double deadline)
{
    if (server->next_deadline && server->next_deadline <= deadline)
        return;
    server->next_deadline = deadline;
    start_timer(&server->deadline_timer, on_deadline, deadline - now_seconds());
}

void server_advance_soon(struct server *server)
{
    server_watch_deadline(server, now_seconds());
}

/* ---- Stopping ---- */

static void on_stop_timer(uv_timer_t *timer);

static void next_phase(struct server *server)
{
    if (server->phase == CLOSING) /* a worker is in a library call, which nothing interrupts */
        _exit(EXIT_SUCCESS);
    server->phase++;
    for (struct connection *c = server->connections; c; c = c->next) {
        if (server->phase == CANCELLING)
            connection_cancel_jobs(c);
        connection_end(c, server->phase == CLOSING ? CONNECTION_BROKEN : CONNECTION_DRAINING);
        connection_advance(c);
    }
    start_timer(&server->stop_timer, on_stop_timer,
                server->phase == FINISHING ? server->settings->drain_time : STOP_FLUSH_SECONDS);
    server_connections_changed(server);
}

static void on_stop_timer(uv_timer_t *timer)
{
    next_phase(timer->data);
}

/* The connections are left to a timer, since one of them may be the caller. */
void server_stop(struct server *server, const char *reason)
{
    if (server->listener.socket < 0)
        return;
    log_line(LOG_INFO, "stopping: %s", reason);
    sd_notify(0, "STOPPING=1");
    uv_poll_stop(&server->arrivals);
    uv_timer_stop(&server->accept_timer);
    listener_close(&server->listener);
    uv_timer_start(&server->stop_timer, on_stop_timer, 0, 0);
}

/* Each further signal cuts one wait short. */
static void on_signal(uv_signal_t *handle, int signal)
{
    struct server *server = handle->data;

    if (server->phase == SERVING)
        server_stop(server, signal == SIGINT ? "SIGINT" : signal == SIGHUP ? "SIGHUP" : "SIGTERM");
    else
        next_phase(server);
}

static void on_idle(uv_timer_t *timer)
{
    struct server *server = timer->data;

    if (server->listener.socket >= 0)
        accept_client(server); /* who may have come this very moment */
    if (!server->connections)
        server_stop(server, "idle");
}

void server_connections_changed(struct server *server)
{
    uv_timer_stop(&server->idle_timer);
    if (server->connections)
        return;
    if (server->phase != SERVING)
        uv_stop(uv_default_loop());
    else if (server->settings->idle_exit && !catalog_size(&server->users))
        start_timer(&server->idle_timer, on_idle, server->settings->idle_exit);
}

void server_abandon(struct server *server, const struct error *error)
{
    log_line(LOG_ERR, "exiting, since a device is lost: %s", error->message);
    listener_close(&server->listener); /* first, so that clients find the way clear to restart */
    for (struct connection *c = server->connections; c; c = c->next) {
        if (c->state == CONNECTION_CLOSED)
            continue;
        for (struct job *job = c->jobs; job; job = job->younger)
            job_refuse(job, error);
        for (size_t unsent = SIZE_MAX; c->writer.count < unsent;) {
            unsent = c->writer.count;
            writer_flush(&c->writer, c->socket);
        }
    }
    _exit(EXIT_FAILURE); /* exit handlers might wait for the device */
}

/* ---- Life ---- */

static void raise_descriptor_limit(void)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static int init_handles(struct server *server, uv_loop_t *loop)
{
    static const int signals[ARRAY_LEN(server->signals)] = { SIGTERM, SIGINT, SIGHUP };
    int rc;

    init_timer(server, &server->accept_timer);
    init_timer(server, &server->idle_timer);
    init_timer(server, &server->deadline_timer);
    init_timer(server, &server->stop_timer);
    init_timer(server, &server->waiting_timer);
    init_timer(server, &server->upkeep_timer);
    for (size_t i = 0; i < ARRAY_LEN(signals); i++) {
        server->signals[i].data = server;
        if ((rc = uv_signal_init(loop, &server->signals[i])) ||
            (rc = uv_signal_start(&server->signals[i], on_signal, signals[i])))
            return rc;
    }
    server->arrivals.data = server;
    if ((rc = uv_poll_init(loop, &server->arrivals, server->listener.socket)))
        return rc;
    return mailbox_init(&server->mailbox);
}

int server_init(struct server *server, const struct settings *settings, struct error *error)
{
    uv_loop_t *loop = uv_default_loop();
    int rc;

    server->settings = settings;
    server->started = now_seconds();
    raise_descriptor_limit();
    users_init(&server->users, settings, &server->devices);
    if (listener_open(&server->listener, settings->socket, settings->socket_mode, error))
        return error->status;
    if ((rc = loop ? init_handles(server, loop) : UV_EMFILE))
        return error_set(error, GPULA_ENOMEM, "cannot set up the event loop: %s", uv_strerror(rc));
    return devices_open(&server->devices, settings, &server->mailbox, error);
}

void server_run(struct server *server)
{
    log_line(LOG_INFO, "version %s is listening on %s", PACKAGE_VERSION,
             server->listener.address.sun_path);
    uv_poll_start(&server->arrivals, UV_READABLE, on_arrival);
    sd_notify(0, "READY=1");
    upkeep_start(server);
    server_connections_changed(server);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}

static void unref_handle(uv_handle_t *handle, void *context)
{
    (void)context;
    uv_unref(handle);
}

/* The last buffers need their device to be unpinned. The handles stay open to the end, so that a
 * late signal cannot turn a clean exit into a kill. */
void server_fini(struct server *server)
{
    uv_loop_t *loop = uv_default_loop();

    listener_close(&server->listener);
    catalog_clear(&server->users);
    if (!loop)
        return;
    uv_walk(loop, unref_handle, NULL);
    while (uv_run(loop, UV_RUN_DEFAULT))
        continue;
    devices_close(&server->devices);
    users_fini(&server->users);
}
