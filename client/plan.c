/* From the program's request to the one on the wire. Each part of an array in memory goes by
 * location if it is in a buffer, inline if it is small, and otherwise through a temporary object.
 */
#include "client/call.h"

#include "client/connection.h"
#include "client/growable.h"
#include "proto/names.h"
#include "proto/signatures.h"

#include <stdlib.h>

_Static_assert(MAX_INPUT_PARTS *(INLINE_MAX + FRAME_ALIGN) <= FRAME_MAX_PAYLOAD,
               "any call's inline parts fit in a frame");

static const char *parameter_name(const struct parameter *parameter)
{
    return parameter->name ? parameter->name : "an operand";
}

/* ---- Taking the request in ---- */

static int resident_import(struct operand *operand, const gpula_array *a, const char *what,
                           struct error *error)
{
    *operand = temporary(a->name ? 0 : a->object);
    if (a->name && !*a->name)
        return error_set(error, GPULA_EINVAL, "the name of %s is empty", what);
    if (a->name) /* one that is too long is left with no end, for request_check to refuse */
        memcpy(operand->name, a->name, strnlen(a->name, sizeof operand->name));
    return 0;
}

static int input_import(gpula *g, struct operand *operand, const gpula_array *theirs,
                        const char *what, struct error *error)
{
    gpula_array a;

    if (array_import(&a, theirs, what, error))
        return error->status;
    if (a.place == GPULA_ALLOCATED) /* an earlier call's result */
        a.place = GPULA_MEMORY;
    if (a.place != GPULA_RESIDENT) {
        operand->given = true;
        operand->array = a;
        return 0;
    }
    if (!a.name && a.object && !connection_owns(g, a.object))
        return error_set(error, GPULA_ESTALE,
                         "%s is an object of an earlier connection, or of another one", what);
    return resident_import(operand, &a, what, error);
}

static void output_through_temporary(gpula *g, struct call *call, int i)
{
    struct operand *operand = &call->request.out[i];

    *operand = temporary(call->temporaries[call->temporary_count++] = g->next_object++);
    operand->array.type = call->outputs[i].array.type;
    operand->array.format = call->outputs[i].array.format;
    call->outputs[i].fetched = true;
}

static int output_import(gpula *g, struct call *call, int i, const char *what, struct error *error)
{
    struct operand *operand = &call->request.out[i];
    gpula_array *a = &call->outputs[i].array;

    if (array_import(a, call->outputs[i].theirs, what, error))
        return error->status;
    if (a->place == GPULA_ALLOCATED) {
        output_through_temporary(g, call, i);
    } else if (a->place != GPULA_RESIDENT) {
        operand->given = true;
        operand->array = *a;
    } else {
        if (!a->name && !connection_owns(g, a->object))
            a->object = g->next_object++;
        if (resident_import(operand, a, what, error))
            return error->status;
        /* Only we set the batch of a resident array. Then its type and format describe the value
         * that is being replaced, and are no wish to convert the new one. */
        if (!a->batch) {
            operand->array.type = a->type;
            operand->array.format = a->format;
        }
    }
    return 0;
}

static int request_import(gpula *g, struct call *call, const gpula_request *theirs,
                          struct error *error)
{
    const struct signature *signature = &signatures[theirs->op];
    struct request *request = &call->request;

    if (theirs->options && options_import(&request->options, theirs->options, error))
        return error->status;
    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        if (theirs->in[i] && input_import(g, &request->in[i], theirs->in[i],
                                          parameter_name(&signature->in[i]), error))
            return error->status;
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++) {
        call->outputs[i].theirs = theirs->out[i];
        if (theirs->out[i] && output_import(g, call, i, parameter_name(&signature->out[i]), error))
            return error->status;
    }
    call->their_report = theirs->report;
    call->their_table = signature->kind == KIND_QUERY ? theirs->table : NULL;
    request->id = call->ticket; /* until it is posted */
    return request_check(request, error);
}

/* ---- Choosing each part's way ---- */

static bool in_memory(const struct operand *operand)
{
    return operand->given && operand->array.place == GPULA_MEMORY;
}

/* Checks the pointers, and gives a location to each part that is in a buffer. */
static int operand_locate(gpula *g, struct call *call, struct operand *operand, const char *what,
                          struct error *error)
{
    for (int part = 0; in_memory(operand) && part < array_parts(&operand->array); part++) {
        struct extent extent = array_extent(&operand->array, part);
        const char *memory = *array_pointer(&operand->array, part);
        struct buffer *buffer = buffer_holding(g, memory);
        size_t span = extent_span(extent), offset = buffer ? (size_t)(memory - buffer->memory) : 0;

        if (span && !memory)
            return error_set(error, GPULA_EINVAL,
                             "%s needs %zu bytes of %s, but the pointer is NULL", what, span,
                             name_of(part_names, part));
        if (buffer && span > buffer->bytes - offset)
            return error_set(error, GPULA_EINVAL,
                             "%s needs %zu bytes of %s, but its buffer ends after %zu", what, span,
                             name_of(part_names, part), buffer->bytes - offset);
        if (!buffer || !span || offset % type_size(extent.type))
            continue;
        operand->parts[part] = (struct location){ IN_BUFFER, buffer->id, offset };
        if (!buffer->registered)
            call->unregistered[call->unregistered_count++] = buffer;
    }
    return 0;
}

static bool part_is_streamed(const struct operand *operand, enum part part)
{
    return operand->parts[part].kind != IN_BUFFER &&
           extent_bytes(array_extent(&operand->array, part)) > INLINE_MAX;
}

static void input_upload(gpula *g, struct call *call, struct operand *operand, enum part part)
{
    struct transfer *transfer = &call->transfers[call->transfer_count++];
    gpula_array *a = &operand->array;
    struct extent extent = array_extent(a, part);
    uint64_t object = call->temporaries[call->temporary_count++] = g->next_object++;

    *transfer = (struct transfer){ *array_pointer(a, part), extent, object, .shape = *a };
    if (array_is_sparse(a)) {
        transfer->shape = gpula_vector(
            extent.type, (int64_t)(extent_bytes(extent) / type_size(extent.type)), NULL);
        operand->parts[part] = (struct location){ IN_OBJECT, object, 0 };
    } else {
        *operand = temporary(object);
    }
    transfer->shape.place = GPULA_RESIDENT;
    transfer->shape.object = object;
    transfer->shape.ld = 0;
}

static int input_inline(struct call *call, int i, enum part part, struct error *error)
{
    static char zeros[FRAME_ALIGN];
    struct operand *operand = &call->request.in[i];
    struct extent extent = array_extent(&operand->array, part);
    size_t bytes = extent_bytes(extent), padding = ROUND_UP(bytes, FRAME_ALIGN) - bytes;
    char *memory = *array_pointer(&operand->array, part);

    operand->array.ld = 0;
    if (!bytes)
        return 0;
    if (extent.lines > 1) {
        call->packed[i] = malloc(bytes);
        if (!call->packed[i])
            return error_set(error, GPULA_ENOMEM, "out of memory for a call");
        copy_here(&(struct copy){ COPY_PACK, memory, extent, call->packed[i], 0, bytes });
        memory = call->packed[i];
    }
    operand->parts[part].offset = call->payload_bytes;
    call->payload[call->payload_spans++] = (struct iovec){ memory, bytes };
    if (padding)
        call->payload[call->payload_spans++] = (struct iovec){ zeros, padding };
    call->payload_bytes += bytes + padding;
    return 0;
}

static int input_route(gpula *g, struct call *call, int i, struct error *error)
{
    struct operand *operand = &call->request.in[i];

    for (int part = 0; in_memory(operand) && part < array_parts(&operand->array); part++)
        if (part_is_streamed(operand, part))
            input_upload(g, call, operand, part);
        else if (operand->parts[part].kind == IN_PAYLOAD && input_inline(call, i, part, error))
            return error->status;
    return 0;
}

static void output_route(gpula *g, struct call *call, int i)
{
    struct operand *operand = &call->request.out[i];
    int parts = array_parts(&operand->array);

    if (!in_memory(operand))
        return;
    call->outputs[i].array = operand->array; /* with its defaults spelt out */
    for (int part = 0; part < parts; part++)
        if (part_is_streamed(operand, part)) {
            output_through_temporary(g, call, i);
            return;
        }
    for (int part = 0; part < parts; part++)
        if (operand->parts[part].kind == IN_PAYLOAD) {
            size_t bytes = extent_bytes(array_extent(&call->outputs[i].array, part));

            operand->array.ld = 0;
            operand->parts[part].offset = bytes ? call->reply_bytes : 0;
            call->reply_bytes += ROUND_UP(bytes, FRAME_ALIGN);
        }
}

int call_plan(gpula *g, struct call *call, const gpula_request *request, struct error *error)
{
    const struct signature *signature = &signatures[request->op];

    if (request_import(g, call, request, error))
        return error->status;
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++) {
        if (operand_locate(g, call, &call->request.out[i], signature->out[i].name, error))
            return error->status;
        output_route(g, call, i);
    }
    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        if (operand_locate(g, call, &call->request.in[i], signature->in[i].name, error) ||
            input_route(g, call, i, error))
            return error->status;
    return 0;
}
