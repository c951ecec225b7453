#include "proto/pack.h"

#include "proto/schema.h"

#include <stdlib.h>
#include <string.h>

#define FIRST_CAPACITY 1000 /* holds a usual header, and is within malloc's fastest size class */

static bool pack_grow(struct pack *pack, size_t more)
{
    size_t capacity = MAX(2 * (pack->size + more), FIRST_CAPACITY);
    char *bytes = pack->out_of_memory ? NULL : realloc(pack->bytes, capacity);

    pack->out_of_memory = !bytes;
    if (bytes) {
        pack->bytes = bytes;
        pack->capacity = capacity;
    }
    return bytes;
}

void pack_raw(struct pack *pack, const void *bytes, size_t size)
{
    if (!size || (size > pack->capacity - pack->size && !pack_grow(pack, size)))
        return;
    memcpy(pack->bytes + pack->size, bytes, size);
    pack->size += size;
}

static int packer_write(void *pack, const char *bytes, size_t size)
{
    pack_raw(pack, bytes, size);
    return 0;
}

void pack_init(struct pack *pack)
{
    *pack = (struct pack){ 0 };
    msgpack_packer_init(&pack->packer, pack, packer_write);
}

int pack_finish(struct pack *pack, char **bytes, size_t *size)
{
    if (pack->out_of_memory) {
        free(pack->bytes);
        return GPULA_ENOMEM;
    }
    *bytes = pack->bytes;
    *size = pack->size;
    return 0;
}

void pack_text(struct pack *pack, const char *text, size_t length)
{
    msgpack_pack_str(&pack->packer, length);
    pack_raw(pack, text, length);
}

struct pack_map pack_map(struct pack *pack)
{
    /* An empty "map 16". The low byte of its count is enough for any of our maps. */
    pack_raw(pack, "\xde\0\0", 3);
    return (struct pack_map){ pack, pack->size - 1 };
}

struct pack *pack_key(struct pack_map map, const char *key)
{
    if (!map.pack->out_of_memory)
        map.pack->bytes[map.count_at]++;
    pack_text(map.pack, key, strlen(key));
    return map.pack;
}

void pack_unsigned(struct pack_map map, const char *key, uint64_t value)
{
    msgpack_pack_uint64(&pack_key(map, key)->packer, value);
}

void pack_choice(struct pack_map map, const char *key, const struct name *choices, int value)
{
    const char *text = name_of(choices, value);

    if (!text)
        text = "?"; /* for the receiver to refuse */
    pack_text(pack_key(map, key), text, strlen(text));
}

static void pack_field(struct pack_map map, const struct field *field, const void *record)
{
    const char *text = (const char *)record + field->offset;

    switch (field->kind) {
    case FIELD_INTEGER:
        if (field_integer(field, record))
            msgpack_pack_int64(&pack_key(map, field->name)->packer, field_integer(field, record));
        break;
    case FIELD_REAL:
        if (field_real(field, record) != 0)
            msgpack_pack_double(&pack_key(map, field->name)->packer, field_real(field, record));
        break;
    case FIELD_CHOICE:
        if (field_integer(field, record))
            pack_choice(map, field->name, field->choices, (int)field_integer(field, record));
        break;
    case FIELD_TEXT:
        if (*text)
            pack_text(pack_key(map, field->name), text, strnlen(text, field->size));
        break;
    }
}

void pack_fields(struct pack_map map, const struct field *fields, unsigned groups,
                 const void *record)
{
    for (; fields->name; fields++)
        if (field_applies(fields, groups))
            pack_field(map, fields, record);
}
