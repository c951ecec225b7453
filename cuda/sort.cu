/* Scan and sort, from CUB. Each routine is called twice: first to ask how much memory it needs. */
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda/backend.h"

void cuda_scan(struct la_queue *base, int32_t *counts, int64_t n)
{
    struct cuda_queue *q = cuda_queue(base);
    size_t bytes = 0;

    CUDA_OK(q, cub::DeviceScan::ExclusiveSum(NULL, bytes, counts, (int)n, q->stream));
    if (void *work = la_workspace(base, bytes))
        CUDA_OK(q, cub::DeviceScan::ExclusiveSum(work, bytes, counts, (int)n, q->stream));
}

void cuda_sort(struct la_queue *base, uint64_t *keys, int32_t *items, int64_t n, int bits)
{
    struct cuda_queue *q = cuda_queue(base);
    la_memory mark = base->scratch;
    cub::DoubleBuffer<uint64_t> key_sets(keys, (uint64_t *)la_scratch(base, n, sizeof *keys));
    cub::DoubleBuffer<int32_t> item_sets(items, (int32_t *)la_scratch(base, n, sizeof *items));
    size_t bytes = 0;

    CUDA_OK(q, cub::DeviceRadixSort::SortPairs(NULL, bytes, key_sets, item_sets, (int)n, 0, bits,
                                               q->stream));
    if (void *work = la_workspace(base, bytes))
        CUDA_OK(q, cub::DeviceRadixSort::SortPairs(work, bytes, key_sets, item_sets, (int)n, 0,
                                                   bits, q->stream));
    if (key_sets.Current() != keys)
        la_copy(base, keys, key_sets.Current(), n * sizeof *keys);
    if (item_sets.Current() != items)
        la_copy(base, items, item_sets.Current(), n * sizeof *items);
    la_scratch_rewind(base, mark);
}
