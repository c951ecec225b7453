#include "client/tray.h"

#include "client/connection.h"

#include <string.h>

#define TRAY_BYTES (4 * INLINE_MAX)
#define LEAST_LOAD (4 * KIB)
#define CALLS_TO_EARN 16 /* making and pinning it costs about as much as these would save */

/* Moves the parts of `count` operands that are in `from` to `to`, shifting them. */
static void relocate(struct operand *operands, int count, struct location from, struct location to)
{
    for (struct operand *operand = operands; operand < operands + count; operand++) {
        if (!operand->given || operand->array.place != GPULA_MEMORY)
            continue;
        for (int part = 0; part < array_parts(&operand->array); part++) {
            struct location *at = &operand->parts[part];

            if (at->kind == from.kind && at->id == from.id)
                *at = (struct location){ to.kind, to.id, at->offset - from.offset + to.offset };
        }
    }
}

static struct location reply_place(const struct tray *tray, const struct call *call)
{
    return (struct location){ IN_BUFFER, tray->buffer->id, call->payload_bytes };
}

void tray_load(gpula *g, struct call *call)
{
    const struct location payload = { .kind = IN_PAYLOAD };
    struct tray *tray = &g->tray;
    size_t bytes = call->payload_bytes + call->reply_bytes, used = 0;
    struct error ignored; /* the socket still works */

    if (bytes < LEAST_LOAD || bytes > TRAY_BYTES || tray->user)
        return;
    if (tray->calls_missed < CALLS_TO_EARN && ++tray->calls_missed == CALLS_TO_EARN) {
        tray->buffer = buffer_new(g, TRAY_BYTES, &ignored);
        if (tray->buffer)
            buffer_register(g, tray->buffer, call);
    }
    if (!tray->buffer || !tray->buffer->registered || call->awaited)
        return;
    for (int i = 0; i < call->payload_spans; used += call->payload[i++].iov_len)
        memcpy(tray->buffer->memory + used, call->payload[i].iov_base, call->payload[i].iov_len);
    call->payload_spans = 0;
    relocate(call->request.in, GPULA_MAX_INPUTS, payload,
             (struct location){ IN_BUFFER, tray->buffer->id, 0 });
    relocate(call->request.out, GPULA_MAX_OUTPUTS, payload, reply_place(tray, call));
    tray->user = call;
}

struct answer tray_unload(gpula *g, struct call *call, const struct answer *answer)
{
    struct tray *tray = &g->tray;
    struct answer inline_answer = *answer;

    if (tray->user == call) {
        relocate(call->request.out, GPULA_MAX_OUTPUTS, reply_place(tray, call),
                 (struct location){ .kind = IN_PAYLOAD });
        inline_answer.payload = tray->buffer->memory + call->payload_bytes;
        inline_answer.payload_bytes = call->reply_bytes;
        tray->user = NULL;
    }
    return inline_answer;
}

void tray_clear(gpula *g)
{
    buffer_free(g, g->tray.buffer);
    g->tray = (struct tray){ 0 };
}
