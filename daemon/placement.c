#include "daemon/placement.h"

#include "daemon/server.h"

/* A named object is in demand with this many holders: its name, and three jobs. */
#define IN_DEMAND 4

/* What speaks against a device, the weightiest first. */
struct drawbacks {
    bool lacks_room;
    size_t bytes_to_copy, jobs;
};

size_t placement_room(const struct user *user, const struct device *device)
{
    const struct la_account *account = &user->at[device->index].memory;

    return MIN(device->la->memory_limit - la_memory_used(device->la),
               account->limit - la_account_used(account));
}

/* A lower bound: what the job brings, or what it was once seen to need. */
static size_t memory_wanted(const struct job *job)
{
    const struct operand *made = &job->request.out[0];
    size_t bytes = 0;

    if (job->request.op == GPULA_OP_RESERVE)
        return extent_bytes(array_extent(&made->array, PART_VALUES));
    for (const struct operand *in = job->request.in; in < job->request.in + GPULA_MAX_INPUTS; in++)
        for (int part = 0; part < operand_located_parts(in); part++)
            bytes += extent_bytes(array_extent(&in->array, part));
    return bytes;
}

/* With `to_spread`, leaves out what is worth copying for the sake of an idle device. */
static size_t bytes_missing(const struct job *job, const struct device *device, bool to_spread)
{
    size_t bytes = 0;

    for (const struct binding *in = job->in; in < job->in + GPULA_MAX_INPUTS; in++)
        for (int part = 0; part < PART_COUNT; part++) {
            struct value *value = in->values[part];

            if (value && !value_on(value, device) &&
                !(to_spread && in->slots[part]->key.kind == SLOT_NAME &&
                  value->references >= IN_DEMAND))
                bytes += la_array_bytes(value->array);
        }
    return bytes;
}

static struct drawbacks drawbacks_of(const struct job *job, const struct device *device)
{
    size_t wanted = MAX(memory_wanted(job) + bytes_missing(job, device, false), job->wait.bytes);
    size_t to_copy = bytes_missing(job, device, !device->jobs);

    /* A copy as small as a right-hand side costs less than a wait. */
    return (struct drawbacks){ wanted > placement_room(job->connection->user, device),
                               to_copy < job->resident_bytes / 16 ? 0 : to_copy, device->jobs };
}

static bool is_better(struct drawbacks a, struct drawbacks b)
{
    if (a.lacks_room != b.lacks_room)
        return b.lacks_room;
    return a.bytes_to_copy != b.bytes_to_copy ? a.bytes_to_copy < b.bytes_to_copy : a.jobs < b.jobs;
}

/* Among the GPUs, or else the CPUs. Of equals, `best` wins if it is given, or else the first. */
static struct device *best_device(const struct job *job, bool gpu, struct device *best)
{
    struct devices *devices = &job->connection->server->devices;
    struct device *first = devices->all + (gpu ? 0 : devices->gpus);
    struct device *end = devices->all + (gpu ? devices->gpus : devices->count);

    if (!best || device_is_gpu(best) != gpu)
        best = first;
    for (struct device *device = first; device < end; device++)
        if (device != best && is_better(drawbacks_of(job, device), drawbacks_of(job, best)))
            best = device;
    return best;
}

/* Work stays on the CPU only if all of its objects are there. */
static struct device *follow_inputs(struct job *job)
{
    struct device *holder = NULL;
    size_t largest = 0;
    bool on_gpu = false;

    job->resident_bytes = 0;
    for (const struct binding *in = job->in; in < job->in + GPULA_MAX_INPUTS; in++)
        for (int part = 0; part < PART_COUNT; part++) {
            const struct value *value = in->values[part];
            size_t bytes = value ? la_array_bytes(value->array) : 0;

            if (value && bytes >= largest) {
                holder = value->device;
                largest = bytes;
            }
            job->resident_bytes += bytes;
            on_gpu |= value && device_is_gpu(value->device);
        }
    return holder ? best_device(job, on_gpu, holder) : NULL;
}

/* A connection's objects stay together while there is room, since they are likely to meet. */
static struct device *go_home(struct job *job)
{
    struct connection *c = job->connection;

    if (!c->home || c->slots.objects <= job->claim_count || drawbacks_of(job, c->home).lacks_room)
        c->home = best_device(job, c->server->devices.gpus, NULL);
    return c->home;
}

/* The first input if it must stay where it is, or NULL. A copy lacks a solver's set-up. */
static const struct value *anchor_of(const struct job *job)
{
    const struct value *first = job->call.in[0].resident ? job->in[0].values[0] : NULL;
    gpula_op op = job->request.op;

    if (first &&
        (job_kind(job) == KIND_TRANSFER || op == GPULA_OP_GET || la_array_is_solver(first->array)))
        return first;
    return NULL;
}

int placement_choose(struct job *job, struct device **device)
{
    struct devices *devices = &job->connection->server->devices;
    const char *name = job->request.options.device;
    const struct value *anchor = anchor_of(job);

    *device = NULL;
    if (*name && devices_find(devices, name, device, &job->error))
        return job->error.status;
    if (anchor && *device && *device != anchor->device && job_kind(job) == KIND_COMPUTE &&
        job->request.op != GPULA_OP_GET)
        return error_set(&job->error, GPULA_EUNSUPPORTED,
                         "%s is on %s and cannot be copied, but the request names %s",
                         signatures[job->request.op].in[0].name, anchor->device->name, name);
    if (anchor)
        *device = anchor->device;
    else if (!*device)
        *device = follow_inputs(job);
    if (!*device && job_makes_object(job))
        *device = go_home(job);
    if (!*device) {
        bool cpu_is_quicker = job->effort == LA_TINY && devices->count > devices->gpus;

        *device = best_device(job, devices->gpus && !cpu_is_quicker, NULL);
    }
    return 0;
}
