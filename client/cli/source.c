#include "client/cli/source.h"

#include "client/cli/meter.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b"
#define STRIDE (4 * MIB) /* between looks at the clock; a whole number of pages */
#define FIRST_CAPACITY (256 * KIB)

/* The size of a regular, uncompressed file that is to be read from its start, or else 0. */
static size_t mappable_size(int fd)
{
    struct stat status;
    char magic[2];

    if (fstat(fd, &status) || !S_ISREG(status.st_mode) || lseek(fd, 0, SEEK_CUR) != 0 ||
        pread(fd, magic, 2, 0) != 2 || !memcmp(magic, GZIP_MAGIC, 2))
        return 0;
    return (size_t)status.st_size;
}

static int map_all(struct source *source, int fd, size_t size, struct error *error)
{
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);

    if (bytes == MAP_FAILED)
        return error_set(error, GPULA_EINVAL, "%s", strerror(errno));
    *source = (struct source){ bytes, size, .mapped = true };
    return 0;
}

static int grow(struct source *source, size_t *capacity, size_t max_bytes, struct error *error)
{
    char *bytes;

    if (source->size > max_bytes)
        return error_set(error, GPULA_ELIMIT,
                         "it unpacks to more than the limit of %zu bytes (see --max-bytes)",
                         max_bytes);
    *capacity = MIN(MAX(2 * *capacity, FIRST_CAPACITY) - 1, max_bytes) + 1;
    if (!(bytes = realloc(source->bytes, *capacity)))
        return error_set(error, GPULA_ENOMEM, "no memory for %zu bytes", *capacity);
    source->bytes = bytes;
    return 0;
}

static int read_all(struct source *source, gzFile file, size_t max_bytes, struct error *error)
{
    size_t capacity = 0, got;
    int code;

    gzbuffer(file, 64 * KIB);
    do {
        if (source->size == capacity && grow(source, &capacity, max_bytes, error))
            return error->status;
        got = gzfread(source->bytes + source->size, 1, MIN(capacity - source->size, STRIDE), file);
        source->size += got;
        meter_show(-1, "unpacking: %zu MiB", source->size / MIB);
    } while (got);
    gzerror(file, &code);
    if (code == Z_OK)
        return 0;
    return error_set(error, GPULA_EINVAL, "%s",
                     code == Z_ERRNO       ? strerror(errno)
                     : code == Z_BUF_ERROR ? "the gzip data is cut short"
                                           : "the gzip data is damaged");
}

int source_open(struct source *source, const char *path, size_t max_bytes, struct error *error)
{
    int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO), rc;
    size_t size;
    gzFile file;

    *source = (struct source){ 0 };
    if (fd < 0)
        return error_set(error, GPULA_EINVAL, "%s", strerror(errno));
    if ((size = mappable_size(fd))) {
        rc = map_all(source, fd, size, error);
        close(fd);
        return rc;
    }
    if (!(file = gzdopen(fd, "r"))) {
        close(fd);
        return error_set(error, GPULA_ENOMEM, "no memory to read it");
    }
    if ((rc = read_all(source, file, max_bytes, error)))
        source_close(source);
    gzclose(file);
    return rc;
}

void source_close(struct source *source)
{
    if (source->mapped)
        munmap(source->bytes, source->size);
    else
        free(source->bytes);
    *source = (struct source){ 0 };
}

void source_passed(struct source *source, const char *at, const char *doing)
{
    size_t passed = (size_t)(at - source->bytes) / STRIDE * STRIDE;

    if (passed == source->passed)
        return;
    if (source->mapped && passed > source->passed)
        madvise(source->bytes + source->passed, passed - source->passed, MADV_DONTNEED);
    source->passed = passed;
    meter_show((double)passed / (double)source->size, "%s: %zu of %zu MiB", doing, passed / MIB,
               source->size / MIB);
}
