/* Turns what arrives on a socket into frames, each with its descriptor. */
#ifndef DAEMON_READER_H
#define DAEMON_READER_H

#include "proto/frame.h"

struct frame {
    const char *header; /* valid until the reader is used again */
    size_t header_bytes;
    char *payload; /* from malloc; NULL if it is empty */
    size_t payload_bytes;
    int descriptor; /* or -1 */
};

/* Start from zeros. One call of recvmsg fetches a small frame whole, or several, into `bytes`.
 * The rest of a larger payload goes straight to its own memory, which is touched as it arrives. */
struct reader {
    char bytes[sizeof(struct frame_prefix) + FRAME_MAX_HEADER];
    size_t start, end; /* of the frames not yet taken */
    char *payload;     /* of the first frame, once its header is here */
    size_t payload_bytes, payload_read;

    /* Of the first frame, and of one that came with the last bytes. */
    int descriptors[2 * FRAME_MAX_DESCRIPTORS];
    size_t descriptor_count;
    bool descriptors_lost;
};

enum reading { READ_ALL, READ_SOME, READ_END };

/* Call this only when reader_take has no frame to give. READ_SOME means that more may be there. */
enum reading reader_receive(struct reader *reader, int socket);

/* Returns 1 and a frame, whose payload and descriptor are the caller's; 0 if more bytes are needed;
 * or a negative status, after which the stream cannot be trusted. */
int reader_take(struct reader *reader, struct frame *frame, struct error *error);

/* Leaves the reader empty. */
void reader_fini(struct reader *reader);

#endif
