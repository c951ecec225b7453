/* A product straight from CSR, with a team of lanes to each row: for rows that are long, or too few
 * to fill the GPU with one thread each, as on the coarse levels of multigrid. */
#ifndef CUDA_TEAMS_CUH
#define CUDA_TEAMS_CUH

#include "cuda/launch.cuh"

enum { TEAM_LOADS = 4 }; /* in flight per lane */

/* The longest row must not outlast the rest of the product by much. */
static inline bool teams_can_take(const la_csr &a)
{
    return a.longest_row <= 2048 + a.entries / 4096;
}

static inline uint32_t team_lanes(const struct cuda_queue *q, const la_csr &a)
{
    enum { MOST_TURNS = 16 };
    int64_t threads = 1024 * q->device->multiprocessors, lanes = 1;

    while (lanes < WARP && (2 * lanes * TEAM_LOADS * a.rows <= a.entries ||
                            lanes * TEAM_LOADS * MOST_TURNS < a.longest_row ||
                            (lanes * TEAM_LOADS < a.longest_row && lanes * a.rows < threads)))
        lanes *= 2;
    return (uint32_t)lanes;
}

/* Than slices, which need many rows to hide the wait for each group of entries, pad every row to
 * the longest near it, and gain nothing from neighbouring rows if the matrix is wide. */
static inline bool teams_are_quicker(const struct cuda_queue *q, const la_csr &a)
{
    enum { SHORT_ROW = 3 * TEAM_LOADS };
    double mean = (double)a.entries / MAX(a.rows, 1);
    bool few = a.rows < 512 * q->device->multiprocessors;
    bool ragged = mean > SHORT_ROW && a.longest_row > 1.4 * mean;
    bool wide = a.cols > 2 * (int64_t)a.rows;

    return teams_can_take(a) && a.longest_row > SHORT_ROW && (few || ragged || wide);
}

template <class Real>
static __device__ __forceinline__ Real swapped(Real x, int gap)
{
    return __shfl_xor_sync(ALL_LANES, x, gap);
}

template <class Real>
static __device__ __forceinline__ complex<Real> swapped(complex<Real> z, int gap)
{
    return { swapped(z.re, gap), swapped(z.im, gap) };
}

/* (A x)[row], or 0 past the last row. The whole warp calls it. */
template <class T, class Sum>
static __device__ __forceinline__ Sum team_product(const la_csr &a, const T *x, uint32_t row,
                                                   uint32_t lanes)
{
    bool inside = row < (uint32_t)a.rows;
    uint32_t begin = inside ? a.offsets[row] : 0, end = inside ? a.offsets[row + 1] : 0;
    Sum sum = (Sum)0;

#pragma unroll 1
    for (uint32_t e = begin + (threadIdx.x & (lanes - 1)); e < end; e += TEAM_LOADS * lanes) {
        T entry[TEAM_LOADS];
        int32_t column[TEAM_LOADS];

#pragma unroll
        for (int g = 0; g < TEAM_LOADS; g++) {
            uint32_t at = e + g * lanes;

            column[g] = at < end ? a.columns[at] : -1;
            entry[g] = at < end ? ((const T *)a.values)[at] : (T)0;
        }
#pragma unroll
        for (int g = 0; g < TEAM_LOADS; g++)
            sum = sum + (Sum)entry[g] * (Sum)(column[g] >= 0 ? x[column[g]] : (T)0);
    }
    for (uint32_t gap = 1; gap < lanes; gap *= 2)
        sum = sum + swapped(sum, gap);
    return sum;
}

#endif
