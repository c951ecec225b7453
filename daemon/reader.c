#include "daemon/reader.h"

#include "daemon/chore.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#define MOST_AT_ONCE (256 * KIB) /* other clients wait while the kernel copies */

_Static_assert(_Alignof(max_align_t) >= FRAME_ALIGN, "malloc must align payloads");
_Static_assert(FRAME_MAX_DESCRIPTORS == 1, "a frame has one place for a descriptor");

static void keep_descriptors(struct reader *reader, struct msghdr *message)
{
    if (message->msg_flags & MSG_CTRUNC)
        reader->descriptors_lost = true;
    for (struct cmsghdr *c = CMSG_FIRSTHDR(message); c; c = CMSG_NXTHDR(message, c)) {
        if (c->cmsg_level != SOL_SOCKET || c->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t at = 0; CMSG_LEN(at) < c->cmsg_len; at += sizeof(int)) {
            int descriptor;

            memcpy(&descriptor, CMSG_DATA(c) + at, sizeof descriptor);
            if (reader->descriptor_count < ARRAY_LEN(reader->descriptors)) {
                reader->descriptors[reader->descriptor_count++] = descriptor;
            } else {
                reader->descriptors_lost = true;
                chore_close(descriptor);
            }
        }
    }
}

static struct iovec make_room(struct reader *reader)
{
    if (reader->payload)
        return (struct iovec){ reader->payload + reader->payload_read,
                               MIN(reader->payload_bytes - reader->payload_read, MOST_AT_ONCE) };
    memmove(reader->bytes, reader->bytes + reader->start, reader->end - reader->start);
    reader->end -= reader->start;
    reader->start = 0;
    return (struct iovec){ reader->bytes + reader->end, sizeof reader->bytes - reader->end };
}

enum reading reader_receive(struct reader *reader, int socket)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof reader->descriptors)];
    struct iovec room = make_room(reader);
    struct msghdr message = {
        .msg_iov = &room, .msg_iovlen = 1, .msg_control = control, .msg_controllen = sizeof control
    };
    ssize_t n = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);

    if (n < 0 && (errno == EAGAIN || errno == EINTR))
        return READ_ALL;
    if (n <= 0)
        return READ_END;
    keep_descriptors(reader, &message);
    if (reader->payload)
        reader->payload_read += (size_t)n;
    else
        reader->end += (size_t)n;
    return (size_t)n == room.iov_len ? READ_SOME : READ_ALL;
}

/* Moves what has come of the payload out of `bytes`, and closes the gap from the left, so that the
 * first frame is then just its head. */
static int begin_payload(struct reader *reader, const struct frame_prefix *prefix,
                         struct error *error)
{
    size_t head_bytes = frame_payload_offset(prefix);
    char *head = reader->bytes + reader->start;

    reader->payload = malloc(prefix->payload_bytes);
    if (!reader->payload)
        return error_set(error, GPULA_ENOMEM, "no memory for a payload of %u bytes",
                         prefix->payload_bytes);
    reader->payload_bytes = prefix->payload_bytes;
    reader->payload_read = MIN(reader->end - reader->start - head_bytes, reader->payload_bytes);
    memcpy(reader->payload, head + head_bytes, reader->payload_read);
    memmove(head + reader->payload_read, head, head_bytes);
    reader->start += reader->payload_read;
    return 0;
}

/* The kernel ends a read at the bytes that carried descriptors, so they belong to the last frame
 * begun. If that is the first frame, it must declare them all. */
static int check_descriptors(const struct reader *reader, const struct frame_prefix *prefix,
                             struct error *error)
{
    bool is_last = reader->start + frame_payload_offset(prefix) == reader->end;

    if (reader->descriptor_count < prefix->descriptors ||
        (is_last && reader->descriptor_count > prefix->descriptors))
        return error_set(error, GPULA_EPROTOCOL, "the frame declares %u descriptors, but %zu came",
                         prefix->descriptors, reader->descriptor_count);
    return 0;
}

static int take_descriptor(struct reader *reader)
{
    int descriptor = reader->descriptors[0];

    reader->descriptor_count--;
    memmove(reader->descriptors, reader->descriptors + 1, reader->descriptor_count * sizeof(int));
    return descriptor;
}

int reader_take(struct reader *reader, struct frame *frame, struct error *error)
{
    struct frame_prefix prefix;

    if (reader->descriptors_lost)
        return error_set(error, GPULA_EPROTOCOL,
                         "more descriptors came than the daemon could take; a frame may carry %d",
                         FRAME_MAX_DESCRIPTORS);
    if (reader->end - reader->start < sizeof prefix)
        return 0;
    memcpy(&prefix, reader->bytes + reader->start, sizeof prefix);
    if (frame_check(&prefix, error))
        return error->status;
    if (reader->end - reader->start < frame_payload_offset(&prefix))
        return 0;
    if (prefix.payload_bytes && !reader->payload && begin_payload(reader, &prefix, error))
        return error->status;
    if (reader->payload_read < reader->payload_bytes)
        return 0;
    if (check_descriptors(reader, &prefix, error))
        return error->status;

    *frame = (struct frame){ .header = reader->bytes + reader->start + sizeof prefix,
                             .header_bytes = prefix.header_bytes,
                             .payload = reader->payload,
                             .payload_bytes = reader->payload_bytes,
                             .descriptor = prefix.descriptors ? take_descriptor(reader) : -1 };
    reader->start += frame_payload_offset(&prefix);
    reader->payload = NULL;
    reader->payload_bytes = reader->payload_read = 0;
    return 1;
}

void reader_fini(struct reader *reader)
{
    chore_free(reader->payload, reader->payload_bytes);
    while (reader->descriptor_count)
        chore_close(take_descriptor(reader));
    memset(reader, 0, sizeof *reader);
}
