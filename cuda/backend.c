/* A GPU as a device: its memory pool, and queues with their streams and handles. */
#include "cuda/backend.h"

#include <stdio.h>
#include <stdlib.h>

extern const struct la_backend gpula_backend;

cudaDataType cuda_type(gpula_type type)
{
    static const cudaDataType types[] = {
        [GPULA_F64] = CUDA_R_64F,        [GPULA_F32] = CUDA_R_32F,
        [GPULA_C128] = CUDA_C_64F,       [GPULA_C64] = CUDA_C_32F,
        [GPULA_F16] = CUDA_R_16F,        [GPULA_BF16] = CUDA_R_16BF,
        [GPULA_F8E4M3] = CUDA_R_8F_E4M3, [GPULA_F8E5M2] = CUDA_R_8F_E5M2,
    };

    return types[type];
}

/* These would lower the precision of products behind our back. */
__attribute__((constructor)) static void forget_precision_overrides(void)
{
    static const char *const overrides[] = {
        "NVIDIA_TF32_OVERRIDE",
        "CUBLAS_EMULATE_SINGLE_PRECISION",
        "CUBLAS_EMULATE_DOUBLE_PRECISION",
        "CUBLAS_EMULATION_STRATEGY",
        "CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT",
    };

    for (size_t i = 0; i < ARRAY_LEN(overrides); i++)
        unsetenv(overrides[i]);
}

static int cuda_count(struct error *why)
{
    int count = 0;
    cudaError_t result = cudaGetDeviceCount(&count);

    if (result == cudaSuccess)
        return count;
    cuda_error(why, result, "cudaGetDeviceCount");
    return 0;
}

static void cuda_close(struct la_device *base)
{
    struct cuda_device *device = (struct cuda_device *)base;

    if (device && device->pool)
        cudaMemPoolDestroy(device->pool);
    free(device);
}

static void note_versions(struct la_device *device)
{
    static const libraryPropertyType parts[] = { MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL };
    int driver = 0, blas[3] = { 0 }, sparse[3] = { 0 }, solver[3] = { 0 };

    cudaDriverGetVersion(&driver);
    for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
        cublasGetProperty(parts[i], &blas[i]);
        cusparseGetProperty(parts[i], &sparse[i]);
        cusolverGetProperty(parts[i], &solver[i]);
    }
    snprintf(device->driver, sizeof device->driver, "CUDA %d.%d", driver / 1000, driver / 10 % 100);
    snprintf(device->libraries, sizeof device->libraries,
             "cuBLAS %d.%d.%d, cuSPARSE %d.%d.%d, cuSOLVER %d.%d.%d", blas[0], blas[1], blas[2],
             sparse[0], sparse[1], sparse[2], solver[0], solver[1], solver[2]);
}

static int cuda_open(int ordinal, struct la_device **opened, struct error *error)
{
    struct cudaDeviceProp properties;
    struct cuda_device *device;
    cudaError_t result = cudaSetDevice(ordinal);

    if (result || (result = cudaGetDeviceProperties(&properties, ordinal)))
        return cuda_error(error, result, "opening the GPU");
    if (properties.major < 8)
        return error_set(error, GPULA_EUNSUPPORTED,
                         "%s has compute capability %d.%d; 8.0 is needed", properties.name,
                         properties.major, properties.minor);
    device = calloc(1, sizeof *device);
    if (!device)
        return error_set(error, GPULA_ENOMEM, "out of memory");
    device->base.backend = &gpula_backend;
    device->base.memory_limit = properties.totalGlobalMem;
    snprintf(device->base.model, sizeof device->base.model, "%.63s", properties.name);
    note_versions(&device->base);
    device->base.fast_doubles = properties.major == 9;
    device->ordinal = ordinal;
    device->multiprocessors = properties.multiProcessorCount;
    device->overlaps_launches = properties.major >= 9;
    result = cuda_make_pool(device);
    if (result) {
        cuda_close(&device->base);
        return cuda_error(error, result, "making a memory pool");
    }
    *opened = &device->base;
    return 0;
}

static int cuda_pin(struct la_device *device, void *memory, size_t bytes, struct error *error)
{
    cudaError_t result = cudaSetDevice(((struct cuda_device *)device)->ordinal);

    if (!result)
        result = cudaHostRegister(memory, bytes, cudaHostRegisterPortable);
    return result ? cuda_error(error, result, "cudaHostRegister") : 0;
}

static void cuda_unpin(struct la_device *device, void *memory)
{
    if (!cudaSetDevice(((struct cuda_device *)device)->ordinal))
        cudaHostUnregister(memory);
}

static int cuda_download(struct la_device *device, void *to, const void *from, size_t bytes,
                         struct error *error)
{
    cudaError_t result = cudaSetDevice(((struct cuda_device *)device)->ordinal);

    if (!result)
        result = cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost);
    return result ? cuda_error(error, result, "cudaMemcpy") : 0;
}

static void cuda_queue_free(struct la_queue *base)
{
    struct cuda_queue *q = cuda_queue(base);

    if (!q)
        return;
    if (q->stream)
        cuda_clear_shelves(q);
    if (q->graph)
        cudaGraphExecDestroy(q->graph);
    for (int i = 0; i < 2 && q->events[i]; i++)
        cudaEventDestroy(q->events[i]);
    if (q->solver_params)
        cusolverDnDestroyParams(q->solver_params);
    if (q->solver)
        cusolverDnDestroy(q->solver);
    if (q->sparse)
        cusparseDestroy(q->sparse);
    if (q->blas)
        cublasDestroy(q->blas);
    cudaFree(q->tickets);
    cudaFree(q->partials);
    cudaFreeHost(q->notices);
    for (int lane = 0; lane < LA_LANES && q->lanes[lane]; lane++)
        cudaStreamDestroy(q->lanes[lane]);
    free(q);
}

static bool make_streams(struct cuda_queue *q, bool urgent)
{
    int lowest = 0, highest = 0;

    if (!CUDA_OK(q, cudaSetDevice(q->device->ordinal)) ||
        !CUDA_OK(q, cudaDeviceGetStreamPriorityRange(&lowest, &highest)))
        return false;
    for (int lane = 0; lane < LA_LANES; lane++)
        if (!CUDA_OK(q, cudaStreamCreateWithPriority(&q->lanes[lane], cudaStreamNonBlocking,
                                                     urgent ? highest : lowest)))
            return false;
    q->stream = q->lanes[LA_LANE_WORK];
    return CUDA_OK(q, cudaEventCreateWithFlags(&q->events[0], cudaEventDisableTiming)) &&
           CUDA_OK(q, cudaEventCreateWithFlags(&q->events[1], cudaEventDisableTiming));
}

static bool make_handles(struct cuda_queue *q)
{
    return CUBLAS_OK(q, cublasCreate(&q->blas)) &&
           CUBLAS_OK(q, cublasSetStream(q->blas, q->stream)) &&
           CUSPARSE_OK(q, cusparseCreate(&q->sparse)) &&
           CUSPARSE_OK(q, cusparseSetStream(q->sparse, q->stream)) &&
           CUSOLVER_OK(q, cusolverDnCreate(&q->solver)) &&
           CUSOLVER_OK(q, cusolverDnSetStream(q->solver, q->stream)) &&
           CUSOLVER_OK(q,
                       cusolverDnSetDeterministicMode(q->solver, CUSOLVER_DETERMINISTIC_RESULTS)) &&
           CUSOLVER_OK(q, cusolverDnCreateParams(&q->solver_params));
}

static bool make_buffers(struct cuda_queue *q)
{
    size_t partials = sizeof(double) * MAX_PARTIAL_BLOCKS * MAX_PARTIAL_COLUMNS * LA_MAX_TOTALS;
    size_t tickets = sizeof(unsigned) * MAX_PARTIAL_BLOCKS;

    return CUDA_OK(q,
                   cudaHostAlloc((void **)&q->notices, sizeof *q->notices, cudaHostAllocMapped)) &&
           CUDA_OK(q, cudaMalloc((void **)&q->partials, partials)) &&
           CUDA_OK(q, cudaMalloc((void **)&q->tickets, tickets)) &&
           CUDA_OK(q, cudaMemsetAsync(q->tickets, 0, tickets, q->stream));
}

static int cuda_queue_new(struct la_device *device, bool urgent, struct la_queue **made,
                          struct error *error)
{
    struct cuda_queue *q = calloc(1, sizeof *q);

    if (!q)
        return error_set(error, GPULA_ENOMEM, "out of memory");
    q->base.backend = &gpula_backend;
    q->base.device = device;
    q->device = (struct cuda_device *)device;
    if (!make_streams(q, urgent) || !make_handles(q) || !make_buffers(q)) {
        *error = q->base.error;
        cuda_queue_free(&q->base);
        return error->status;
    }
    q->base.mailbox = q->notices->mailbox;
    *made = &q->base;
    return 0;
}

static void cuda_zero(struct la_queue *base, void *memory, size_t bytes)
{
    struct cuda_queue *q = cuda_queue(base);

    CUDA_OK(q, cudaMemsetAsync(memory, 0, bytes, q->stream));
}

static void cuda_copy(struct la_queue *base, void *to, size_t to_pitch, const void *from,
                      size_t from_pitch, size_t width, size_t lines)
{
    struct cuda_queue *q = cuda_queue(base);

    if (to_pitch == width && from_pitch == width) {
        width *= lines;
        lines = 1;
    }
    if (lines > 1 && MAX(to_pitch, from_pitch) <= INT32_MAX) { /* the largest pitch it takes */
        CUDA_OK(q, cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, lines,
                                     cudaMemcpyDefault, q->lanes[base->lane]));
        return;
    }
    for (size_t i = 0; i < lines; i++)
        CUDA_OK(q, cudaMemcpyAsync((char *)to + i * to_pitch, (const char *)from + i * from_pitch,
                                   width, cudaMemcpyDefault, q->lanes[base->lane]));
}

static void cuda_follow(struct la_queue *base, enum la_lane later, enum la_lane earlier)
{
    struct cuda_queue *q = cuda_queue(base);

    CUDA_OK(q, cudaEventRecord(q->events[0], q->lanes[earlier]));
    CUDA_OK(q, cudaStreamWaitEvent(q->lanes[later], q->events[0], 0));
}

const struct la_backend gpula_backend = {
    .version = LA_BACKEND_VERSION,
    .speed = { 3e-6, 3e12, 2.7e13, 150 },
    .count = cuda_count,
    .open = cuda_open,
    .close = cuda_close,
    .pin = cuda_pin,
    .unpin = cuda_unpin,
    .download = cuda_download,
    .queue_new = cuda_queue_new,
    .queue_free = cuda_queue_free,
    .alloc = cuda_alloc,
    .release = cuda_release,
    .trim = cuda_trim,
    .zero = cuda_zero,
    .copy = cuda_copy,
    .wait = cuda_wait,
    .follow = cuda_follow,
    .step = cuda_step,
    .product = cuda_product,
    .plan_product = cuda_plan_product,
    .repeat = cuda_repeat,
    .scan = cuda_scan,
    .sort = cuda_sort,
    .sparse_gemm = cuda_sparse_gemm,
    .gemm = cuda_gemm,
    .trsm = cuda_trsm,
    .tensor_gemm = cuda_tensor_gemm,
    .factorise_small = cuda_factorise_small,
    .getrf = cuda_getrf,
    .potrf = cuda_potrf,
    .geqrf = cuda_geqrf,
    .orgqr = cuda_orgqr,
    .gesvd = cuda_gesvd,
    .heevd = cuda_heevd,
};
