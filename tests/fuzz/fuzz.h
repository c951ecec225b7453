/* What the libFuzzer targets share: an input is a byte stream, delivered in pieces to a socket. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "proto/base.h"

#include <assert.h>
#include <sys/socket.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The first byte of an input says how long the pieces are. `receive` must empty the socket, or
 * return false to hang up. */
static inline void deliver(const uint8_t *data, size_t size, bool (*receive)(void *, int),
                           void *context)
{
    static int pair[2] = { -1, -1 };
    size_t piece = size ? 16 * (size_t)data[0] + 7 : 0;
    char rest[4096];

    if (pair[0] < 0)
        assert(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair) == 0);
    for (size_t at = 1; at < size; at += piece) {
        assert(send(pair[0], data + at, MIN(piece, size - at), 0) > 0);
        if (!receive(context, pair[1])) {
            recv(pair[1], rest, sizeof rest, 0);
            return;
        }
    }
}

#endif
