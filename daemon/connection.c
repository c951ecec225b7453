#include "daemon/connection.h"

#include "daemon/job.h"
#include "daemon/log.h"
#include "daemon/server.h"

#include <sys/socket.h>
#include <unistd.h>

#define READS_PER_TURN 2 /* a frame's head, and the rest of a modest payload */

static bool wants_requests(const struct connection *c)
{
    return c->state == CONNECTION_OPEN && c->job_count + c->writer.count < MAX_REQUESTS &&
           c->inline_bytes + c->writer.payload_bytes < MAX_INLINE_BYTES &&
           c->descriptors < MAX_HELD_DESCRIPTORS;
}

void connection_end(struct connection *c, enum connection_state state)
{
    c->state = MAX(c->state, state);
}

void connection_reply(struct connection *c, const struct reply *reply, char *payload, size_t bytes)
{
    /* A client that cannot be answered must not be left waiting. */
    if (writer_add(&c->writer, reply, payload, bytes))
        connection_end(c, CONNECTION_BROKEN);
}

static void refuse(struct connection *c, const struct error *error)
{
    struct reply reply = { .report.status = error->status };

    log_line(LOG_WARNING, "closing a connection of user %u: %s", c->user->uid, error->message);
    memcpy(reply.report.message, error->message, sizeof error->message);
    connection_reply(c, &reply, NULL, 0);
    connection_end(c, CONNECTION_DRAINING);
}

/* Returns false if there was no whole frame. */
static bool take_request(struct connection *c)
{
    struct frame frame;
    struct error error;
    int rc = reader_take(&c->reader, &frame, &error);

    if (rc < 0 || (rc > 0 && job_admit(c, &frame, &error)))
        refuse(c, &error);
    return rc > 0;
}

static void start_jobs(struct connection *c)
{
    do {
        while (c->ready)
            job_start_next(c);
    } while (wants_requests(c) && take_request(c));
}

static void on_closed(uv_handle_t *poll)
{
    struct connection *c = poll->data;
    struct server *server = c->server;

    close(c->socket); /* any sooner, uv_close would stop the polling of the number's next owner */
    slots_fini(&c->slots);
    DL_DELETE(server->connections, c);
    user_give_back(c->user, CONNECTIONS, c->admitted);
    user_give_back(c->user, REQUEST_MEMORY, c->memory_counted);
    free(c);
    server_connections_changed(server);
}

void connection_cancel_jobs(struct connection *c)
{
    struct job *job, *next;

    DL_FOREACH_SAFE2 (c->jobs, job, next, younger)
        job_interrupt(job, GPULA_CANCELLED);
}

static void close_socket(struct connection *c)
{
    c->state = CONNECTION_CLOSED;
    uv_poll_stop(&c->poll);
    shutdown(c->socket, SHUT_RDWR);
    reader_fini(&c->reader);
    connection_cancel_jobs(c);
}

static void on_event(uv_poll_t *poll, int status, int events)
{
    struct connection *c = poll->data;
    enum reading reading = events & UV_READABLE ? READ_SOME : READ_ALL;

    mailbox_expect_more(&c->server->mailbox);
    for (int i = 0; i < READS_PER_TURN && reading == READ_SOME && wants_requests(c); i++) {
        reading = reader_receive(&c->reader, c->socket);
        start_jobs(c);
    }
    if (status < 0 || reading == READ_END || (events & UV_DISCONNECT))
        connection_end(c, CONNECTION_BROKEN);
    connection_advance(c);
}

/* A client that is not being read must still be missed when it goes. */
static void watch(struct connection *c)
{
    int events =
        (wants_requests(c) ? UV_READABLE : UV_DISCONNECT) | (c->writer.count ? UV_WRITABLE : 0);

    if (events != c->events)
        uv_poll_start(&c->poll, events, on_event);
    c->events = events;
}

/* Each connection is bounded, but a user may have many. The one that goes over the quota ends. */
static void count_memory(struct connection *c)
{
    size_t held = c->reader.payload_read + c->inline_bytes + c->writer.payload_bytes +
                  c->job_count * sizeof(struct job) + c->slots.objects * sizeof(struct slot);
    struct error error;

    if (held <= c->memory_counted) {
        user_give_back(c->user, REQUEST_MEMORY, c->memory_counted - held);
    } else if (user_take(c->user, REQUEST_MEMORY, held - c->memory_counted, &error)) {
        refuse(c, &error);
        writer_flush(&c->writer, c->socket);
        connection_end(c, CONNECTION_BROKEN);
        return;
    }
    c->memory_counted = held;
}

/* Jobs start before replies go, since a device should not wait for a system call. */
static void exchange(struct connection *c)
{
    bool was_full;

    do {
        start_jobs(c);
        was_full = !wants_requests(c);
        if (!writer_flush(&c->writer, c->socket))
            connection_end(c, CONNECTION_BROKEN);
    } while (was_full && wants_requests(c));
    if (c->state == CONNECTION_DRAINING && !c->jobs && !c->writer.count)
        connection_end(c, CONNECTION_BROKEN);
}

void connection_advance(struct connection *c)
{
    if (c->state < CONNECTION_BROKEN)
        exchange(c);
    if (c->state < CONNECTION_BROKEN)
        count_memory(c);
    if (c->state < CONNECTION_BROKEN) {
        watch(c);
        return;
    }
    if (c->state == CONNECTION_BROKEN)
        close_socket(c);
    start_jobs(c);
    writer_fini(&c->writer);
    if (!c->jobs && !uv_is_closing((uv_handle_t *)&c->poll))
        uv_close((uv_handle_t *)&c->poll, on_closed);
}

void connection_open(struct server *server, int socket)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    bool known = getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
    struct user *user = known ? users_get(&server->users, peer.uid) : NULL;
    struct connection *c = user ? calloc(1, sizeof *c) : NULL;
    struct error error;

    if (!c || uv_poll_init(uv_default_loop(), &c->poll, socket)) {
        log_line(LOG_WARNING, "dropped a new connection for lack of memory");
        close(socket);
        free(c);
        return;
    }
    c->server = server;
    c->user = user;
    c->pid = peer.pid;
    c->socket = socket;
    c->poll.data = c;
    DL_APPEND(server->connections, c);
    c->admitted = !user_take(user, CONNECTIONS, 1, &error);
    if (!c->admitted)
        refuse(c, &error);
    server_connections_changed(server);
    connection_advance(c);
}
