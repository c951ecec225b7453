#include "client/cli/files.h"

#include "client/cli/mtx.h"
#include "client/cli/npy.h"

#include <inttypes.h>
#include <strings.h>

#define LONGEST_PATH_SHOWN 80 /* leaves most of a message for the cause */

/* The first is the default for a stream. */
static const struct format formats[] = {
    { "mtx", .holds_sparse = true, .recognise = mtx_recognise, mtx_read, mtx_write },
    { "npy", .holds_batches = true, .recognise = npy_recognise, npy_read, npy_write },
};

int file_blame(const char *path, struct error *error)
{
    size_t cut = MAX(strlen(path), LONGEST_PATH_SHOWN) - LONGEST_PATH_SHOWN;

    return error_set(error, error->status, "%s%s: %s", cut ? "..." : "", path + cut,
                     error->message);
}

static int read_source(struct source *source, struct matrix *m, struct error *error)
{
    if (!source->size)
        return error_set(error, GPULA_EINVAL, "it is empty");
    for (size_t i = 0; i < ARRAY_LEN(formats); i++)
        if (formats[i].recognise(source))
            return formats[i].read(source, m, error);
    return error_set(error, GPULA_EINVAL,
                     "it is neither Matrix Market (ASCII or UTF-8 text that starts with "
                     "%%%%MatrixMarket) nor .npy");
}

int file_read(const char *path, size_t max_bytes, struct matrix *m, struct error *error)
{
    struct source source;
    int rc;

    *m = (struct matrix){ 0 };
    if (!(rc = source_open(&source, path, max_bytes, error)))
        rc = read_source(&source, m, error);
    source_close(&source);
    if (!rc)
        return 0;
    matrix_fini(m);
    return file_blame(strcmp(path, "-") ? path : "standard input", error);
}

/* If the first *length bytes of `name` are `ending`, or end with a dot and it, drops it. */
static bool strip_ending(const char *name, size_t *length, const char *ending)
{
    size_t size = strlen(ending), rest = *length - size;

    if (*length < size || strncasecmp(name + rest, ending, size) != 0 ||
        (rest && name[rest - 1] != '.'))
        return false;
    *length = rest ? rest - 1 : 0;
    return true;
}

int file_prepare(struct output_file *out, const char *path, const char *ending, struct error *error)
{
    const char *name = ending ? ending : path;
    size_t length = strlen(name);

    *out = (struct output_file){ .path = path, .gzip = strip_ending(name, &length, "gz") };
    if (sink_init(&out->sink, path, error))
        return file_blame(path, error);
    for (size_t i = 0; i < ARRAY_LEN(formats) && !out->format; i++)
        if (strip_ending(name, &length, formats[i].ending))
            out->format = &formats[i];
    if (!out->format && !ending && out->sink.kind != SINK_FILE)
        out->format = &formats[0];
    if (out->format)
        return 0;
    error_set(error, GPULA_EINVAL, "unknown format; %s mtx, npy, mtx.gz or npy.gz",
              ending ? "--format takes" : "give --format, or end the name with");
    return file_blame(name, error);
}

static int write_matrix(struct output_file *out, struct matrix *m, size_t max_bytes,
                        struct error *error)
{
    if (m->array.batch > 1 && !out->format->holds_batches)
        return error_set(error, GPULA_EINVAL, ".%s cannot hold a batch of %" PRId64 "; use .npy",
                         out->format->ending, m->array.batch);
    if ((!out->format->holds_sparse && matrix_densify(m, max_bytes, error)) ||
        sink_open(&out->sink, out->gzip, error))
        return error->status;
    out->format->write(m, &out->sink);
    return sink_close(&out->sink, error);
}

int file_write(struct output_file *out, struct matrix *m, size_t max_bytes, struct error *error)
{
    return write_matrix(out, m, max_bytes, error) ? file_blame(out->path, error) : 0;
}
