/* Small kernels that put arguments in the form a library wants, or take results out of it. */
#include "cuda/launch.cuh"

enum { THREADS = 256 };

static __global__ void list_members(void **pointers, char *first, size_t step_bytes, int64_t batch)
{
    follow_previous_kernel();
    if (grid_index() < batch)
        pointers[grid_index()] = first + grid_index() * step_bytes;
}

void **cuda_member_pointers(struct cuda_queue *q, void *first, size_t step_bytes, int64_t batch)
{
    void **pointers = (void **)la_scratch(&q->base, batch, sizeof *pointers);

    launch_kernel(q, list_members, CEIL_DIV(batch, THREADS), THREADS, pointers, (char *)first,
                  step_bytes, batch);
    return pointers;
}

static __global__ void narrow(int32_t *to, const int64_t *from, int64_t n)
{
    follow_previous_kernel();
    if (grid_index() < n)
        to[grid_index()] = (int32_t)from[grid_index()];
}

void cuda_narrow_pivots(struct cuda_queue *q, int32_t *to, const int64_t *from, int64_t n)
{
    launch_kernel(q, narrow, CEIL_DIV(n, THREADS), THREADS, to, from, n);
}
