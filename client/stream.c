#include "client/stream.h"

#include "client/connection.h"

#define SLOTS 4
#define LEAST_RING (1 * MIB)
#define LARGEST_RING (32 * MIB)
#define LEAST_PIECE (1 * MIB) /* unless a slot is smaller; each costs a round trip */

/* A fresh page of the ring costs as much as copying this many. */
#define PAGE_COST 4

void ring_clear(gpula *g)
{
    buffer_free(g, g->ring.buffer);
    g->ring.buffer = NULL;
    g->ring.busy_slots = 0;
}

/* So a single solve gets a small ring quickly, and steady use a large one. */
static size_t ring_size_for(const struct ring *ring, size_t bytes)
{
    size_t size = LEAST_RING, earned = (ring->moved_bytes + bytes) / PAGE_COST;

    while (size < LARGEST_RING && size < bytes && 2 * size <= earned)
        size *= 2;
    return size;
}

/* A free slot, or -1 if there is none or the call has failed. The ring is replaced only between
 * transfers, once the pieces in it have drained. */
static int ring_take_slot(gpula *g, struct call *call, const struct transfer *transfer)
{
    struct ring *ring = &g->ring;
    size_t wanted = ring_size_for(ring, extent_bytes(transfer->extent));
    struct error error;

    if (!ring->buffer || (!transfer->posted && wanted > ring->buffer->bytes)) {
        if (ring->busy_slots)
            return -1;
        ring_clear(g);
        ring->buffer = buffer_new(g, wanted, &error);
        if (!ring->buffer) {
            call_abandon(g, call, error.status, error.message);
            return -1;
        }
    }
    for (int slot = 0; slot < SLOTS; slot++)
        if (!(ring->busy_slots & 1U << slot)) {
            ring->busy_slots |= 1U << slot;
            buffer_register(g, ring->buffer, call);
            return slot;
        }
    return -1;
}

static size_t slot_offset(const struct ring *ring, int slot)
{
    return (size_t)slot * (ring->buffer->bytes / SLOTS);
}

/* Even a transfer that would fit in one slot is cut up, so that copying and sending overlap. */
static size_t piece_bytes(const struct ring *ring, const struct transfer *transfer)
{
    size_t whole = extent_bytes(transfer->extent);
    size_t share = MIN(ROUND_UP(CEIL_DIV(whole, SLOTS), LEAST_PIECE), ring->buffer->bytes / SLOTS);

    return MIN(share, whole - transfer->posted);
}

static void piece_copy(struct ring *ring, const struct piece *piece, int direction, char *payload)
{
    char *packed =
        piece->slot < 0 ? payload : ring->buffer->memory + slot_offset(ring, piece->slot);

    copy_shared(&ring->copiers,
                &(struct copy){ direction, piece->transfer->memory, piece->transfer->extent, packed,
                                piece->first, piece->bytes });
}

static void piece_post(gpula *g, struct call *call, const struct piece *piece, bool upload)
{
    const struct transfer *transfer = piece->transfer;
    size_t size = type_size(transfer->extent.type);
    struct request request = { .op = upload ? GPULA_OP_WRITE : GPULA_OP_READ,
                               .in = { temporary(transfer->object) },
                               .first = piece->first / size,
                               .part = transfer->part };
    struct operand *operand = upload ? &request.in[1] : &request.out[0];
    struct exchange *exchange;

    operand->given = true;
    operand->array = gpula_vector(transfer->extent.type, (int64_t)(piece->bytes / size), NULL);
    if (piece->slot >= 0)
        operand->parts[PART_VALUES] =
            (struct location){ IN_BUFFER, g->ring.buffer->id, slot_offset(&g->ring, piece->slot) };
    exchange = call_post(g, call, &request);
    if (exchange)
        exchange->piece = *piece;
    link_send(&g->link);
}

static void reserve_post(gpula *g, struct call *call, const struct transfer *transfer)
{
    struct request request = { .op = GPULA_OP_RESERVE,
                               .out = { { .given = true, .array = transfer->shape } } };

    memcpy(request.options.device, call->request.options.device, sizeof request.options.device);
    call_post(g, call, &request);
    link_send(&g->link); /* the daemon allocates while we copy the first piece */
    call->uploaded_bytes += extent_bytes(transfer->extent);
    g->calls.uploaded_bytes += extent_bytes(transfer->extent);
}

static bool transfer_feed(gpula *g, struct call *call, struct transfer *transfer)
{
    size_t whole = extent_bytes(transfer->extent);
    bool upload = call->state == CALL_QUEUED;

    while (transfer->posted < whole) {
        struct piece piece = { transfer, transfer->posted, whole, -1 };

        if (whole > INLINE_MAX) {
            piece.slot = ring_take_slot(g, call, transfer);
            if (piece.slot < 0)
                return false;
            piece.bytes = piece_bytes(&g->ring, transfer);
            g->ring.moved_bytes += piece.bytes;
        }
        if (upload && !transfer->posted)
            reserve_post(g, call, transfer);
        if (upload)
            piece_copy(&g->ring, &piece, COPY_PACK, NULL);
        piece_post(g, call, &piece, upload);
        transfer->posted += piece.bytes;
    }
    return true;
}

bool stream_feed(gpula *g, struct call *call)
{
    if (call->transfer_count && call->moving_since == 0)
        call->moving_since = now_seconds();
    for (; call->transfers_posted < call->transfer_count; call->transfers_posted++)
        if (!transfer_feed(g, call, &call->transfers[call->transfers_posted]))
            return false;
    return true;
}

void stream_answered(gpula *g, const struct exchange *exchange, const struct answer *answer)
{
    const struct piece *piece = &exchange->piece;

    if (exchange->op == GPULA_OP_READ && !exchange->call->failure.status) {
        if (piece->slot < 0 && answer->payload_bytes < piece->bytes)
            call_abandon(g, exchange->call, GPULA_EPROTOCOL, "gpulad sent too little of a result");
        else
            piece_copy(&g->ring, piece, COPY_UNPACK, answer->payload);
    }
    if (piece->slot >= 0)
        g->ring.busy_slots &= ~(1U << piece->slot);
}
