#include "daemon/mailbox.h"

#include "daemon/job.h"
#include "daemon/limits.h"

#include <poll.h>
#include <pthread.h>
#include <sched.h>

static bool enough_cores;

static void count_cores(void)
{
    enough_cores = uv_available_parallelism() >= POLL_MIN_CORES;
}

bool polling_pays(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, count_cores);
    return enough_cores;
}

static void deliver(struct mailbox *box)
{
    struct job *oldest = NULL, *job, *next;

    if (!atomic_load(&box->newest))
        return;
    LL_FOREACH_SAFE (atomic_exchange(&box->newest, NULL), job, next)
        LL_PREPEND(oldest, job);
    mailbox_expect_more(box);
    LL_FOREACH_SAFE (oldest, job, next)
        job_returned(job);
}

static void on_bell(uv_async_t *bell)
{
    deliver(bell->data);
}

/* While this handle is active, libuv looks at the sockets without blocking. */
static void on_poll(uv_idle_t *poll)
{
    struct mailbox *box = poll->data;

    double overdue = now_seconds() - box->poll_until;

    if (overdue > 0)
        atomic_store(&box->polling, false); /* before the last look, so that no post is missed */
    if (overdue > DOZE_SECONDS)
        uv_idle_stop(poll);
    else if (overdue > 0 && !atomic_load(&box->newest))
        ppoll(&(struct pollfd){ .fd = uv_backend_fd(poll->loop), .events = POLLIN }, 1,
              &(struct timespec){ .tv_nsec = 50000 }, NULL);
    else
        sched_yield();
    deliver(box);
}

int mailbox_init(struct mailbox *box)
{
    box->bell.data = box->poll.data = box;
    uv_idle_init(uv_default_loop(), &box->poll);
    return uv_async_init(uv_default_loop(), &box->bell, on_bell);
}

void mailbox_post(struct mailbox *box, struct job *job)
{
    job->next = atomic_load(&box->newest);
    while (!atomic_compare_exchange_weak(&box->newest, &job->next, job))
        continue;
    if (!atomic_load(&box->polling))
        uv_async_send(&box->bell);
}

void mailbox_expect_more(struct mailbox *box)
{
    if (!polling_pays())
        return;
    box->poll_until = now_seconds() + POLL_SECONDS;
    atomic_store(&box->polling, true);
    uv_idle_start(&box->poll, on_poll);
}
