/* Moving arrays to and from a device, whole or in pieces. */
#include "linalg/operation.h"

#include "proto/names.h"

static int put_plan(struct la_plan *plan)
{
    plan->type = GPULA_ANY_TYPE;
    plan->out[0] = *plan->in[0];
    if (array_is_sparse(plan->in[0]))
        plan->out[0].format = GPULA_CSR;
    return 0;
}

static void put_run(struct la_task *task)
{
    task->out[0] = la_array_ref(task->in[0]);
}

/* The output is the caller's to describe. */
static int as_wanted_plan(struct la_plan *plan)
{
    plan->out[0] = *plan->wanted[0];
    if (array_is_sparse(&plan->out[0]))
        return error_set(plan->error, GPULA_EINVAL, "the output must be dense");
    return array_check(&plan->out[0], "the output", plan->error);
}

static void reserve_run(struct la_task *task)
{
    struct la_view out = la_output(task, 0);

    la_zero(task->q, out.values, (size_t)view_count(out) * type_size(out.type));
}

/* Where a piece lies in one part of an object; NULL, with the queue failed, if it does not. */
static void *locate(struct la_task *task, enum part part, const gpula_array *piece)
{
    struct la_array *object = task->call->in[0].resident;
    uint64_t first = task->call->first, size = type_size(piece->type), length, count;
    struct extent whole;

    if ((int)part >= array_parts(&object->shape)) {
        la_fail(task->q, GPULA_EINVAL, "a dense object has no %s", name_of(part_names, part));
        return NULL;
    }
    whole = array_extent(&object->shape, part);
    length = extent_bytes(whole) / type_size(whole.type);
    count = extent_bytes(array_extent(piece, PART_VALUES)) / size;
    if (piece->type != whole.type)
        la_fail(task->q, GPULA_EINVAL, "the piece is %s, but the object holds %s",
                name_of(type_names, piece->type), name_of(type_names, whole.type));
    else if (first > length || count > length - first)
        la_fail(task->q, GPULA_EINVAL,
                "a piece of %" PRIu64 " elements from %" PRIu64 " ends past the object's %" PRIu64,
                count, first, length);
    return la_status(task->q) ? NULL : (char *)*array_pointer(&object->shape, part) + first * size;
}

static int write_plan(struct la_plan *plan)
{
    (void)plan;
    return 0;
}

static void write_run(struct la_task *task)
{
    const gpula_array *piece = task->plan->in[1];

    la_gather(task->q, locate(task, PART_VALUES, piece), piece->values,
              array_extent(piece, PART_VALUES));
}

static int read_plan(struct la_plan *plan)
{
    if (plan->wanted[0]->place == GPULA_RESIDENT)
        return error_set(plan->error, GPULA_EINVAL, "a piece cannot be resident");
    return as_wanted_plan(plan);
}

static void read_run(struct la_task *task)
{
    const gpula_array *piece = task->plan->wanted[0];

    la_scatter(task->q, piece->values, locate(task, task->call->part, piece),
               array_extent(piece, PART_VALUES));
}

const struct la_operation la_put = { .plan = put_plan, .run = put_run };
const struct la_operation la_reserve = { .plan = as_wanted_plan,
                                         .run = reserve_run,
                                         .moves_own_data = true };
const struct la_operation la_write = { .plan = write_plan,
                                       .run = write_run,
                                       .moves_own_data = true };
const struct la_operation la_read_piece = { .plan = read_plan,
                                            .run = read_run,
                                            .moves_own_data = true };
