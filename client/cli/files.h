/* Matrices in files. A format is known by content on input, and by its ending on output. */
#ifndef CLIENT_CLI_FILES_H
#define CLIENT_CLI_FILES_H

#include "client/cli/matrix.h"
#include "client/cli/sink.h"

struct format {
    const char *ending;
    bool holds_sparse, holds_batches;
    bool (*recognise)(const struct source *source);

    /* May move the source into the matrix. The caller finishes the matrix after a failure too. */
    int (*read)(struct source *source, struct matrix *m, struct error *error);
    void (*write)(const struct matrix *m, struct sink *sink);
};

struct output_file {
    const char *path;
    const struct format *format;
    bool gzip;
    struct sink sink;
};

/* max_bytes limits an input that is inflated or piped, and a sparse matrix that is made dense. */
int file_read(const char *path, size_t max_bytes, struct matrix *m, struct error *error);

/* Refuses what file_write could not write. `ending`, unless NULL, stands in for the path's. */
int file_prepare(struct output_file *out, const char *path, const char *ending,
                 struct error *error);

/* Makes the matrix dense if the format needs that. */
int file_write(struct output_file *out, struct matrix *m, size_t max_bytes, struct error *error);

/* Starts the error's message with the name of a file, and returns its status. */
int file_blame(const char *path, struct error *error);

#endif
