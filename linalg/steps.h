/* Steps: arithmetic written once, which each back end wraps in a loop or a kernel of its own.
 *
 * A file in steps/ holds a topic's argument structs, its rows, and the bodies. A row is
 *
 *     X(kind, name, argument struct, sums, maxima, end)
 *
 * and gives host code a function `name` that enqueues the step. The body adds to acc[], which holds
 * the sums and then the maxima. Their totals are formed in a fixed order, so results repeat.
 *
 *     kind          body                                  called
 *     VECTOR        void name(v, s, i, acc)               for each i < n
 *     PRODUCT       void name(v, s, i, T ax, acc)         for each row, with (A x)[i]
 *     WIDE_PRODUCT  void name(v, s, i, W ax, acc)         likewise, with (A x)[i] summed in double
 *     COLUMNS       void name(v, T a, i, j, k, acc)       for each element; totals are per column
 *     MAP           T name(v, i, j, k)                    for each element, to give its value
 *
 * For the first three kinds, end(v, s, totals) then runs once, on the device, and may change the
 * scalars s that the bodies only read.
 *
 * Those kinds can also serve several systems with one matrix at once. Each system then has its own
 * scalars, guard, totals and end. Their vectors lie one after another, and i counts through them
 * all, so a body changes only where it reads what belongs to the matrix: at row i - s->first. */
#ifndef LINALG_STEPS_H
#define LINALG_STEPS_H

#include "linalg/queue.h"
#include "linalg/steps/scalars.h"
#include "linalg/view.h"

enum {
    LA_MAX_TOTALS = 8,      /* for each column */
    LA_MAX_ROW_TOTALS = 33, /* of the other kinds */
    LA_MAX_SYSTEMS = 16
};

#include "linalg/steps/topics.h"

#define LA_C128_STEPS(X) LA_TYPED_STEPS(X) LA_DOUBLE_STEPS(X)
#define LA_STEPS(X) LA_C128_STEPS(X) LA_UNTYPED_STEPS(X)
#define LA_STEP_ID(kind, name, ...) LA_STEP_##name,
enum la_step { LA_STEPS(LA_STEP_ID) LA_STEP_COUNT };

/* An untyped step has no use for T, and is built for this type alone. */
#define LA_UNTYPED GPULA_F64

struct la_range {
    struct la_queue *q;
    gpula_type type;
    int64_t n;
    double *totals;             /* optional */
    struct la_scalars *scalars; /* optional */
    bool guarded;               /* do nothing unless scalars->running */
    int systems;                /* of n rows each; 0 is the same as 1 */
};

struct la_launch {
    enum la_step step;
    const void *args;
    struct la_range range;
    struct la_view view; /* what COLUMNS reads, or MAP writes */
};

/* A pass enqueues the same guarded steps every time, so a back end may record and replay it. */
struct la_loop {
    void (*pass)(const void *context);
    const void *context;
    struct la_range rows; /* it goes on while any of these systems is running */
    int64_t passes;       /* the scalars stop running after this many at most */

    /* To be called between passes, at least every 10 ms. Anything but 0 ends the loop. */
    int (*look_in)(void *watcher);
    void *watcher;
};

#ifndef __CUDACC__

/* Sends the totals to the mailbox, for la_totals. */
static inline struct la_range la_each(struct la_queue *q, gpula_type type, int64_t n)
{
    return (struct la_range){ .q = q, .type = type, .n = n, .totals = q->mailbox };
}

/* Waits for the last step that ran over la_each. NULL after a failure. */
static inline const double *la_totals(struct la_queue *q)
{
    return la_wait(q) ? NULL : q->mailbox;
}

static inline void la_enqueue(const struct la_launch *launch, const struct la_csr *a, const void *x)
{
    struct la_queue *q = launch->range.q;

    if (la_status(q))
        return;
    if (a)
        q->backend->product(q, launch, a, x);
    else
        q->backend->step(q, launch);
}

/* clang-format off */
#define LA_ENQUEUE_VECTOR(name, Args)                                                              \
    static inline void name(struct la_range range, const Args *v)                                  \
    { la_enqueue(&(struct la_launch){ LA_STEP_##name, v, .range = range }, NULL, NULL); }
#define LA_ENQUEUE_PRODUCT(name, Args)                                                             \
    static inline void name(struct la_range range, const struct la_csr *a, const void *x,          \
                            const Args *v)                                                         \
    { la_enqueue(&(struct la_launch){ LA_STEP_##name, v, .range = range }, a, x); }
#define LA_ENQUEUE_WIDE_PRODUCT LA_ENQUEUE_PRODUCT
#define LA_ENQUEUE_COLUMNS(name, Args)                                                             \
    static inline void name(struct la_queue *q, struct la_view a, const Args *v, double *totals)   \
    { la_enqueue(&(struct la_launch){ LA_STEP_##name, v, { q, a.type, .totals = totals }, a },     \
                 NULL, NULL); }
#define LA_ENQUEUE_MAP(name, Args)                                                                 \
    static inline void name(struct la_queue *q, struct la_view out, const Args *v)                 \
    { la_enqueue(&(struct la_launch){ LA_STEP_##name, v, { q, .type = out.type }, out },           \
                 NULL, NULL); }
/* clang-format on */

#define LA_ENQUEUE(kind, name, args, ...) LA_ENQUEUE_##kind(name, struct args)
LA_STEPS(LA_ENQUEUE) /* NOLINT(readability-non-const-parameter) */

#endif
#endif
