/* Device memory: a stream-ordered pool, and before it a shelf of blocks that were just released.
 *
 * The pool takes microseconds for each block, more when streams hand blocks to each other, and a
 * small call would spend a third of its time there. Calls tend to repeat, so a block of the very
 * same size is nearly always on the shelf. A block stays on its queue's own shelf, where the order
 * of the stream protects it, until a wait shows that it is idle; then any queue may have it. */
#include "cuda/backend.h"

static void *shelf_take(struct shelf *shelf, size_t bytes)
{
    for (size_t i = shelf->count; i-- > 0;) {
        void *memory = shelf->blocks[i].memory;

        if (shelf->blocks[i].bytes != bytes)
            continue;
        shelf->bytes -= bytes;
        memmove(&shelf->blocks[i], &shelf->blocks[i + 1],
                (--shelf->count - i) * sizeof *shelf->blocks);
        return memory;
    }
    return NULL;
}

/* Returns the oldest blocks to the pool. */
static void shelf_shrink(struct cuda_queue *q, struct shelf *shelf, size_t count, size_t bytes)
{
    size_t dropped = 0;

    for (; shelf->count - dropped > count || shelf->bytes > bytes; dropped++) {
        cudaFreeAsync(shelf->blocks[dropped].memory, q->stream);
        shelf->bytes -= shelf->blocks[dropped].bytes;
    }
    shelf->count -= dropped;
    if (dropped)
        memmove(shelf->blocks, shelf->blocks + dropped, shelf->count * sizeof *shelf->blocks);
}

/* What is on a shelf cannot serve other sizes, so it holds only a small part of the device. */
static void shelf_put(struct cuda_queue *q, struct shelf *shelf, struct shelved block)
{
    size_t most = q->device->shelf_bytes;

    if (block.bytes > most) {
        cudaFreeAsync(block.memory, q->stream);
        return;
    }
    shelf_shrink(q, shelf, SHELF_BLOCKS - 1, most - block.bytes);
    shelf->blocks[shelf->count++] = block;
    shelf->bytes += block.bytes;
}

void cuda_clear_shelves(struct cuda_queue *q)
{
    shelf_shrink(q, &q->shelf, 0, 0);
    pthread_mutex_lock(&q->device->shelf_lock);
    shelf_shrink(q, &q->device->shelf, 0, 0);
    pthread_mutex_unlock(&q->device->shelf_lock);
    CUDA_OK(q, cudaStreamSynchronize(q->stream));
}

/* The pool keeps what is freed, and never makes one stream wait for another to get it. */
cudaError_t cuda_make_pool(struct cuda_device *device)
{
    struct cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = { cudaMemLocationTypeDevice, device->ordinal },
    };
    uint64_t keep_all = UINT64_MAX;
    int never = 0;
    cudaError_t result = cudaMemPoolCreate(&device->pool, &properties);

    pthread_mutex_init(&device->shelf_lock, NULL);
    device->shelf_bytes = device->base.memory_limit / 32;
    if (!result)
        result = cudaMemPoolSetAttribute(device->pool, cudaMemPoolAttrReleaseThreshold, &keep_all);
    if (!result)
        result = cudaMemPoolSetAttribute(device->pool, cudaMemPoolReuseAllowInternalDependencies,
                                         &never);
    return result;
}

void *cuda_alloc(struct la_queue *base, size_t bytes)
{
    struct cuda_queue *q = cuda_queue(base);
    void *memory = shelf_take(&q->shelf, bytes);
    cudaError_t result;

    if (!memory) {
        pthread_mutex_lock(&q->device->shelf_lock);
        memory = shelf_take(&q->device->shelf, bytes);
        pthread_mutex_unlock(&q->device->shelf_lock);
    }
    if (memory)
        return memory;
    result = cudaMallocFromPoolAsync(&memory, bytes, q->device->pool, q->stream);
    if (result == cudaErrorMemoryAllocation) {
        cuda_clear_shelves(q);
        result = cudaMallocFromPoolAsync(&memory, bytes, q->device->pool, q->stream);
    }
    if (result != cudaErrorMemoryAllocation) /* which la_alloc reports, with the size */
        cuda_check(q, result, "cudaMallocFromPoolAsync");
    cudaGetLastError();
    return result ? NULL : memory;
}

void cuda_release(struct la_queue *base, void *memory, size_t bytes)
{
    struct cuda_queue *q = cuda_queue(base);

    shelf_put(q, &q->shelf, (struct shelved){ memory, bytes });
}

void cuda_trim(struct la_queue *base)
{
    struct cuda_queue *q = cuda_queue(base);

    cuda_clear_shelves(q);
    CUDA_OK(q, cudaMemPoolTrimTo(q->device->pool, 0));
}

void cuda_wait(struct la_queue *base)
{
    struct cuda_queue *q = cuda_queue(base);

    CUDA_OK(q, cudaStreamSynchronize(q->stream));
    if (!q->shelf.count)
        return;
    pthread_mutex_lock(&q->device->shelf_lock);
    for (size_t i = 0; i < q->shelf.count; i++)
        shelf_put(q, &q->device->shelf, q->shelf.blocks[i]);
    pthread_mutex_unlock(&q->device->shelf_lock);
    q->shelf.count = q->shelf.bytes = 0;
}
