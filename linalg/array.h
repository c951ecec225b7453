/* Arrays on a device, and their way there and back. */
#ifndef LINALG_ARRAY_H
#define LINALG_ARRAY_H

#include "linalg/linalg.h"
#include "linalg/steps.h"

#include <stdatomic.h>

enum la_answer { LA_UNKNOWN, LA_YES, LA_NO };

struct la_sparse {
    struct la_csr csr;
    struct entry_order order;
    struct la_array *pattern; /* if set, it holds the memory of the indices and the order */
    double *row_norms;
    void *inverse_diagonal;    /* 1 where the diagonal is 0 */
    int64_t first_nonfinite;   /* an entry, or -1 */
    int64_t first_nonpositive; /* a row whose diagonal is not positive, or -1 */

    int32_t *old_numbers, *new_numbers; /* of a twin: see renumbered.h */

    /* Found on first need. Queues that race find the same. */
    _Atomic enum la_answer hermitian, scattered;
    struct la_array *_Atomic transposes[2], *_Atomic renumbered;
};

/* The pointers in `shape` are to device memory. Dense values are packed; sparse ones are CSR. */
struct la_array {
    atomic_int references;
    struct la_device *device;
    gpula_array shape;
    struct la_memory memory;
    struct la_sparse sparse;
    struct la_solver *solver; /* if set, `shape` is that of the solver's matrix */
};

/* Each of these returns a new reference, or NULL with the queue failed. */

/* With no memory yet. */
struct la_array *la_array_new(struct la_queue *q, const gpula_array *shape);

/* Dense, and not initialised. */
struct la_array *la_array_alloc(struct la_queue *q, const gpula_array *shape);

/* Our own checked copy of an array in any form and in any memory. */
struct la_array *la_array_import(struct la_queue *q, const gpula_array *from, const char *what);

/* The array itself if it already has that type and format. */
struct la_array *la_array_as(struct la_queue *q, struct la_array *a, gpula_type type,
                             gpula_format format);

/* `to` has the array's type, format and shape. */
void la_array_export(struct la_queue *q, struct la_array *a, const gpula_array *to);

/* Hands a new array to an empty cache that other queues read, and returns what the cache holds. */
struct la_array *la_array_publish(struct la_queue *q, struct la_array *_Atomic *cache,
                                  struct la_array *made);

/* Gives up the reference if the queue has failed. */
struct la_array *la_array_unless_failed(struct la_queue *q, struct la_array *a);

static inline struct la_view la_view_of(const struct la_array *a)
{
    const gpula_array *s = &a->shape;

    return view_packed(s->values, s->type, s->format, s->rows, s->cols, s->batch);
}

#endif
