#include "daemon/control.h"

#include "daemon/buffer.h"
#include "daemon/catalog.h"
#include "daemon/server.h"

#include <inttypes.h>
#include <unistd.h>

int control_prepare(struct job *job)
{
    const struct request *request = &job->request;
    struct slot_key buffer = { .id = request->target, .kind = SLOT_BUFFER };
    struct slot *slot;

    if (request->op == GPULA_OP_REGISTER || request->op == GPULA_OP_UNREGISTER)
        return job_claim(job, &buffer, true, &slot);
    return request->in[0].given ? job_claim_operand(job, &request->in[0], true, &slot) : 0;
}

/* Gives the job's one slot, with its failure cleared; nothing the job does will fail it again. */
static struct slot *settle(struct job *job, bool *had_failed)
{
    struct slot *slot = job->claims[0].slot;

    if (had_failed)
        *had_failed = slot->failure.status != 0;
    slot->failure.status = 0;
    job->claims[0].fulfilled = true;
    return slot;
}

static bool do_shutdown(struct job *job)
{
    if (user_is_operator(job->connection->user))
        server_stop(job->connection->server, "a client asked");
    else
        error_set(&job->error, GPULA_EDENIED, "only user %u and root may stop this daemon",
                  geteuid());
    return false;
}

/* A request that has been answered already is no error: the client cannot know. */
static bool do_cancel(struct job *job)
{
    struct job *other, *next;

    DL_FOREACH_SAFE2 (job->connection->jobs, other, next, younger)
        if (other->request.id == job->request.target)
            job_interrupt(other, GPULA_CANCELLED);
    return false;
}

static bool do_progress(struct job *job)
{
    struct reply reply = { .id = job->request.id, .op = job->request.op };
    struct job *other;

    DL_FOREACH2 (job->connection->jobs, other, younger)
        if (other->request.id == job->request.target) {
            reply.report.iterations = atomic_load(&other->steps);
            reply.report.residual = atomic_load(&other->residual);
        }
    connection_reply(job->connection, &reply, NULL, 0);
    job->answered = true;
    return false;
}

static struct job *job_numbered(const struct server *server, uint64_t number)
{
    for (const struct connection *c = server->connections; c; c = c->next)
        for (struct job *job = c->jobs; job; job = job->younger)
            if (job->number == number && !job->answered && job_is_for_device(job))
                return job;
    return NULL;
}

static bool do_abort(struct job *job)
{
    struct connection *c = job->connection;
    uint64_t number = job->request.target;
    struct job *other = job_numbered(c->server, number);

    if (!other) {
        error_set(&job->error, GPULA_ENOTFOUND, "there is no job %" PRIu64, number);
    } else if (other->connection->user != c->user && !user_is_operator(c->user)) {
        error_set(&job->error, GPULA_EDENIED, "job %" PRIu64 " is another user's", number);
    } else {
        job_interrupt(other, GPULA_CANCELLED);
        server_advance_soon(c->server);
    }
    return false;
}

static void map(uv_work_t *work)
{
    struct job *job = work->data;

    buffer_map(job->buffer, job->descriptor, &job->error);
    close(job->descriptor);
    job->descriptor = -1;
}

static void on_mapped(uv_work_t *work, int status)
{
    struct job *job = work->data;

    (void)status;
    if (!job->error.status) {
        struct slot *slot = settle(job, NULL);

        buffer_free(slot->buffer);
        slot->buffer = job->buffer;
        job->buffer = NULL;
    }
    job_returned(job);
}

static bool do_register(struct job *job)
{
    if (buffer_new(job->connection->user, job->request.bytes, &job->buffer, &job->error))
        return false;
    job->mapping.data = job;
    uv_queue_work(uv_default_loop(), &job->mapping, map, on_mapped);
    return true;
}

static bool do_unregister(struct job *job)
{
    bool had_failed;
    struct slot *slot = settle(job, &had_failed);

    if (!slot->buffer && !had_failed)
        slot_not_found(slot, &job->error);
    buffer_free(slot->buffer);
    slot->buffer = NULL;
    return false;
}

/* A failure never touches the value, so there is only the mark to remove. */
static bool do_restore(struct job *job)
{
    settle(job, NULL);
    return false;
}

/* If this frees the array, the reply waits until the memory is back. */
static bool do_rm(struct job *job)
{
    bool had_failed;
    struct slot *slot = settle(job, &had_failed);
    struct user *user = job->connection->user;
    struct value *value;

    if (job_is_stranger_to(job, slot) && !user_is_operator(user)) {
        error_set(&job->error, GPULA_EDENIED, "\"%s\" is another user's to remove",
                  job->request.in[0].name);
        return false;
    }
    value = slot->key.kind == SLOT_NAME ? catalog_withdraw(user->users, &slot->key) : slot->value;
    if (!value && !had_failed)
        slot_not_found(slot, &job->error);
    slot->value = NULL;
    return value_unref(value, job);
}

bool control_start(struct job *job)
{
    static bool (*const handlers[OP_COUNT])(struct job *) = {
        [GPULA_OP_SHUTDOWN] = do_shutdown, [GPULA_OP_CANCEL] = do_cancel,
        [GPULA_OP_REGISTER] = do_register, [GPULA_OP_UNREGISTER] = do_unregister,
        [GPULA_OP_RESTORE] = do_restore,   [GPULA_OP_RM] = do_rm,
        [GPULA_OP_PROGRESS] = do_progress, [GPULA_OP_ABORT] = do_abort,
    };

    return handlers[job->request.op](job);
}
