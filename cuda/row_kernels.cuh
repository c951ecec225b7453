/* VECTOR and PRODUCT steps: one kernel each, with as many blocks as the GPU holds at once.
 *
 * Each system has a row of the grid. They all sweep the matrix at about the same pace, so what one
 * has fetched, the others find in the L2 cache. */
#ifndef CUDA_ROW_KERNELS_CUH
#define CUDA_ROW_KERNELS_CUH

#include "cuda/slices.cuh"
#include "cuda/teams.cuh"
#include "cuda/totals.cuh"

enum { ROW_THREADS = 512 };

struct sweep {
    int64_t n;
    la_scalars *scalars;
    double *totals;
    volatile int *halted; /* NULL if the step is not guarded */
    double *partials;
    unsigned *ticket;
    uint32_t lanes; /* to a row */
};

static __device__ __forceinline__ bool all_stopped(const sweep &w)
{
    for (unsigned system = 0; system < gridDim.y; system++)
        if (w.scalars[system].running)
            return false;
    return true;
}

/* Returns false if the step is to do nothing. */
static __device__ __forceinline__ bool sweep_begin(const sweep &w, la_scalars &s)
{
    follow_previous_kernel();
    if (w.scalars)
        s = w.scalars[blockIdx.y];
    s.first = blockIdx.y * (uint32_t)w.n;
    if (!w.halted || s.running)
        return true;
    if (grid_index() == 0 && all_stopped(w))
        *w.halted = 1;
    return false;
}

template <class Step>
static __device__ __forceinline__ void sweep_end(const sweep &w, const typename Step::args &v,
                                                 typename Step::totals t)
{
    if constexpr (Step::totals::count > 0) {
        double *partials = w.partials + blockIdx.y * gridDim.x;

        t.template gather_block<ROW_THREADS>();
        if (gridDim.x > 1) {
            if (threadIdx.x == 0)
                t.store(partials + blockIdx.x, MAX_PARTIAL_BLOCKS);
            if (!last_to_arrive(w.ticket + blockIdx.y, gridDim.x))
                return;
            t = {};
            for (unsigned block = threadIdx.x; block < gridDim.x; block += ROW_THREADS)
                t.merge_stored(partials + block, MAX_PARTIAL_BLOCKS);
            t.template gather_block<ROW_THREADS>();
        }
        if (threadIdx.x)
            return;
        if (w.totals)
            t.store(w.totals + blockIdx.y * t.count);
        Step::end(&v, w.scalars + blockIdx.y, t.acc);
    }
}

template <class Step>
static __global__ __launch_bounds__(ROW_THREADS) void vector_kernel(const __grid_constant__
                                                                    typename Step::args v,
                                                                    sweep w)
{
    typename Step::totals t;
    la_scalars s = {};

    if (!sweep_begin(w, s))
        return;

#pragma unroll 2
    for (int64_t i = s.first + grid_index(); i < s.first + w.n; i += grid_size())
        Step::body(&v, &s, i, t.acc);
    sweep_end<Step>(w, v, t);
}

template <class Step, class T, class Sum>
static __global__ __launch_bounds__(ROW_THREADS, SLICED_BLOCKS) void sliced_kernel(
    const __grid_constant__ typename Step::args v, sweep w, slices a, const T *x, uint32_t columns)
{
    typename Step::totals t;
    la_scalars s = {};

    if (!sweep_begin(w, s))
        return;

    x += blockIdx.y * columns;
    for (uint32_t i = grid_index(); i < (uint32_t)w.n; i += grid_size()) {
        uint32_t next = i + grid_size();

        if (next < (uint32_t)w.n)
            asm volatile("prefetch.global.L1 [%0];" : : "l"(a.heads + next / WARP));
        Step::body(&v, &s, (uint32_t)s.first + i, slice_product<T, Sum>(a, a.heads[i / WARP], x, i),
                   t.acc);
    }
    sweep_end<Step>(w, v, t);
}

template <class Step, class T, class Sum>
static __global__ __launch_bounds__(ROW_THREADS) void team_kernel(const __grid_constant__
                                                                  typename Step::args v,
                                                                  sweep w, la_csr a, const T *x)
{
    typename Step::totals t;
    la_scalars s = {};

    if (!sweep_begin(w, s))
        return;

    x += blockIdx.y * (uint32_t)a.cols;
    for (uint32_t i = (uint32_t)grid_index() / w.lanes; __any_sync(ALL_LANES, i < (uint32_t)w.n);
         i += grid_size() / w.lanes) {
        Sum ax = team_product<T, Sum>(a, x, i, w.lanes);

        if (i < (uint32_t)w.n && !(threadIdx.x & (w.lanes - 1)))
            Step::body(&v, &s, (uint32_t)s.first + i, ax, t.acc);
    }
    sweep_end<Step>(w, v, t);
}

/* For a product that cuSPARSE has formed. */
template <class Step, class Sum>
static __global__ __launch_bounds__(ROW_THREADS) void formed_kernel(const __grid_constant__
                                                                    typename Step::args v,
                                                                    sweep w, const Sum *ax)
{
    typename Step::totals t;
    la_scalars s = {};

    if (!sweep_begin(w, s))
        return;

    for (uint32_t i = grid_index(); i < (uint32_t)w.n; i += grid_size())
        Step::body(&v, &s, s.first + i, ax[s.first + i], t.acc);
    sweep_end<Step>(w, v, t);
}

template <auto kernel>
static int blocks_per_multiprocessor()
{
    static const int blocks = [] {
        int most = 1;

        cudaOccupancyMaxActiveBlocksPerMultiprocessor(&most, kernel, ROW_THREADS, 0);
        return most;
    }();

    return blocks;
}

template <class Step, auto kernel, class... Rest>
static void launch_teams(struct cuda_queue *q, const la_launch *launch, uint32_t lanes,
                         const Rest &...rest)
{
    const la_range &range = launch->range;
    int64_t resident = q->device->multiprocessors * blocks_per_multiprocessor<kernel>();
    int systems = MAX(range.systems, 1);
    int64_t blocks = MIN(CEIL_DIV(range.n * lanes, ROW_THREADS),
                         MIN(resident, (int64_t)MAX_PARTIAL_BLOCKS) / systems);
    sweep w = { range.n, range.scalars, range.totals, NULL, q->partials, q->tickets, lanes };

    if (range.guarded)
        w.halted = &q->notices->halted;
    launch_grid(q, kernel, dim3((unsigned)MAX(blocks, 1), systems), ROW_THREADS, 0,
                *(const typename Step::args *)launch->args, w, rest...);
}

template <class Step, auto kernel, class... Rest>
static void launch_sweep(struct cuda_queue *q, const la_launch *launch, const Rest &...rest)
{
    launch_teams<Step, kernel>(q, launch, 1, rest...);
}

template <class Step, class T, class W>
static void launch_VECTOR(struct cuda_queue *q, const la_launch *launch, const la_csr *,
                          const void *)
{
    launch_sweep<Step, vector_kernel<Step>>(q, launch);
}

template <class Step, class T, class Sum>
static void launch_WIDE_PRODUCT(struct cuda_queue *q, const la_launch *launch, const la_csr *a,
                                const void *x)
{
    gpula_type sum_type = sizeof(Sum) > sizeof(T) ? type_wide(a->type) : a->type;

    if (a->plan)
        launch_sweep<Step, sliced_kernel<Step, T, Sum>>(q, launch, *(const slices *)a->plan,
                                                        (const T *)x, (uint32_t)a->cols);
    else if (teams_can_take(*a))
        launch_teams<Step, team_kernel<Step, T, Sum>>(q, launch, team_lanes(q, *a), *a,
                                                      (const T *)x);
    else
        launch_sweep<Step, formed_kernel<Step, Sum>>(
            q, launch,
            (const Sum *)cuda_uneven_product(q, a, x, MAX(launch->range.systems, 1), sum_type));
}

template <class Step, class T, class W>
static void launch_PRODUCT(struct cuda_queue *q, const la_launch *launch, const la_csr *a,
                           const void *x)
{
    launch_WIDE_PRODUCT<Step, T, T>(q, launch, a, x);
}

#endif
