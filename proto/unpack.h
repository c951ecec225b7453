/* Reading msgpack that a peer wrote, and that may be anything. Messages call a value `what`. */
#ifndef PROTO_UNPACK_H
#define PROTO_UNPACK_H

#include "proto/base.h"
#include "proto/error.h"
#include "proto/fields.h"

#include <msgpack.h>

#define UNPACK_MAX_DEPTH 8
#define UNPACK_MAX_KEYS 64 /* in one map */

/* The arguments for "%.*s", given a msgpack string. */
#define QUOTED(object) (int)MIN((object).via.str.size, 64), (object).via.str.ptr

/* Unpacks exactly one value, whose strings point into `bytes`. On success, the caller ends with
 * msgpack_unpacked_destroy. */
int unpack(const char *bytes, size_t size, const char *what, msgpack_unpacked *unpacked,
           struct error *error);

/* Accepts a map whose keys are distinct strings. */
int unpack_map(const msgpack_object *map, const char *what, struct error *error);

/* Steps through a map that has passed unpack_map, starting from a NULL entry. */
static inline bool unpack_next(const msgpack_object *map, const msgpack_object_kv **entry)
{
    *entry = *entry ? *entry + 1 : map->via.map.ptr;
    return map->via.map.size && *entry < map->via.map.ptr + map->via.map.size;
}

bool unpack_is(const msgpack_object *value, const char *text);

/* NULL if there is no such key, or no map. */
const msgpack_object *unpack_find(const msgpack_object *map, const char *key);

int unpack_unsigned(const msgpack_object *value, const char *what, uint64_t *out,
                    struct error *error);
int unpack_real(const msgpack_object *value, const char *what, double *out, struct error *error);
int unpack_choice(const msgpack_object *value, const char *what, const struct name *choices,
                  int *out, struct error *error);
int unpack_text(const msgpack_object *value, const char *what, char *out, size_t size,
                struct error *error);

/* The field that a key names, or NULL. */
const struct field *unpack_field_named(const struct field *fields, const msgpack_object *key);

int unpack_field(const msgpack_object *value, const struct field *field, void *record,
                 struct error *error);

#endif
