#include "daemon/sweeper.h"

#include "daemon/containers.h"
#include "daemon/device.h"

#include <stdlib.h>
#include <string.h>

void sweeper_sweep(struct sweeper *sweeper, struct la_queue *q)
{
    struct value *batch, *value, *next;

    pthread_mutex_lock(&sweeper->sweeping);
    pthread_mutex_lock(&sweeper->lock);
    batch = sweeper->unwanted;
    sweeper->unwanted = NULL;
    pthread_mutex_unlock(&sweeper->lock);

    LL_FOREACH (batch, value)
        la_array_unref(q, value->array);
    if (batch)
        q->backend->wait(q); /* only then can other queues have the memory */
    pthread_mutex_unlock(&sweeper->sweeping);

    LL_FOREACH_SAFE (batch, value, next) {
        if (value->waiter)
            mailbox_post(sweeper->mailbox, value->waiter);
        free(value);
    }
}

/* Returns false when it is time to end. */
static bool await_values(struct sweeper *sweeper)
{
    bool any;

    pthread_mutex_lock(&sweeper->lock);
    while (!sweeper->unwanted && !sweeper->stopping)
        pthread_cond_wait(&sweeper->changed, &sweeper->lock);
    any = sweeper->unwanted != NULL;
    pthread_mutex_unlock(&sweeper->lock);
    return any;
}

static void *sweeper_main(void *argument)
{
    struct sweeper *sweeper = argument;
    const struct la_backend *backend = sweeper->device->backend;
    struct la_queue *q = NULL;

    sweeper->error.status = backend->queue_new(sweeper->device, false, &q, &sweeper->error);
    pthread_barrier_wait(&sweeper->started);
    if (sweeper->error.status)
        return NULL;
    while (await_values(sweeper))
        sweeper_sweep(sweeper, q);
    backend->queue_free(q);
    return NULL;
}

int sweeper_start(struct sweeper *sweeper, struct la_device *device, struct mailbox *mailbox,
                  struct error *error)
{
    int rc;

    sweeper->device = device;
    sweeper->mailbox = mailbox;
    pthread_barrier_init(&sweeper->started, NULL, 2);
    pthread_mutex_init(&sweeper->sweeping, NULL);
    pthread_mutex_init(&sweeper->lock, NULL);
    pthread_cond_init(&sweeper->changed, NULL);
    rc = pthread_create(&sweeper->thread, NULL, sweeper_main, sweeper);
    if (rc)
        return error_set(error, GPULA_ENOMEM, "cannot start a thread: %s", strerror(rc));
    sweeper->running = true;
    pthread_barrier_wait(&sweeper->started);
    *error = sweeper->error;
    return error->status;
}

void sweeper_stop(struct sweeper *sweeper)
{
    if (!sweeper->running)
        return;
    pthread_mutex_lock(&sweeper->lock);
    sweeper->stopping = true;
    pthread_mutex_unlock(&sweeper->lock);
    pthread_cond_signal(&sweeper->changed);
    pthread_join(sweeper->thread, NULL);
    sweeper->running = false;
}

struct value *value_new(struct device *device)
{
    struct value *value = malloc(sizeof *value);

    if (value)
        *value = (struct value){ .device = device, .references = 1 };
    return value;
}

struct value *value_ref(struct value *value)
{
    value->references++;
    return value;
}

bool value_unref(struct value *value, struct job *waiter)
{
    struct sweeper *sweeper;

    if (!value || --value->references)
        return false;
    if (!value->array) {
        free(value);
        return false;
    }
    sweeper = &value->device->sweeper;
    value->waiter = waiter;
    pthread_mutex_lock(&sweeper->lock);
    LL_PREPEND(sweeper->unwanted, value);
    pthread_mutex_unlock(&sweeper->lock);
    pthread_cond_signal(&sweeper->changed);
    return true;
}
