/* A step's sums and maxima, and their combination in an order that never varies. */
#ifndef CUDA_TOTALS_CUH
#define CUDA_TOTALS_CUH

#include "cuda/launch.cuh"

template <int sums, int maxima>
struct totals {
    static constexpr int count = sums + maxima;
    double acc[count ? count : 1];

    __device__ totals()
    {
        for (int c = 0; c < count; c++)
            acc[c] = c < sums ? 0 : -INFINITY;
    }

    __device__ void merge(int c, double other)
    {
        acc[c] = c < sums ? acc[c] + other : larger(acc[c], other);
    }

    __device__ void store(double *to, int64_t step = 1) const
    {
        for (int c = 0; c < count; c++)
            to[c * step] = acc[c];
    }

    /* From what another block stored. */
    __device__ void merge_stored(const double *from, int64_t step)
    {
        for (int c = 0; c < count; c++)
            merge(c, __ldcg(from + c * step));
    }

    /* Over each group of `members` threads, `spacing` apart; both are powers of two. Every thread
     * of the block calls it, and the first of each group gets the result. */
    template <int threads>
    __device__ void gather(int members, int spacing)
    {
        __shared__ double shared[count ? count : 1][threads];
        int span = members * spacing, own = threadIdx.x;

        for (int gap = spacing; gap < min(span, WARP); gap *= 2)
            for (int c = 0; c < count; c++)
                merge(c, __shfl_xor_sync(ALL_LANES, acc[c], gap));
        if (span <= WARP)
            return;
        int apart = max(spacing, WARP);

        __syncthreads();
        store(&shared[0][own], threads);
        __syncthreads();
        if (own % span < spacing)
            for (int other = own + apart; other < own + span; other += apart)
                for (int c = 0; c < count; c++)
                    merge(c, shared[c][other]);
    }

    /* Over the whole block, for its first thread. */
    template <int threads>
    __device__ void gather_block()
    {
        __shared__ double shared[count ? count : 1][threads / WARP];

        gather_lanes(WARP);
        if (threadIdx.x % WARP == 0)
            store(&shared[0][threadIdx.x / WARP], threads / WARP);
        __syncthreads();
        if (threadIdx.x >= WARP)
            return;
        for (int c = 0; c < count; c++)
            acc[c] = shared[c][threadIdx.x % (threads / WARP)];
        gather_lanes(threads / WARP);
    }

    __device__ void gather_lanes(int lanes)
    {
        for (int gap = 1; gap < lanes; gap *= 2)
            for (int c = 0; c < count; c++)
                merge(c, __shfl_xor_sync(ALL_LANES, acc[c], gap));
    }
};

/* Whether this block is the last of `blocks` to have stored its part, all of which it can then
 * read. The stores must be the first thread's, or be followed by __syncthreads. Leaves the ticket
 * at 0 for the next kernel. */
static __device__ __forceinline__ bool last_to_arrive(unsigned *ticket, unsigned blocks)
{
    __shared__ bool last;

    if (threadIdx.x == 0) {
        unsigned before;

        asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
                     : "=r"(before)
                     : "l"(ticket), "r"(blocks - 1)
                     : "memory");
        last = before == blocks - 1;
    }
    __syncthreads();
    return last;
}

#endif
