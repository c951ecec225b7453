#include "client/cli/files.h"

#include "client/cli/delimited.h"
#include "client/cli/meter.h"
#include "client/cli/mtx.h"
#include "client/cli/npy.h"
#include "client/cli/npz.h"
#include "proto/narrow.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#define LONGEST_PATH_SHOWN 80 /* leaves most of a message for the cause */

/* The first is the default for a stream. */
static const struct format formats[] = {
    { "mtx", mtx_recognise, mtx_read, mtx_write, .holds_sparse = true, .holds_symmetry = true },
    { "npy", npy_recognise, npy_read, npy_write, .holds_batches = true },
    { "npz", npz_recognise, npz_read, npz_write, npz_write_all, .holds_sparse = true,
      .holds_batches = true },
    { "csv", delimited_recognise, delimited_read, .write = csv_write },
    { "tsv", delimited_recognise, delimited_read, .write = tsv_write },
    { "txt", delimited_recognise, delimited_read, .write = txt_write },
};

int file_blame(const char *path, struct error *error)
{
    size_t cut = MAX(strlen(path), LONGEST_PATH_SHOWN) - LONGEST_PATH_SHOWN;

    return error_set(error, error->status, "%s%s: %s", cut ? "..." : "", path + cut,
                     error->message);
}

int file_parse(struct source *source, const struct reading *how, struct matrix *m,
               struct error *error)
{
    if (!source->size)
        return error_set(error, GPULA_EINVAL, "it is empty");
    if (how->member && !npz_recognise(source))
        return error_set(error, GPULA_EINVAL, "only an .npz file has arrays with names");
    for (size_t i = 0; i < ARRAY_LEN(formats); i++)
        if (formats[i].recognise(source))
            return formats[i].read(source, how, m, error);
    return error_set(error, GPULA_EINVAL,
                     "it is not .npy, .npz, or text in ASCII or UTF-8; save UTF-16 text as UTF-8");
}

/* A file whose own name has a colon comes first. */
static const char *split_member(const char *path, char *archive, const char **member)
{
    const char *colon = strrchr(path, ':');

    if (!colon || !access(path, F_OK))
        return path;
    snprintf(archive, PATH_MAX, "%.*s", (int)(colon - path), path);
    *member = colon + 1;
    return archive;
}

int file_read_as(const char *path, struct reading how, struct matrix *m, struct error *error)
{
    char archive[PATH_MAX];
    const char *file = split_member(path, archive, &how.member);
    struct source source;
    int rc;

    *m = (struct matrix){ 0 };
    if (!(rc = source_open(&source, file, (size_t)how.max_bytes, error)))
        rc = file_parse(&source, &how, m, error);
    source_close(&source);
    meter_clear();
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
    error_set(error, GPULA_EINVAL,
              "unknown format; %s mtx, npy, npz, csv, tsv or txt, and perhaps .gz",
              ending ? "--format takes" : "give --format, or end the name with");
    return file_blame(name, error);
}

int file_prepare_plot(struct output_file *out, const char *path, struct error *error)
{
    size_t length = strlen(path);

    *out = (struct output_file){ .path = path };
    if (sink_init(&out->sink, path, error))
        return file_blame(path, error);
    if (out->sink.kind != SINK_FILE || strip_ending(path, &length, "svg"))
        return 0;
    error_set(error, GPULA_EINVAL, "a plot is SVG, so its name must end with .svg");
    return file_blame(path, error);
}

int file_check_batch(const struct output_file *out, int64_t batch, struct error *error)
{
    if (batch <= 1 || out->format->holds_batches)
        return 0;
    error_set(error, GPULA_EINVAL, ".%s cannot hold a batch of %" PRId64 "; use .npy",
              out->format->ending, batch);
    return file_blame(out->path, error);
}

static int fit(struct matrix *m, const struct format *format, bool dense, size_t max_bytes,
               struct error *error)
{
    /* Of the narrow types NumPy has only f16, and SciPy none. f32 holds them all exactly. */
    if (type_is_narrow(m->array.type) &&
        (m->array.type != GPULA_F16 || array_is_sparse(&m->array)) &&
        matrix_convert(m, GPULA_F32, error))
        return error->status;
    if ((dense && matrix_densify(m, max_bytes, error)) ||
        (!format->holds_symmetry && matrix_expand(m, error)))
        return error->status;
    return m->dimensions == 3 ? matrix_order_by_rows(m, error) : 0;
}

int file_write(struct output_file *out, struct matrix *m, size_t max_bytes, struct error *error)
{
    if (file_check_batch(out, m->array.batch, error))
        return error->status;
    if (fit(m, out->format, !out->format->holds_sparse, max_bytes, error) ||
        sink_open(&out->sink, out->gzip, error))
        return file_blame(out->path, error);
    out->format->write(m, &out->sink);
    return sink_close(&out->sink, error) ? file_blame(out->path, error) : 0;
}

int file_write_all(struct output_file *out, const struct named *arrays, int count, size_t max_bytes,
                   struct error *error)
{
    for (int i = 0; i < count; i++)
        if (fit(arrays[i].matrix, out->format, true, max_bytes, error))
            return file_blame(out->path, error);
    if (sink_open(&out->sink, out->gzip, error))
        return file_blame(out->path, error);
    out->format->write_all(arrays, count, &out->sink);
    return sink_close(&out->sink, error) ? file_blame(out->path, error) : 0;
}
