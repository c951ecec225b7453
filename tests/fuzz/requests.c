/* The daemon's side: any bytes give frames or an error, and a request that passes the checks has
 * sizes that can be trusted and survives being encoded again. */
#include "tests/fuzz/fuzz.h"

#include "daemon/reader.h"
#include "proto/message.h"

#include <stdlib.h>
#include <string.h>
#include <uv.h>

static void check_operands(const struct operand *operands, int count)
{
    for (const struct operand *o = operands; o < operands + count; o++) {
        assert(strlen(o->name) < sizeof o->name);
        if (!o->given || o->array.place != GPULA_MEMORY)
            continue;
        for (int part = 0; part < array_parts(&o->array); part++) {
            struct extent e = array_extent(&o->array, part);

            assert(extent_bytes(e) <= extent_span(e) && extent_span(e) <= ARRAY_MAX_BYTES);
            assert(o->parts[part].offset % type_size(e.type) == 0);
        }
    }
}

static void check_header(const char *header, size_t size)
{
    struct request request, again;
    struct frame_prefix prefix;
    struct frame_head head;
    struct error error;

    if (request_decode(header, size, &request, &error)) {
        assert(error.status < 0 && *error.message);
        for (const char *at = error.message; *at; at += printable_length(at))
            assert(printable_length(at));
        return;
    }
    check_operands(request.in, GPULA_MAX_INPUTS);
    check_operands(request.out, GPULA_MAX_OUTPUTS);
    assert(request_encode(&request, 0, &head) == 0);
    memcpy(&prefix, head.bytes, sizeof prefix);
    assert(request_decode(head.bytes + sizeof prefix, prefix.header_bytes, &again, &error) == 0);
    assert(again.id == request.id && again.op == request.op);
    free(head.bytes);
}

static bool receive(void *reader, int socket)
{
    enum reading reading;
    struct frame frame;
    struct error error;
    int rc;

    do {
        reading = reader_receive(reader, socket);
        while ((rc = reader_take(reader, &frame, &error)) > 0) {
            check_header(frame.header, frame.header_bytes);
            free(frame.payload);
        }
    } while (!rc && reading == READ_SOME);
    return !rc;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct reader reader;

    deliver(data, size, receive, &reader);
    reader_fini(&reader);
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);

    /* Also as a bare header, which a mutation can lengthen without mending the prefix. */
    check_header((const char *)data, size);
    return 0;
}
