/* How other threads hand finished jobs back to the loop thread. */
#ifndef DAEMON_MAILBOX_H
#define DAEMON_MAILBOX_H

#include <stdatomic.h>
#include <stdbool.h>
#include <uv.h>

struct job;

struct mailbox {
    _Atomic(struct job *) newest;
    atomic_bool polling; /* the loop will look by itself, so nobody need wake it */
    double poll_until;
    uv_async_t bell;
    uv_idle_t poll;
};

/* Whether this machine has the cores for threads to poll before they sleep. */
bool polling_pays(void);

int mailbox_init(struct mailbox *box);

/* From any thread. The loop thread then calls job_returned. */
void mailbox_post(struct mailbox *box, struct job *job);

/* Keeps the loop thread from sleeping for the next moment, where that pays. */
void mailbox_expect_more(struct mailbox *box);

#endif
