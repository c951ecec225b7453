/* From the operation's reply to the program's outputs. */
#include "client/call.h"

#include "client/copy.h"
#include "client/growable.h"
#include "proto/names.h"
#include "proto/signatures.h"
#include "proto/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void array_take_shape(gpula_array *to, const gpula_array *from)
{
    gpula_array before = *to;

    *to = *from;
    to->size = before.size;
    to->place = before.place;
    to->object = before.object;
    to->name = before.name;
}

static void array_release(gpula_array *a)
{
    for (int part = 0; part < PART_COUNT; part++) {
        free(*array_pointer(a, part));
        *array_pointer(a, part) = NULL;
    }
}

void gpula_array_free(gpula_array *allocated)
{
    struct error ignored;
    gpula_array a;

    if (!allocated || array_import(&a, allocated, "the array", &ignored) ||
        a.place != GPULA_ALLOCATED)
        return;
    array_release(&a);
    growable_export(allocated, &a, sizeof a);
}

/* ---- Making sure that every output can be taken, before any is touched ---- */

static bool result_fits(const gpula_array *result, const gpula_array *a)
{
    if (result->type != a->type || result->rows != a->rows || result->cols != a->cols ||
        result->batch != a->batch || array_is_sparse(result) != array_is_sparse(a))
        return false;
    if (!array_is_sparse(a))
        return result->format == a->format || a->rows == 1 || a->cols == 1;
    return result->format == a->format && result->entries == a->entries &&
           result->index_type == a->index_type && result->index_base == a->index_base &&
           result->symmetry == a->symmetry;
}

static const char *shape_text(const gpula_array *a, char *text, size_t size)
{
    int used = snprintf(text, size, "%" PRId64 " x %" PRId64 " %s %s", a->rows, a->cols,
                        name_of(type_names, a->type), name_of(format_names, a->format));

    if (array_is_sparse(a))
        snprintf(text + used, size - (size_t)used, " (%s, %" PRId64 " entries, %s from %d)",
                 name_of(symmetry_names, a->symmetry), a->entries,
                 name_of(type_names, a->index_type), a->index_base);
    else if (a->batch > 1)
        snprintf(text + used, size - (size_t)used, " (%" PRId64 " members)", a->batch);
    return text;
}

static int output_allocate(gpula_array *result, const char *what, struct error *error)
{
    result->ld = 0;
    if (array_check(result, what, error))
        return error->status;
    for (int part = 0; part < array_parts(result); part++) {
        size_t bytes = extent_bytes(array_extent(result, part));

        *array_pointer(result, part) = malloc(MAX(bytes, 1));
        if (!*array_pointer(result, part))
            return error_set(error, GPULA_ENOMEM, "out of memory for %zu bytes of %s", bytes, what);
    }
    return 0;
}

static int output_prepare(struct call *call, int i, size_t payload_bytes, struct error *error)
{
    const char *what = signatures[call->request.op].out[i].name;
    const struct location *locations = call->request.out[i].parts;
    struct output *output = &call->outputs[i];
    char given[128], needed[128];

    if (output->array.place == GPULA_RESIDENT)
        return 0;
    if (output->array.place == GPULA_ALLOCATED)
        return output_allocate(&output->result, what, error);
    if (output->fetched && !result_fits(&output->result, &output->array))
        return error_set(error, GPULA_EINVAL, "%s is %s, but the result is %s", what,
                         shape_text(&output->array, given, sizeof given),
                         shape_text(&output->result, needed, sizeof needed));
    for (int part = 0; !output->fetched && part < array_parts(&output->array); part++)
        if (locations[part].kind == IN_PAYLOAD &&
            locations[part].offset + extent_bytes(array_extent(&output->array, part)) >
                payload_bytes)
            return error_set(error, GPULA_EPROTOCOL, "gpulad sent too little of %s", what);
    return 0;
}

/* ---- Taking them ---- */

static void output_take(struct call *call, int i, const struct answer *answer)
{
    const struct operand *operand = &call->request.out[i];
    struct output *output = &call->outputs[i];
    gpula_array *a = output->array.place == GPULA_ALLOCATED ? &output->result : &output->array;

    for (int part = 0; output->array.place != GPULA_RESIDENT && part < array_parts(a); part++) {
        struct extent extent = array_extent(a, part);
        char *memory = *array_pointer(a, part);

        if (!extent_bytes(extent))
            continue;
        if (output->fetched)
            call->transfers[call->transfer_count++] =
                (struct transfer){ memory, extent, operand->array.object, .part = part };
        else if (operand->parts[part].kind == IN_PAYLOAD)
            copy_here(&(struct copy){ COPY_UNPACK, memory, extent,
                                      answer->payload + operand->parts[part].offset, 0,
                                      extent_bytes(extent) });
    }
}

static int table_accept(struct call *call, const struct answer *answer, struct error *error)
{
    call->table = calloc(1, sizeof *call->table);
    if (!call->table)
        return error_set(error, GPULA_ENOMEM, "out of memory for the table");
    return table_decode(answer->payload, answer->payload_bytes, call->table, error);
}

int results_accept(struct call *call, const struct answer *answer, struct error *error)
{
    if (call->their_table)
        return table_accept(call, answer, error);
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++)
        if (call->outputs[i].theirs && answer->reply.out[i].type) {
            call->outputs[i].result = answer->reply.out[i];
            if (output_prepare(call, i, answer->payload_bytes, error))
                return error->status;
        }
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++)
        if (call->outputs[i].result.type)
            output_take(call, i, answer);
    return 0;
}

void results_deliver(struct call *call)
{
    struct error ignored;
    gpula_array a;

    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++) {
        struct output *output = &call->outputs[i];

        /* Their descriptor is read afresh, since another call may have delivered to it. */
        if (!output->result.type || output->array.place == GPULA_MEMORY ||
            array_import(&a, output->theirs, "the output", &ignored))
            continue;
        if (a.place == GPULA_ALLOCATED)
            array_release(&a);
        array_take_shape(&a, &output->result);
        growable_export(output->theirs, &a, sizeof a);
        output->result.values = output->result.row_index = output->result.col_index = NULL;
    }
    if (call->table)
        *call->their_table = call->table;
    call->table = NULL;
}

void results_fini(struct call *call)
{
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++)
        if (call->outputs[i].array.place == GPULA_ALLOCATED)
            array_release(&call->outputs[i].result);
    gpula_table_free(call->table);
}
