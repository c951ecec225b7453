#include "linalg/queue.h"

#include <stdlib.h>

struct la_block {
    struct la_block *next;
    void *memory;
    size_t bytes;
    struct la_account *account;
};

/* NOLINTNEXTLINE(readability-non-const-parameter): the exchange writes it */
static bool take(struct la_queue *q, size_t *counter, size_t limit, const char *whose, size_t bytes)
{
    size_t used = __atomic_load_n(counter, __ATOMIC_RELAXED);

    do {
        if (bytes > limit || used > limit - bytes) {
            la_fail(q, GPULA_ELIMIT,
                    "the work needs %zu more bytes of device memory; %zu are in use, and %s limit "
                    "is %zu",
                    bytes, used, whose, limit);
            return false;
        }
    } while (!__atomic_compare_exchange_n(counter, &used, used + bytes, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    return true;
}

static void refund(struct la_queue *q, struct la_account *account, size_t bytes)
{
    __atomic_fetch_sub(&q->device->memory_used, bytes, __ATOMIC_RELAXED);
    if (account)
        __atomic_fetch_sub(&account->used, bytes, __ATOMIC_RELAXED);
}

static bool charge(struct la_queue *q, size_t bytes)
{
    struct la_account *account = q->account;

    if (!take(q, &q->device->memory_used, q->device->memory_limit, "the", bytes))
        return false;
    if (!account || take(q, &account->used, account->limit, "the user's", bytes))
        return true;
    refund(q, NULL, bytes);
    return false;
}

static void *fall_short(struct la_queue *q, size_t bytes)
{
    q->shortage = q->taken + MIN(bytes, SIZE_MAX / 2);
    return NULL;
}

static void *add_block(struct la_queue *q, struct la_memory *memory, size_t bytes, bool allocate)
{
    struct la_block *block;

    if (la_status(q))
        return NULL;
    if (!charge(q, bytes))
        return fall_short(q, bytes);
    block = malloc(sizeof *block);
    if (block)
        *block = (struct la_block){ memory->blocks, allocate ? q->backend->alloc(q, bytes) : NULL,
                                    bytes, q->account };
    if (!block || (allocate && !block->memory)) {
        free(block);
        refund(q, q->account, bytes);
        la_fail(q, GPULA_ENOMEM, "cannot allocate %zu bytes of device memory", bytes);
        return fall_short(q, bytes);
    }
    q->taken += bytes;
    memory->blocks = block;
    memory->bytes += bytes;
    return block->memory;
}

void *la_alloc(struct la_queue *q, struct la_memory *memory, size_t bytes)
{
    return add_block(q, memory, MAX(bytes, 1), true); /* so that NULL only ever means failure */
}

void la_charge(struct la_queue *q, struct la_memory *memory, size_t bytes)
{
    add_block(q, memory, bytes, false);
}

static void release_down_to(struct la_queue *q, struct la_memory *memory, struct la_block *kept)
{
    while (memory->blocks != kept) {
        struct la_block *block = memory->blocks;

        memory->blocks = block->next;
        memory->bytes -= block->bytes;
        if (block->memory)
            q->backend->release(q, block->memory, block->bytes);
        refund(q, block->account, block->bytes);
        q->taken -= MIN(q->taken, block->bytes);
        free(block);
    }
}

void la_release(struct la_queue *q, struct la_memory *memory)
{
    release_down_to(q, memory, NULL);
}

void la_scratch_rewind(struct la_queue *q, struct la_memory mark)
{
    release_down_to(q, &q->scratch, mark.blocks);
}

void *la_workspace(struct la_queue *q, size_t bytes)
{
    if (q->workspace.blocks && q->workspace.bytes >= bytes && !la_status(q))
        return q->workspace.blocks->memory;
    la_release(q, &q->workspace);
    return la_alloc(q, &q->workspace, bytes);
}

void la_zero(struct la_queue *q, void *memory, size_t bytes)
{
    if (!la_status(q) && bytes)
        q->backend->zero(q, memory, bytes);
}

void la_gather(struct la_queue *q, void *packed, const void *from, struct extent e)
{
    if (!la_status(q) && extent_bytes(e))
        q->backend->copy(q, packed, e.width, from, e.pitch, e.width, e.lines);
}

void la_scatter(struct la_queue *q, void *to, const void *packed, struct extent e)
{
    if (!la_status(q) && extent_bytes(e))
        q->backend->copy(q, to, e.pitch, packed, e.width, e.width, e.lines);
}

void la_copy(struct la_queue *q, void *to, const void *from, size_t bytes)
{
    la_gather(q, to, from, (struct extent){ .width = bytes, .pitch = bytes, .lines = 1 });
}

int la_fail_if_interrupted(struct la_queue *q)
{
    int status = la_interrupted(q);

    if (status)
        la_fail(q, status,
                status == GPULA_CANCELLED ? "the request was cancelled" : "time ran out");
    return la_status(q);
}

int la_wait(struct la_queue *q)
{
    q->backend->wait(q);
    return la_status(q);
}

int la_read(struct la_queue *q, void *to, const void *from, size_t bytes)
{
    la_copy(q, to, from, bytes);
    return la_wait(q);
}
