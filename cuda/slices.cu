/* Builds the sliced form of a CSR matrix on the device: size each slice, scan, fill, merge. */
#include "cuda/slices.cuh"
#include "cuda/teams.cuh"

#include <stdlib.h>

enum { THREADS = 256, SHAPE_SLOTS = 4096 };

/* Each holds slices + 1 counts, and after the scan, where each slice starts. */
enum { DIAGONALS, COLUMN_LINES, VALUE_LINES, STORES };

struct building {
    la_csr a;
    slices out;
    int32_t count;
    int32_t *starts[STORES];
    int32_t *slots;  /* for each slice of diagonals, a hash of its list */
    int32_t *shapes; /* for each hash, some slice that has it */
};

template <class T>
static __device__ bool same_bits(const T &a, const T &b)
{
    uint32_t x[sizeof(T) / 4], y[sizeof(T) / 4], difference = 0;

    memcpy(x, &a, sizeof a);
    memcpy(y, &b, sizeof b);
    for (size_t i = 0; i < sizeof(T) / 4; i++)
        difference |= x[i] ^ y[i];
    return !difference;
}

/* One lane's place in its row, as the warp takes the slice's diagonals from left to right. */
template <class T>
struct row_cursor {
    int32_t row, at, end;
    int32_t offset; /* of the current diagonal */
    uint32_t lanes; /* that are on it */

    __device__ row_cursor(const la_csr &a, int64_t index)
        : row((int32_t)min(index, (int64_t)a.rows)), at(a.offsets[row]),
          end(row < a.rows ? a.offsets[row + 1] : at), lanes(0)
    {
    }

    __device__ bool present() const
    {
        return lanes >> threadIdx.x % WARP & 1;
    }

    __device__ bool next(const la_csr &a)
    {
        at += present();
        int32_t own = at < end ? a.columns[at] - row : INT32_MAX;

        offset = __reduce_min_sync(ALL_LANES, own);
        lanes = __ballot_sync(ALL_LANES, at < end && own == offset);
        return lanes;
    }

    /* The value of the first lane on the diagonal. */
    __device__ T leading_value(const la_csr &a) const
    {
        return ((const T *)a.values)[__shfl_sync(ALL_LANES, at, __ffs(lanes) - 1)];
    }
};

template <class T>
static __global__ void size_slices(building b)
{
    follow_previous_kernel();
    int64_t index = grid_index(), s = index / WARP;

    if (s > b.count)
        return;
    row_cursor<T> cursor(b.a, index);
    int longest = __reduce_max_sync(ALL_LANES, cursor.end - cursor.at), diagonals = 0;
    bool constant = true;

    /* Past twice the longest row, diagonals lose even when they need no values. */
    while (diagonals <= 2 * longest && cursor.next(b.a)) {
        T leading = cursor.leading_value(b.a);

        constant &= !cursor.present() || same_bits(leading, ((const T *)b.a.values)[cursor.at]);
        diagonals++;
    }
    constant = __all_sync(ALL_LANES, constant);
    bool by_diagonals = constant ? diagonals <= 2 * longest
                                 : diagonals * sizeof(T) < longest * (sizeof(T) + sizeof(int32_t));
    slice head = { SLICE_INDEXED, longest, 0, 0 };

    if (by_diagonals)
        head = { constant ? SLICE_CONSTANT : SLICE_DIAGONALS, ROUND_UP(diagonals, SLICE_GROUP), 0,
                 0 };
    if (index % WARP)
        return;
    if (s < b.count)
        b.out.heads[s] = head;
    b.starts[DIAGONALS][s] = by_diagonals ? head.width : 0;
    b.starts[COLUMN_LINES][s] = by_diagonals ? 0 : longest;
    b.starts[VALUE_LINES][s] = !by_diagonals ? longest : constant ? 0 : diagonals;
}

template <class T>
static __device__ void fill_indexed(const building &b, slice head, row_cursor<T> cursor, int lane)
{
    for (int k = 0; k < head.width; k++) {
        bool present = k < cursor.end - cursor.at;

        b.out.columns[(size_t)(head.first + k) * WARP + lane] =
            present ? b.a.columns[cursor.at + k] : -1;
        ((T *)b.out.values)[(size_t)(head.first_line + k) * WARP + lane] =
            present ? ((const T *)b.a.values)[cursor.at + k] : (T)0;
    }
}

/* Returns a hash of the list. */
template <class T>
static __device__ uint32_t fill_diagonals(const building &b, slice head, row_cursor<T> cursor,
                                          int lane)
{
    uint32_t hash = 0;

    for (int k = 0; k < head.width; k++) {
        diagonal<T> d = { 0, 0, (T)0 };

        if (cursor.next(b.a)) {
            d = { cursor.offset, cursor.lanes,
                  head.form == SLICE_CONSTANT ? cursor.leading_value(b.a) : (T)0 };
            if (head.form == SLICE_DIAGONALS)
                ((T *)b.out.values)[(size_t)(head.first_line + k) * WARP + lane] =
                    cursor.present() ? ((const T *)b.a.values)[cursor.at] : (T)0;
        }
        if (!lane)
            ((diagonal<T> *)b.out.diagonals)[head.first + k] = d;
        hash = (hash ^ hash >> 15 ^ (uint32_t)d.offset) * 0x9e3779b1u;
        hash = (hash ^ hash >> 15 ^ d.lanes) * 0x9e3779b1u;
        hash = (hash ^ hash >> 15 ^ __float_as_uint((float)RE(d.value))) * 0x9e3779b1u;
    }
    return hash >> 16;
}

template <class T>
static __global__ void fill_slices(building b)
{
    follow_previous_kernel();
    int64_t index = grid_index(), s = index / WARP;
    int lane = index % WARP;

    if (s >= b.count)
        return;
    slice head = b.out.heads[s];
    int32_t slot = -1;

    head.first = b.starts[head.form == SLICE_INDEXED ? COLUMN_LINES : DIAGONALS][s];
    head.first_line = b.starts[VALUE_LINES][s];
    if (head.form == SLICE_INDEXED)
        fill_indexed(b, head, row_cursor<T>(b.a, index), lane);
    else
        slot = fill_diagonals(b, head, row_cursor<T>(b.a, index), lane) % SHAPE_SLOTS;
    __syncwarp();
    if (lane)
        return;
    b.out.heads[s] = head;
    b.slots[s] = slot;
    if (slot >= 0)
        b.shapes[slot] = (int32_t)s; /* any of the racing slices will do */
}

template <class T>
static __global__ void merge_lists(building b)
{
    follow_previous_kernel();
    int64_t s = grid_index();

    if (s >= b.count || b.slots[s] < 0 || b.shapes[b.slots[s]] == s)
        return;
    const diagonal<T> *list = (const diagonal<T> *)b.out.diagonals;
    slice own = b.out.heads[s], other = b.out.heads[b.shapes[b.slots[s]]];
    bool same = own.width == other.width;

    for (int k = 0; same && k < own.width; k++) {
        diagonal<T> x = list[own.first + k], y = list[other.first + k];

        same = x.offset == y.offset && x.lanes == y.lanes && same_bits(x.value, y.value);
    }
    if (same)
        b.out.heads[s].first = other.first;
}

template <class T>
static bool build(struct cuda_queue *q, building &b, la_memory *memory)
{
    la_queue *base = &q->base;
    int64_t warp_blocks = CEIL_DIV(((int64_t)b.count + 1) * WARP, THREADS);
    int32_t total[STORES] = { 0 };

    b.out.heads = (slice *)la_alloc(base, memory, b.count * sizeof(slice));
    for (int32_t *&starts : b.starts)
        starts = (int32_t *)la_scratch(base, b.count + 1, sizeof(int32_t));
    b.slots = (int32_t *)la_scratch(base, b.count, sizeof(int32_t));
    b.shapes = (int32_t *)la_scratch(base, SHAPE_SLOTS, sizeof(int32_t));
    launch_kernel(q, size_slices<T>, warp_blocks, THREADS, b);
    for (int store = 0; store < STORES && !la_status(base); store++) {
        cuda_scan(base, b.starts[store], b.count + 1);
        la_copy(base, &q->notices->mailbox[store], b.starts[store] + b.count, sizeof(int32_t));
    }
    if (la_wait(base))
        return false;
    for (int store = 0; store < STORES; store++)
        memcpy(&total[store], &q->notices->mailbox[store], sizeof(int32_t));

    /* Padding this heavy costs more than the slices save. */
    if ((int64_t)total[VALUE_LINES] * WARP > 2 * (int64_t)b.a.entries + (1 << 20))
        return false;
    b.out.diagonals = la_alloc(base, memory, total[DIAGONALS] * sizeof(diagonal<T>));
    b.out.columns = (int32_t *)la_alloc(base, memory, total[COLUMN_LINES] * sizeof(int32_t) * WARP);
    b.out.values = la_alloc(base, memory, total[VALUE_LINES] * sizeof(T) * WARP);
    launch_kernel(q, fill_slices<T>, warp_blocks, THREADS, b);
    launch_kernel(q, merge_lists<T>, CEIL_DIV(b.count, THREADS), THREADS, b);
    return !la_status(base);
}

void cuda_plan_product(struct la_queue *q, struct la_csr *a, struct la_memory *memory)
{
    static bool (*const builders[])(struct cuda_queue *, building &,
                                    la_memory *) = { build<f64>, build<f32>, build<c128>,
                                                     build<c64> };
    building b = { *a, {}, (int32_t)CEIL_DIV((int64_t)a->rows, WARP) };
    la_memory mark = q->scratch;

    /* One warp walks the longest row alone, which must not outlast the rest of the product. The
     * second bound keeps every count of lines and diagonals within 32 bits. */
    bool even = a->longest_row <= 192 + a->entries / 65536 &&
                (int64_t)b.count * (2 * (int64_t)a->longest_row + SLICE_GROUP) <= INT32_MAX;

    if (even && !teams_are_quicker(cuda_queue(q), *a) &&
        builders[a->type - GPULA_F64](cuda_queue(q), b, memory)) {
        a->plan = malloc(sizeof b.out);
        if (a->plan)
            memcpy(a->plan, &b.out, sizeof b.out);
        else
            la_fail(q, GPULA_ENOMEM, "out of memory");
    }
    la_scratch_rewind(q, mark);
}
