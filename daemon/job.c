#include "daemon/job.h"

#include "daemon/buffer.h"
#include "daemon/call.h"
#include "daemon/catalog.h"
#include "daemon/chore.h"
#include "daemon/control.h"
#include "daemon/placement.h"
#include "daemon/query.h"
#include "daemon/server.h"
#include "daemon/travel.h"
#include "daemon/waiting.h"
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

    if (operand->name[0])
        key = catalog_key(job->connection->user, operand->name);
    return job_claim(job, &key, writes, slot);
}

bool job_is_stranger_to(const struct job *job, const struct slot *slot)
{
    return slot->key.kind == SLOT_NAME && slot->key.id != job->connection->user->uid;
}

void job_unblock(struct job *job)
{
    if (!--job->blocked)
        DL_APPEND(job->connection->ready, job);
}

static int prepare_for_device(struct job *job)
{
    struct server *server = job->connection->server;
    double *timeout = &job->request.options.timeout;

    if (call_prepare(job) || user_take(job->connection->user, JOBS, 1, &job->error))
        return job->error.status;
    job->counted = true;
    *timeout = shorter_limit(*timeout, server->settings->max_job_time);
    if (*timeout) {
        job->deadline = job->arrived + *timeout;
        server_watch_deadline(server, job->deadline);
    }
    return 0;
}

static int prepare(struct job *job)
{
    bool wants_descriptor = job->request.op == GPULA_OP_REGISTER;
    int rc = job_is_for_device(job) ? prepare_for_device(job) : control_prepare(job);

    if (!rc && job->had_descriptor != wants_descriptor)
        return error_set(&job->error, GPULA_EINVAL, "%s takes %s descriptor",
                         name_of(op_names, job->request.op), wants_descriptor ? "one" : "no");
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
    job->number = ++c->server->requests;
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
    user_give_back(c->user, JOBS, job->counted);
    if (job->travels)
        travel_end(job);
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

    if (job->error.status) { /* perhaps after a run that lacked memory */
        chore_free(job->reply_payload, job->reply_bytes);
        job->reply_payload = NULL;
    } else if (job->device) {
        call_conclude(job, &reply);
    }
    if (job->error.status == GPULA_EDEVICE_LOST)
        server_abandon(job->connection->server, &job->error);
    if (!job->answered)
        send_reply(job, &reply);
    tally_add(&job->connection->server->tallies[job->request.op], job->error.status, &reply.report);

    for (struct claim *claim = job->claims; claim < job->claims + job->claim_count; claim++) {
        if (claim->writes && !claim->fulfilled && job->error.status)
            fail_slot(claim->slot, job);
        claim_release(&job->connection->slots, claim);
    }
    job_free(job);
}

/* Returns the device. */
static struct device *leave_device(struct job *job)
{
    job->device->jobs--;
    job->connection->user->at[job->device->index].jobs--;
    return job->device;
}

void job_returned(struct job *job)
{
    struct connection *c = job->connection;
    struct device *device = job->device ? leave_device(job) : NULL;

    if (job->travels)
        travel_end(job);
    if (job->shortage && !job->error.status && waiting_admit(job, device)) {
        job->device = NULL;
        atomic_store(&job->heard, 0);
        return;
    }
    finish(job);
    connection_advance(c);
}

void job_give_up(struct job *job)
{
    server_advance_soon(job->connection->server);
    if (!job->error.status)
        error_set(&job->error, job->call.report.status, "%s", job->call.report.message);
    finish(job);
}

static void note_interruption(struct job *job, int status)
{
    const char *when =
        job->wait.bytes ? "during a wait for device memory" : "before the work began";

    if (status == GPULA_TIMED_OUT)
        error_set(&job->error, status, "the timeout of %g s passed %s",
                  job->request.options.timeout, when);
    else
        error_set(&job->error, status, "cancelled %s", when);
}

void job_interrupt(struct job *job, int status)
{
    if (job->answered || !job_is_for_device(job) || atomic_load(&job->interruption))
        return;
    atomic_store(&job->interruption, status);
    if (!job->started) {
        note_interruption(job, status);
        job_refuse(job, &job->error);
        return;
    }
    if (job->wait.is_waiting)
        waiting_withdraw(job);
    else if (crew_withdraw(&job->device->crew, job))
        leave_device(job);
    else
        return;
    note_interruption(job, status);
    finish(job);
}

/* ---- The work ---- */

/* Returns false, with job->error set, if it could not. */
static bool submit(struct job *job, struct device *device)
{
    struct tenancy *tenancy = &job->connection->user->at[device->index];

    if (travel_plan(job, device))
        return false;
    job->device = device;
    job->lane = job->effort == LA_LONG ? &tenancy->long_jobs : &tenancy->short_jobs;
    tenancy->jobs++;
    device->jobs++;
    device->jobs_begun++;
    crew_submit(&device->crew, job);
    return true;
}

void job_run_again(struct job *job, struct device *device)
{
    job->shortage = 0;
    if (!submit(job, device))
        job_give_up(job);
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
    return !call_bind(job) && !placement_choose(job, &device) && submit(job, device);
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
    double now = now_seconds();

    atomic_store_explicit(&job->heard, now, memory_order_relaxed);
    if (job->deadline && now >= job->deadline)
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
    la_charge_to(q, &job->connection->user->at[job->device->index].memory);
    if (!job->travels || !travel_run(job, q))
        call_execute(job, q);
    job->shortage = q->shortage;
    q->interrupted = NULL;
    q->progress = NULL;
}
