/* Values, and the thread that frees a device's arrays once nothing refers to them. It has a queue
 * of its own, so memory comes back however busy the workers are, and no request waits for it. */
#ifndef DAEMON_SWEEPER_H
#define DAEMON_SWEEPER_H

#include "daemon/mailbox.h"
#include "linalg/linalg.h"

#include <pthread.h>

/* An array as the loop thread holds it, since that thread may not call la_array_unref. */
struct value {
    struct device *device;
    struct la_array *array; /* NULL until a job has made it */
    size_t references;
    struct job *waiter;
    struct value *next;
};

struct sweeper {
    struct la_device *device;
    struct mailbox *mailbox;
    pthread_t thread;
    bool running;
    pthread_barrier_t started;
    struct error error; /* why it could not start */

    pthread_mutex_t sweeping; /* held while arrays are being freed */
    pthread_mutex_t lock;     /* of the rest */
    pthread_cond_t changed;
    struct value *unwanted;
    bool stopping;
};

int sweeper_start(struct sweeper *sweeper, struct la_device *device, struct mailbox *mailbox,
                  struct error *error);

/* Frees what is left. Accepts a sweeper of zeros, or one that failed to start. */
void sweeper_stop(struct sweeper *sweeper);

/* On the thread of `q`. Returns once every array given up so far has been freed. */
void sweeper_sweep(struct sweeper *sweeper, struct la_queue *q);

/* With one reference and no array yet. NULL if memory ran out. */
struct value *value_new(struct device *device);
struct value *value_ref(struct value *value);

/* Accepts NULL. Returns true if this frees the array, in which case `waiter`, if given, is posted
 * to the mailbox afterwards. */
bool value_unref(struct value *value, struct job *waiter);

#endif
