/* Starting calls, and waiting for them. */
#include "client/connection.h"
#include "client/growable.h"
#include "proto/fields.h"
#include "proto/names.h"
#include "proto/signatures.h"

#include <inttypes.h>

/* Gives a call's outcome to the program, and returns its status. */
static int conclude(gpula *g, gpula_report *ours, const struct error *failure, gpula_report *theirs)
{
    if (failure->status) {
        ours->status = failure->status;
        report_mark_unmeasured(ours);
        memcpy(ours->message, failure->message, sizeof ours->message);
    }
    if (ours->status)
        error_set(&g->error, ours->status, "%s",
                  *ours->message ? ours->message : gpula_status_name(ours->status));
    if (theirs)
        growable_export(theirs, ours, sizeof *ours);
    return ours->status;
}

static int op_check(gpula_op op, struct error *error)
{
    if ((unsigned)op >= OP_COUNT)
        return error_set(error, GPULA_EUNSUPPORTED, "there is no operation number %d", op);
    if (op >= GPULA_OP_CANCEL && op <= GPULA_OP_READ)
        return error_set(error, GPULA_EINVAL, "only the library itself sends %s",
                         name_of(op_names, op));
    return 0;
}

static void call_queue(gpula *g, struct call *call)
{
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++) /* the ids, for the next call to use at once */
        if (call->outputs[i].array.place == GPULA_RESIDENT)
            growable_export(call->outputs[i].theirs, &call->outputs[i].array, sizeof(gpula_array));
    for (int i = 0; i < call->unregistered_count; i++)
        buffer_register(g, call->unregistered[i], call);
    TAILQ_INSERT_TAIL(&g->calls.queued, call, turn);
}

/* NULL, with g->error set, if the call is refused. */
static struct call *call_start(gpula *g, const gpula_request *request)
{
    struct call *call;

    if (op_check(request->op, &g->error) || connection_ensure(g) ||
        !(call = call_new(g, request->op, &g->error)))
        return NULL;
    if (call_plan(g, call, request, &g->error)) {
        call_free(g, call);
        return NULL;
    }
    call_queue(g, call);
    connection_advance(g);
    return call;
}

int gpula_start(gpula *g, const gpula_request *request, gpula_ticket *ticket)
{
    struct call *call;

    if (!connection_enter(g))
        return GPULA_EINVAL;
    if (!request || !ticket)
        return error_set(&g->error, GPULA_EINVAL, "the request or its ticket is NULL");
    if (request->report &&
        growable_check(request->report, "the report", "gpula_empty_report()", &g->error))
        return g->error.status;
    call = call_start(g, request);
    if (!call)
        return conclude(g, &(gpula_report){ 0 }, &g->error, request->report);
    *ticket = call->ticket;
    return 0;
}

static void call_announce(gpula *g, struct call *call)
{
    if (!call->announced)
        g->calls.unannounced--;
    call->announced = true;
}

/* Whether a later call of the list writes the same resident array, and so decides its fate. */
static bool written_later(const struct call_list *list, gpula_ticket ticket,
                          const struct operand *resident)
{
    for (const struct call *call = TAILQ_FIRST(list); call; call = TAILQ_NEXT(call, entry))
        for (int i = 0; call->ticket > ticket && i < GPULA_MAX_OUTPUTS; i++)
            if (call->outputs[i].array.place == GPULA_RESIDENT &&
                call->request.out[i].array.object == resident->array.object &&
                !strcmp(call->request.out[i].name, resident->name))
                return true;
    return false;
}

/* Now that the program knows, arrays that the call failed to replace get their old values. */
static void call_restore_outputs(gpula *g, const struct call *call)
{
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++) {
        struct operand resident;

        if (call->outputs[i].array.place != GPULA_RESIDENT || call->outputs[i].result.type)
            continue;
        resident = call->request.out[i];
        resident.array = temporary(resident.array.object).array;
        if (!written_later(&g->calls.unfinished, call->ticket, &resident) &&
            !written_later(&g->calls.finished, call->ticket, &resident))
            call_detach(g, GPULA_OP_RESTORE, &resident);
    }
}

int call_retire(gpula *g, struct call *call)
{
    int status;

    while (call->state != CALL_DONE) {
        link_wait(&g->link);
        connection_advance(g);
    }
    call_announce(g, call);
    call_restore_outputs(g, call);
    if (!call->failure.status)
        results_deliver(call);
    call->report.transfer_seconds += call->moving_seconds;
    status = conclude(g, &call->report, &call->failure, call->their_report);
    call_free(g, call);
    connection_advance(g);
    return status;
}

static struct call *ticket_find(gpula *g, gpula_ticket ticket)
{
    struct call *call = connection_enter(g) ? call_find(g, ticket) : NULL;

    if (g && !call)
        error_set(&g->error, GPULA_EINVAL, "no call has the ticket %" PRIu64, ticket);
    return call;
}

int gpula_wait(gpula *g, gpula_ticket ticket)
{
    struct call *call = ticket_find(g, ticket);

    return call ? call_retire(g, call) : GPULA_EINVAL;
}

int gpula_call(gpula *g, const gpula_request *request)
{
    gpula_ticket ticket = 0;
    int rc = gpula_start(g, request, &ticket);

    return rc ? rc : gpula_wait(g, ticket);
}

int gpula_ready(gpula *g, gpula_ticket ticket)
{
    struct call *call;

    if (!connection_enter(g))
        return 1;
    link_receive(&g->link);
    connection_advance(g);
    call = call_find(g, ticket);
    if (call && call->state == CALL_DONE) {
        call_announce(g, call);
        connection_advance(g); /* to silence the descriptor */
    }
    return !call || call->state == CALL_DONE;
}

int gpula_progress(gpula *g, gpula_ticket ticket, int64_t *steps, double *residual)
{
    struct call *call = ticket_find(g, ticket);
    bool answered;

    if (!call)
        return GPULA_EINVAL;
    if (!steps || !residual)
        return error_set(&g->error, GPULA_EINVAL, "the steps or the residual is NULL");
    link_receive(&g->link);
    connection_advance(g);
    if (call->state == CALL_RUNNING && !call->asking) {
        call->asking = call_post(
            g, call, &(struct request){ .op = GPULA_OP_PROGRESS, .target = call->request.id });
        connection_advance(g);
    }
    answered = call->state > CALL_RUNNING;
    *steps = answered ? call->report.iterations : call->steps;
    *residual = answered ? call->report.residual : call->residual;
    return 0;
}

int gpula_cancel(gpula *g, gpula_ticket ticket)
{
    struct call *call = ticket_find(g, ticket);

    if (!call)
        return GPULA_EINVAL;
    /* Neither way waits its turn behind other calls' pieces. */
    if (call->state == CALL_QUEUED)
        call_abandon(g, call, GPULA_CANCELLED, "cancelled before it began");
    else if (call->state == CALL_RUNNING)
        link_post(&g->link, &(struct request){ .op = GPULA_OP_CANCEL, .target = call->request.id },
                  NULL, 0);
    connection_advance(g);
    return 0;
}

int gpula_abort(gpula *g, uint64_t job)
{
    struct call *call;

    if (!connection_enter(g))
        return GPULA_EINVAL;
    if (connection_ensure(g) || !(call = call_new(g, GPULA_OP_ABORT, &g->error)))
        return g->error.status;
    call->request.target = job;
    call_queue(g, call);
    connection_advance(g);
    return call_retire(g, call);
}
