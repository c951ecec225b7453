/* Requests and replies to frame headers. Whatever has its default value is left out. */
#include "proto/message.h"

#include "proto/pack.h"
#include "proto/schema.h"
#include "proto/signatures.h"

#include <string.h>

static struct pack_map head_start(struct pack *pack, uint64_t id, gpula_op op)
{
    static const struct frame_prefix room;
    struct pack_map map;

    pack_init(pack);
    pack_raw(pack, &room, sizeof room);
    map = pack_map(pack);
    pack_unsigned(map, "id", id);
    pack_choice(map, "op", op_names, op);
    return map;
}

static int head_finish(struct pack *pack, int descriptors, size_t payload_bytes,
                       struct frame_head *head)
{
    static const char zeros[FRAME_ALIGN];
    struct frame_prefix prefix = { .version = FRAME_VERSION,
                                   .descriptors = (uint16_t)descriptors,
                                   .header_bytes = (uint32_t)(pack->size - sizeof prefix),
                                   .payload_bytes = (uint32_t)payload_bytes };

    memcpy(prefix.magic, FRAME_MAGIC, sizeof prefix.magic);
    pack_raw(pack, zeros, ROUND_UP(pack->size, FRAME_ALIGN) - pack->size);
    if (pack_finish(pack, &head->bytes, &head->size))
        return GPULA_ENOMEM;
    memcpy(head->bytes, &prefix, sizeof prefix);
    return 0;
}

/* The map under `key`, which is started only once it has something to hold. */
static struct pack_map section(struct pack_map outer, const char *key, struct pack_map *inner)
{
    if (!inner->pack)
        *inner = pack_map(pack_key(outer, key));
    return *inner;
}

static void pack_array(struct pack_map map, gpula_array a)
{
    if (a.ld == (a.format == GPULA_ROW_MAJOR ? a.cols : a.rows))
        a.ld = 0;
    if (a.batch == 1)
        a.batch = 0;
    if (a.index_type == GPULA_I32)
        a.index_type = GPULA_ANY_TYPE;
    pack_fields(map, array_fields, 0, &a);
}

static void pack_location(struct pack_map operand, enum part part, const struct location *location)
{
    struct pack_map map;

    if (location->kind == IN_PAYLOAD && !location->offset)
        return;
    map = pack_map(pack_key(operand, name_of(part_names, part)));
    if (location->kind != IN_PAYLOAD)
        pack_unsigned(map, location->kind == IN_BUFFER ? "buffer" : "object", location->id);
    if (location->offset)
        pack_unsigned(map, "offset", location->offset);
}

static void pack_operand(struct pack_map map, const struct operand *operand)
{
    pack_array(map, operand->array);
    if (operand->array.place != GPULA_RESIDENT)
        for (int part = 0; part < array_parts(&operand->array); part++)
            pack_location(map, part, &operand->parts[part]);
    else if (*operand->name)
        pack_text(pack_key(map, "name"), operand->name, strnlen(operand->name, GPULA_NAME_SIZE));
    else
        pack_unsigned(map, "object", operand->array.object);
}

static void pack_operands(struct pack_map top, const char *key, const struct parameter *parameters,
                          const struct operand *operands, int count)
{
    struct pack_map map = { 0 };

    for (int i = 0; i < count && parameters[i].name; i++)
        if (operands[i].given)
            pack_operand(pack_map(pack_key(section(top, key, &map), parameters[i].name)),
                         &operands[i]);
}

static void pack_options(struct pack_map top, const gpula_options *options, unsigned groups)
{
    static const gpula_options defaults;
    size_t skip = sizeof options->size;

    if (memcmp((const char *)options + skip, (const char *)&defaults + skip,
               sizeof defaults - skip) != 0)
        pack_fields(pack_map(pack_key(top, "options")), option_fields, groups, options);
}

int request_encode(const struct request *request, size_t payload_bytes, struct frame_head *head)
{
    const struct signature *signature = &signatures[request->op];
    struct pack pack;
    struct pack_map top = head_start(&pack, request->id, request->op);

    pack_operands(top, "in", signature->in, request->in, GPULA_MAX_INPUTS);
    pack_operands(top, "out", signature->out, request->out, GPULA_MAX_OUTPUTS);
    pack_options(top, &request->options, signature->groups);
    if (request->target)
        pack_unsigned(top, "target", request->target);
    if (request->bytes)
        pack_unsigned(top, "bytes", request->bytes);
    if (request->first)
        pack_unsigned(top, "first", request->first);
    if (request->part)
        pack_choice(top, "part", part_names, request->part);
    return head_finish(&pack, request->op == GPULA_OP_REGISTER, payload_bytes, head);
}

int reply_encode(const struct reply *reply, size_t payload_bytes, struct frame_head *head)
{
    const struct signature *signature = &signatures[reply->op];
    struct pack pack;
    struct pack_map top = head_start(&pack, reply->id, reply->op), out = { 0 };

    /* The one default that is spelt out, since it is what every client looks for. */
    if (reply->report.status == GPULA_OK)
        pack_choice(top, "status", status_names, GPULA_OK);
    pack_fields(top, report_fields, signature->groups, &reply->report);
    for (int i = 0; i < GPULA_MAX_OUTPUTS && signature->out[i].name; i++)
        if (reply->out[i].type)
            pack_array(pack_map(pack_key(section(top, "out", &out), signature->out[i].name)),
                       reply->out[i]);
    return head_finish(&pack, 0, payload_bytes, head);
}
