#include "daemon/crew.h"

#include "daemon/job.h"

#include <sched.h>
#include <string.h>

static bool is_urgent(const struct worker *worker)
{
    return worker == worker->crew->workers;
}

static bool can_take(const struct worker *worker, const struct job *job)
{
    return job->effort != LA_LONG || !is_urgent(worker);
}

/* Signals interrupt sem_wait. */
static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) < 0)
        continue;
}

/* ---- With the lock held ---- */

static void lane_add(struct crew *crew, struct lane *lane, struct job *job)
{
    if (!lane->jobs)
        DL_APPEND(crew->turns, lane);
    DL_APPEND(lane->jobs, job);
    job->lane = lane;
}

static void lane_remove(struct crew *crew, struct lane *lane, struct job *job)
{
    DL_DELETE(lane->jobs, job);
    if (!lane->jobs)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it loses track of the links */
        DL_DELETE(crew->turns, lane);
    job->lane = NULL;
}

static struct job *take_turn(struct crew *crew, const struct worker *worker)
{
    struct lane *lane = crew->turns;
    struct job *job;

    while (lane && !can_take(worker, lane->jobs))
        lane = lane->next;
    if (!lane)
        return NULL;
    job = lane->jobs;
    DL_DELETE(crew->turns, lane);
    DL_APPEND(crew->turns, lane);
    lane_remove(crew, lane, job);
    return job;
}

/* The most recently idle worker has the warmest caches, and may still be awake. But only the
 * urgent one can get ahead of a long job on the device. */
static struct worker *take_idle_worker(struct crew *crew, const struct job *job)
{
    struct worker *urgent = crew->workers;
    struct worker *worker = crew->idle;

    if (crew->long_jobs && urgent->idle && can_take(urgent, job))
        worker = urgent;
    while (worker && !can_take(worker, job))
        worker = worker->next;
    if (worker) {
        DL_DELETE(crew->idle, worker);
        worker->idle = false;
    }
    return worker;
}

/* ---- On a worker's thread ---- */

/* With no job in the lanes, lists the worker as idle. */
static struct job *next_job(struct worker *worker, const struct job *finished)
{
    struct crew *crew = worker->crew;
    struct job *job;

    pthread_mutex_lock(&crew->lock);
    crew->long_jobs -= finished && finished->effort == LA_LONG;
    job = take_turn(crew, worker);
    if (job) {
        crew->long_jobs += job->effort == LA_LONG;
    } else {
        worker->idle = true;
        DL_PREPEND(crew->idle, worker);
        atomic_store(&crew->poller, worker);
    }
    pthread_mutex_unlock(&crew->lock);
    return job;
}

static struct job *await_job(struct worker *worker)
{
    double until = polling_pays() ? now_seconds() + POLL_SECONDS : 0;

    while (atomic_load(&worker->crew->poller) == worker && now_seconds() < until) {
        if (sem_trywait(&worker->wake) == 0)
            return worker->job;
        sched_yield();
    }
    wait_for(&worker->wake);
    return worker->job;
}

static void serve(struct worker *worker, struct la_queue *q, struct job *job)
{
    while (job || (job = await_job(worker))) {
        struct job *finished = job;

        job_run(finished, q);
        /* Idle first, so that whatever this job's end sets off comes to this worker. */
        job = next_job(worker, finished);
        mailbox_post(worker->crew->mailbox, finished);
    }
}

static void *worker_main(void *argument)
{
    struct worker *worker = argument;
    struct crew *crew = worker->crew;
    const struct la_backend *backend = crew->device->backend;
    struct la_queue *q = NULL;
    struct job *job;
    int rc;

    rc = backend->queue_new(crew->device, is_urgent(worker), &q, &worker->error);
    if (!rc)
        rc = la_warm_up(q, &worker->error);
    worker->error.status = rc;
    job = next_job(worker, NULL);
    sem_post(&crew->started);
    if (!rc)
        serve(worker, q, job);
    if (q)
        backend->queue_free(q);
    return NULL;
}

/* ---- On the loop thread ---- */

int crew_start(struct crew *crew, struct la_device *device, size_t size, struct mailbox *mailbox,
               struct error *error)
{
    crew->device = device;
    crew->mailbox = mailbox;
    pthread_mutex_init(&crew->lock, NULL);
    sem_init(&crew->started, 0, 0);
    for (; crew->size < size; crew->size++) {
        struct worker *worker = &crew->workers[crew->size];
        int rc;

        worker->crew = crew;
        sem_init(&worker->wake, 0, 0);
        rc = pthread_create(&worker->thread, NULL, worker_main, worker);
        if (rc)
            return error_set(error, GPULA_ENOMEM, "cannot start a worker: %s", strerror(rc));
    }
    return 0;
}

int crew_await(struct crew *crew, struct error *error)
{
    for (size_t i = 0; i < crew->size; i++)
        wait_for(&crew->started);
    for (size_t i = 0; i < crew->size; i++) {
        const struct error *failure = &crew->workers[i].error;

        if (failure->status)
            return error_set(error, failure->status, "%s", failure->message);
    }
    return 0;
}

static void wake(struct worker *worker, struct job *job)
{
    worker->job = job;
    sem_post(&worker->wake);
}

void crew_stop(struct crew *crew)
{
    for (size_t i = 0; i < crew->size; i++)
        wake(&crew->workers[i], NULL);
    while (crew->size)
        pthread_join(crew->workers[--crew->size].thread, NULL);
}

void crew_submit(struct crew *crew, struct lane *lane, struct job *job)
{
    struct worker *worker;

    pthread_mutex_lock(&crew->lock);
    worker = take_idle_worker(crew, job);
    if (worker)
        crew->long_jobs += job->effort == LA_LONG;
    else
        lane_add(crew, lane, job);
    pthread_mutex_unlock(&crew->lock);
    if (worker)
        wake(worker, job);
}

bool crew_withdraw(struct crew *crew, struct job *job)
{
    bool queued;

    pthread_mutex_lock(&crew->lock);
    queued = job->lane != NULL;
    if (queued)
        lane_remove(crew, job->lane, job);
    pthread_mutex_unlock(&crew->lock);
    return queued;
}
