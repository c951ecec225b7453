/* The thread that frees a device's arrays once nothing refers to them. It has a queue of its own,
 * so memory comes back however busy the workers are, and no request waits for it. */
#ifndef DAEMON_SWEEPER_H
#define DAEMON_SWEEPER_H

#include "daemon/mailbox.h"
#include "daemon/value.h"

#include <pthread.h>

struct sweeper {
    struct la_device *device;
    struct mailbox *mailbox;
    pthread_t thread;
    bool running;
    pthread_barrier_t started;
    struct error error; /* why it could not start */
    atomic_size_t unswept;

    pthread_mutex_t sweeping; /* held while arrays are being freed */
    pthread_mutex_t lock;     /* of the rest */
    pthread_cond_t changed;
    struct value *unwanted;
    bool trimming, stopping;
};

int sweeper_start(struct sweeper *sweeper, struct la_device *device, struct mailbox *mailbox,
                  struct error *error);

/* Frees what is left. Accepts a sweeper of zeros, or one that failed to start. */
void sweeper_stop(struct sweeper *sweeper);

/* On the thread of `q`. Returns once every array given up so far has been freed. */
void sweeper_sweep(struct sweeper *sweeper, struct la_queue *q);

/* Takes a value that has an array and no reference. */
void sweeper_add(struct sweeper *sweeper, struct value *value);

/* Soon gives the memory that the back end has pooled to other programs. */
void sweeper_trim(struct sweeper *sweeper);

static inline bool sweeper_is_busy(const struct sweeper *sweeper)
{
    return atomic_load(&sweeper->unswept) != 0;
}

#endif
