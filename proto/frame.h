/* Frames: a fixed prefix, a msgpack header padded with zeros, and a raw payload. */
#ifndef PROTO_FRAME_H
#define PROTO_FRAME_H

#include "proto/base.h"
#include "proto/error.h"

#define FRAME_MAGIC "GPLA"
#define FRAME_VERSION 1
#define FRAME_ALIGN 16
#define FRAME_MAX_HEADER (16 * KIB)
#define FRAME_MAX_PAYLOAD (256 * MIB)
#define FRAME_MAX_DESCRIPTORS 1

/* A client that sends work only while it has less than this unanswered is always being read, so its
 * `cancel` gets through. The bytes are those of payloads, in and out. */
#define WINDOW_REQUESTS ((size_t)512)
#define WINDOW_BYTES (128 * MIB)

/* As it is on the wire, in the machine's byte order. */
struct frame_prefix {
    char magic[4];
    uint16_t version;
    uint16_t descriptors;
    uint32_t header_bytes; /* without the padding */
    uint32_t payload_bytes;
};

/* A prefix, header and padding, ready to be sent ahead of the payload. */
struct frame_head {
    char *bytes; /* from malloc */
    size_t size;
};

/* Checks the magic, the version and the limits. After a failure the stream cannot be trusted. */
int frame_check(const struct frame_prefix *prefix, struct error *error);

static inline size_t frame_payload_offset(const struct frame_prefix *prefix)
{
    return sizeof *prefix + ROUND_UP((size_t)prefix->header_bytes, FRAME_ALIGN);
}

#endif
