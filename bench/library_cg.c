/* library-cg: the peer of the step/ rows. Plain CG in f64 as one writes it from NVIDIA's libraries:
 * a step is cuSPARSE and cuBLAS calls with their scalars on the device, replayed as a CUDA graph,
 * and the host reads the residual after each. Takes a job on standard input, as gpula-bench does.
 * A run is max_iter steps from x = 0; the upload and the building of the graph are not timed. */
#include "bench/cg_scalars.h"
#include "bench/job.h"

#include <cublas_v2.h>
#include <cusparse.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

/* All three libraries call success 0. */
#define MUST(call) must((int)(call), #call)

#define BLAS_WORKSPACE_BYTES (32 * MIB)

struct cg {
    int n;
    cudaStream_t stream;
    cublasHandle_t blas;
    cusparseHandle_t sparse;
    cusparseSpMatDescr_t a;
    cusparseDnVecDescr_t p_vector, q_vector;
    void *product_workspace;
    double *b, *x, *r, *p, *q;
    struct cg_scalars *s;
    double *host_rr; /* pinned */
    cudaGraphExec_t step;
};

static const double one = 1, zero = 0;

static void must(int status, const char *call)
{
    if (status)
        errx(EXIT_FAILURE, "error %d from %s", status, call);
}

/* Lasts until the program ends. */
static void *device_memory(const struct cg *cg, size_t bytes, const void *contents)
{
    void *memory;

    MUST(cudaMalloc(&memory, MAX(bytes, 1)));
    if (contents)
        MUST(cudaMemcpyAsync(memory, contents, bytes, cudaMemcpyHostToDevice, cg->stream));
    else
        MUST(cudaMemsetAsync(memory, 0, bytes, cg->stream));
    MUST(cudaStreamSynchronize(cg->stream));
    return memory;
}

static void cg_open(struct cg *cg, const char *device)
{
    static const char prefix[] = "cuda:";

    if (strncmp(device, prefix, strlen(prefix)) != 0)
        errx(EXIT_FAILURE, "%s is not a CUDA device", device);
    MUST(cudaSetDevice((int)strtol(device + strlen(prefix), NULL, 10)));
    MUST(cudaStreamCreateWithFlags(&cg->stream, cudaStreamNonBlocking));
    MUST(cusparseCreate(&cg->sparse));
    MUST(cusparseSetStream(cg->sparse, cg->stream));
    MUST(cublasCreate(&cg->blas));
    MUST(cublasSetStream(cg->blas, cg->stream));
    MUST(cublasSetPointerMode(cg->blas, CUBLAS_POINTER_MODE_DEVICE));
    /* Without a workspace of ours, cuBLAS puts allocations in the graph. */
    MUST(cublasSetWorkspace(cg->blas, device_memory(cg, BLAS_WORKSPACE_BYTES, NULL),
                            BLAS_WORKSPACE_BYTES));
}

static void cg_load(struct cg *cg, gpula_array *a, const gpula_array *b)
{
    size_t bytes = part_bytes(b, PART_VALUES);
    void *parts[PART_COUNT], *pinned;

    for (int part = 0; part < PART_COUNT; part++)
        parts[part] = device_memory(cg, part_bytes(a, part), *array_pointer(a, part));
    cg->n = (int)a->rows;
    cg->b = device_memory(cg, bytes, b->values);
    cg->x = device_memory(cg, bytes, NULL);
    cg->r = device_memory(cg, bytes, NULL);
    cg->p = device_memory(cg, bytes, NULL);
    cg->q = device_memory(cg, bytes, NULL);
    cg->s = device_memory(cg, sizeof *cg->s, &(struct cg_scalars){ .one = 1 });
    MUST(cudaMallocHost(&pinned, sizeof *cg->host_rr));
    cg->host_rr = pinned;

    MUST(cusparseCreateCsr(&cg->a, a->rows, a->cols, a->entries, parts[PART_ROW_INDEX],
                           parts[PART_COL_INDEX], parts[PART_VALUES], CUSPARSE_INDEX_32I,
                           CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    MUST(cusparseCreateDnVec(&cg->p_vector, cg->n, cg->p, CUDA_R_64F));
    MUST(cusparseCreateDnVec(&cg->q_vector, cg->n, cg->q, CUDA_R_64F));
}

/* q = A p, as each of cuSPARSE's three calls wants it said. */
#define PRODUCT(cg)                                                                       \
    (cg)->sparse, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, (cg)->a, (cg)->p_vector, &zero, \
        (cg)->q_vector, CUDA_R_64F, CUSPARSE_SPMV_ALG_DEFAULT

static void cg_plan_product(struct cg *cg)
{
    size_t bytes;

    MUST(cusparseSpMV_bufferSize(PRODUCT(cg), &bytes));
    cg->product_workspace = device_memory(cg, bytes, NULL);
    MUST(cusparseSpMV_preprocess(PRODUCT(cg), cg->product_workspace));
}

/* x = 0, r = p = b */
static void cg_start(const struct cg *cg)
{
    MUST(cudaMemsetAsync(cg->x, 0, (size_t)cg->n * sizeof *cg->x, cg->stream));
    MUST(cublasDcopy(cg->blas, cg->n, cg->b, 1, cg->r, 1));
    MUST(cublasDcopy(cg->blas, cg->n, cg->b, 1, cg->p, 1));
    MUST(cublasDdot(cg->blas, cg->n, cg->r, 1, cg->r, 1, &cg->s->rr));
}

static void cg_step(const struct cg *cg)
{
    struct cg_scalars *s = cg->s;

    MUST(cusparseSpMV(PRODUCT(cg), cg->product_workspace));
    MUST(cublasDdot(cg->blas, cg->n, cg->p, 1, cg->q, 1, &s->pq));
    MUST(cg_scalars_alpha(s, cg->stream));

    /* x += alpha p, r -= alpha q */
    MUST(cublasDaxpy(cg->blas, cg->n, &s->alpha, cg->p, 1, cg->x, 1));
    MUST(cublasDaxpy(cg->blas, cg->n, &s->minus_alpha, cg->q, 1, cg->r, 1));
    MUST(cublasDdot(cg->blas, cg->n, cg->r, 1, cg->r, 1, &s->rr_next));
    MUST(cg_scalars_beta(s, cg->stream));

    /* p = r + beta p */
    MUST(cublasDscal(cg->blas, cg->n, &s->beta, cg->p, 1));
    MUST(cublasDaxpy(cg->blas, cg->n, &s->one, cg->r, 1, cg->p, 1));
    MUST(cudaMemcpyAsync(cg->host_rr, &s->rr, sizeof s->rr, cudaMemcpyDeviceToHost, cg->stream));
}

static void cg_capture(struct cg *cg)
{
    cudaGraph_t graph;

    /* A first step lets the libraries load their kernels outside the capture. */
    cg_start(cg);
    cg_step(cg);
    MUST(cudaStreamSynchronize(cg->stream));
    MUST(cudaStreamBeginCapture(cg->stream, cudaStreamCaptureModeThreadLocal));
    cg_step(cg);
    MUST(cudaStreamEndCapture(cg->stream, &graph));
    MUST(cudaGraphInstantiate(&cg->step, graph, 0));
    MUST(cudaGraphDestroy(graph));
}

static json_t *cg_time(const struct cg *cg, int steps)
{
    double start = now_seconds();

    cg_start(cg);
    for (int step = 1; step <= steps; step++) {
        MUST(cudaGraphLaunch(cg->step, cg->stream));
        MUST(cudaStreamSynchronize(cg->stream));
        if (!(*cg->host_rr > 0))
            errx(EXIT_FAILURE, "r.r is %g after step %d", *cg->host_rr, step);
    }
    return json_pack("{sf}", "seconds", now_seconds() - start);
}

int main(void)
{
    json_t *job = job_read(), *runs = json_array();
    gpula_array a = job_map(job_member(job_member(job, "in"), "a"));
    gpula_array b = job_map(job_member(job_member(job, "in"), "b"));
    gpula_array x = job_map(job_member(job_member(job, "out"), "x"));
    int steps = (int)job_number(job_member(job, "options"), "max_iter");
    size_t bytes = (size_t)a.rows * sizeof(double);
    struct cg cg = { 0 };
    double start;

    if (a.format != GPULA_CSR || a.type != GPULA_F64 || a.rows != a.cols ||
        part_bytes(&b, PART_VALUES) != bytes || part_bytes(&x, PART_VALUES) != bytes)
        errx(EXIT_FAILURE, "the system must be square, in CSR and f64, with one right-hand side");
    cg_open(&cg, job_text(job, "device"));
    cg_load(&cg, &a, &b);
    cg_plan_product(&cg);
    cg_capture(&cg);
    json_decref(cg_time(&cg, MIN(steps, 10)));
    start = now_seconds();
    while (job_wants_run(job, json_array_size(runs), start))
        json_array_append_new(runs, cg_time(&cg, steps));
    MUST(cudaMemcpy(x.values, cg.x, bytes, cudaMemcpyDeviceToHost));
    job_answer(runs);
    json_decref(job);
    return 0;
}
