/* From CUDA's and its libraries' result codes to ours. */
#include "cuda/backend.h"

/* After one of these, every later call in the process fails too. */
static bool poisons_context(cudaError_t result)
{
    switch (result) {
    case cudaErrorContained:
    case cudaErrorECCUncorrectable:
    case cudaErrorIllegalAddress:
    case cudaErrorLaunchTimeout:
    case cudaErrorAssert:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalInstruction:
    case cudaErrorMisalignedAddress:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorTensorMemoryLeak:
    case cudaErrorMpsClientTerminated:
    case cudaErrorExternalDevice:
        return true;
    default:
        return false;
    }
}

static int name_length(const char *call)
{
    return (int)strcspn(call, "(");
}

int cuda_error(struct error *error, cudaError_t result, const char *call)
{
    int status = poisons_context(result)               ? GPULA_EDEVICE_LOST
                 : result == cudaErrorMemoryAllocation ? GPULA_ENOMEM
                                                       : GPULA_EDEVICE;

    cudaGetLastError(); /* or a library would take this error for its own */
    return error_set(error, status, "%.*s: %s", name_length(call), call,
                     cudaGetErrorString(result));
}

bool cuda_check(struct cuda_queue *q, cudaError_t result, const char *call)
{
    /* A library reports a lost device as its own failure, so the loss overrides an earlier one. */
    if (result != cudaSuccess && (!la_status(&q->base) || poisons_context(result)))
        cuda_error(&q->base.error, result, call);
    return !la_status(&q->base);
}

static bool library_check(struct cuda_queue *q, int result, bool out_of_memory, const char *call)
{
    if (result)
        la_fail(&q->base, out_of_memory ? GPULA_ENOMEM : GPULA_EDEVICE,
                "%.*s failed with status %d", name_length(call), call, result);
    return !la_status(&q->base);
}

bool cublas_check(struct cuda_queue *q, cublasStatus_t result, const char *call)
{
    return library_check(q, result, result == CUBLAS_STATUS_ALLOC_FAILED, call);
}

bool cusparse_check(struct cuda_queue *q, cusparseStatus_t result, const char *call)
{
    return library_check(q, result, result == CUSPARSE_STATUS_ALLOC_FAILED, call);
}

bool cusolver_check(struct cuda_queue *q, cusolverStatus_t result, const char *call)
{
    return library_check(q, result, result == CUSOLVER_STATUS_ALLOC_FAILED, call);
}
