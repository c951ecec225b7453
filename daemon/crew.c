#include "daemon/crew.h"

#include "daemon/job.h"
#include "daemon/log.h"

#include <sched.h>
#include <string.h>

static bool is_urgent(const struct worker *worker)
{
    return worker == worker->crew->workers;
}

static bool can_take(const struct worker *worker, const struct job *job)
{
    if (worker->spare)
        return !job->lane->running;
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
    job->queued = true;
}

static void lane_remove(struct crew *crew, struct lane *lane, struct job *job)
{
    DL_DELETE(lane->jobs, job);
    if (!lane->jobs)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it loses track of the links */
        DL_DELETE(crew->turns, lane);
    job->queued = false;
}

static void count_running(struct crew *crew, const struct job *job, int change)
{
    job->lane->running += (size_t)change;
    if (job->effort == LA_LONG)
        crew->long_jobs += (size_t)change;
}

static struct job *take_turn(struct crew *crew, const struct worker *worker)
{
    struct lane *lane = NULL;
    struct job *job;

    for (struct lane *l = crew->turns; l; l = l->next)
        if (can_take(worker, l->jobs) && (!lane || l->running < lane->running))
            lane = l;
    if (!lane)
        return NULL;
    job = lane->jobs;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it loses track of the links */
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
    if (finished)
        count_running(crew, finished, -1);
    job = take_turn(crew, worker);
    if (job) {
        count_running(crew, job, 1);
    } else {
        worker->idle = true;
        DL_PREPEND(crew->idle, worker);
        atomic_store(&crew->poller, worker);
    }
    pthread_mutex_unlock(&crew->lock);
    return job;
}

static struct job *await_job(struct worker *worker, struct la_queue *q)
{
    double until = polling_pays() ? now_seconds() + POLL_SECONDS : 0;

    while (atomic_load(&worker->crew->poller) == worker && now_seconds() < until) {
        if (sem_trywait(&worker->wake) == 0)
            return worker->job;
        sched_yield();
    }
    q->backend->wait(q); /* a pool can be trimmed only of releases that have been waited for */
    wait_for(&worker->wake);
    return worker->job;
}

static void serve(struct worker *worker, struct la_queue *q, struct job *job)
{
    while (job || (job = await_job(worker, q))) {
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
    if (!rc && !worker->spare)
        rc = la_warm_up(q, &worker->error);
    if (rc && worker->spare)
        log_line(LOG_WARNING, "cannot add a worker: %s", worker->error.message);
    worker->error.status = rc;
    job = rc ? NULL : next_job(worker, NULL);
    sem_post(&crew->started);
    if (!rc)
        serve(worker, q, job);
    if (q)
        backend->queue_free(q);
    return NULL;
}

/* ---- On the loop thread ---- */

static int hire(struct crew *crew, bool spare, struct error *error)
{
    struct worker *worker = &crew->workers[crew->size];
    int rc;

    *worker = (struct worker){ .crew = crew, .spare = spare };
    sem_init(&worker->wake, 0, 0);
    rc = pthread_create(&worker->thread, NULL, worker_main, worker);
    if (rc)
        return error_set(error, GPULA_ENOMEM, "cannot start a worker: %s", strerror(rc));
    crew->size++;
    return 0;
}

int crew_start(struct crew *crew, struct la_device *device, size_t size, struct mailbox *mailbox,
               struct error *error)
{
    crew->device = device;
    crew->mailbox = mailbox;
    pthread_mutex_init(&crew->lock, NULL);
    sem_init(&crew->started, 0, 0);
    while (crew->size < size)
        if (hire(crew, false, error))
            return error->status;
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

void crew_submit(struct crew *crew, struct job *job)
{
    struct worker *worker;
    struct error error;
    bool shut_out;

    pthread_mutex_lock(&crew->lock);
    worker = take_idle_worker(crew, job);
    shut_out = !worker && !job->lane->running && !job->lane->jobs;
    if (worker)
        count_running(crew, job, 1);
    else
        lane_add(crew, job->lane, job);
    pthread_mutex_unlock(&crew->lock);
    if (worker)
        wake(worker, job);
    else if (shut_out && crew->size < MAX_WORKERS && hire(crew, true, &error))
        log_line(LOG_WARNING, "%s", error.message);
}

bool crew_withdraw(struct crew *crew, struct job *job)
{
    bool queued;

    pthread_mutex_lock(&crew->lock);
    queued = job->queued;
    if (queued)
        lane_remove(crew, job->lane, job);
    pthread_mutex_unlock(&crew->lock);
    return queued;
}
