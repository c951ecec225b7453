/* The product of two sparse matrices. A team of lanes forms a row of c in a hash table.
 *
 * The team takes the entries of a's row one after another, and shares out the row of b that each
 * selects. Its lanes then hold distinct columns, so sums need no atomics and have a fixed order,
 * and columns are listed as they first appear, wherever the races for slots put them.
 *
 * Rows that do not fit their table wait for a further round, with four times the slots. */
#include "cuda/launch.cuh"

enum { EMPTY = -1, UNCOUNTED = -1 };
enum { SMALLEST_TABLE = 32, SLOTS_PER_WARP = 512, LARGEST_SHARED_TABLE = 2048, BLOCK_WARPS = 4 };

#define GLOBAL_TABLE_BYTES (64 * MIB)

struct attempt {
    la_csr a, b, c;
    int lanes;         /* of a team; like the next, a power of two */
    int64_t slots;     /* of its table */
    int64_t done;      /* earlier rounds took rows up to this long; -1 if there were none */
    char *tables;      /* NULL if they are in shared memory */
    double *overflows; /* set if counting needs another round */
};

/* The rest is enough for the team to overshoot once. */
static __host__ __device__ int64_t capacity(int64_t slots)
{
    return slots / 8 * 5;
}

template <class T, bool fill>
struct team {
    int32_t *keys;
    T *sums;
    int32_t *listed; /* the row's columns in c, which hold slots until the end */
    uint32_t mask;
    int lanes, lane;
    int32_t count;

    __device__ uint32_t claim(int32_t column, bool &fresh)
    {
        uint32_t slot = (uint32_t)column * 0x9e3779b1u >> __clz(mask);

        for (;; slot = (slot + 1) & mask) {
            int32_t found = atomicCAS(keys + slot, EMPTY, column);

            fresh = found == EMPTY;
            if (fresh || found == column)
                return slot;
        }
    }

    /* Adds factor times the entries [first, end) of b. The teams of a warp keep in step. */
    __device__ void add_row(const la_csr &b, T factor, int64_t first, int64_t end)
    {
        for (int64_t f = first + lane; __any_sync(ALL_LANES, f < end); f += lanes) {
            bool present = f < end && count <= capacity((int64_t)mask + 1), fresh = false;
            T term = fill && present ? factor * ((const T *)b.values)[f] : (T)0;
            uint32_t slot = present ? claim(b.columns[f], fresh) : 0;
            uint32_t news = __ballot_sync(ALL_LANES, fresh) >> (threadIdx.x % WARP - lane) &
                            ALL_LANES >> (WARP - lanes);

            if (fill && present)
                sums[slot] = fresh ? term : sums[slot] + term;
            if (fill && fresh)
                listed[count + __popc(news & ((1u << lane) - 1))] = (int32_t)slot;
            count += __popc(news);
            __syncwarp();
        }
    }

    /* Each lane looks up one entry of a's row, and they then take turns. */
    __device__ void add_rows(const la_csr &a, const la_csr &b, int64_t begin, int64_t end)
    {
        for (int64_t e = begin + lane; __any_sync(ALL_LANES, e < end); e += lanes) {
            bool present = e < end && count <= capacity((int64_t)mask + 1);
            int32_t k = present ? a.columns[e] : 0;
            int32_t first = present ? b.offsets[k] : 0, last = present ? b.offsets[k + 1] : 0;
            int turns = __reduce_max_sync(ALL_LANES, present ? lane + 1 : 0);

            if (!turns)
                return;
            for (int turn = 0; turn < turns; turn++) {
                int64_t entry = e - lane + turn;

                add_row(b, fill && entry < end ? ((const T *)a.values)[entry] : (T)0,
                        __shfl_sync(ALL_LANES, first, turn, lanes),
                        __shfl_sync(ALL_LANES, last, turn, lanes));
            }
        }
    }
};

template <bool fill>
static __device__ bool is_due(const attempt &r, int64_t row)
{
    if (row >= r.c.rows)
        return false;
    if (!fill)
        return r.done < 0 || r.c.offsets[row] == UNCOUNTED;
    int32_t length = r.c.offsets[row + 1] - r.c.offsets[row];

    return length > r.done && length <= capacity(r.slots);
}

template <class T, bool fill>
static __device__ void form_row(const attempt &r, team<T, fill> t, int64_t row)
{
    bool due = is_due<fill>(r, row);

    if (!__any_sync(ALL_LANES, due))
        return;
    for (int64_t slot = t.lane; slot < r.slots; slot += t.lanes)
        t.keys[slot] = EMPTY;
    __syncwarp();
    t.listed = fill && due ? r.c.columns + r.c.offsets[row] : NULL;
    t.add_rows(r.a, r.b, due ? r.a.offsets[row] : 0, due ? r.a.offsets[row + 1] : 0);
    for (int32_t k = t.lane; fill && k < t.count; k += t.lanes) {
        uint32_t slot = t.listed[k];

        t.listed[k] = t.keys[slot];
        ((T *)r.c.values)[r.c.offsets[row] + k] = t.sums[slot];
    }
    __syncwarp();
    if (!fill && due && !t.lane)
        r.c.offsets[row] = t.count > capacity(r.slots) ? UNCOUNTED : t.count;
}

/* Where the tables are is known when compiling, since atomics on shared memory are much quicker. */
template <class T, bool fill, bool shared>
static __global__ void multiply_rows(attempt r)
{
    extern __shared__ double2 shared_tables[];
    int64_t teams = (int64_t)gridDim.x * blockDim.x / r.lanes, own = grid_index() / r.lanes;
    size_t sum_bytes = fill ? r.slots * sizeof(T) : 0;
    size_t bytes = sum_bytes + r.slots * sizeof(int32_t);
    char *table =
        shared ? (char *)shared_tables + threadIdx.x / r.lanes * bytes : r.tables + own * bytes;
    team<T, fill> t = { (int32_t *)(table + sum_bytes), (T *)table, NULL,
                        (uint32_t)(r.slots - 1),        r.lanes,    (int)threadIdx.x % r.lanes };
    bool overflowed = false;

    follow_previous_kernel();
    for (int64_t row = own; __any_sync(ALL_LANES, row < r.c.rows); row += teams) {
        form_row(r, t, row);
        overflowed |= !fill && !t.lane && row < r.c.rows && r.c.offsets[row] == UNCOUNTED;
    }
    if (__syncthreads_or(overflowed) && !threadIdx.x)
        *r.overflows = 1;
}

template <class T, bool fill>
static void launch_round(struct cuda_queue *q, attempt r)
{
    size_t table_bytes = r.slots * (sizeof(int32_t) + (fill ? sizeof(T) : 0));
    int threads = r.slots > SLOTS_PER_WARP ? WARP : BLOCK_WARPS * WARP, teams = threads / r.lanes;
    int64_t blocks = MIN(CEIL_DIV((int64_t)r.c.rows, teams), 32 * q->device->multiprocessors);

    if (r.slots <= LARGEST_SHARED_TABLE) {
        launch_with_memory(q, multiply_rows<T, fill, true>, blocks, threads, teams * table_bytes,
                           r);
        return;
    }
    blocks = MIN(blocks, (int64_t)CEIL_DIV(GLOBAL_TABLE_BYTES, table_bytes));
    r.tables = (char *)la_workspace(&q->base, blocks * table_bytes);
    launch_kernel(q, multiply_rows<T, fill, false>, blocks, threads, r);
}

void cuda_sparse_gemm(struct la_queue *base, const struct la_csr *a, const struct la_csr *b,
                      const struct la_csr *c)
{
    struct cuda_queue *q = cuda_queue(base);
    attempt r = { *a, *b, *c, 2, SMALLEST_TABLE, -1, NULL, &base->mailbox[LA_MAILBOX_SIZE - 1] };

    /* About as many lanes as b has entries in a row; more if that would leave the GPU idle. */
    while (r.lanes < WARP && ((int64_t)r.lanes * b->rows < b->entries ||
                              (int64_t)r.lanes * a->rows < 256 * q->device->multiprocessors))
        r.lanes *= 2;
    while (r.slots < 8 * r.lanes)
        r.slots *= 4;
    for (bool more = true; more && !la_status(base); r.done = capacity(r.slots), r.slots *= 4) {
        r.lanes = (int)MAX(r.lanes, MIN(r.slots * WARP / SLOTS_PER_WARP, WARP));
        if (c->columns) {
            (type_is_complex(c->type) ? launch_round<c128, true> : launch_round<f64, true>)(q, r);
            more = c->longest_row > capacity(r.slots);
        } else {
            *r.overflows = 0;
            launch_round<f64, false>(q, r);
            more = b->cols > capacity(r.slots) && !la_wait(base) && *r.overflows != 0;
        }
    }
}
