#include "daemon/buffer.h"

#include "daemon/log.h"
#include "daemon/user.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>

int buffer_new(struct user *user, uint64_t bytes, struct buffer **out, struct error *error)
{
    struct buffer *buffer = malloc(sizeof *buffer);

    if (!buffer)
        return error_set(error, GPULA_ENOMEM, "no memory to keep track of a buffer");
    if (user_take(user, BUFFERS, 1, error)) {
        free(buffer);
        return error->status;
    }
    *buffer = (struct buffer){ .user = user };
    if (user_take(user, BUFFER_MEMORY, bytes, error)) {
        buffer_free(buffer);
        return error->status;
    }
    buffer->bytes = bytes;
    *out = buffer;
    return 0;
}

/* Touching a page that the file no longer has is SIGBUS. The seal rules that out, except for huge
 * pages. It comes first, since only then can the size be trusted. */
static int check_memfd(int memfd, size_t bytes, struct error *error)
{
    int seals = fcntl(memfd, F_GET_SEALS);
    struct statfs system;
    struct stat file;

    if (seals < 0 || fstatfs(memfd, &system) < 0 || system.f_type != TMPFS_MAGIC)
        return error_set(error, GPULA_EINVAL, "the buffer is not a memfd of ordinary pages");
    if (!(seals & F_SEAL_SHRINK))
        return error_set(error, GPULA_EINVAL,
                         "the buffer is not a memfd sealed with F_SEAL_SHRINK");
    if (fstat(memfd, &file) < 0)
        return error_set(error, GPULA_EINVAL, "the buffer has no size: %s", strerror(errno));
    if ((size_t)file.st_size < bytes)
        return error_set(error, GPULA_EINVAL, "the buffer has %zu bytes, not the %zu claimed",
                         (size_t)file.st_size, bytes);
    return 0;
}

/* One GPU pins for all. A buffer that is not pinned is slower, but works. */
static int pin(struct buffer *buffer, struct error *error)
{
    struct la_device *device = buffer->user->users->devices->all[0].la;
    struct error why;
    int rc;

    if (!device->backend->pin)
        return 0;
    rc = device->backend->pin(device, buffer->memory, buffer->bytes, &why);
    if (rc == GPULA_EDEVICE_LOST)
        return error_set(error, rc, "%s", why.message);
    if (rc)
        log_line(LOG_WARNING, "a buffer of %zu bytes is not pinned: %s", buffer->bytes,
                 why.message);
    else
        buffer->pinned_by = device;
    return 0;
}

int buffer_map(struct buffer *buffer, int memfd, struct error *error)
{
    void *memory;

    if (check_memfd(memfd, buffer->bytes, error))
        return error->status;
    memory = mmap(NULL, buffer->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memfd, 0);
    if (memory == MAP_FAILED)
        return error_set(error, errno == ENOMEM ? GPULA_ENOMEM : GPULA_EINVAL,
                         "cannot map the buffer for reading and writing: %s", strerror(errno));
    buffer->memory = memory;
    return pin(buffer, error);
}

static void unmap(uv_work_t *work)
{
    struct buffer *buffer = (struct buffer *)work;

    if (buffer->pinned_by)
        buffer->pinned_by->backend->unpin(buffer->pinned_by, buffer->memory);
    if (buffer->memory)
        munmap(buffer->memory, buffer->bytes);
}

static void on_unmapped(uv_work_t *work, int status)
{
    (void)status;
    free(work);
}

void buffer_free(struct buffer *buffer)
{
    if (!buffer)
        return;
    user_give_back(buffer->user, BUFFERS, 1);
    user_give_back(buffer->user, BUFFER_MEMORY, buffer->bytes);
    uv_queue_work(uv_default_loop(), &buffer->work, unmap, on_unmapped);
}
