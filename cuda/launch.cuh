/* Launching a kernel on a queue. */
#ifndef CUDA_LAUNCH_CUH
#define CUDA_LAUNCH_CUH

#include "cuda/backend.h"

enum { WARP = 32 };
#define ALL_LANES 0xffffffffu

/* The first thing that a kernel does: from here on it sees what earlier work has written. Until
 * then it may be starting up beside the kernel before it, which saves a microsecond or two. */
static __device__ __forceinline__ void follow_previous_kernel()
{
#if __CUDA_ARCH__ >= 900
    cudaGridDependencySynchronize();
#endif
}

static __device__ __forceinline__ int64_t grid_index()
{
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

static __device__ __forceinline__ uint32_t grid_size()
{
    return gridDim.x * blockDim.x;
}

template <class... Parameters, class... Arguments>
static void launch_grid(struct cuda_queue *q, void (*kernel)(Parameters...), dim3 grid, int threads,
                        size_t shared_bytes, const Arguments &...arguments)
{
    cudaLaunchAttribute overlap = { cudaLaunchAttributeProgrammaticStreamSerialization };
    cudaLaunchConfig_t config = { grid, dim3(threads), shared_bytes, q->stream, &overlap, 1 };

    overlap.val.programmaticStreamSerializationAllowed = q->device->overlaps_launches;
    if (!la_status(&q->base))
        CUDA_OK(q, cudaLaunchKernelEx(&config, kernel, arguments...));
}

template <class Kernel, class... Arguments>
static void launch_with_memory(struct cuda_queue *q, Kernel kernel, int64_t blocks, int threads,
                               size_t shared_bytes, const Arguments &...arguments)
{
    if (blocks > INT32_MAX)
        la_fail(&q->base, GPULA_ELIMIT, "the work has too many parts for one kernel");
    if (blocks)
        launch_grid(q, kernel, dim3((unsigned)blocks), threads, shared_bytes, arguments...);
}

template <class Kernel, class... Arguments>
static void launch_kernel(struct cuda_queue *q, Kernel kernel, int64_t blocks, int threads,
                          const Arguments &...arguments)
{
    launch_with_memory(q, kernel, blocks, threads, 0, arguments...);
}

#endif
