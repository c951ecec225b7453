#include "linalg/queue.h"

#include <stdlib.h>

struct la_block {
    struct la_block *next;
    void *memory;
    size_t bytes;
};

static bool charge(struct la_queue *q, size_t bytes)
{
    struct la_device *device = q->device;
    size_t used = la_memory_used(device);

    do {
        if (bytes > device->memory_limit || used > device->memory_limit - bytes) {
            la_fail(q, GPULA_ELIMIT,
                    "the work needs %zu more bytes of device memory; %zu are in use, and the limit "
                    "is %zu",
                    bytes, used, device->memory_limit);
            return false;
        }
    } while (!__atomic_compare_exchange_n(&device->memory_used, &used, used + bytes, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    return true;
}

static void refund(struct la_queue *q, size_t bytes)
{
    __atomic_fetch_sub(&q->device->memory_used, bytes, __ATOMIC_RELAXED);
}

static void *add_block(struct la_queue *q, struct la_memory *memory, size_t bytes, bool allocate)
{
    struct la_block *block;

    if (la_status(q) || !charge(q, bytes))
        return NULL;
    block = malloc(sizeof *block);
    if (block)
        *block = (struct la_block){ memory->blocks, allocate ? q->backend->alloc(q, bytes) : NULL,
                                    bytes };
    if (!block || (allocate && !block->memory)) {
        free(block);
        refund(q, bytes);
        la_fail(q, GPULA_ENOMEM, "cannot allocate %zu bytes of device memory", bytes);
        return NULL;
    }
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
        refund(q, block->bytes);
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
