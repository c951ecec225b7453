#include "client/buffer.h"

#include "client/connection.h"
#include "client/fork.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Returns 0 or an errno value. */
static int buffer_map(struct buffer *buffer)
{
    int cause;

    buffer->memfd = memfd_create("gpula", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (buffer->memfd < 0)
        return errno;
    if (!ftruncate(buffer->memfd, (off_t)buffer->bytes) &&
        !fcntl(buffer->memfd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)) {
        buffer->memory =
            mmap(NULL, buffer->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, buffer->memfd, 0);
        if (buffer->memory != MAP_FAILED)
            return 0;
    }
    cause = errno;
    close(buffer->memfd);
    return cause;
}

struct buffer *buffer_new(gpula *g, size_t bytes, struct error *error)
{
    struct buffer *buffer = calloc(1, sizeof *buffer);
    size_t page = (size_t)getpagesize();
    int cause = ENOMEM;

    if (buffer) {
        buffer->id = ++g->last_buffer;
        buffer->bytes = ROUND_UP(MAX(bytes, 1), page);
        fork_lock();
        cause = buffer_map(buffer);
        if (!cause)
            LIST_INSERT_HEAD(&g->buffers, buffer, entry);
        fork_unlock();
    }
    if (!cause)
        return buffer;
    free(buffer);
    error_set(error, GPULA_ENOMEM, "cannot make a buffer of %zu bytes: %s", bytes, strerror(cause));
    return NULL;
}

void buffer_free(gpula *g, struct buffer *buffer)
{
    if (!buffer)
        return;
    if (buffer->registered)
        link_post(&g->link, &(struct request){ .op = GPULA_OP_UNREGISTER, .target = buffer->id },
                  NULL, 0);
    fork_lock();
    LIST_REMOVE(buffer, entry);
    munmap(buffer->memory, buffer->bytes);
    if (buffer->memfd >= 0)
        close(buffer->memfd);
    fork_unlock();
    free(buffer);
}

struct buffer *buffer_holding(const gpula *g, const void *memory)
{
    for (struct buffer *b = LIST_FIRST(&g->buffers); b; b = LIST_NEXT(b, entry))
        if ((uintptr_t)memory - (uintptr_t)b->memory < b->bytes && b->memfd >= 0)
            return b;
    return NULL;
}

void buffer_register(gpula *g, struct buffer *buffer, struct call *call)
{
    struct exchange *exchange;

    if (buffer->registered)
        return;
    exchange = call_post(
        g, call,
        &(struct request){ .op = GPULA_OP_REGISTER, .target = buffer->id, .bytes = buffer->bytes });
    if (exchange) {
        exchange->descriptor = buffer->memfd;
        exchange->buffer = buffer->id;
        buffer->registered = true;
    }
}

void buffer_refused(gpula *g, uint64_t id)
{
    for (struct buffer *b = LIST_FIRST(&g->buffers); b; b = LIST_NEXT(b, entry))
        if (b->id == id)
            b->registered = false;
}

void buffers_disown(gpula *g)
{
    for (struct buffer *b = LIST_FIRST(&g->buffers); b; b = LIST_NEXT(b, entry)) {
        if (b->memfd < 0)
            continue;
        if (mmap(b->memory, b->bytes, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, b->memfd, 0) == MAP_FAILED)
            mprotect(b->memory, b->bytes, PROT_READ);
        close(b->memfd);
        b->memfd = -1;
    }
}

static int buffer_register_and_wait(gpula *g, struct buffer *buffer)
{
    struct call *call = call_new(g, GPULA_OP_REGISTER, &g->error);

    if (!call)
        return g->error.status;
    call->state = CALL_DRAINING; /* the registration is all there is to it */
    buffer_register(g, buffer, call);
    connection_advance(g);
    return call_retire(g, call);
}

int gpula_alloc(gpula *g, size_t bytes, void **memory)
{
    struct buffer *buffer;
    int rc;

    if (!connection_enter(g))
        return GPULA_EINVAL;
    if (!memory)
        return error_set(&g->error, GPULA_EINVAL, "gpula_alloc has nowhere to put the address");
    if (bytes > ARRAY_MAX_BYTES)
        return error_set(&g->error, GPULA_ELIMIT, "a buffer of %zu bytes; the limit is %" PRId64,
                         bytes, ARRAY_MAX_BYTES);
    if (connection_ensure(g) || !(buffer = buffer_new(g, bytes, &g->error)))
        return g->error.status;
    rc = buffer_register_and_wait(g, buffer);
    if (rc)
        buffer_free(g, buffer);
    else
        *memory = buffer->memory;
    return rc;
}

void gpula_free(gpula *g, void *memory)
{
    struct buffer *buffer;

    if (!memory || !connection_enter(g))
        return;
    buffer = LIST_FIRST(&g->buffers);
    while (buffer && buffer->memory != memory)
        buffer = LIST_NEXT(buffer, entry);
    buffer_free(g, buffer);
    connection_advance(g);
}
