#include "daemon/sweeper.h"

#include "daemon/containers.h"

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
        atomic_fetch_sub(&sweeper->unswept, 1);
        if (value->waiter)
            mailbox_post(sweeper->mailbox, value->waiter);
        free(value);
    }
}

/* Returns false when it is time to end. */
static bool await_work(struct sweeper *sweeper, bool *trim)
{
    bool any;

    pthread_mutex_lock(&sweeper->lock);
    while (!sweeper->unwanted && !sweeper->trimming && !sweeper->stopping)
        pthread_cond_wait(&sweeper->changed, &sweeper->lock);
    *trim = sweeper->trimming;
    sweeper->trimming = false;
    any = sweeper->unwanted || *trim;
    pthread_mutex_unlock(&sweeper->lock);
    return any;
}

static void *sweeper_main(void *argument)
{
    struct sweeper *sweeper = argument;
    const struct la_backend *backend = sweeper->device->backend;
    struct la_queue *q = NULL;
    bool trim;

    sweeper->error.status = backend->queue_new(sweeper->device, false, &q, &sweeper->error);
    pthread_barrier_wait(&sweeper->started);
    if (sweeper->error.status)
        return NULL;
    while (await_work(sweeper, &trim)) {
        sweeper_sweep(sweeper, q);
        if (trim)
            backend->trim(q);
    }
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

void sweeper_add(struct sweeper *sweeper, struct value *value)
{
    atomic_fetch_add(&sweeper->unswept, 1);
    pthread_mutex_lock(&sweeper->lock);
    LL_PREPEND(sweeper->unwanted, value);
    pthread_mutex_unlock(&sweeper->lock);
    pthread_cond_signal(&sweeper->changed);
}

void sweeper_trim(struct sweeper *sweeper)
{
    pthread_mutex_lock(&sweeper->lock);
    sweeper->trimming = true;
    pthread_mutex_unlock(&sweeper->lock);
    pthread_cond_signal(&sweeper->changed);
}
