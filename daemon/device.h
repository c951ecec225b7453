/* The devices that the daemon has open, and the choice among them. */
#ifndef DAEMON_DEVICE_H
#define DAEMON_DEVICE_H

#include "daemon/crew.h"
#include "daemon/limits.h"
#include "daemon/sweeper.h"

struct device {
    char name[GPULA_DEVICE_SIZE];
    size_t index;
    struct la_device *la;
    struct crew crew;
    struct sweeper sweeper;
    size_t jobs; /* queued or running; the loop thread's */
};

/* GPUs come first. Beside them, a CPU gets only tiny calls and those that name it. */
struct devices {
    struct device all[MAX_DEVICES];
    size_t count, gpus;
    const struct la_backend *cuda;
};

/* `wanted` holds "auto", "cpu" or "cuda:N", and ends with NULL. Returns once every worker is warm.
 * Call devices_close after a failure too. */
int devices_open(struct devices *devices, const char *const *wanted, struct mailbox *mailbox,
                 struct error *error);

/* Once no job, value or buffer is left. */
void devices_close(struct devices *devices);

int devices_find(struct devices *devices, const char *name, struct device **device,
                 struct error *error);

struct device *devices_least_loaded(struct devices *devices, enum la_effort effort);

static inline bool device_is_gpu(const struct device *device)
{
    return device->la->backend != &cpu_backend;
}

#endif
