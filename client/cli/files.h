/* Matrices in files. A format is known by content on input, and by its ending on output. */
#ifndef CLIENT_CLI_FILES_H
#define CLIENT_CLI_FILES_H

#include "client/cli/format.h"

struct output_file {
    const char *path;
    const struct format *format;
    bool gzip;
    struct sink sink;
};

/* The path may be "-", or ARCHIVE:NAME for one array of an .npz. */
int file_read_as(const char *path, struct reading how, struct matrix *m, struct error *error);

static inline int file_read(const char *path, size_t max_bytes, struct matrix *m,
                            struct error *error)
{
    struct reading how = { (int64_t)MIN(max_bytes, INT64_MAX), .skip_lines = -1 };

    return file_read_as(path, how, m, error);
}

/* The same for bytes in memory, but the caller finishes the matrix after a failure too. */
int file_parse(struct source *source, const struct reading *how, struct matrix *m,
               struct error *error);

/* Refuses what file_write could not write. `ending`, unless NULL, stands in for the path's. */
int file_prepare(struct output_file *out, const char *path, const char *ending,
                 struct error *error);
int file_prepare_plot(struct output_file *out, const char *path, struct error *error);
int file_check_batch(const struct output_file *out, int64_t batch, struct error *error);

/* Changes how the matrix is stored if the format needs that; max_bytes limits making it dense. */
int file_write(struct output_file *out, struct matrix *m, size_t max_bytes, struct error *error);

/* For a format that has write_all. */
int file_write_all(struct output_file *out, const struct named *arrays, int count, size_t max_bytes,
                   struct error *error);

/* Starts the error's message with the name of a file, and returns its status. */
int file_blame(const char *path, struct error *error);

#endif
