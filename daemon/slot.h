/* The object ids, names and buffer ids that one connection uses, and the order of its requests.
 *
 * A request lines up at each slot that it touches, and starts when it is at the front of all of
 * them; requests that only read are at the front together. All lines follow the order of arrival,
 * so they cannot deadlock. */
#ifndef DAEMON_SLOT_H
#define DAEMON_SLOT_H

#include "daemon/containers.h"
#include "proto/base.h"
#include "proto/error.h"

enum slot_kind { SLOT_OBJECT, SLOT_NAME, SLOT_BUFFER };

/* Hashed as bytes, up to the end of the name. */
struct slot_key {
    uint64_t id; /* for a name, its owner's uid */
    enum slot_kind kind;
    char name[GPULA_NAME_SIZE];
};

/* One request's place in one line. */
struct claim {
    struct slot *slot;
    struct job *job;
    bool writes;
    bool fulfilled; /* the slot has its new value, whatever the status of the job */
    struct claim *prev, *next;
};

struct slot {
    struct slot_key key;
    struct value *value;   /* of a SLOT_OBJECT; a name's value is its user's */
    struct buffer *buffer; /* of a SLOT_BUFFER */
    bool reserved;         /* made by `reserve` and not yet read, so `write` may change it */
    struct error failure;  /* of the last request that should have filled the slot */
    struct claim *line;
    struct claim *waiting; /* the first claim in the line that is not at the front */
    UT_hash_handle hh;
};

struct slots {
    struct slot *table;
    size_t objects, buffers; /* slots of each sort, whatever they hold */
};

/* Finds or makes a slot. It lasts while it holds a claim, a value, a buffer or a failure. */
int slots_get(struct slots *slots, const struct slot_key *key, struct slot **out,
              struct error *error);

/* Once no claim is left. */
void slots_fini(struct slots *slots);

/* These call job_unblock for each claim that comes to the front. */
void claim_line_up(struct claim *claim);
void claim_release(struct slots *slots, struct claim *claim);

/* Sets the error to "there is no object 7", or the like. */
int slot_not_found(const struct slot *slot, struct error *error);

#endif
