#include "daemon/placement.h"

#include "daemon/server.h"

/* *device is the one that the request names, if any, and becomes that of the resident inputs. */
static int follow_inputs(struct job *job, struct device **device)
{
    const char *reason = *device ? "the request names" : "another operand is on";

    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        for (int part = 0; part < PART_COUNT; part++) {
            const struct value *value = job->in[i].values[part];

            if (!value)
                continue;
            if (*device && *device != value->device)
                return error_set(&job->error, GPULA_EUNSUPPORTED, "%s is on %s, but %s %s",
                                 signatures[job->request.op].in[i].name, value->device->name,
                                 reason, (*device)->name);
            *device = value->device;
        }
    return 0;
}

static bool makes_object(const struct job *job)
{
    for (int o = 0; o < GPULA_MAX_OUTPUTS; o++)
        if (job->call.out[o].given && job->call.out[o].array.place == GPULA_RESIDENT)
            return true;
    return false;
}

/* Objects must be on one device to meet in a call: a connection's own, and its user's named ones.
 */
static struct device *choose_home(struct devices *devices, const struct user *user)
{
    struct device *of_names = user->names ? user->names->value->device : NULL;

    if (of_names && (device_is_gpu(of_names) || !devices->gpus))
        return of_names;
    return devices_least_loaded(devices, LA_LONG);
}

int placement_choose(struct job *job, struct device **device)
{
    struct connection *c = job->connection;
    struct devices *devices = &c->server->devices;
    const char *name = job->request.options.device;

    *device = NULL;
    if ((*name && devices_find(devices, name, device, &job->error)) || follow_inputs(job, device))
        return job->error.status;
    if (*device)
        return 0;
    if (makes_object(job)) {
        if (!c->home)
            c->home = choose_home(devices, c->user);
        *device = c->home;
    } else {
        *device = devices_least_loaded(devices, job->effort);
    }
    return 0;
}
