/* A device's workers, and the jobs that wait for them.
 *
 * Each worker is a thread with its own la_queue. The first has an urgent queue and takes only
 * short jobs, so that those never wait behind long ones. Nor can other users' jobs shut a user out,
 * however long they run: a job that would be its lane's only running one gets a spare worker. */
#ifndef DAEMON_CREW_H
#define DAEMON_CREW_H

#include "daemon/limits.h"
#include "daemon/mailbox.h"
#include "linalg/linalg.h"

#include <pthread.h>
#include <semaphore.h>

/* One user's jobs for one device, either the short ones or the long ones. The next turn goes to
 * the lane with the fewest running. */
struct lane {
    struct job *jobs; /* that wait */
    size_t running;
    struct lane *prev, *next;
};

struct worker {
    struct crew *crew;
    pthread_t thread;
    struct error error; /* why it could not start */
    sem_t wake;
    struct job *job; /* what it is woken for; NULL to end */
    bool idle, spare;
    struct worker *prev, *next;
};

struct crew {
    struct la_device *device;
    struct mailbox *mailbox;
    struct worker workers[MAX_WORKERS];
    size_t size; /* the loop thread's */
    sem_t started;

    pthread_mutex_t lock; /* of the rest, of the lanes and of each worker's `idle` */
    struct lane *turns;   /* the lanes that have jobs */
    struct worker *idle;  /* the most recently idle first */
    size_t long_jobs;     /* now running */

    _Atomic(struct worker *) poller; /* the one idle worker that may stay awake */
};

/* crew_start returns at once; crew_await when every worker has warmed up. */
int crew_start(struct crew *crew, struct la_device *device, size_t size, struct mailbox *mailbox,
               struct error *error);
int crew_await(struct crew *crew, struct error *error);

/* Once no job is left. Accepts a crew of zeros, or one that failed to start. */
void crew_stop(struct crew *crew);

/* To the job's lane. A worker calls job_run, and then posts the job to the mailbox. */
void crew_submit(struct crew *crew, struct job *job);

/* Takes a job back, unless a worker has it already. */
bool crew_withdraw(struct crew *crew, struct job *job);

#endif
