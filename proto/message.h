/* Requests and replies, to and from frame headers. docs/protocol.md is the specification. */
#ifndef PROTO_MESSAGE_H
#define PROTO_MESSAGE_H

#include "proto/array.h"
#include "proto/frame.h"

/* Where one part of an array is. An inline output goes in the payload of the reply. */
struct location {
    enum { IN_PAYLOAD, IN_BUFFER, IN_OBJECT } kind;
    uint64_t id;     /* of the buffer, or of the dense object (inputs only) */
    uint64_t offset; /* in bytes; a multiple of the element size */
};

/* The pointers in `array` are never used here. A GPULA_RESIDENT operand has a name, or else
 * array.object; a GPULA_MEMORY one has a location for each part. */
struct operand {
    bool given;
    gpula_array array;
    char name[GPULA_NAME_SIZE];
    struct location parts[PART_COUNT];
};

struct request {
    uint64_t id; /* never 0 */
    gpula_op op;
    struct operand in[GPULA_MAX_INPUTS], out[GPULA_MAX_OUTPUTS];
    gpula_options options;
    uint64_t
        target;     /* cancel: a request's id. abort: a job's number. (un)register: a buffer's id */
    uint64_t bytes; /* register */
    uint64_t first; /* write, read: the element at which the piece starts */
    enum part part; /* read */
};

/* Id 0 answers a frame whose id could not be read. */
struct reply {
    uint64_t id;
    gpula_op op;
    gpula_report report;
    /* The type, format and shape of each output that was written; no type if it was not. */
    gpula_array out[GPULA_MAX_OUTPUTS];
};

/* Checks a request against its operation's signature, each array with array_check, and names and
 * options for their range. Clients use it before they size anything. */
int request_check(struct request *request, struct error *error);

/* Only the options that the operation takes are sent. Both return 0 or GPULA_ENOMEM. */
int request_encode(const struct request *request, size_t payload_bytes, struct frame_head *head);
int reply_encode(const struct reply *reply, size_t payload_bytes, struct frame_head *head);

/* Includes request_check. On failure, id and op are set if they could be read. Whether locations
 * fit what they point into is for the caller to check. */
int request_decode(const char *header, size_t size, struct request *request, struct error *error);

/* Passes over keys that it does not know, so that a newer daemon can say more. */
int reply_decode(const char *header, size_t size, struct reply *reply, struct error *error);

#endif
