#include "proto/frame.h"

#include <string.h>

_Static_assert(sizeof(struct frame_prefix) == FRAME_ALIGN, "the prefix keeps the payload aligned");

static int limit_check(size_t amount, size_t limit, const char *unit, struct error *error)
{
    if (amount > limit)
        return error_set(error, GPULA_ELIMIT, "the frame has %zu %s; the limit is %zu", amount,
                         unit, limit);
    return 0;
}

int frame_check(const struct frame_prefix *prefix, struct error *error)
{
    if (memcmp(prefix->magic, FRAME_MAGIC, sizeof prefix->magic) != 0)
        return error_set(error, GPULA_EPROTOCOL, "the frame lacks the magic \"" FRAME_MAGIC "\"");
    if (prefix->version != FRAME_VERSION)
        return error_set(error, GPULA_EPROTOCOL, "the frame has protocol version %d, not %d",
                         prefix->version, FRAME_VERSION);
    if (limit_check(prefix->descriptors, FRAME_MAX_DESCRIPTORS, "descriptors", error) ||
        limit_check(prefix->header_bytes, FRAME_MAX_HEADER, "header bytes", error) ||
        limit_check(prefix->payload_bytes, FRAME_MAX_PAYLOAD, "payload bytes", error))
        return error->status;
    return 0;
}
