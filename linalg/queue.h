/* Memory and copies on a queue. Like all work on a queue, they do nothing after a failure. */
#ifndef LINALG_QUEUE_H
#define LINALG_QUEUE_H

#include "linalg/backend.h"

/* Keeps the first failure. Returns the queue's status. */
#define la_fail(q, ...) \
    ((q)->error.status ? (q)->error.status : error_set(&(q)->error, __VA_ARGS__))

static inline int la_status(const struct la_queue *q)
{
    return q->error.status;
}

/* 0, GPULA_CANCELLED or GPULA_TIMED_OUT. */
static inline int la_interrupted(const struct la_queue *q)
{
    return q->interrupted ? q->interrupted(q->context) : 0;
}

static inline size_t la_memory_left(const struct la_queue *q)
{
    size_t left = q->device->memory_limit - MIN(q->device->memory_limit, la_memory_used(q->device));

    return q->account ? MIN(left, q->account->limit - la_account_used(q->account)) : left;
}

/* For work that has nothing to show if it is cut short. Returns the queue's status. */
int la_fail_if_interrupted(struct la_queue *q);

/* The memory is not initialised. NULL after a failure. */
void *la_alloc(struct la_queue *q, struct la_memory *memory, size_t bytes);
void la_release(struct la_queue *q, struct la_memory *memory);

/* Counts memory that is held elsewhere against the device's limit, until `memory` is released. */
void la_charge(struct la_queue *q, struct la_memory *memory, size_t bytes);

/* Device memory until the call ends. */
static inline void *la_scratch(struct la_queue *q, int64_t count, size_t size)
{
    return la_alloc(q, &q->scratch, (size_t)count * size);
}

/* Releases what the queue's scratch has gained since it was `mark`. */
void la_scratch_rewind(struct la_queue *q, struct la_memory mark);

/* Device memory for one routine of a back end; the next routine may get the same. */
void *la_workspace(struct la_queue *q, size_t bytes);

void la_zero(struct la_queue *q, void *memory, size_t bytes);
void la_copy(struct la_queue *q, void *to, const void *from, size_t bytes);

/* Pack and unpack memory that has gaps. */
void la_gather(struct la_queue *q, void *packed, const void *from, struct extent e);
void la_scatter(struct la_queue *q, void *to, const void *packed, struct extent e);

/* For the back end's sort. */
static inline int bits_for(int64_t value)
{
    return 64 - __builtin_clzll((uint64_t)value | 1);
}

/* These wait for the queue, and return its status. */
int la_wait(struct la_queue *q);
int la_read(struct la_queue *q, void *to, const void *from, size_t bytes);

#endif
