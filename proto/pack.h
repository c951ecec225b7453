/* Writing msgpack to memory. Running out of memory is remembered, and reported by pack_finish. */
#ifndef PROTO_PACK_H
#define PROTO_PACK_H

#include "proto/base.h"
#include "proto/fields.h"

#include <msgpack.h>

struct pack {
    msgpack_packer packer;
    char *bytes;
    size_t size, capacity;
    bool out_of_memory;
};

/* A map that counts its entries as they are added. */
struct pack_map {
    struct pack *pack;
    size_t count_at;
};

void pack_init(struct pack *pack);
void pack_raw(struct pack *pack, const void *bytes, size_t size);
void pack_text(struct pack *pack, const char *text, size_t length);

/* Returns 0 and hands over memory from malloc, or returns GPULA_ENOMEM. */
int pack_finish(struct pack *pack, char **bytes, size_t *size);

struct pack_map pack_map(struct pack *pack);

/* Starts an entry. Its value is whatever is written next, to the pack that is returned. */
struct pack *pack_key(struct pack_map map, const char *key);

void pack_unsigned(struct pack_map map, const char *key, uint64_t value);
void pack_choice(struct pack_map map, const char *key, const struct name *choices, int value);

/* Adds the members of `record` that are not zero, and are in `groups` or in no group. */
void pack_fields(struct pack_map map, const struct field *fields, unsigned groups,
                 const void *record);

#endif
