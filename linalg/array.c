#include "linalg/array.h"

#include "linalg/dense/dense.h"
#include "linalg/solver.h"
#include "linalg/sparse/sparse.h"

#include <stdlib.h>

struct la_array *la_array_new(struct la_queue *q, const gpula_array *shape)
{
    struct la_array *a = la_status(q) ? NULL : calloc(1, sizeof *a);

    if (!a) {
        la_fail(q, GPULA_ENOMEM, "out of memory");
        return NULL;
    }
    atomic_init(&a->references, 1);
    a->device = q->device;
    a->shape = (gpula_array){ .size = sizeof a->shape,
                              .type = shape->type,
                              .format = shape->format,
                              .rows = shape->rows,
                              .cols = shape->cols,
                              .batch = shape->batch };
    array_check(&a->shape, "the result", &q->error);
    return la_array_unless_failed(q, a);
}

struct la_array *la_array_unless_failed(struct la_queue *q, struct la_array *a)
{
    if (!la_status(q))
        return a;
    la_array_unref(q, a);
    return NULL;
}

struct la_array *la_array_publish(struct la_queue *q, struct la_array *_Atomic *cache,
                                  struct la_array *made)
{
    struct la_array *first = NULL;

    if (!la_wait(q) && atomic_compare_exchange_strong(cache, &first, made))
        return made;
    la_array_unref(q, made);
    return first;
}

struct la_array *la_array_alloc(struct la_queue *q, const gpula_array *shape)
{
    struct la_array *a = la_array_new(q, shape);

    if (a)
        a->shape.values =
            la_alloc(q, &a->memory, extent_bytes(array_extent(&a->shape, PART_VALUES)));
    return la_array_unless_failed(q, a);
}

struct la_array *la_array_import(struct la_queue *q, const gpula_array *from, const char *what)
{
    struct la_array *a;

    if (array_is_sparse(from))
        return la_sparse_put(q, from, what);
    a = la_array_alloc(q, from);
    if (a)
        la_gather(q, a->shape.values, from->values, array_extent(from, PART_VALUES));
    return la_array_unless_failed(q, a);
}

struct la_array *la_array_as(struct la_queue *q, struct la_array *a, gpula_type type,
                             gpula_format format)
{
    gpula_array shape = a->shape;
    struct la_array *copy;

    if (type == shape.type && format == shape.format)
        return la_array_ref(a);
    if (a->solver)
        a = a->solver->matrix;
    if (format == GPULA_CSR)
        return la_sparse_revalue(q, a, type, view_vector(shape.values, shape.type, shape.entries));
    shape.type = type;
    shape.format = format;
    copy = la_array_alloc(q, &shape);
    if (copy && array_is_sparse(&a->shape))
        la_sparse_expand(q, &a->sparse.csr, la_view_of(copy));
    else if (copy)
        la_assign(q, la_view_of(copy), la_view_of(a));
    return la_array_unless_failed(q, copy);
}

void la_array_export(struct la_queue *q, struct la_array *a, const gpula_array *to)
{
    gpula_array target = *to;

    for (int part = 0; part < array_parts(to); part++)
        la_scatter(q, *array_pointer(&target, part), *array_pointer(&a->shape, part),
                   array_extent(to, part));
}

/* Where the queue can read a device's memory. Each back end can read its own, and the host's. */
static void *within_reach(struct la_queue *q, struct la_device *device, void *memory, size_t bytes)
{
    void *staged;

    if (!device->backend->download || q->backend->download)
        return memory;
    staged = la_alloc(q, &q->scratch, bytes);
    if (staged)
        device->backend->download(device, staged, memory, bytes, &q->error);
    return staged;
}

static int32_t *copy_indices(struct la_queue *q, struct la_array *to, struct la_device *device,
                             int32_t *from, int64_t count)
{
    size_t bytes = (size_t)count * sizeof *from;
    int32_t *copy = la_alloc(q, &to->memory, bytes);

    la_copy(q, copy, within_reach(q, device, from, bytes), bytes);
    return copy;
}

/* So that an update of the copy takes its values in the same order as one of the original. */
static void copy_entry_order(struct la_queue *q, struct la_array *to, const struct la_array *from)
{
    struct entry_order *order = &to->sparse.order;

    *order = from->sparse.order;
    order->items = copy_indices(q, to->sparse.pattern, from->device, order->items,
                                (int64_t)order->given * (order->symmetry ? 2 : 1));
    order->starts =
        copy_indices(q, to->sparse.pattern, from->device, order->starts, from->shape.entries + 1);
}

int la_array_copy(struct la_queue *q, const struct la_array *a, struct la_array **copy,
                  struct error *error)
{
    gpula_array from;

    a = a->solver ? a->solver->matrix : a;
    from = a->shape;
    q->error.status = 0;
    for (int part = 0; part < array_parts(&from); part++)
        *array_pointer(&from, part) = within_reach(q, a->device, *array_pointer(&from, part),
                                                   extent_bytes(array_extent(&from, part)));
    *copy = la_array_import(q, &from, "the array");
    if (*copy && a->sparse.order.items)
        copy_entry_order(q, *copy, a);
    la_wait(q);
    *copy = la_array_unless_failed(q, *copy);
    la_release(q, &q->scratch);
    la_release(q, &q->workspace);
    *error = q->error;
    q->error.status = 0;
    return error->status;
}

bool la_array_is_solver(const struct la_array *a)
{
    return a->solver != NULL;
}

struct la_array *la_array_ref(struct la_array *a)
{
    atomic_fetch_add(&a->references, 1);
    return a;
}

void la_array_unref(struct la_queue *q, struct la_array *a) /* NOLINT(misc-no-recursion) */
{
    if (!a || atomic_fetch_sub(&a->references, 1) > 1)
        return;
    for (size_t i = 0; i < ARRAY_LEN(a->sparse.transposes); i++)
        la_array_unref(q, a->sparse.transposes[i]);
    la_array_unref(q, a->sparse.renumbered);
    la_array_unref(q, a->sparse.pattern);
    la_solver_free(q, a->solver);
    free(a->sparse.csr.plan);
    la_release(q, &a->memory);
    free(a);
}

const gpula_array *la_array_describe(const struct la_array *a)
{
    return &a->shape;
}

struct la_device *la_array_device(const struct la_array *a)
{
    return a->device;
}

size_t la_array_bytes(const struct la_array *a)
{
    return a->memory.bytes + (a->sparse.pattern ? a->sparse.pattern->memory.bytes : 0) +
           (a->solver ? la_solver_bytes(a->solver) : 0);
}

void *la_array_values(const struct la_array *a)
{
    return a->shape.values;
}
