/* What a back end provides: memory, steps, a loop, and the routines of BLAS and LAPACK.
 *
 * Work goes on a queue and may run later, in order. A queue remembers its first failure and does
 * nothing after it, so an algorithm need only look at the status where it reads a result. */
#ifndef LINALG_BACKEND_H
#define LINALG_BACKEND_H

#include "proto/array.h"
#include "proto/error.h"

#define LA_BACKEND_VERSION 1
#define LA_MAILBOX_SIZE 32

/* Back ends extend the next two structs by making them the first member of their own. */
struct la_device {
    const struct la_backend *backend;
    char model[64];
    char driver[32], libraries[96]; /* with their versions, for people to read */
    bool fast_doubles;              /* large products are quicker in f64 than in f32 */
    size_t memory_limit; /* allocations past it are refused; may be lowered before first use */
    size_t memory_used;  /* read it with la_memory_used */
};

/* One user's memory on one device. An allocation stays charged to it until it is released. */
struct la_account {
    size_t limit;
    size_t used; /* read it with la_account_used */
};

/* Allocations that are released together. */
struct la_memory {
    struct la_block *blocks;
    size_t bytes;
};

/* Copies on the second and third lane run beside the work on the first. */
enum la_lane { LA_LANE_WORK, LA_LANE_UP, LA_LANE_DOWN, LA_LANES };

/* For one thread at a time. */
struct la_queue {
    const struct la_backend *backend;
    struct la_device *device;
    struct error error;
    enum la_lane lane;          /* for copies */
    struct la_memory scratch;   /* released when the call ends */
    struct la_memory workspace; /* see la_workspace */
    double *mailbox;            /* LA_MAILBOX_SIZE numbers in host memory that steps can write */

    /* See la_charge_to. */
    struct la_account *account;
    size_t taken, shortage;

    /* Optional. Asked about every 10 ms of an iteration: 0, GPULA_CANCELLED or GPULA_TIMED_OUT. */
    int (*interrupted)(void *context);

    /* Optional, and not free: every step then writes to the host. Told about every 10 ms of an
     * iteration how many steps it has taken, and the relative residual that it believes in. */
    void (*progress)(void *context, int64_t steps, double residual);
    void *context; /* of both */
};

struct la_launch; /* steps.h */
struct la_loop;
struct la_csr;
struct la_gemm; /* blas.h */
struct la_svd;
struct la_trsm;
struct la_factors; /* factors.h */
struct la_view;

/* Nominal figures, by which `auto` weighs one method against another. */
struct la_speed {
    double launch_seconds; /* of a step with nothing to do */
    double bytes_per_second, flops_per_second;
    double multigrid_setup; /* in sparse products */
};

struct la_backend {
    int version;
    struct la_speed speed;

    /* ---- Devices. Any thread may call these. ---- */

    /* Returns 0, with the reason in `why`, if there are none. */
    int (*count)(struct error *why);
    int (*open)(int ordinal, struct la_device **device, struct error *error);
    void (*close)(struct la_device *device);

    /* Optional. Lets every device of the back end reach host memory at the speed of the link. */
    int (*pin)(struct la_device *device, void *memory, size_t bytes, struct error *error);
    void (*unpin)(struct la_device *device, void *memory);

    /* Copies device memory to the host at once. NULL if the host can read that memory itself. */
    int (*download)(struct la_device *device, void *to, const void *from, size_t bytes,
                    struct error *error);

    /* Call these on the thread that uses the queue. Work on an urgent queue goes ahead. */
    int (*queue_new)(struct la_device *device, bool urgent, struct la_queue **q,
                     struct error *error);
    void (*queue_free)(struct la_queue *q);

    /* ---- Memory. Use the wrappers in queue.h. ---- */

    void *(*alloc)(struct la_queue *q, size_t bytes);
    void (*release)(struct la_queue *q, void *memory, size_t bytes);
    void (*zero)(struct la_queue *q, void *memory, size_t bytes);

    /* Gives the memory that the device has pooled back to the system. */
    void (*trim)(struct la_queue *q);

    /* Between host and device memory, in any direction. */
    void (*copy)(struct la_queue *q, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                 size_t width, size_t lines);

    /* The one call, besides release, that still acts after a failure. */
    void (*wait)(struct la_queue *q);

    /* Optional. What goes on one lane from now on waits for what is on another so far. `wait` is
     * for the first lane only, so that must follow the others in the end. */
    void (*follow)(struct la_queue *q, enum la_lane later, enum la_lane earlier);

    /* ---- Steps ---- */

    void (*step)(struct la_queue *q, const struct la_launch *launch);

    /* Runs a step over the rows of a, handing it (a x)[i]. */
    void (*product)(struct la_queue *q, const struct la_launch *launch, const struct la_csr *a,
                    const void *x);

    /* Optional. May set a->plan to a faster form of the matrix, allocated from `memory`. `product`
     * then has no need of the arrays. */
    void (*plan_product)(struct la_queue *q, struct la_csr *a, struct la_memory *memory);

    /* Returns 0 once the loop has stopped by itself, or what its look_in said. */
    int (*repeat)(struct la_queue *q, const struct la_loop *loop);

    /* Replaces each count with the sum of those before it. */
    void (*scan)(struct la_queue *q, int32_t *counts, int64_t n);

    /* Stable, by the low `bits` of the keys. */
    void (*sort)(struct la_queue *q, uint64_t *keys, int32_t *items, int64_t n, int bits);

    /* c = a b, in double precision. While c has no columns, puts each row's length in its offset.
     * A row lists its columns as they first turn up, and sums its terms in that order too. */
    void (*sparse_gemm)(struct la_queue *q, const struct la_csr *a, const struct la_csr *b,
                        const struct la_csr *c);

    /* ---- Library routines: see blas.h ---- */

    void (*gemm)(struct la_queue *q, const struct la_gemm *p);
    void (*trsm)(struct la_queue *q, const struct la_trsm *p);

    /* Optional; each returns whether it took the work. The first multiplies narrow types, and
     * floats as TF32, with sums in f32. The second fills in the arrays of an lu, and first_x. */
    bool (*tensor_gemm)(struct la_queue *q, const struct la_gemm *p);
    bool (*factorise_small)(struct la_queue *q, const struct la_factors *f);

    /* In place on each member of a packed column-major view. Pivots count from 1. */
    void (*getrf)(struct la_queue *q, const struct la_view *a, int32_t *pivots);

    /* Likewise, on the lower triangle. failed_at is the first bad pivot, from 1, or 0. */
    void (*potrf)(struct la_queue *q, const struct la_view *a, int32_t *failed_at);

    /* Likewise. Each member has min(rows, cols) of tau; orgqr turns as many reflectors into Q. */
    void (*geqrf)(struct la_queue *q, const struct la_view *a, void *tau);
    void (*orgqr)(struct la_queue *q, const struct la_view *a, const void *tau);

    /* Likewise, from the lower triangle, which is destroyed or replaced by the eigenvectors.
     * Returns whether it converged. */
    bool (*heevd)(struct la_queue *q, const struct la_view *a, const struct la_view *w,
                  bool with_vectors);

    void (*gesvd)(struct la_queue *q, const struct la_svd *f);
};

static inline size_t la_memory_used(const struct la_device *device)
{
    return __atomic_load_n(&device->memory_used, __ATOMIC_RELAXED);
}

static inline size_t la_account_used(const struct la_account *account)
{
    return __atomic_load_n(&account->used, __ATOMIC_RELAXED);
}

/* Charges the queue's allocations to an account from now on. If one of them then finds no memory,
 * q->shortage becomes what the queue had taken since this call, with that one. */
static inline void la_charge_to(struct la_queue *q, struct la_account *account)
{
    q->account = account;
    q->taken = q->shortage = 0;
}

/* The CPU back end is linked in; the CUDA module exports a struct la_backend by this name. */
extern const struct la_backend cpu_backend;
#define LA_MODULE_SYMBOL "gpula_backend"

#endif
