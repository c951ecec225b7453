/* An output that appears whole or not at all. A file is written beside its place, at the end of any
 * symbolic links, and then renamed; standard output, a device or a FIFO is written directly. */
#ifndef CLIENT_CLI_SINK_H
#define CLIENT_CLI_SINK_H

#include "proto/base.h"
#include "proto/error.h"

#include <limits.h>
#include <sys/stat.h>
#include <zlib.h>

struct sink {
    enum { SINK_FILE, SINK_DEVICE, SINK_STDOUT } kind;
    char path[PATH_MAX];
    struct stat folder; /* of a file */
    mode_t mode;
    gzFile file;
    int failure; /* the errno of the first write that failed */
};

/* Sees that the path, or "-" for standard output, can be written, and changes nothing. */
int sink_init(struct sink *sink, const char *path, struct error *error);

bool sink_same_file(const struct sink *a, const struct sink *b);

/* One sink may be open at a time. A failed write is reported by sink_close. */
int sink_open(struct sink *sink, bool gzip, struct error *error);
void sink_write(struct sink *sink, const void *bytes, size_t size);
int sink_close(struct sink *sink, struct error *error);

#endif
