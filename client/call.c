#include "client/call.h"

#include "client/connection.h"

#include <search.h>
#include <stdlib.h>

/* Uploads run ahead of the operations that use them only this far, so that a long pipeline of
 * large calls does not fill the device. */
#define UPLOAD_AHEAD (2 * GIB)

/* ---- Making and finding calls ---- */

void calls_init(struct calls *calls)
{
    *calls = (struct calls){ 0 };
    TAILQ_INIT(&calls->unfinished);
    TAILQ_INIT(&calls->finished);
    TAILQ_INIT(&calls->queued);
    TAILQ_INIT(&calls->fetching);
}

static void call_destroy(void *memory)
{
    struct call *call = memory;

    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        free(call->packed[i]);
    results_fini(call);
    free(call);
}

void calls_fini(struct calls *calls)
{
    tdestroy(calls->by_ticket, call_destroy);
}

static int ticket_compare(const void *a, const void *b)
{
    gpula_ticket left = *(const gpula_ticket *)a, right = *(const gpula_ticket *)b;

    return (left > right) - (left < right);
}

static struct call *call_make(gpula *g, gpula_op op, gpula_ticket ticket, struct error *error)
{
    struct call *call = malloc(sizeof *call);

    if (call) {
        memset(call, 0, offsetof(struct call, transfers));
        call->ticket = ticket;
        call->request.op = op;
    }
    if (!call || (ticket && !tsearch(call, &g->calls.by_ticket, ticket_compare))) {
        free(call);
        error_set(error, GPULA_ENOMEM, "out of memory for a call");
        return NULL;
    }
    TAILQ_INSERT_TAIL(&g->calls.unfinished, call, entry);
    return call;
}

struct call *call_new(gpula *g, gpula_op op, struct error *error)
{
    return call_make(g, op, ++g->calls.last_ticket, error);
}

struct call *call_find(gpula *g, gpula_ticket ticket)
{
    struct call **found = tfind(&ticket, &g->calls.by_ticket, ticket_compare);

    return found ? *found : NULL;
}

void call_free(gpula *g, struct call *call)
{
    struct call_list *list = call->state == CALL_DONE ? &g->calls.finished : &g->calls.unfinished;

    TAILQ_REMOVE(list, call, entry);
    if (call->ticket)
        tdelete(call, &g->calls.by_ticket, ticket_compare);
    call_destroy(call);
}

void call_detach(gpula *g, gpula_op op, const struct operand *resident)
{
    struct call *call = g->link.socket < 0 ? NULL : call_make(g, op, 0, &g->link.fault);

    if (call) {
        call->request.in[0] = *resident;
        TAILQ_INSERT_TAIL(&g->calls.queued, call, turn);
    }
}

/* ---- Ending them ---- */

static void call_leave_turn(gpula *g, struct call *call, enum call_state next)
{
    size_t change = (next == CALL_RUNNING) - (call->state == CALL_RUNNING); /* wraps, as -1 */

    g->calls.running += change;
    g->calls.running_bytes += change * (call->payload_bytes + call->reply_bytes);
    if (call->state == CALL_QUEUED)
        TAILQ_REMOVE(&g->calls.queued, call, turn);
    else if (call->state == CALL_FETCHING)
        TAILQ_REMOVE(&g->calls.fetching, call, turn);
    call->state = next;
}

static void call_stop_clock(struct call *call)
{
    if (call->moving_since > 0)
        call->moving_seconds += now_seconds() - call->moving_since;
    call->moving_since = 0;
}

static void call_finish(gpula *g, struct call *call)
{
    if (!call->ticket) {
        call_free(g, call);
        return;
    }
    for (int i = 0; i < call->temporary_count && g->link.socket >= 0; i++)
        link_post(&g->link,
                  &(struct request){ .op = GPULA_OP_RM, .in = { temporary(call->temporaries[i]) } },
                  NULL, 0);
    call_stop_clock(call);
    call->state = CALL_DONE;
    TAILQ_REMOVE(&g->calls.unfinished, call, entry);
    TAILQ_INSERT_TAIL(&g->calls.finished, call, entry);
    g->calls.uploaded_bytes -= call->uploaded_bytes;
    g->calls.unannounced++;
}

void calls_fail(gpula *g, const struct error *error)
{
    for (struct call *call = TAILQ_FIRST(&g->calls.unfinished), *next; call; call = next) {
        next = TAILQ_NEXT(call, entry);
        if (!call->failure.status)
            call->failure = *error;
        call_leave_turn(g, call, CALL_DRAINING);
        call_finish(g, call);
    }
}

/* Later calls that read the outputs of a call that never ran must fail, not see older values. So
 * a request that is bound to fail takes its turn: a `get` of an object that was never made. */
static void call_spoil_outputs(gpula *g, struct call *call)
{
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++) {
        struct call *spoiler;

        if (call->outputs[i].array.place != GPULA_RESIDENT)
            continue;
        spoiler = call_make(g, GPULA_OP_GET, 0, &g->link.fault);
        if (!spoiler)
            return;
        spoiler->request.in[0] = temporary(g->next_object++);
        spoiler->request.out[0] = call->request.out[i];
        TAILQ_INSERT_BEFORE(call, spoiler, turn);
    }
}

void call_abandon(gpula *g, struct call *call, int status, const char *cause)
{
    if (!call->failure.status)
        error_set(&call->failure, status, "%s", cause);
    if (call->state == CALL_QUEUED)
        call_spoil_outputs(g, call);
    call_leave_turn(g, call, CALL_DRAINING);
    if (!call->awaited)
        call_finish(g, call);
}

/* ---- Moving them on ---- */

static struct exchange *call_await(struct call *call, struct exchange *exchange)
{
    if (exchange) {
        exchange->call = call;
        call->awaited++;
    }
    return exchange;
}

struct exchange *call_post(gpula *g, struct call *call, struct request *request)
{
    return call_await(call, link_post(&g->link, request, NULL, 0));
}

/* The operation goes only once every piece is known to have arrived: it must never run on half an
 * array. Returns whether the call has left the queue. */
static bool call_feed_queued(gpula *g, struct call *call)
{
    if (g->calls.running >= WINDOW_REQUESTS || g->calls.running_bytes >= WINDOW_BYTES)
        return false;
    if (call->transfer_count && !call->uploaded_bytes && g->calls.uploaded_bytes > UPLOAD_AHEAD)
        return false;
    if (!stream_feed(g, call) || call->awaited)
        return call->state != CALL_QUEUED;
    tray_load(g, call);
    if (call->awaited)
        return false;
    call_stop_clock(call);
    call_leave_turn(g, call, CALL_RUNNING);
    call_await(call, link_post(&g->link, &call->request, call->payload, call->payload_spans));
    return true;
}

static bool call_feed_fetching(gpula *g, struct call *call)
{
    if (stream_feed(g, call))
        call_leave_turn(g, call, CALL_DRAINING);
    return call->state != CALL_FETCHING;
}

void calls_feed(gpula *g)
{
    struct call *call;

    while ((call = TAILQ_FIRST(&g->calls.fetching)) && call_feed_fetching(g, call))
        continue;
    while ((call = TAILQ_FIRST(&g->calls.queued)) && call_feed_queued(g, call))
        continue;
    link_send(&g->link);
}

static void operation_answered(gpula *g, struct call *call, const struct answer *answer)
{
    struct answer unloaded = tray_unload(g, call, answer);

    call_leave_turn(g, call, CALL_DRAINING);
    call->report = answer->reply.report;
    call->transfer_count = call->transfers_posted = 0;
    if (call->report.status >= 0 && !results_accept(call, &unloaded, &call->failure) &&
        call->transfer_count) {
        call->state = CALL_FETCHING;
        TAILQ_INSERT_TAIL(&g->calls.fetching, call, turn);
    }
}

void call_answered(gpula *g, const struct exchange *exchange, const struct answer *answer)
{
    const gpula_report *report = &answer->reply.report;
    struct call *call = exchange->call;

    if (exchange == call->asking) {
        call->asking = NULL;
        call->steps = report->iterations;
        call->residual = report->residual;
    } else if (call->state == CALL_RUNNING) {
        operation_answered(g, call, answer);
    } else if (report->status) {
        buffer_refused(g, exchange->buffer);
        if (!g->tray.buffer || exchange->buffer != g->tray.buffer->id) /* no call needs the tray */
            call_abandon(g, call, report->status, report->message);
    }
    if (exchange->piece.transfer)
        stream_answered(g, exchange, answer);
    if (!--call->awaited && call->state == CALL_DRAINING)
        call_finish(g, call);
}
