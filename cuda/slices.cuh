/* A sparse matrix in slices of 32 rows, one to a warp, stored so that the lanes read side by side.
 *
 * A product runs at the speed of memory, so each slice takes the smallest of three lossless forms.
 * Where its rows share their distances from the diagonal, as in any stencil, it is a list of
 * diagonals and needs no indices; where they also share their values, it needs no values either.
 * Equal lists are then merged, and a constant stencil's whole matrix fits in the L1 cache. */
#ifndef CUDA_SLICES_CUH
#define CUDA_SLICES_CUH

#include "cuda/launch.cuh"

enum slice_form { SLICE_INDEXED, SLICE_DIAGONALS, SLICE_CONSTANT };

/* Loads in flight per lane. Lists of diagonals are padded to a multiple of it with empty ones. */
enum { SLICE_GROUP = 8 };

/* Blocks to a multiprocessor. With more, the product runs out of registers. */
enum { SLICED_BLOCKS = 2 };

/* A line is 32 values or column indices, one for each lane. */
struct alignas(16) slice {
    int32_t form;
    int32_t width;      /* lines, or diagonals */
    int32_t first;      /* line of columns, or diagonal */
    int32_t first_line; /* of values */
};

template <class T>
struct alignas(16) diagonal {
    int32_t offset;
    uint32_t lanes; /* the rows that have an entry on it */
    T value;        /* in a constant slice */
};

/* The plan of a struct la_csr. */
struct slices {
    struct slice *heads;
    void *diagonals;
    int32_t *columns; /* -1 past the end of a row */
    void *values;
};

/* For data that is read once: leaves the cache to the vectors. */
template <class T>
static __device__ __forceinline__ T load_once(const T *p)
{
    return __ldcs(p);
}

template <>
__device__ __forceinline__ c64 load_once(const c64 *p)
{
    float2 z = __ldcs((const float2 *)p);

    return { z.x, z.y };
}

template <>
__device__ __forceinline__ c128 load_once(const c128 *p)
{
    double2 z = __ldcs((const double2 *)p);

    return { z.x, z.y };
}

template <class T, class Sum, bool constant>
static __device__ __forceinline__ Sum diagonals_product(const slices &a, slice head, const T *x,
                                                        int lane)
{
    const diagonal<T> *list = (const diagonal<T> *)a.diagonals + head.first;
    const T *values = (const T *)a.values + (size_t)head.first_line * WARP + lane;
    Sum sum = (Sum)0;

#pragma unroll 1
    for (int k = 0; k < head.width; k += SLICE_GROUP) {
        T entry[SLICE_GROUP], operand[SLICE_GROUP];

#pragma unroll
        for (int g = 0; g < SLICE_GROUP; g++) {
            diagonal<T> d = list[k + g];
            bool present = d.lanes >> lane & 1;

            operand[g] = present ? x[d.offset] : (T)0;
            entry[g] = !present ? (T)0 : constant ? d.value : load_once(values + (k + g) * WARP);
        }
#pragma unroll
        for (int g = 0; g < SLICE_GROUP; g++)
            sum = sum + (Sum)entry[g] * (Sum)operand[g];
    }
    return sum;
}

template <class T, class Sum>
static __device__ __forceinline__ Sum indexed_product(const slices &a, slice head, const T *x,
                                                      int lane)
{
    const int32_t *columns = a.columns + (size_t)head.first * WARP + lane;
    const T *values = (const T *)a.values + (size_t)head.first_line * WARP + lane;
    Sum sum = (Sum)0;

#pragma unroll 1
    for (int k = 0; k < head.width; k += SLICE_GROUP) {
        T entry[SLICE_GROUP];
        int32_t column[SLICE_GROUP];

#pragma unroll
        for (int g = 0; g < SLICE_GROUP; g++) {
            column[g] = k + g < head.width ? load_once(columns + (k + g) * WARP) : -1;
            entry[g] = k + g < head.width ? load_once(values + (k + g) * WARP) : (T)0;
        }
#pragma unroll
        for (int g = 0; g < SLICE_GROUP; g++)
            sum = sum + (Sum)entry[g] * (Sum)(column[g] >= 0 ? x[column[g]] : (T)0);
    }
    return sum;
}

/* (A x)[row], where the row is the calling lane's in the slice. */
template <class T, class Sum>
static __device__ __forceinline__ Sum slice_product(const slices &a, slice head, const T *x,
                                                    uint32_t row)
{
    int lane = row % WARP;

    if (head.form == SLICE_CONSTANT)
        return diagonals_product<T, Sum, true>(a, head, x + row, lane);
    if (head.form == SLICE_DIAGONALS)
        return diagonals_product<T, Sum, false>(a, head, x + row, lane);
    return indexed_product<T, Sum>(a, head, x, lane);
}

#endif
