/* Frame headers to requests and replies. */
#include "proto/message.h"

#include "proto/schema.h"
#include "proto/signatures.h"
#include "proto/unpack.h"

#include <string.h>

static int unknown_key(const char *what, const msgpack_object *key, struct error *error)
{
    return error_set(error, GPULA_EINVAL, "%s has the unknown key \"%.*s\"", what, QUOTED(*key));
}

/* -1 if there is no such parameter. */
static int parameter_named(const struct parameter *parameters, int count, const msgpack_object *key)
{
    for (int i = 0; i < count && parameters[i].name; i++)
        if (unpack_is(key, parameters[i].name))
            return i;
    return -1;
}

/* Reads the id first of all, so that any other fault can be answered under it. */
static int decode_id_and_op(const msgpack_object *top, uint64_t *id, gpula_op *op,
                            struct error *error)
{
    const msgpack_object *id_value = unpack_find(top, "id"), *op_value = unpack_find(top, "op");
    int choice = 0;

    if ((id_value && unpack_unsigned(id_value, "id", id, error)) ||
        (op_value && unpack_choice(op_value, "operation", op_names, &choice, error)))
        return error->status;
    *op = choice;
    if (unpack_map(top, "the header", error))
        return error->status;
    if (!id_value || !op_value)
        return error_set(error, GPULA_EINVAL, "the header has no %s", id_value ? "op" : "id");
    return 0;
}

/* ---- Requests ---- */

static int decode_location(const msgpack_object *map, const char *what, struct location *location,
                           struct error *error)
{
    if (unpack_map(map, what, error))
        return error->status;
    for (const msgpack_object_kv *entry = NULL; unpack_next(map, &entry);) {
        bool buffer = unpack_is(&entry->key, "buffer");
        int rc;

        if (unpack_is(&entry->key, "offset")) {
            rc = unpack_unsigned(&entry->val, "offset", &location->offset, error);
        } else if (!buffer && !unpack_is(&entry->key, "object")) {
            rc = unknown_key(what, &entry->key, error);
        } else if (location->kind != IN_PAYLOAD) {
            rc = error_set(error, GPULA_EINVAL, "%s has both a buffer and an object", what);
        } else {
            location->kind = buffer ? IN_BUFFER : IN_OBJECT;
            rc = unpack_unsigned(&entry->val, buffer ? "buffer" : "object", &location->id, error);
        }
        if (rc)
            return rc;
    }
    return 0;
}

/* *locations grows to one past the last part that has a location. */
static int decode_operand_entry(const msgpack_object_kv *entry, struct operand *operand,
                                int *locations, struct error *error)
{
    const struct field *field = unpack_field_named(array_fields, &entry->key);
    bool named = unpack_is(&entry->key, "name");

    if (field)
        return unpack_field(&entry->val, field, &operand->array, error);
    for (const struct name *part = part_names; part->text; part++)
        if (unpack_is(&entry->key, part->text)) {
            *locations = MAX(*locations, part->value + 1);
            return decode_location(&entry->val, part->text, &operand->parts[part->value], error);
        }
    if (!named && !unpack_is(&entry->key, "object"))
        return unknown_key("it", &entry->key, error);
    if (operand->array.place == GPULA_RESIDENT)
        return error_set(error, GPULA_EINVAL, "it has both a name and an object");
    operand->array.place = GPULA_RESIDENT;
    return named ? unpack_text(&entry->val, "name", operand->name, sizeof operand->name, error)
                 : unpack_unsigned(&entry->val, "object", &operand->array.object, error);
}

static int decode_operand(const msgpack_object *map, const char *what, struct operand *operand,
                          struct error *error)
{
    int locations = 0;

    operand->given = true;
    operand->array.size = sizeof operand->array;
    if (unpack_map(map, what, error))
        return error->status;
    for (const msgpack_object_kv *entry = NULL; unpack_next(map, &entry);)
        if (decode_operand_entry(entry, operand, &locations, error))
            return error_set(error, error->status, "operand %s: %s", what, error->message);
    if (locations && operand->array.place == GPULA_RESIDENT)
        return error_set(error, GPULA_EINVAL, "%s is resident, so it has no location", what);
    if (locations > array_parts(&operand->array))
        return error_set(error, GPULA_EINVAL, "%s is not sparse, so it has no indices", what);
    return 0;
}

static int decode_operands(const msgpack_object *map, bool inputs, struct request *request,
                           struct error *error)
{
    const struct signature *signature = &signatures[request->op];
    const struct parameter *parameters = inputs ? signature->in : signature->out;
    struct operand *operands = inputs ? request->in : request->out;

    if (unpack_map(map, inputs ? "in" : "out", error))
        return error->status;
    for (const msgpack_object_kv *entry = NULL; unpack_next(map, &entry);) {
        int i =
            parameter_named(parameters, inputs ? GPULA_MAX_INPUTS : GPULA_MAX_OUTPUTS, &entry->key);

        if (i < 0)
            return error_set(error, GPULA_EINVAL, "%s has no %s \"%.*s\"",
                             name_of(op_names, request->op), inputs ? "input" : "output",
                             QUOTED(entry->key));
        if (decode_operand(&entry->val, parameters[i].name, &operands[i], error))
            return error->status;
    }
    return 0;
}

static int decode_options(const msgpack_object *map, struct request *request, struct error *error)
{
    if (unpack_map(map, "options", error))
        return error->status;
    for (const msgpack_object_kv *entry = NULL; unpack_next(map, &entry);) {
        const struct field *field = unpack_field_named(option_fields, &entry->key);

        if (!field || !field_applies(field, signatures[request->op].groups))
            return error_set(error, GPULA_EINVAL, "%s has no option \"%.*s\"",
                             name_of(op_names, request->op), QUOTED(entry->key));
        if (unpack_field(&entry->val, field, &request->options, error))
            return error->status;
    }
    return 0;
}

static int decode_request_entry(const msgpack_object_kv *entry, struct request *request,
                                struct error *error)
{
    const msgpack_object *key = &entry->key, *value = &entry->val;
    int part = 0;

    if (unpack_is(key, "id") || unpack_is(key, "op"))
        return 0;
    if (unpack_is(key, "in") || unpack_is(key, "out"))
        return decode_operands(value, unpack_is(key, "in"), request, error);
    if (unpack_is(key, "options"))
        return decode_options(value, request, error);
    if (unpack_is(key, "target"))
        return unpack_unsigned(value, "target", &request->target, error);
    if (unpack_is(key, "bytes"))
        return unpack_unsigned(value, "bytes", &request->bytes, error);
    if (unpack_is(key, "first"))
        return unpack_unsigned(value, "first", &request->first, error);
    if (!unpack_is(key, "part"))
        return unknown_key("the header", key, error);
    if (unpack_choice(value, "part", part_names, &part, error))
        return error->status;
    request->part = part;
    return 0;
}

static int decode_request(const msgpack_object *top, struct request *request, struct error *error)
{
    if (decode_id_and_op(top, &request->id, &request->op, error))
        return error->status;
    for (const msgpack_object_kv *entry = NULL; unpack_next(top, &entry);)
        if (decode_request_entry(entry, request, error))
            return error->status;
    return request_check(request, error);
}

int request_decode(const char *header, size_t size, struct request *request, struct error *error)
{
    msgpack_unpacked unpacked;
    int rc;

    memset(request, 0, sizeof *request);
    request->options.size = sizeof request->options;
    if (unpack(header, size, "the header", &unpacked, error))
        return error->status;
    rc = decode_request(&unpacked.data, request, error);
    msgpack_unpacked_destroy(&unpacked);
    return rc;
}

/* ---- Replies ---- */

static int decode_known_fields(const msgpack_object *map, const struct field *fields, void *record,
                               struct error *error)
{
    for (const msgpack_object_kv *entry = NULL; unpack_next(map, &entry);) {
        const struct field *field = unpack_field_named(fields, &entry->key);

        /* A newer daemon may choose a method that we have no name for; the answer still stands. */
        if (field && unpack_field(&entry->val, field, record, error) &&
            !(field->kind == FIELD_CHOICE && field->group))
            return error->status;
    }
    return 0;
}

static int decode_results(const msgpack_object *map, struct reply *reply, struct error *error)
{
    const struct parameter *parameters = signatures[reply->op].out;

    if (unpack_map(map, "out", error))
        return error->status;
    for (const msgpack_object_kv *entry = NULL; unpack_next(map, &entry);) {
        int i = parameter_named(parameters, GPULA_MAX_OUTPUTS, &entry->key);

        if (i < 0)
            continue;
        reply->out[i].size = sizeof reply->out[i];
        if (unpack_map(&entry->val, parameters[i].name, error) ||
            decode_known_fields(&entry->val, array_fields, &reply->out[i], error) ||
            array_check(&reply->out[i], parameters[i].name, error))
            return error->status;
    }
    return 0;
}

static int decode_reply(const msgpack_object *top, struct reply *reply, struct error *error)
{
    const msgpack_object *out = unpack_find(top, "out");

    if (decode_id_and_op(top, &reply->id, &reply->op, error) ||
        decode_known_fields(top, report_fields, &reply->report, error))
        return error->status;
    if (!unpack_find(top, "status"))
        return error_set(error, GPULA_EPROTOCOL, "the header has no status");
    return out ? decode_results(out, reply, error) : 0;
}

int reply_decode(const char *header, size_t size, struct reply *reply, struct error *error)
{
    msgpack_unpacked unpacked;
    int rc;

    memset(reply, 0, sizeof *reply);
    reply->report.size = sizeof reply->report;
    if (unpack(header, size, "the reply", &unpacked, error))
        return error->status;
    rc = decode_reply(&unpacked.data, reply, error);
    msgpack_unpacked_destroy(&unpacked);
    return rc ? error_set(error, GPULA_EPROTOCOL, "bad reply: %s", error->message) : 0;
}
