/* The devices that the daemon has open. */
#ifndef DAEMON_DEVICE_H
#define DAEMON_DEVICE_H

#include "daemon/crew.h"
#include "daemon/settings.h"
#include "daemon/sweeper.h"

/* What upkeep.c last saw of a device. */
struct idleness {
    double since;
    uint64_t jobs_begun;
    size_t used_when_trimmed;
};

struct device {
    char name[GPULA_DEVICE_SIZE];
    size_t index;
    struct la_device *la;
    struct crew crew;
    struct sweeper sweeper;

    /* The loop thread's */
    size_t jobs; /* queued or running */
    uint64_t jobs_begun;
    struct value *copies; /* of values on other devices */
    struct idleness idle;
};

/* GPUs come first. Beside them, a CPU gets only tiny calls and those that name it. */
struct devices {
    struct device all[MAX_DEVICES];
    size_t count, gpus;
    const struct la_backend *cuda;
};

/* Returns once every worker is warm. Call devices_close after a failure too. */
int devices_open(struct devices *devices, const struct settings *settings, struct mailbox *mailbox,
                 struct error *error);

/* Once no job, value or buffer is left. */
void devices_close(struct devices *devices);

int devices_find(struct devices *devices, const char *name, struct device **device,
                 struct error *error);

static inline bool device_is_gpu(const struct device *device)
{
    return device->la->backend != &cpu_backend;
}

#endif
