#include "daemon/slot.h"

#include "daemon/buffer.h"
#include "daemon/job.h"

#include <inttypes.h>

static size_t *count_of(struct slots *slots, enum slot_kind kind)
{
    return kind == SLOT_BUFFER ? &slots->buffers : &slots->objects;
}

static size_t key_bytes(const struct slot_key *key)
{
    return offsetof(struct slot_key, name) + strlen(key->name);
}

static struct slot *slot_new(struct slots *slots, const struct slot_key *key)
{
    struct slot *slot = calloc(1, sizeof *slot);
    size_t bytes = key_bytes(key);

    if (!slot)
        return NULL;
    slot->key = *key;
    HASH_ADD(hh, slots->table, key, bytes, slot);
    if (!HASH_WAS_ADDED(slot)) {
        free(slot);
        return NULL;
    }
    ++*count_of(slots, key->kind);
    return slot;
}

static void slot_free(struct slots *slots, struct slot *slot)
{
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of the links */
    HASH_DEL(slots->table, slot);
    --*count_of(slots, slot->key.kind);
    value_unref(slot->value, NULL);
    buffer_free(slot->buffer);
    free(slot);
}

int slots_get(struct slots *slots, const struct slot_key *key, struct slot **out,
              struct error *error)
{
    const char *sort = key->kind == SLOT_BUFFER ? "buffers" : "objects";
    size_t limit = key->kind == SLOT_BUFFER ? MAX_BUFFERS : MAX_OBJECTS, bytes = key_bytes(key);

    HASH_FIND(hh, slots->table, key, bytes, *out);
    if (*out)
        return 0;
    if (*count_of(slots, key->kind) >= limit)
        return error_set(error, GPULA_ELIMIT, "%zu %s on one connection; the limit is %zu",
                         limit + 1, sort, limit);
    *out = slot_new(slots, key);
    return *out ? 0 : error_set(error, GPULA_ENOMEM, "no memory to keep track of %s", sort);
}

void slots_fini(struct slots *slots)
{
    struct slot *slot, *next;

    HASH_ITER (hh, slots->table, slot, next)
        slot_free(slots, slot);
}

/* The front of a line is one writer, or any number of readers. */
static void move_up(struct slot *slot)
{
    struct claim *claim;

    while ((claim = slot->waiting) &&
           (claim == slot->line || !(claim->writes || slot->line->writes))) {
        slot->waiting = claim->next;
        job_unblock(claim->job);
    }
}

void claim_line_up(struct claim *claim)
{
    struct slot *slot = claim->slot;

    DL_APPEND(slot->line, claim);
    if (!slot->waiting)
        slot->waiting = claim;
    move_up(slot);
}

void claim_release(struct slots *slots, struct claim *claim)
{
    struct slot *slot = claim->slot;

    DL_DELETE(slot->line, claim);
    if (slot->line)
        move_up(slot);
    else if (!slot->value && !slot->buffer && !slot->failure.status)
        slot_free(slots, slot);
}

int slot_not_found(const struct slot *slot, struct error *error)
{
    if (slot->key.kind == SLOT_NAME)
        return error_set(error, GPULA_ENOTFOUND, "there is no object named \"%s\"", slot->key.name);
    return error_set(error, GPULA_ENOTFOUND, "there is no %s %" PRIu64,
                     slot->key.kind == SLOT_BUFFER ? "buffer" : "object", slot->key.id);
}
