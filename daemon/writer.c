#include "daemon/writer.h"

#include "daemon/chore.h"
#include "daemon/containers.h"

#include <errno.h>
#include <sys/socket.h>

struct parcel {
    struct frame_head head;
    char *payload;
    size_t payload_bytes;
    struct parcel *prev, *next;
};

int writer_add(struct writer *writer, const struct reply *reply, char *payload, size_t bytes)
{
    struct parcel *parcel = malloc(sizeof *parcel);

    if (!parcel || reply_encode(reply, bytes, &parcel->head)) {
        free(parcel);
        chore_free(payload, bytes);
        return GPULA_ENOMEM;
    }
    parcel->payload = payload;
    parcel->payload_bytes = bytes;
    DL_APPEND(writer->parcels, parcel);
    writer->count++;
    writer->payload_bytes += bytes;
    return 0;
}

static void drop_first(struct writer *writer)
{
    struct parcel *parcel = writer->parcels;

    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it loses track of the links */
    DL_DELETE(writer->parcels, parcel);
    writer->count--;
    writer->payload_bytes -= parcel->payload_bytes;
    free(parcel->head.bytes);
    chore_free(parcel->payload, parcel->payload_bytes);
    free(parcel);
}

static void gather(struct msghdr *message, void *bytes, size_t size, size_t *skip)
{
    size_t skipped = MIN(*skip, size);

    *skip -= skipped;
    if (size > skipped)
        message->msg_iov[message->msg_iovlen++] =
            (struct iovec){ (char *)bytes + skipped, size - skipped };
}

/* One call only: if anything is left, other clients get their turn before the rest goes. */
bool writer_flush(struct writer *writer, int socket)
{
    struct iovec pieces[128];
    struct msghdr message = { .msg_iov = pieces };
    struct parcel *p = writer->parcels;
    size_t skip = writer->sent;
    ssize_t n;

    if (!p)
        return true;
    for (; p && message.msg_iovlen + 2 <= ARRAY_LEN(pieces); p = p->next) {
        gather(&message, p->head.bytes, p->head.size, &skip);
        gather(&message, p->payload, p->payload_bytes, &skip);
    }
    n = sendmsg(socket, &message, MSG_NOSIGNAL);
    if (n < 0)
        return errno == EAGAIN || errno == EINTR;
    writer->sent += (size_t)n;
    while ((p = writer->parcels) && writer->sent >= p->head.size + p->payload_bytes) {
        writer->sent -= p->head.size + p->payload_bytes;
        drop_first(writer);
    }
    return true;
}

void writer_fini(struct writer *writer)
{
    while (writer->parcels)
        drop_first(writer);
    writer->sent = 0;
}
