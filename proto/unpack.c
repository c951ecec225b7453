#include "proto/unpack.h"

#include <string.h>

/* ---- The walk. msgpack-c allocates for every element that a header claims, before it has seen
 * one, so five bytes could reserve 16 GiB. This visits every value first, and allocates nothing. */

enum counted { BYTES, VALUES, PAIRS };

/* What follows a value's first byte: a count that is `width` bytes long, then `fixed` + count. */
struct layout {
    uint8_t width, fixed, counted;
};

static struct layout layout_of(uint8_t first)
{
    /* clang-format off */
    static const struct layout from_c0[32] = {
        { 0, 0, BYTES }, { 0, 0, BYTES }, { 0, 0, BYTES }, { 0, 0, BYTES }, /* nil, unused, bool */
        { 1, 0, BYTES }, { 2, 0, BYTES }, { 4, 0, BYTES },                  /* bin */
        { 1, 1, BYTES }, { 2, 1, BYTES }, { 4, 1, BYTES },                  /* ext */
        { 0, 4, BYTES }, { 0, 8, BYTES },                                   /* float */
        { 0, 1, BYTES }, { 0, 2, BYTES }, { 0, 4, BYTES }, { 0, 8, BYTES }, /* uint */
        { 0, 1, BYTES }, { 0, 2, BYTES }, { 0, 4, BYTES }, { 0, 8, BYTES }, /* int */
        { 0, 2, BYTES }, { 0, 3, BYTES }, { 0, 5, BYTES }, { 0, 9, BYTES },
        { 0, 17, BYTES },                                                   /* fixext */
        { 1, 0, BYTES }, { 2, 0, BYTES }, { 4, 0, BYTES },                  /* str */
        { 2, 0, VALUES }, { 4, 0, VALUES },                                 /* array */
        { 2, 0, PAIRS }, { 4, 0, PAIRS },                                   /* map */
    };
    /* clang-format on */

    if (first < 0x80 || first >= 0xe0) /* a small integer */
        return (struct layout){ 0, 0, BYTES };
    if (first < 0xa0) /* a short map or array */
        return (struct layout){ 0, first & 0x0f, first < 0x90 ? PAIRS : VALUES };
    if (first < 0xc0) /* a short string */
        return (struct layout){ 0, first & 0x1f, BYTES };
    return from_c0[first - 0xc0];
}

/* Returns what is wrong, or NULL. */
static const char *walk(const uint8_t *at, size_t size)
{
    uint64_t left[UNPACK_MAX_DEPTH + 1] = { 1 }; /* values still to come at each depth */
    const uint8_t *end = at + size;

    for (int depth = 0; depth >= 0;) {
        struct layout layout;
        uint64_t count = 0;

        if (!left[depth]--) {
            depth--;
            continue;
        }
        if (at == end || layout_of(*at).width >= end - at)
            return "is cut short";
        layout = layout_of(*at++);
        for (int i = 0; i < layout.width; i++)
            count = count << 8 | *at++;
        count = (count + layout.fixed) * (layout.counted == PAIRS ? 2 : 1);
        if (count > (uint64_t)(end - at))
            return "is cut short: it claims more than it holds";
        if (layout.counted == BYTES)
            at += count;
        else if (depth == UNPACK_MAX_DEPTH)
            return "is nested too deeply";
        else
            left[++depth] = count;
    }
    return at == end ? NULL : "has trailing bytes";
}

int unpack(const char *bytes, size_t size, const char *what, msgpack_unpacked *unpacked,
           struct error *error)
{
    const char *fault = size ? walk((const uint8_t *)bytes, size) : "is empty";
    msgpack_unpack_return result;

    if (fault)
        return error_set(error, GPULA_EPROTOCOL, "%s %s", what, fault);
    msgpack_unpacked_init(unpacked);
    result = msgpack_unpack_next(unpacked, bytes, size, NULL);
    if (result == MSGPACK_UNPACK_SUCCESS)
        return 0;
    msgpack_unpacked_destroy(unpacked);
    if (result == MSGPACK_UNPACK_NOMEM_ERROR)
        return error_set(error, GPULA_ENOMEM, "out of memory for %s", what);
    return error_set(error, GPULA_EPROTOCOL, "%s is not valid msgpack", what);
}

/* ---- Values ---- */

static bool same_string(msgpack_object_str a, msgpack_object_str b)
{
    return a.size == b.size && (!a.size || (*a.ptr == *b.ptr && !memcmp(a.ptr, b.ptr, a.size)));
}

int unpack_map(const msgpack_object *map, const char *what, struct error *error)
{
    if (map->type != MSGPACK_OBJECT_MAP)
        return error_set(error, GPULA_EPROTOCOL, "%s must be a map", what);
    if (map->via.map.size > UNPACK_MAX_KEYS)
        return error_set(error, GPULA_ELIMIT, "%s has %u keys; the limit is %d", what,
                         map->via.map.size, UNPACK_MAX_KEYS);
    for (uint32_t i = 0; i < map->via.map.size; i++) {
        const msgpack_object *key = &map->via.map.ptr[i].key;

        if (key->type != MSGPACK_OBJECT_STR)
            return error_set(error, GPULA_EPROTOCOL, "%s has a key that is not a string", what);
        for (uint32_t j = 0; j < i; j++)
            if (same_string(key->via.str, map->via.map.ptr[j].key.via.str))
                return error_set(error, GPULA_EPROTOCOL, "%s has the duplicate key \"%.*s\"", what,
                                 QUOTED(*key));
    }
    return 0;
}

bool unpack_is(const msgpack_object *value, const char *text)
{
    if (value->type != MSGPACK_OBJECT_STR)
        return false;
    for (uint32_t i = 0; i < value->via.str.size; i++)
        if (text[i] != value->via.str.ptr[i] || !text[i])
            return false;
    return !text[value->via.str.size];
}

const msgpack_object *unpack_find(const msgpack_object *map, const char *key)
{
    for (uint32_t i = 0; map->type == MSGPACK_OBJECT_MAP && i < map->via.map.size; i++)
        if (unpack_is(&map->via.map.ptr[i].key, key))
            return &map->via.map.ptr[i].val;
    return NULL;
}

int unpack_unsigned(const msgpack_object *value, const char *what, uint64_t *out,
                    struct error *error)
{
    if (value->type != MSGPACK_OBJECT_POSITIVE_INTEGER)
        return error_set(error, GPULA_EINVAL, "%s must be an integer, and not negative", what);
    *out = value->via.u64;
    return 0;
}

int unpack_real(const msgpack_object *value, const char *what, double *out, struct error *error)
{
    if (value->type == MSGPACK_OBJECT_POSITIVE_INTEGER)
        *out = (double)value->via.u64;
    else if (value->type == MSGPACK_OBJECT_NEGATIVE_INTEGER)
        *out = (double)value->via.i64;
    else if (value->type == MSGPACK_OBJECT_FLOAT32 || value->type == MSGPACK_OBJECT_FLOAT64)
        *out = value->via.f64;
    else
        return error_set(error, GPULA_EINVAL, "%s must be a number", what);
    return 0;
}

int unpack_choice(const msgpack_object *value, const char *what, const struct name *choices,
                  int *out, struct error *error)
{
    char list[GPULA_MESSAGE_SIZE];

    if (value->type != MSGPACK_OBJECT_STR)
        return error_set(error, GPULA_EINVAL, "%s must be a string", what);
    for (const struct name *choice = choices; choice->text; choice++)
        if (unpack_is(value, choice->text)) {
            *out = choice->value;
            return 0;
        }
    return error_set(error, GPULA_EINVAL, "unknown %s \"%.*s\"; the choices are %s", what,
                     QUOTED(*value), names_join(choices, list, sizeof list));
}

int unpack_text(const msgpack_object *value, const char *what, char *out, size_t size,
                struct error *error)
{
    if (value->type != MSGPACK_OBJECT_STR)
        return error_set(error, GPULA_EINVAL, "%s must be a string", what);
    if (value->via.str.size >= size)
        return error_set(error, GPULA_EINVAL, "%s has %u bytes; the limit is %zu", what,
                         value->via.str.size, size - 1);
    if (value->via.str.size)
        memcpy(out, value->via.str.ptr, value->via.str.size);
    out[value->via.str.size] = '\0';
    if (strlen(out) != value->via.str.size)
        return error_set(error, GPULA_EINVAL, "%s contains a NUL", what);
    return 0;
}

/* ---- Fields ---- */

const struct field *unpack_field_named(const struct field *fields, const msgpack_object *key)
{
    for (; fields->name; fields++)
        if (unpack_is(key, fields->name))
            return fields;
    return NULL;
}

static int unpack_integer(const msgpack_object *value, const struct field *field, void *member,
                          struct error *error)
{
    bool narrow = field->size == sizeof(int32_t);
    bool positive = value->type == MSGPACK_OBJECT_POSITIVE_INTEGER;
    int64_t most = narrow ? INT32_MAX : INT64_MAX;

    if (!positive && value->type != MSGPACK_OBJECT_NEGATIVE_INTEGER)
        return error_set(error, GPULA_EINVAL, "%s must be an integer", field->name);
    if (positive ? value->via.u64 > (uint64_t)most : value->via.i64 < -most - 1)
        return error_set(error, GPULA_EINVAL, "%s is out of range", field->name);
    if (narrow)
        *(int32_t *)member = (int32_t)value->via.i64;
    else
        *(int64_t *)member = value->via.i64;
    return 0;
}

int unpack_field(const msgpack_object *value, const struct field *field, void *record,
                 struct error *error)
{
    void *member = (char *)record + field->offset;

    switch (field->kind) {
    case FIELD_INTEGER:
        return unpack_integer(value, field, member, error);
    case FIELD_REAL:
        return unpack_real(value, field->name, member, error);
    case FIELD_CHOICE:
        return unpack_choice(value, field->name, field->choices, member, error);
    default:
        return unpack_text(value, field->name, member, field->size, error);
    }
}
