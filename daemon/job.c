#include "daemon/job.h"

#include "daemon/buffer.h"
#include "daemon/call.h"
#include "daemon/chore.h"
#include "daemon/control.h"
#include "daemon/query.h"
#include "daemon/server.h"
#include "proto/fields.h"
#include "proto/names.h"

#include <inttypes.h>
#include <stdio.h>

/* ---- Admission ---- */

struct claim *job_claim_on(struct job *job, const struct slot *slot)
{
    for (size_t i = 0; i < job->claim_count; i++)
        if (job->claims[i].slot == slot)
            return &job->claims[i];
    return NULL;
}

int job_claim(struct job *job, const struct slot_key *key, bool writes, struct slot **slot)
{
    struct claim *claim;

    if (slots_get(&job->connection->slots, key, slot, &job->error))
        return job->error.status;
    claim = job_claim_on(job, *slot);
    if (!claim) {
        claim = &job->claims[job->claim_count++];
        *claim = (struct claim){ .slot = *slot, .job = job };
    }
    claim->writes |= writes;
    return 0;
}

int job_claim_operand(struct job *job, const struct operand *operand, bool writes,
                      struct slot **slot)
{
    struct slot_key key = { .id = operand->array.object, .kind = SLOT_OBJECT };

    if (operand->name[0]) {
        key = (struct slot_key){ .kind = SLOT_NAME };
        memcpy(key.name, operand->name, sizeof key.name - 1);
    }
    return job_claim(job, &key, writes, slot);
}

void job_unblock(struct job *job)
{
    if (!--job->blocked)
        DL_APPEND(job->connection->ready, job);
}

static int prepare(struct job *job)
{
    const struct request *request = &job->request;
    bool wants_descriptor = request->op == GPULA_OP_REGISTER;
    int rc = job_is_for_device(job) ? call_prepare(job) : control_prepare(job);

    if (!rc && job->had_descriptor != wants_descriptor)
        return error_set(&job->error, GPULA_EINVAL, "%s takes %s descriptor",
                         name_of(op_names, request->op), wants_descriptor ? "one" : "no");
    if (!rc && job_is_for_device(job) && request->options.timeout > 0) {
        job->deadline = job->arrived + request->options.timeout;
        server_watch_deadline(job->connection->server, job->deadline);
    }
    return rc;
}

int job_admit(struct connection *c, const struct frame *frame, struct error *error)
{
    struct job *job = calloc(1, sizeof *job);

    if (!job) {
        chore_free(frame->payload, frame->payload_bytes);
        chore_close(frame->descriptor);
        return error_set(error, GPULA_ENOMEM, "no memory for a request");
    }
    job->connection = c;
    job->arrived = now_seconds();
    job->payload = frame->payload;
    job->payload_bytes = frame->payload_bytes;
    job->descriptor = frame->descriptor;
    job->had_descriptor = frame->descriptor >= 0;
    if (!request_decode(frame->header, frame->header_bytes, &job->request, &job->error))
        prepare(job);
    else if (job_is_for_device(job))
        call_claim_objects(job); /* or later requests would take the old values for its results */
    if (job->error.status)
        job_refuse(job, &job->error);

    job->inline_bytes = job->payload_bytes + job->reply_bytes;
    c->inline_bytes += job->inline_bytes;
    c->descriptors += job->had_descriptor;
    c->job_count++;
    c->server->requests++;
    DL_APPEND2(c->jobs, job, older, younger);

    job->blocked = job->claim_count + 1; /* the extra one serves a job with no claims */
    for (size_t i = 0; i < job->claim_count; i++)
        claim_line_up(&job->claims[i]);
    job_unblock(job);
    return 0;
}

/* ---- The end ---- */

static struct reply bare_reply(const struct job *job, const struct error *error)
{
    struct reply reply = { .id = job->request.id, .op = job->request.op };

    reply.report.status = error->status;
    report_mark_unmeasured(&reply.report);
    if (error->status)
        memcpy(reply.report.message, error->message, sizeof error->message);
    return reply;
}

void job_refuse(struct job *job, const struct error *error)
{
    struct reply reply = bare_reply(job, error);

    if (!job->answered)
        connection_reply(job->connection, &reply, NULL, 0);
    job->answered = true;
}

static void send_reply(struct job *job, const struct reply *reply)
{
    connection_reply(job->connection, reply, job->reply_payload,
                     job->reply_payload ? job->reply_bytes : 0);
    job->reply_payload = NULL;
    job->answered = true;
}

/* Later requests that need the slot fail too, and quote the first cause. */
static void fail_slot(struct slot *slot, const struct job *job)
{
    const struct error *cause = &job->error;

    if (cause->status == GPULA_EDEPENDENCY)
        slot->failure = *cause;
    else
        error_set(&slot->failure, GPULA_EDEPENDENCY,
                  "an earlier %s (request %" PRIu64 ") failed: %s",
                  name_of(op_names, job->request.op), job->request.id, cause->message);
}

static void job_free(struct job *job)
{
    struct connection *c = job->connection;

    DL_DELETE2(c->jobs, job, older, younger);
    c->job_count--;
    c->inline_bytes -= job->inline_bytes;
    c->descriptors -= job->had_descriptor;
    call_release(job);
    buffer_free(job->buffer);
    chore_close(job->descriptor);
    chore_free(job->payload, job->payload_bytes);
    chore_free(job->reply_payload, job->reply_bytes);
    free(job);
}

static void finish(struct job *job)
{
    struct reply reply = bare_reply(job, &job->error);

    if (job->device)
        job->device->jobs--;
    if (job->device && !job->error.status)
        call_conclude(job, &reply);
    if (job->error.status == GPULA_EDEVICE_LOST)
        server_abandon(job->connection->server, &job->error);
    if (!job->answered)
        send_reply(job, &reply);

    for (struct claim *claim = job->claims; claim < job->claims + job->claim_count; claim++) {
        if (claim->writes && !claim->fulfilled && job->error.status)
            fail_slot(claim->slot, job);
        claim_release(&job->connection->slots, claim);
    }
    job_free(job);
}

void job_returned(struct job *job)
{
    struct connection *c = job->connection;

    finish(job);
    connection_advance(c);
}

static void note_interruption(struct job *job, int status)
{
    if (status == GPULA_TIMED_OUT)
        error_set(&job->error, status, "the timeout of %g s passed before the work began",
                  job->request.options.timeout);
    else
        error_set(&job->error, status, "cancelled before the work began");
}

void job_interrupt(struct job *job, int status)
{
    if (job->answered || !job_is_for_device(job) || atomic_load(&job->interruption))
        return;
    atomic_store(&job->interruption, status);
    if (!job->started) {
        note_interruption(job, status);
        job_refuse(job, &job->error);
    } else if (crew_withdraw(&job->device->crew, job)) {
        note_interruption(job, status);
        finish(job);
    }
}

/* ---- The work ---- */

static void submit(struct job *job, struct device *device)
{
    struct user *user = job->connection->user;

    job->device = device;
    device->jobs++;
    crew_submit(&device->crew,
                job->effort == LA_LONG ? &user->lanes[device->index].long_jobs
                                       : &user->lanes[device->index].short_jobs,
                job);
}

/* Returns true if the job has gone to another thread. */
static bool start(struct job *job)
{
    struct device *device;

    if (job_kind(job) == KIND_CONTROL)
        return control_start(job);
    if (job_kind(job) == KIND_QUERY) {
        query_answer(job);
        return false;
    }
    if (call_bind(job, &device))
        return false;
    submit(job, device);
    return true;
}

void job_start_next(struct connection *c)
{
    struct job *job = c->ready;

    DL_DELETE(c->ready, job);
    job->started = true;
    if (job->error.status || !start(job))
        finish(job);
}

static int interruption_of(void *context)
{
    struct job *job = context;

    if (job->deadline && now_seconds() >= job->deadline)
        return GPULA_TIMED_OUT;
    return atomic_load(&job->interruption);
}

static void note_progress(void *context, int64_t steps, double residual)
{
    struct job *job = context;

    atomic_store(&job->residual, residual);
    atomic_store(&job->steps, steps);
}

void job_run(struct job *job, struct la_queue *q)
{
    int interruption = interruption_of(job);

    if (interruption) {
        note_interruption(job, interruption);
        return;
    }
    /* A large job may need the memory that a request before it gave up. */
    if (job->effort == LA_LONG)
        sweeper_sweep(&job->device->sweeper, q);
    q->interrupted = interruption_of;
    q->progress = job->request.options.progress ? note_progress : NULL;
    q->context = job;
    call_execute(job, q);
    q->interrupted = NULL;
    q->progress = NULL;
}
