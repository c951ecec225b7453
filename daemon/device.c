#include "daemon/device.h"

#include "daemon/log.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The module is never unloaded: the CUDA runtime keeps threads of its own. */
static int load_cuda(struct devices *devices, struct error *error)
{
    const char *folder = secure_getenv("GPULA_MODULE_DIR");
    const struct la_backend *backend;
    char path[PATH_MAX];
    void *module;

    if (devices->cuda)
        return 0;
    snprintf(path, sizeof path, "%s/gpula-cuda.so", folder && *folder ? folder : MODULE_DIR);
    module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    backend = module ? dlsym(module, LA_MODULE_SYMBOL) : NULL;
    if (!backend)
        return error_set(error, GPULA_EDEVICE, "cannot load the CUDA back end: %s", dlerror());
    if (backend->version != LA_BACKEND_VERSION)
        return error_set(error, GPULA_EDEVICE, "%s is a back end of version %d; gpulad needs %d",
                         path, backend->version, LA_BACKEND_VERSION);
    devices->cuda = backend;
    return 0;
}

static int count_gpus(struct devices *devices, struct error *why)
{
    return load_cuda(devices, why) ? 0 : devices->cuda->count(why);
}

static struct device *device_named(struct devices *devices, const char *name)
{
    for (size_t i = 0; i < devices->count; i++)
        if (strcmp(devices->all[i].name, name) == 0)
            return &devices->all[i];
    return NULL;
}

static int add_device(struct devices *devices, const struct la_backend *backend, int ordinal,
                      const char *name, struct error *error)
{
    struct device *device = &devices->all[devices->count];

    if (devices->count == MAX_DEVICES)
        return error_set(error, GPULA_ELIMIT, "%s would be device %d; the limit is %d", name,
                         MAX_DEVICES + 1, MAX_DEVICES);
    snprintf(device->name, sizeof device->name, "%s", name);
    for (unsigned char copy = 2; device_named(devices, device->name); copy++)
        snprintf(device->name, sizeof device->name, "%.10s#%d", name, copy);
    if (backend->open(ordinal, &device->la, error))
        return error_set(error, error->status, "cannot open %s: %s", name, error->message);
    device->index = devices->count++;
    devices->gpus += device_is_gpu(device);
    return 0;
}

static int add_gpu(struct devices *devices, int ordinal, struct error *error)
{
    char name[GPULA_DEVICE_SIZE + 1];

    snprintf(name, sizeof name, GPU_PREFIX "%d", ordinal);
    return add_device(devices, devices->cuda, ordinal, name, error);
}

static int add_every_gpu(struct devices *devices, struct error *error)
{
    struct error why = { 0 };
    int count = count_gpus(devices, &why);

    if (!count)
        log_line(LOG_WARNING, "no GPU, so the CPU does all the work: %s", why.message);
    for (int ordinal = 0; ordinal < count; ordinal++)
        if (add_gpu(devices, ordinal, error))
            return error->status;
    return 0;
}

static int add_named_gpu(struct devices *devices, const char *name, struct error *error)
{
    long ordinal = strtol(name + strlen(GPU_PREFIX), NULL, 10);
    int count = count_gpus(devices, error);

    if (!count)
        return error_set(error, GPULA_EDEVICE, "cannot open %s: %s", name, error->message);
    if (ordinal >= count)
        return error_set(error, GPULA_ENOTFOUND, "cannot open %s: the last GPU is cuda:%d", name,
                         count - 1);
    return add_gpu(devices, (int)ordinal, error);
}

static int add_wanted(struct devices *devices, const struct settings *settings, struct error *error)
{
    int cpus = 0, rc = 0;

    for (size_t i = 0; i < MAX(settings->device_count, 1) && !rc; i++) {
        const char *wanted = settings->device_count ? settings->devices[i] : "auto";
        bool automatic = strcmp(wanted, "auto") == 0, cpu = strcmp(wanted, "cpu") == 0;

        cpus += automatic || cpu;
        if (automatic)
            rc = add_every_gpu(devices, error);
        else if (!cpu)
            rc = add_named_gpu(devices, wanted, error);
    }
    while (cpus-- && !rc)
        rc = add_device(devices, &cpu_backend, 0, "cpu", error);
    return rc;
}

int devices_open(struct devices *devices, const struct settings *settings, struct mailbox *mailbox,
                 struct error *error)
{
    if (add_wanted(devices, settings, error))
        return error->status;

    /* All warm up at once. */
    for (struct device *d = devices->all; d < devices->all + devices->count; d++)
        if (crew_start(&d->crew, d->la, device_is_gpu(d) ? GPU_WORKERS : CPU_WORKERS, mailbox,
                       error) ||
            sweeper_start(&d->sweeper, d->la, mailbox, error))
            return error_set(error, error->status, "cannot open %s: %s", d->name, error->message);
    for (struct device *d = devices->all; d < devices->all + devices->count; d++) {
        if (crew_await(&d->crew, error))
            return error_set(error, error->status, "cannot open %s: %s", d->name, error->message);
        d->la->memory_limit =
            MIN(amount_of(settings->device_memory.total, d->la->memory_limit), d->la->memory_limit);
        log_line(LOG_INFO, "%s is %s, with %zu MiB", d->name, d->la->model,
                 d->la->memory_limit / MIB);
    }
    return 0;
}

void devices_close(struct devices *devices)
{
    while (devices->count) {
        struct device *device = &devices->all[--devices->count];

        sweeper_stop(&device->sweeper);
        crew_stop(&device->crew);
        device->la->backend->close(device->la);
    }
}

int devices_find(struct devices *devices, const char *name, struct device **device,
                 struct error *error)
{
    *device = device_named(devices, name);
    if (*device)
        return 0;
    error_set(error, GPULA_ENOTFOUND, "no device \"%s\": this daemon has %s", name,
              devices->all[0].name);
    for (size_t i = 1; i < devices->count; i++)
        error_set(error, GPULA_ENOTFOUND, "%s, %s", error->message, devices->all[i].name);
    return error->status;
}
