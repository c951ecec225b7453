#include "linalg/array.h"

#include "linalg/dense.h"
#include "linalg/solver.h"
#include "linalg/sparse.h"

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
