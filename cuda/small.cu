/* Batches of real matrices of up to 32 rows: a warp to each, and a row in each lane's registers. */
#include "cuda/launch.cuh"

#include "linalg/dense/factors.h"

enum { WARPS = 4, FEW_SIDES = 8 };

/* Leaves the calling lane's row of R A C in `row`, and what linalg/dense/factors.h says of R and C
 * in f. Returns the lane's elements of R and C. */
template <class T, int N>
static __device__ __forceinline__ double2 load_equilibrated(const la_factors &f, int64_t k,
                                                            int lane, T (&row)[N])
{
    __shared__ T tiles[WARPS][N][N + 1];
    __shared__ double scales[WARPS][WARP];
    auto &tile = tiles[threadIdx.x / WARP];
    double *scale = scales[threadIdx.x / WARP], sum = 0, most = 0;
    int n = (int)f.a.rows, own = min(lane, N - 1);
    bool row_major = f.a.col_step == 1;
    const T *a = (const T *)f.a.values + k * f.a.member_step;

#pragma unroll
    for (int line = 0; line < N; line++)
        row[line] = line < n && lane < n ? __ldcs(a + line * n + lane) : 0;
#pragma unroll
    for (int line = 0; line < N; line++)
        if (lane < N)
            (row_major ? tile[line][lane] : tile[lane][line]) = row[line];
    __syncwarp();

#pragma unroll
    for (int j = 0; j < N; j++) {
        row[j] = tile[own][j];
        sum += fabs((double)row[j]);
        most = fmax(most, fabs((double)row[j]));
    }
    double row_scale = scale[lane] = unit_scale(most);

    if (lane < n) {
        ((double2 *)f.row_sizes)[k * n + lane] = { sum, sum == sum ? most : sum };
        f.row_scales[k * n + lane] = row_scale;
    }
    __syncwarp();

    sum = most = 0;
#pragma unroll
    for (int i = 0; i < N; i++) {
        double size = fabs((double)tile[i][own]) * scale[i];

        sum += size;
        most = fmax(most, size);
    }
    __syncwarp();
    scale[lane] = unit_scale(most);
    if (lane < n) {
        ((double2 *)f.col_sizes)[k * n + lane] = { sum, most };
        f.col_scales[k * n + lane] = scale[lane];
    }
    __syncwarp();
#pragma unroll
    for (int j = 0; j < N; j++)
        row[j] = (T)(scale[j] * (row_scale * row[j]));
    return { row_scale, scale[lane] };
}

static __device__ __forceinline__ uint32_t leading_bits(double x)
{
    return (uint32_t)__double2hiint(fabs(x));
}

static __device__ __forceinline__ uint32_t leading_bits(float x)
{
    return __float_as_uint(fabsf(x));
}

/* Back substitution on the rows as they lie. `y` is the lane's element of inv(L) P R b. */
template <class T, int N>
static __device__ __forceinline__ T solve_upper(const T (&row)[N], int n, int place, T pivot, T y)
{
    T inverse = 1 / pivot;

#pragma unroll
    for (int step = N - 1; step > 0; step--) {
        T x =
            __shfl_sync(ALL_LANES, y * inverse, __ffs(__ballot_sync(ALL_LANES, place == step)) - 1);

        if (place < step && step < n)
            y -= row[step] * x;
    }
    return y * inverse;
}

/* Rows stay in their lanes; `place` is where the swaps so far would have put each. */
template <class T, int N>
static __global__
__launch_bounds__(WARPS *WARP) void factorise(const __grid_constant__ la_factors f)
{
    int64_t k = grid_index() / WARP;
    int n = (int)f.a.rows, lane = threadIdx.x % WARP, place = lane, swapped_with = lane;
    T row[N], own_pivot = 1, y = 0;

    follow_previous_kernel();
    if (k >= f.a.batch)
        return;
    if (f.first_x.values && lane < n)
        y = ((const T *)f.first_b.values)[view_index(&f.first_b, lane, 0, k)];
    double2 scales = load_equilibrated(f, k, lane, row);

    y = (T)(scales.x * y);
#pragma unroll
    for (int step = 0; step < N; step++) {
        if (step >= n)
            break;
        /* The largest to 15 bits is as good a pivot as the largest, and one reduction finds it. */
        bool waiting = place >= step && lane < n;
        uint32_t key = waiting ? 1u << 31 | (leading_bits(row[step]) & ~31u) | (31 - lane) : 0;
        int leader = 31 - (__reduce_max_sync(ALL_LANES, key) & 31);
        int leader_place = __shfl_sync(ALL_LANES, place, leader);
        T pivot = __shfl_sync(ALL_LANES, row[step], leader), multiplier = 0;

        swapped_with = lane == step ? leader_place : swapped_with;
        place = lane == leader ? step : place == step ? leader_place : place;
        own_pivot = lane == leader ? pivot : own_pivot;
        if (place > step && pivot != 0)
            multiplier = row[step] = row[step] / pivot;
        y -= multiplier * __shfl_sync(ALL_LANES, y, leader);
#pragma unroll
        for (int j = step + 1; j < N; j++)
            row[j] -= multiplier * __shfl_sync(ALL_LANES, row[j], leader);
    }
    int small =
        __popc(__ballot_sync(ALL_LANES, !(fabs(own_pivot) >= sqrt(type_epsilon(f.a.type)))));
    int first_zero = __reduce_min_sync(ALL_LANES, own_pivot == 0 ? place : WARP);

    if (f.first_x.values)
        y = (T)(__shfl_sync(ALL_LANES, scales.y, place) * solve_upper(row, n, place, own_pivot, y));
    if (lane >= n)
        return;
#pragma unroll
    for (int j = 0; j < N; j++)
        if (j < n)
            ((T *)f.packed.values)[(k * n + j) * n + place] = row[j];
    f.pivots[k * n + lane] = swapped_with + 1;
    f.sources[k * n + place] = lane;
    f.targets[k * n + lane] = place;
    if (lane == 0) {
        f.pivot_review[k * PIVOTS_TOTALS + PIVOTS_SMALL] = small;
        f.pivot_review[k * PIVOTS_TOTALS + PIVOTS_FIRST_ZERO] =
            first_zero < WARP ? -first_zero : -INFINITY;
    }
    if (f.first_x.values)
        ((T *)f.first_x.values)[view_index(&f.first_x, place, 0, k)] =
            first_zero < WARP ? (T)NAN : y;
}

template <class T, int N, bool forwards>
static __global__
__launch_bounds__(WARPS *WARP) void substitute(const __grid_constant__ struct la_trsm p)
{
    int64_t k = grid_index() / WARP;
    int n = (int)p.n, lane = threadIdx.x % WARP;
    int64_t row_step = p.a.op ? p.a.ld : 1, col_step = p.a.op ? 1 : p.a.ld;
    const T *a = (const T *)p.a.values + k * p.a.member_step + lane * row_step;
    T *b = (T *)p.b.values + k * p.b.member_step + lane, row[N];

    follow_previous_kernel();
    if (k >= p.batch)
        return;
    T inverse = p.triangle == LA_UNIT_LOWER || lane >= n ? 1 : 1 / a[lane * col_step];

#pragma unroll
    for (int j = 0; j < N; j++)
        row[j] = j < n && lane < n && (forwards ? j < lane : j > lane) ? a[j * col_step] : 0;
    for (int side = 0; side < p.sides; side++) {
        T x = lane < n ? b[side * p.b.ld] : 0;

#pragma unroll
        for (int step = 0; step < N; step++) {
            int j = forwards ? step : N - 1 - step;
            T solved = __shfl_sync(ALL_LANES, x * inverse, j);

            if (lane < n && (forwards ? j < lane : j > lane))
                x -= row[j] * solved;
        }
        if (lane < n)
            b[side * p.b.ld] = x * inverse;
    }
}

static bool is_small_batch(gpula_type type, int64_t n, int64_t batch)
{
    return !type_is_complex(type) && n > 0 && n <= WARP && batch > 1;
}

#define BY_SIZE(n, kernel, T, ...)              \
    ((n) <= 8    ? kernel<T, 8, ##__VA_ARGS__>  \
     : (n) <= 16 ? kernel<T, 16, ##__VA_ARGS__> \
                 : kernel<T, 32, ##__VA_ARGS__>)
#define BY_TYPE_AND_SIZE(type, n, kernel, ...)                    \
    ((type) == GPULA_F64 ? BY_SIZE(n, kernel, f64, ##__VA_ARGS__) \
                         : BY_SIZE(n, kernel, f32, ##__VA_ARGS__))

bool cuda_factorise_small(struct la_queue *q, const struct la_factors *f)
{
    if (!is_small_batch(f->a.type, f->a.rows, f->a.batch))
        return false;
    launch_kernel(cuda_queue(q), BY_TYPE_AND_SIZE(f->a.type, f->a.rows, factorise),
                  CEIL_DIV(f->a.batch, WARPS), WARPS * WARP, *f);
    return true;
}

bool cuda_trsm_small(struct cuda_queue *q, const struct la_trsm *p)
{
    bool forwards = (p->triangle == LA_UPPER) == (p->a.op != GPULA_AS_IS);

    if (!is_small_batch(p->type, p->n, p->batch) || p->sides > FEW_SIDES)
        return false;
    launch_kernel(q,
                  forwards ? BY_TYPE_AND_SIZE(p->type, p->n, substitute, true)
                           : BY_TYPE_AND_SIZE(p->type, p->n, substitute, false),
                  CEIL_DIV(p->batch, WARPS), WARPS * WARP, *p);
    return true;
}
