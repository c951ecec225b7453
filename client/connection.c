#include "client/connection.h"

#include "client/fork.h"
#include "client/growable.h"
#include "proto/names.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/socket.h>

/* ---- The descriptor to poll ---- */

static void poller_watch(gpula *g, uint32_t events)
{
    int change = g->poller.socket_events ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;

    if (g->poller.epoll < 0 || g->link.socket < 0 || events == g->poller.socket_events)
        return;
    if (!epoll_ctl(g->poller.epoll, events ? change : EPOLL_CTL_DEL, g->link.socket,
                   &(struct epoll_event){ .events = events }))
        g->poller.socket_events = events;
    else
        error_set(&g->link.fault, GPULA_ENOMEM, "cannot poll the socket: %s", strerror(errno));
}

static void poller_ring(struct poller *poller, bool ringing)
{
    eventfd_t rings;

    if (poller->epoll < 0 || poller->ringing == ringing)
        return;
    if (ringing)
        eventfd_write(poller->bell, 1);
    else
        eventfd_read(poller->bell, &rings);
    poller->ringing = ringing;
}

static void poller_close(struct poller *poller)
{
    fork_safe_close(&poller->epoll);
    fork_safe_close(&poller->bell);
    *poller = (struct poller){ .epoll = -1, .bell = -1 };
}

static int poller_open(struct poller *poller, bool spins, struct error *error)
{
    bool opened;

    poller->spins = spins;
    fork_lock();
    opened = (poller->epoll = epoll_create1(EPOLL_CLOEXEC)) >= 0 &&
             (poller->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) >= 0 &&
             !epoll_ctl(poller->epoll, EPOLL_CTL_ADD, poller->bell,
                        &(struct epoll_event){ .events = EPOLLIN });
    fork_unlock();
    if (opened)
        return 0;
    error_set(error, GPULA_ENOMEM, "cannot make a descriptor to poll: %s", strerror(errno));
    poller_close(poller);
    return error->status;
}

int gpula_fd(gpula *g)
{
    if (!connection_enter(g))
        return GPULA_EINVAL;
    if (g->poller.epoll < 0 && poller_open(&g->poller, g->link.spins, &g->error))
        return g->error.status;
    connection_advance(g);
    return g->poller.epoll;
}

int gpula_poll(const gpula *g, int milliseconds)
{
    if (!g || g->poller.epoll < 0)
        return GPULA_EINVAL;
    return poll_eagerly(&(struct pollfd){ g->poller.epoll, POLLIN, 0 }, g->poller.spins,
                        milliseconds) > 0;
}

/* ---- The socket's life ---- */

void connection_drop(gpula *g, int status, const char *cause)
{
    struct error error;

    error_set(&error, status, "%s", cause); /* which may be the link's own */
    poller_watch(g, 0);
    g->poller.socket_events = 0;
    fork_safe_close(&g->link.socket);
    link_reset(&g->link);
    g->first_object = g->next_object = 0;
    for (struct buffer *b = LIST_FIRST(&g->buffers); b; b = LIST_NEXT(b, entry))
        b->registered = false;
    ring_clear(g);
    tray_clear(g);
    calls_fail(g, &error);
    poller_ring(&g->poller, g->calls.unannounced);
}

bool connection_enter(gpula *g)
{
    if (g && g->forked) {
        g->forked = false;
        poller_close(&g->poller);
        copy_pool_forget(g->ring.copiers);
        g->ring.copiers = NULL;
        connection_drop(g, GPULA_ESTALE, "the call was started before this process was forked");
    }
    return g;
}

static int connection_open(gpula *g)
{
    int room = (int)MIB; /* so that inline arrays leave in one sendmsg, if the system allows it */
    struct error error;
    uint64_t random;

    if (!*g->dial.address.sun_path)
        return error_set(&g->error, GPULA_EUNREACHABLE, "gpula_connect found no socket to use");
    fork_lock();
    g->link.socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    fork_unlock();
    if (g->link.socket < 0 || getrandom(&random, sizeof random, 0) != sizeof random) {
        error_set(&error, GPULA_EUNREACHABLE, "cannot make a socket: %s", strerror(errno));
    } else if (!dial_connect(&g->dial, g->link.socket, &error)) {
        setsockopt(g->link.socket, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
        g->first_object = g->next_object = (random >> 2) + 1;
        return 0;
    }
    fork_safe_close(&g->link.socket);
    g->error = error;
    return error.status;
}

int connection_ensure(gpula *g)
{
    bool more;

    /* If the daemon left while we were idle, find out now, when it costs the program no call. */
    do {
        more = link_receive(&g->link);
        connection_advance(g);
    } while (more && TAILQ_EMPTY(&g->calls.unfinished));
    return g->link.socket < 0 ? connection_open(g) : 0;
}

void connection_advance(gpula *g)
{
    struct exchange *exchange;
    struct answer answer;

    /* Each reply may free a slot of the ring, which is refilled before the next is looked at. */
    for (calls_feed(g); (exchange = link_next(&g->link, &answer)); calls_feed(g)) {
        if (exchange->call)
            call_answered(g, exchange, &answer);
        free(exchange);
    }
    poller_watch(g, link_has_unsent(&g->link) ? EPOLLIN | EPOLLOUT : EPOLLIN);
    if (g->link.fault.status)
        connection_drop(g, g->link.fault.status, g->link.fault.message);
    poller_ring(&g->poller, g->calls.unannounced);
}

/* ---- The handle ---- */

int gpula_connect(const gpula_connect_options *options, gpula **g)
{
    gpula_connect_options ours = { 0 };
    gpula *made;

    if (!g)
        return GPULA_EINVAL;
    *g = NULL;
    made = calloc(1, sizeof *made);
    if (!made)
        return GPULA_ENOMEM;
    link_init(&made->link);
    calls_init(&made->calls);
    made->poller = (struct poller){ .epoll = -1, .bell = -1 };
    if (fork_watch(made)) {
        free(made);
        return GPULA_ENOMEM;
    }
    *g = made;
    if ((options && growable_import(&ours, sizeof ours, options, "the connect options",
                                    "sizeof(gpula_connect_options)", &made->error)) ||
        dial_init(&made->dial, &ours, &made->error))
        return made->error.status;
    return connection_open(made);
}

void gpula_close(gpula *g)
{
    if (!connection_enter(g))
        return;
    connection_drop(g, GPULA_CANCELLED, "the connection was closed");
    calls_fini(&g->calls);
    while (!LIST_EMPTY(&g->buffers))
        buffer_free(g, LIST_FIRST(&g->buffers));
    copy_pool_free(g->ring.copiers);
    poller_close(&g->poller);
    dial_fini(&g->dial);
    fork_unwatch(g);
    free(g);
}

const char *gpula_message(const gpula *g)
{
    return g ? g->error.message : "there is no connection: it is NULL, or memory ran out";
}

const char *gpula_status_name(int status)
{
    const char *name = name_of(status_names, status);

    return name ? name : "unknown";
}

const char *gpula_version(void)
{
    return PACKAGE_VERSION;
}
