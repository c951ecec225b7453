#include "daemon/waiting.h"

#include "daemon/placement.h"
#include "daemon/server.h"

#define REVIEW_MS 4
#define LONGEST_PAUSE 1.0

/* A user's objects seem to be there for good once the user has had no job for this long. Sooner,
 * they may be a call's temporary ones, about to be removed. */
#define SETTLED_SECONDS 0.1

static bool overlap(const struct operand *a, enum part i, const struct operand *b, enum part j)
{
    const struct location *x = &a->parts[i], *y = &b->parts[j];

    return x->kind == IN_BUFFER && y->kind == IN_BUFFER && x->id == y->id &&
           x->offset < y->offset + extent_span(array_extent(&b->array, j)) &&
           y->offset < x->offset + extent_span(array_extent(&a->array, i));
}

static bool overlaps_an_input(const struct request *request, const struct operand *out)
{
    for (const struct operand *in = request->in; in < request->in + GPULA_MAX_INPUTS; in++)
        for (int i = 0; i < operand_located_parts(in); i++)
            for (int j = 0; j < operand_located_parts(out); j++)
                if (overlap(in, i, out, j))
                    return true;
    return false;
}

/* Not if it may have written over its own input. */
static bool can_run_again(const struct request *request)
{
    for (int o = 0; o < GPULA_MAX_OUTPUTS; o++)
        if (overlaps_an_input(request, &request->out[o]))
            return false;
    return true;
}

static bool is_hopeless(struct job *job, const struct device *device, double now)
{
    const struct tenancy *tenancy = &job->connection->user->at[device->index];
    struct wait *wait = &job->wait;

    if (tenancy->jobs || sweeper_is_busy(&device->sweeper))
        wait->user_last_busy = now;
    return wait->bytes > tenancy->memory.limit ||
           now - wait->since > job->connection->server->settings->memory_wait ||
           (wait->bytes > tenancy->memory.limit - la_account_used(&tenancy->memory) &&
            now - wait->user_last_busy > SETTLED_SECONDS);
}

static bool has_device_to_itself(const struct user *user, const struct device *device)
{
    return !device->jobs && !sweeper_is_busy(&device->sweeper) &&
           la_memory_used(device->la) == la_account_used(&user->at[device->index].memory);
}

/* `promised` is the memory of each device that jobs before this one are about to take. */
static void review(struct job *job, size_t promised[MAX_DEVICES], double now)
{
    struct user *user = job->connection->user;
    struct device *device;

    placement_choose(job, &device);
    if (job->wait.bytes + promised[device->index] <= placement_room(user, device) &&
        now >= job->wait.not_before) {
        promised[device->index] += job->wait.bytes;
        job->wait.was_alone = has_device_to_itself(user, device);
        waiting_withdraw(job);
        job_run_again(job, device);
        return;
    }
    values_drop_copies(device);
    if (is_hopeless(job, device, now)) {
        waiting_withdraw(job);
        job_give_up(job);
    }
}

static void on_review(uv_timer_t *timer)
{
    struct server *server = timer->data;
    size_t promised[MAX_DEVICES] = { 0 };
    double now = now_seconds();
    struct job *job, *next;

    DL_FOREACH_SAFE (server->waiting, job, next)
        review(job, promised, now);
    if (!server->waiting)
        uv_timer_stop(timer);
}

bool waiting_admit(struct job *job, struct device *device)
{
    struct server *server = job->connection->server;
    struct wait *wait = &job->wait;
    int status = job->call.report.status;
    double now = now_seconds();

    if ((status != GPULA_ELIMIT && status != GPULA_ENOMEM) || atomic_load(&job->interruption) ||
        !can_run_again(&job->request))
        return false;

    /* The device itself said no, and nothing that we hold will be freed. */
    if (status == GPULA_ENOMEM && wait->was_alone && !device->jobs)
        return false;
    if (!wait->since)
        wait->since = now;
    wait->not_before = status == GPULA_ENOMEM ? now + MIN(now - wait->since, LONGEST_PAUSE) : 0;
    wait->user_last_busy = now;
    wait->bytes = MAX(wait->bytes, job->shortage);
    wait->is_waiting = true;
    if (status == GPULA_ENOMEM)
        values_drop_copies(device);
    if (!server->waiting)
        uv_timer_start(&server->waiting_timer, on_review, 0, REVIEW_MS);
    DL_APPEND(server->waiting, job);
    return true;
}

void waiting_withdraw(struct job *job)
{
    DL_DELETE(job->connection->server->waiting, job);
    job->wait.is_waiting = false;
}
