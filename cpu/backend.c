/* The CPU as a device: its memory, its threads and its loop. */
#include "cpu/cpu.h"

#include <cblas.h>
#include <lapacke.h>
#include <malloc.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE (2 * MIB)
#define COPY_CHUNK (256 * KIB)
#define WORTH_THREADS 3e4

struct cpu_queue {
    struct la_queue base;
    double mailbox[LA_MAILBOX_SIZE];
};

void cpu_share(int64_t count, double cost, void (*work)(const void *context, int64_t i),
               const void *context)
{
    if (count < 2 || cost < WORTH_THREADS) {
        for (int64_t i = 0; i < count; i++)
            work(context, i);
        return;
    }
#pragma omp parallel for schedule(static)
    for (int64_t i = 0; i < count; i++)
        work(context, i);
}

static int cpu_count(struct error *why)
{
    (void)why;
    return 1;
}

static void note_versions(struct la_device *device)
{
    char openblas[24] = "";
    lapack_int major, minor, patch;

    sscanf(openblas_get_config(), "OpenBLAS %23s", openblas);
    LAPACKE_ilaver(&major, &minor, &patch);
    snprintf(device->driver, sizeof device->driver, "none");
    snprintf(device->libraries, sizeof device->libraries, "OpenBLAS %s, LAPACK %d.%d.%d", openblas,
             (int)major, (int)minor, (int)patch);
}

static int cpu_open(int ordinal, struct la_device **opened, struct error *error)
{
    struct la_device *device = calloc(1, sizeof *device);
    size_t physical = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);

    (void)ordinal;
    if (!device)
        return error_set(error, GPULA_ENOMEM, "out of memory");
    device->backend = &cpu_backend;
    device->memory_limit = physical / 4 * 3;
    snprintf(device->model, sizeof device->model, "%d threads, OpenBLAS for %s",
             omp_get_max_threads(), openblas_get_corename());
    note_versions(device);
    *opened = device;
    return 0;
}

static void cpu_close(struct la_device *device)
{
    free(device);
}

static int cpu_queue_new(struct la_device *device, bool urgent, struct la_queue **made,
                         struct error *error)
{
    struct cpu_queue *q = calloc(1, sizeof *q);

    (void)urgent;
    if (!q)
        return error_set(error, GPULA_ENOMEM, "out of memory");
    q->base = (struct la_queue){ .backend = &cpu_backend, .device = device, .mailbox = q->mailbox };
    *made = &q->base;
    return 0;
}

static void cpu_queue_free(struct la_queue *q)
{
    free(q);
}

static void *cpu_alloc(struct la_queue *q, size_t bytes)
{
    void *memory;

    (void)q;
    if (bytes < 2 * HUGE_PAGE)
        return malloc(bytes);
    /* Faulting a large array in by small pages can take longer than computing it. */
    memory = aligned_alloc(HUGE_PAGE, ROUND_UP(bytes, HUGE_PAGE));
    if (memory)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static void cpu_release(struct la_queue *q, void *memory, size_t bytes)
{
    (void)q;
    (void)bytes;
    free(memory);
}

static void cpu_trim(struct la_queue *q)
{
    (void)q;
    malloc_trim(0);
}

struct copy {
    char *to;
    const char *from; /* NULL for zeros */
    size_t to_pitch, from_pitch, width;
};

static void copy_chunk(const void *context, int64_t i)
{
    const struct copy *c = context;
    size_t chunks = CEIL_DIV(c->width, COPY_CHUNK), line = (size_t)i / chunks;
    size_t at = (size_t)i % chunks * COPY_CHUNK, bytes = MIN(COPY_CHUNK, c->width - at);

    if (c->from)
        memcpy(c->to + line * c->to_pitch + at, c->from + line * c->from_pitch + at, bytes);
    else
        memset(c->to + line * c->to_pitch + at, 0, bytes);
}

static void cpu_copy(struct la_queue *q, void *to, size_t to_pitch, const void *from,
                     size_t from_pitch, size_t width, size_t lines)
{
    (void)q;
    cpu_share((int64_t)(CEIL_DIV(width, COPY_CHUNK) * lines), (double)(width * lines) / 32,
              copy_chunk, &(struct copy){ to, from, to_pitch, from_pitch, width });
}

static void cpu_zero(struct la_queue *q, void *memory, size_t bytes)
{
    cpu_copy(q, memory, 0, NULL, 0, bytes, 1);
}

static void cpu_wait(struct la_queue *q)
{
    (void)q;
}

static bool any_running(const struct la_range *rows)
{
    for (int i = 0; i < MAX(rows->systems, 1); i++)
        if (rows->scalars[i].running)
            return true;
    return false;
}

static int cpu_repeat(struct la_queue *q, const struct la_loop *loop)
{
    while (any_running(&loop->rows) && !la_status(q)) {
        int interruption = loop->look_in(loop->watcher);

        if (interruption)
            return interruption;
        loop->pass(loop->context);
    }
    return 0;
}

const struct la_backend cpu_backend = {
    .version = LA_BACKEND_VERSION,
    .speed = { 3e-7, 2e10, 3e10, 500 },
    .count = cpu_count,
    .open = cpu_open,
    .close = cpu_close,
    .queue_new = cpu_queue_new,
    .queue_free = cpu_queue_free,
    .alloc = cpu_alloc,
    .release = cpu_release,
    .trim = cpu_trim,
    .zero = cpu_zero,
    .copy = cpu_copy,
    .wait = cpu_wait,
    .step = cpu_step,
    .product = cpu_product,
    .repeat = cpu_repeat,
    .scan = cpu_scan,
    .sort = cpu_sort,
    .sparse_gemm = cpu_sparse_gemm,
    .gemm = cpu_gemm,
    .trsm = cpu_trsm,
    .getrf = cpu_getrf,
    .potrf = cpu_potrf,
    .geqrf = cpu_geqrf,
    .orgqr = cpu_orgqr,
    .gesvd = cpu_gesvd,
    .heevd = cpu_heevd,
};
