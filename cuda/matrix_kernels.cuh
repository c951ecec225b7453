/* COLUMNS and MAP steps. A block is a rectangle of threads with its lanes along whichever index is
 * adjacent in memory; it takes a few columns and a run of their rows. */
#ifndef CUDA_MATRIX_KERNELS_CUH
#define CUDA_MATRIX_KERNELS_CUH

#include "cuda/totals.cuh"

enum { TILE_THREADS = 256 };

/* Loads in flight per thread. */
template <class T>
constexpr int tile_depth = sizeof(T) == 4 ? 8 : 4;

/* The columns of all members are numbered through. */
struct tiling {
    la_view view;
    bool row_major;
    int height_log2, width_log2; /* of the rectangle */
    unsigned strips, splits;     /* blocks across the columns, and down each */
    int64_t run;                 /* rows for each block */
};

struct tile_thread {
    unsigned strip, split;
    int down, across;
    int64_t column, j, k, first, end, step;

    __device__ explicit tile_thread(const tiling &g)
    {
        int fast_log2 = g.row_major ? g.width_log2 : g.height_log2;
        int fast = threadIdx.x & ((1 << fast_log2) - 1), slow = threadIdx.x >> fast_log2;

        split = g.strips == 1 ? blockIdx.x
                : g.row_major ? blockIdx.x / g.strips
                              : blockIdx.x % g.splits;
        strip = g.strips == 1 ? 0 : g.row_major ? blockIdx.x % g.strips : blockIdx.x / g.splits;
        down = g.row_major ? slow : fast;
        across = g.row_major ? fast : slow;
        column = ((int64_t)strip << g.width_log2) + across;
        k = g.view.batch == 1 ? 0 : column / g.view.cols;
        j = column - k * g.view.cols;
        first = split * g.run + down;
        end = column < g.view.cols * g.view.batch ? min((split + 1) * g.run, g.view.rows) : 0;
        step = 1 << g.height_log2;
    }
};

template <class Step, class T>
static __global__ __launch_bounds__(TILE_THREADS) void map_kernel(const __grid_constant__
                                                                  typename Step::args v,
                                                                  const __grid_constant__ tiling g)
{
    tile_thread at(g);
    T value[tile_depth<T>];

    follow_previous_kernel();
    if (at.first >= at.end)
        return;
    /* Past the end, a thread repeats its first element: a branch would keep the loads apart. */
    int left = (int)(at.end - at.first), step = (int)at.step;

#pragma unroll
    for (int d = 0; d < tile_depth<T>; d++)
        value[d] = Step::body(&v, at.first + (d * step < left ? d * step : 0), at.j, at.k);
#pragma unroll
    for (int d = 0; d < tile_depth<T>; d++)
        if (d * step < left)
            ((T *)g.view.values)[view_index(&g.view, at.first + d * step, at.j, at.k)] = value[d];
}

template <class Step, class T>
static __global__ __launch_bounds__(TILE_THREADS) void columns_kernel(
    const __grid_constant__ typename Step::args v, const __grid_constant__ tiling g,
    double *results, double *partials, unsigned *tickets)
{
    constexpr int count = Step::totals::count;
    tile_thread at(g);
    int height = 1 << g.height_log2, width = 1 << g.width_log2, spacing = g.row_major ? width : 1;
    typename Step::totals t;

    follow_previous_kernel();
    for (int64_t i = at.first; i < at.end; i += tile_depth<T> * at.step) {
        T value[tile_depth<T>];

#pragma unroll
        for (int d = 0; d < tile_depth<T>; d++)
            if (i + d * at.step < at.end)
                value[d] = Step::element(&g.view, i + d * at.step, at.j, at.k);
#pragma unroll
        for (int d = 0; d < tile_depth<T>; d++)
            if (i + d * at.step < at.end)
                Step::body(&v, value[d], i + d * at.step, at.j, at.k, t.acc);
    }
    t.template gather<TILE_THREADS>(height, spacing);
    if (g.splits > 1) {
        double *own = partials + ((size_t)at.strip * g.splits * width + at.across) * count;

        if (at.down == 0)
            t.store(own + (size_t)at.split * width * count);
        __syncthreads();
        if (!last_to_arrive(tickets + at.strip, g.splits))
            return;
        t = {};
        for (unsigned split = at.down; split < g.splits; split += height)
            t.merge_stored(own + (size_t)split * width * count, 1);
        t.template gather<TILE_THREADS>(height, spacing);
    }
    if (at.down == 0 && at.column < g.view.cols * g.view.batch)
        t.store(results + at.column * count);
}

static int log2_to_cover(int64_t n, int most)
{
    int bits = 0;

    while (bits < most && (int64_t)1 << bits < n)
        bits++;
    return bits;
}

/* A warp's worth along memory if there is that much, and the other threads wherever they fit. */
template <class T>
static tiling tiling_of(const la_view &view)
{
    const int all = 8, warp = 5; /* log2 of TILE_THREADS and WARP */
    int64_t columns = view.cols * view.batch;
    tiling g = { view, view_is_row_major(view) };
    int fast = log2_to_cover(
        g.row_major ? view.cols : MAX(CEIL_DIV(view.rows, tile_depth<T>), MIN(view.rows, 8)), warp);
    int slow =
        log2_to_cover(g.row_major ? CEIL_DIV(view.rows, tile_depth<T>) : columns, all - fast);

    g.height_log2 = g.row_major ? slow : all - slow;
    g.width_log2 = all - g.height_log2;
    g.strips = (unsigned)CEIL_DIV(columns, (int64_t)1 << g.width_log2);
    return g;
}

template <class Step, class T, class W>
static void launch_MAP(struct cuda_queue *q, const la_launch *launch, const la_csr *, const void *)
{
    tiling g = tiling_of<T>(launch->view);

    g.run = tile_depth<T> << g.height_log2;
    g.splits = (unsigned)CEIL_DIV(g.view.rows, g.run);
    launch_kernel(q, map_kernel<Step, T>, (int64_t)g.strips * g.splits, TILE_THREADS,
                  *(const typename Step::args *)launch->args, g);
}

template <class Step, class T, class W>
static void launch_COLUMNS(struct cuda_queue *q, const la_launch *launch, const la_csr *,
                           const void *)
{
    tiling g = tiling_of<T>(launch->view);
    int64_t least_run = tile_depth<T> << g.height_log2, splits = CEIL_DIV(g.view.rows, least_run);

    splits = g.strips && 1 << g.width_log2 <= MAX_PARTIAL_COLUMNS
                 ? MIN(splits, MAX_PARTIAL_BLOCKS / g.strips)
                 : 1;
    g.run = ROUND_UP(CEIL_DIV(MAX(g.view.rows, 1), MAX(splits, 1)), least_run);
    g.splits = (unsigned)CEIL_DIV(MAX(g.view.rows, 1), g.run);
    launch_kernel(q, columns_kernel<Step, T>, (int64_t)g.strips * g.splits, TILE_THREADS,
                  *(const typename Step::args *)launch->args, g, launch->range.totals, q->partials,
                  q->tickets);
}

#endif
