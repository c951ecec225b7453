/* gpulad-faulty is gpulad's own objects, linked with --wrap so that these come between them and
 * malloc, and between a worker and its back end. It is never installed. */
#include "tests/daemon/faults.h"

#include "linalg/dense/dense.h"
#include "linalg/linalg.h"

#include <stdlib.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,bugprone-macro-parentheses) */

static struct faults *faults;

__attribute__((constructor)) static void map_faults(void)
{
    const char *path = getenv("GPULA_FAULTS");

    faults = path ? faults_map(path) : NULL;
}

static bool strikes(enum fault kind)
{
    return faults && faults->countdown > 0 && faults->kind == kind &&
           atomic_fetch_sub(&faults->countdown, 1) == 1;
}

#define WRAP_ALLOCATOR(name, parameters, arguments)                        \
    void *__real_##name parameters, *__wrap_##name parameters;             \
    void *__wrap_##name parameters                                         \
    {                                                                      \
        return strikes(FAULT_ALLOCATION) ? NULL : __real_##name arguments; \
    }

WRAP_ALLOCATOR(malloc, (size_t size), (size))
WRAP_ALLOCATOR(calloc, (size_t count, size_t size), (count, size))
WRAP_ALLOCATOR(realloc, (void *old, size_t size), (old, size))
WRAP_ALLOCATOR(reallocarray, (void *old, size_t count, size_t size), (old, count, size))
WRAP_ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), (alignment, size))
WRAP_ALLOCATOR(strndup, (const char *text, size_t size), (text, size))

/* A queue's own table is replaced, but its device keeps the real one. */
#define REAL (q->device->backend)

static bool call_fails(struct la_queue *q, const char *name)
{
    return strikes(FAULT_BACK_END) && la_fail(q, GPULA_EDEVICE, "%s was made to fail", name);
}

#define WRAP_CALL(name, parameters, arguments) \
    static void faulty_##name parameters       \
    {                                          \
        if (!call_fails(q, #name))             \
            REAL->name arguments;              \
    }

/* clang-format off */
WRAP_CALL(zero, (struct la_queue *q, void *memory, size_t bytes), (q, memory, bytes))
WRAP_CALL(copy, (struct la_queue *q, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                 size_t width, size_t lines), (q, to, to_pitch, from, from_pitch, width, lines))
WRAP_CALL(step, (struct la_queue *q, const struct la_launch *launch), (q, launch))
WRAP_CALL(product, (struct la_queue *q, const struct la_launch *launch, const struct la_csr *a,
                    const void *x), (q, launch, a, x))
WRAP_CALL(scan, (struct la_queue *q, int32_t *counts, int64_t n), (q, counts, n))
WRAP_CALL(sort, (struct la_queue *q, uint64_t *keys, int32_t *items, int64_t n, int bits),
          (q, keys, items, n, bits))
WRAP_CALL(gemm, (struct la_queue *q, const struct la_gemm *p), (q, p))
WRAP_CALL(trsm, (struct la_queue *q, const struct la_trsm *p), (q, p))
WRAP_CALL(getrf, (struct la_queue *q, const struct la_view *a, int32_t *pivots), (q, a, pivots))
WRAP_CALL(potrf, (struct la_queue *q, const struct la_view *a, int32_t *at), (q, a, at))
/* clang-format on */

static void *faulty_alloc(struct la_queue *q, size_t bytes)
{
    return strikes(FAULT_BACK_END) ? NULL : REAL->alloc(q, bytes);
}

static void faulty_wait(struct la_queue *q)
{
    REAL->wait(q);
    call_fails(q, "wait");
}

static int faulty_repeat(struct la_queue *q, const struct la_loop *loop)
{
    return call_fails(q, "repeat") ? 0 : REAL->repeat(q, loop);
}

static struct la_backend faulty(struct la_backend table)
{
    table.alloc = faulty_alloc;
    table.zero = faulty_zero;
    table.copy = faulty_copy;
    table.wait = faulty_wait;
    table.step = faulty_step;
    table.product = faulty_product;
    table.repeat = faulty_repeat;
    table.scan = faulty_scan;
    table.sort = faulty_sort;
    table.gemm = faulty_gemm;
    table.trsm = faulty_trsm;
    table.getrf = faulty_getrf;
    table.potrf = faulty_potrf;
    return table;
}

/* On a GPU this is the real thing, and the operation that follows must find it out. */
static void lose_device(struct la_queue *q, struct la_call *call)
{
    struct la_view nowhere = view_packed((void *)4096, GPULA_F64, GPULA_COL_MAJOR, 64, 64, 1);
    struct la_view also_nowhere = view_packed((void *)4096, GPULA_F32, GPULA_ROW_MAJOR, 64, 64, 1);

    if (q->backend != &cpu_backend)
        la_assign(q, nowhere, also_nowhere);
    else
        call->report =
            (gpula_report){ .status = GPULA_EDEVICE_LOST, .message = "an illegal access" };
}

int __real_la_execute(struct la_queue *q, struct la_call *call);
int __wrap_la_execute(struct la_queue *q, struct la_call *call);

int __wrap_la_execute(struct la_queue *q, struct la_call *call)
{
    struct la_backend table = faulty(*REAL);

    if (strikes(FAULT_HANG))
        for (;;)
            pause();
    if (strikes(FAULT_LOSS))
        lose_device(q, call);
    if (call->report.status == GPULA_EDEVICE_LOST)
        return call->report.status;
    if (faults && faults->kind == FAULT_BACK_END)
        q->backend = &table;
    __real_la_execute(q, call);
    q->backend = REAL;
    return call->report.status;
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,bugprone-macro-parentheses) */
