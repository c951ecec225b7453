#include "client/link.h"

#include "client/copy.h"

#include <errno.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define LEAST_INBOX (64 * KIB)

/* Waking from a long sleep can cost 200 us, so with cores to spare we first spin, and then doze in
 * naps too short for the core to go into a deep sleep. */
#define SPIN_SECONDS 1e-3
#define DOZE_SECONDS 50e-3
#define SPIN_CORES 8

void link_init(struct link *link)
{
    *link = (struct link){ .socket = -1, .spins = usable_cores() >= SPIN_CORES };
    TAILQ_INIT(&link->unsent);
    TAILQ_INIT(&link->awaited);
}

void link_reset(struct link *link)
{
    TAILQ_CONCAT(&link->awaited, &link->unsent, entry);
    for (struct exchange *exchange = TAILQ_FIRST(&link->awaited), *next; exchange;
         exchange = next) {
        next = TAILQ_NEXT(exchange, entry);
        free(exchange->head.bytes);
        free(exchange);
    }
    free(link->inbox);
    link_init(link);
}

static void link_fail(struct link *link, int status, const char *cause)
{
    if (!link->fault.status)
        error_set(&link->fault, status, "lost the connection to gpulad: %s", cause);
}

/* ---- Out ---- */

struct exchange *link_post(struct link *link, struct request *request, const struct iovec *payload,
                           int span_count)
{
    struct exchange *exchange = malloc(sizeof *exchange + (span_count + 1) * sizeof *payload);
    struct frame_head head;
    size_t payload_bytes = 0;

    request->id = ++link->last_id;
    for (int i = 0; i < span_count; i++)
        payload_bytes += payload[i].iov_len;
    if (!exchange || request_encode(request, payload_bytes, &head)) {
        free(exchange);
        link_fail(link, GPULA_ENOMEM, "out of memory for a request");
        return NULL;
    }
    *exchange = (struct exchange){ .id = request->id,
                                   .op = request->op,
                                   .head = head,
                                   .descriptor = -1,
                                   .span_count = span_count + 1 };
    exchange->spans[0] = (struct iovec){ head.bytes, head.size };
    for (int i = 0; i < span_count; i++)
        exchange->spans[i + 1] = payload[i];
    TAILQ_INSERT_TAIL(&link->unsent, exchange, entry);
    return exchange;
}

static ssize_t exchange_send(struct exchange *exchange, int socket)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = { .bytes = { 0 } };
    struct msghdr message = { .msg_iov = exchange->spans + exchange->spans_sent,
                              .msg_iovlen = exchange->span_count - exchange->spans_sent };

    if (exchange->descriptor >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.bytes + CMSG_LEN(0), &exchange->descriptor, sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}

/* Returns whether all of it has now gone. */
static bool exchange_advance(struct exchange *exchange, size_t sent)
{
    exchange->descriptor = -1; /* it went with the first byte */
    for (; exchange->spans_sent < exchange->span_count; exchange->spans_sent++) {
        struct iovec *span = &exchange->spans[exchange->spans_sent];

        if (sent < span->iov_len) {
            *span = (struct iovec){ (char *)span->iov_base + sent, span->iov_len - sent };
            return false;
        }
        sent -= span->iov_len;
    }
    return true;
}

void link_send(struct link *link)
{
    struct exchange *exchange;

    while (!link->fault.status && (exchange = TAILQ_FIRST(&link->unsent))) {
        ssize_t sent = exchange_send(exchange, link->socket);

        /* A daemon that has hung up may have said why, so that is left for reading to find. */
        if (sent < 0 && errno != EAGAIN && errno != EPIPE && errno != ECONNRESET)
            link_fail(link, GPULA_EUNREACHABLE, strerror(errno));
        if (sent < 0 || !exchange_advance(exchange, (size_t)sent))
            return;
        free(exchange->head.bytes);
        exchange->head.bytes = NULL;
        TAILQ_REMOVE(&link->unsent, exchange, entry);
        TAILQ_INSERT_TAIL(&link->awaited, exchange, entry);
    }
}

/* ---- In ---- */

/* The inbox grows only as bytes arrive, whatever length a frame claims. */
static bool inbox_make_room(struct link *link)
{
    size_t capacity = MAX(2 * link->capacity, LEAST_INBOX);
    char *inbox;

    if (link->start) {
        memmove(link->inbox, link->inbox + link->start, link->end - link->start);
        link->end -= link->start;
        link->start = 0;
    }
    if (link->end < link->capacity)
        return true;
    inbox = realloc(link->inbox, capacity);
    if (!inbox) {
        link_fail(link, GPULA_ENOMEM, "out of memory for a reply");
        return false;
    }
    link->inbox = inbox;
    link->capacity = capacity;
    return true;
}

bool link_receive(struct link *link)
{
    ssize_t got;

    if (link->socket < 0 || link->fault.status || !inbox_make_room(link))
        return false;
    got = recv(link->socket, link->inbox + link->end, link->capacity - link->end, MSG_DONTWAIT);
    if (got > 0)
        link->end += (size_t)got;
    else if (!got || errno == ECONNRESET)
        link_fail(link, GPULA_EUNREACHABLE, "it hung up");
    else if (errno != EAGAIN)
        link_fail(link, GPULA_EUNREACHABLE, strerror(errno));
    return got > 0;
}

int poll_eagerly(struct pollfd *watched, bool spins, int milliseconds)
{
    const struct timespec nap = { .tv_nsec = 50000 }, none = { 0 };
    double eager = milliseconds < 0 ? DOZE_SECONDS : MIN(DOZE_SECONDS, 1e-3 * milliseconds);
    double began = now_seconds(), waited = 0;

    /* Unlike recv, poll takes no lock that the daemon needs in order to write. */
    while (spins && waited < eager) {
        int ready = ppoll(watched, 1, waited < SPIN_SECONDS ? &none : &nap, NULL);

        if (ready)
            return ready;
        sched_yield(); /* the daemon may be waiting for this very core */
        waited = now_seconds() - began;
    }
    return poll(watched, 1, milliseconds < 0 ? -1 : MAX(milliseconds - (int)(1e3 * waited), 0));
}

void link_wait(struct link *link)
{
    struct pollfd watched = { .fd = link->socket,
                              .events = link_has_unsent(link) ? POLLIN | POLLOUT : POLLIN };
    int ready = poll_eagerly(&watched, link->spins, -1);

    if (ready < 0 && errno != EINTR)
        link_fail(link, GPULA_EUNREACHABLE, strerror(errno));
    else if (watched.revents & ~POLLOUT)
        link_receive(link);
}

static struct exchange *link_match(struct link *link, const struct reply *reply)
{
    struct exchange *exchange;

    /* The daemon limits the requests that it holds, so a match is near the front. */
    for (exchange = TAILQ_FIRST(&link->awaited); exchange; exchange = TAILQ_NEXT(exchange, entry))
        if (exchange->id == reply->id) {
            TAILQ_REMOVE(&link->awaited, exchange, entry);
            return exchange;
        }
    if (reply->report.status < 0)
        error_set(&link->fault, reply->report.status, "gpulad refused the connection: %s",
                  reply->report.message);
    else
        link_fail(link, GPULA_EPROTOCOL, "it answered a request that we never made");
    return NULL;
}

struct exchange *link_next(struct link *link, struct answer *answer)
{
    size_t unread = link->end - link->start;
    struct frame_prefix prefix;
    char *frame;

    if (link->fault.status || unread < sizeof prefix)
        return NULL;
    frame = link->inbox + link->start;
    memcpy(&prefix, frame, sizeof prefix);
    if (frame_check(&prefix, &link->fault) ||
        unread < frame_payload_offset(&prefix) + prefix.payload_bytes ||
        reply_decode(frame + sizeof prefix, prefix.header_bytes, &answer->reply, &link->fault))
        return NULL;
    answer->payload = frame + frame_payload_offset(&prefix);
    answer->payload_bytes = prefix.payload_bytes;
    link->start += frame_payload_offset(&prefix) + prefix.payload_bytes;
    if (answer->reply.report.status == GPULA_EDEVICE_LOST) {
        /* The daemon is exiting, so the next call must not be sent to it. */
        error_set(&link->fault, GPULA_EDEVICE_LOST, "%s", answer->reply.report.message);
        return NULL;
    }
    return link_match(link, &answer->reply);
}
