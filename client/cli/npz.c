#include "client/cli/npz.h"

#include "client/cli/npy.h"
#include "client/cli/scipy.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <zip.h>

#define ENDING ".npy"
#define MOST_INFLATION 1032 /* that deflate can achieve */
#define UNNAMED "arr_0"     /* as numpy.savez calls it */

/* ---- Reading ---- */

struct archive {
    zip_t *zip;
    size_t size;
    size_t max_bytes, inflated;
};

static zip_int64_t locate(const struct archive *archive, const char *name)
{
    char file[NAME_MAX];

    snprintf(file, sizeof file, "%s" ENDING, name);
    return zip_name_locate(archive->zip, file, 0);
}

static int damaged(zip_error_t *cause, struct error *error)
{
    return error_set(error, GPULA_EINVAL, "the archive cannot be read: %s",
                     zip_error_strerror(cause));
}

/* A stored array costs no more memory than the file's own size, so only the others count. */
static int check_size(struct archive *archive, const zip_stat_t *s, struct error *error)
{
    bool stored = s->comp_method == ZIP_CM_STORE;

    if (s->size / (stored ? 1 : MOST_INFLATION) > archive->size)
        return error_set(error, GPULA_EINVAL, "it claims %" PRIu64 " bytes in an archive of %zu",
                         s->size, archive->size);
    if (!stored && (archive->inflated += s->size) > archive->max_bytes)
        return error_set(error, GPULA_ELIMIT,
                         "it unpacks to %zu bytes; the limit is %zu (see --max-bytes)",
                         archive->inflated, archive->max_bytes);
    return 0;
}

static int unpack(struct archive *archive, zip_int64_t index, struct source *npy,
                  struct error *error)
{
    zip_int64_t got = 0;
    zip_file_t *file;
    zip_stat_t s;
    int rc = 0;

    if (zip_stat_index(archive->zip, (zip_uint64_t)index, 0, &s))
        return damaged(zip_get_error(archive->zip), error);
    if (check_size(archive, &s, error))
        return error->status;
    if (!(npy->bytes = malloc(s.size + 1)))
        return error_set(error, GPULA_ENOMEM, "no memory for %" PRIu64 " bytes", s.size);
    if (!(file = zip_fopen_index(archive->zip, (zip_uint64_t)index, 0)))
        return damaged(zip_get_error(archive->zip), error);

    /* The checksum is compared when a read comes to the end. */
    while (npy->size <= s.size &&
           (got = zip_fread(file, npy->bytes + npy->size, s.size + 1 - npy->size)) > 0)
        npy->size += (size_t)got;
    if (got < 0)
        rc = damaged(zip_file_get_error(file), error);
    else if (npy->size != s.size || !npy_recognise(npy))
        rc = error_set(error, GPULA_EINVAL, "it is not a whole .npy file");
    zip_fclose(file);
    return rc;
}

static int read_index(struct archive *archive, zip_int64_t index, struct matrix *m,
                      struct error *error)
{
    struct source npy = { 0 };
    int rc = unpack(archive, index, &npy, error) || npy_read(&npy, NULL, m, error);

    source_close(&npy);
    if (!rc)
        return 0;
    return error_set(error, error->status, "%.60s: %s",
                     zip_get_name(archive->zip, (zip_uint64_t)index, 0) ?: "", error->message);
}

static const char *list_names(const struct archive *archive, char *list, size_t size)
{
    zip_int64_t count = zip_get_num_entries(archive->zip, 0);
    size_t used = (size_t)snprintf(list, size, "%s", count ? "" : "nothing");

    for (zip_int64_t i = 0; i < count && used < size; i++) {
        const char *name = zip_get_name(archive->zip, (zip_uint64_t)i, 0) ?: "";
        const char *dot = strrchr(name, '.');
        int length = dot && !strcmp(dot, ENDING) ? (int)(dot - name) : (int)strlen(name);

        used += (size_t)snprintf(list + used, size - used, "%s%.*s", i ? ", " : "", length, name);
    }
    return list;
}

static int read_named(struct archive *archive, const char *name, struct matrix *m,
                      struct error *error)
{
    zip_int64_t index = locate(archive, name);
    char list[GPULA_MESSAGE_SIZE];

    if (index >= 0)
        return read_index(archive, index, m, error);
    return error_set(error, GPULA_EINVAL, "it has no array '%.40s'; it holds %s", name,
                     list_names(archive, list, sizeof list));
}

static int read_sparse(struct archive *archive, struct matrix *m, struct error *error)
{
    struct scipy_parts parts = { 0 };
    struct source npy = { 0 };
    int rc = unpack(archive, locate(archive, "format"), &npy, error) ||
             npy_read_word(&npy, parts.format, sizeof parts.format, error);

    source_close(&npy);
    for (int i = 0; !rc && i < SCIPY_PART_COUNT; i++)
        if (locate(archive, scipy_part_names[i]) >= 0)
            rc = read_named(archive, scipy_part_names[i], &parts.part[i], error);
    rc = rc || scipy_assemble(&parts, m, error);
    for (int i = 0; i < SCIPY_PART_COUNT; i++)
        matrix_fini(&parts.part[i]);
    return rc ? error->status : 0;
}

static int read_archive(struct archive *archive, const char *member, struct matrix *m,
                        struct error *error)
{
    char list[GPULA_MESSAGE_SIZE];

    if (member)
        return read_named(archive, member, m, error);
    if (locate(archive, "format") >= 0 && locate(archive, "data") >= 0)
        return read_sparse(archive, m, error);
    if (zip_name_locate(archive->zip, "[Content_Types].xml", 0) >= 0 ||
        zip_name_locate(archive->zip, "content.xml", 0) >= 0)
        return error_set(error, GPULA_EINVAL, "it is a workbook; save the sheet as CSV");
    if (zip_get_num_entries(archive->zip, 0) == 1)
        return read_index(archive, 0, m, error);
    return error_set(error, GPULA_EINVAL, "name one array, as in FILE:NAME; it holds %s",
                     list_names(archive, list, sizeof list));
}

bool npz_recognise(const struct source *source)
{
    return source->size >= 4 &&
           (!memcmp(source->bytes, "PK\3\4", 4) || !memcmp(source->bytes, "PK\5\6", 4));
}

int npz_read(struct source *source, const struct reading *how, struct matrix *m,
             struct error *error)
{
    struct archive archive = { .size = source->size, .max_bytes = (size_t)how->max_bytes };
    zip_source_t *bytes;
    zip_error_t cause;
    int rc;

    zip_error_init(&cause);
    bytes = zip_source_buffer_create(source->bytes, source->size, 0, &cause);
    if (bytes && (archive.zip = zip_open_from_source(bytes, ZIP_RDONLY, &cause))) {
        rc = read_archive(&archive, how->member, m, error);
        zip_discard(archive.zip);
    } else {
        rc = damaged(&cause, error);
        zip_source_free(bytes);
    }
    zip_error_fini(&cause);
    return rc;
}

/* ---- Writing. Like numpy.savez, this does not compress: floating point gains little. ---- */

struct item {
    const char *name;
    struct npy_image image;
};

static bool add_item(zip_t *zip, struct item *item)
{
    struct npy_image *image = &item->image;
    zip_buffer_fragment_t pieces[] = { { (zip_uint8_t *)image->header, image->header_size },
                                       { (zip_uint8_t *)image->data, image->data_size } };
    zip_source_t *bytes = zip_source_buffer_fragment(zip, pieces, ARRAY_LEN(pieces), 0);
    char file[NAME_MAX];
    zip_int64_t index;

    snprintf(file, sizeof file, "%s" ENDING, item->name);
    if (bytes && (index = zip_file_add(zip, file, bytes, 0)) >= 0)
        return !zip_set_file_compression(zip, (zip_uint64_t)index, ZIP_CM_STORE, 0);
    zip_source_free(bytes);
    return false;
}

static bool pack(zip_source_t *archive, struct item *items, int count)
{
    zip_t *zip = zip_open_from_source(archive, ZIP_TRUNCATE, NULL);
    bool added = true;

    if (!zip)
        return false;
    zip_source_keep(archive);
    for (int i = 0; added && i < count; i++)
        added = add_item(zip, &items[i]);
    if (added && !zip_close(zip))
        return true;
    zip_discard(zip);
    return false;
}

/* The archive is made in memory, since libzip seeks and a sink may be a pipe. */
static void write_items(struct item *items, int count, struct sink *sink)
{
    zip_source_t *archive = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_int64_t got = -1;
    char block[64 * KIB];

    if (archive && pack(archive, items, count) && !zip_source_open(archive))
        while ((got = zip_source_read(archive, block, sizeof block)) > 0)
            sink_write(sink, block, (size_t)got);
    if (got < 0)
        sink->failure = ENOMEM;
    zip_source_free(archive);
}

void npz_write_all(const struct named *arrays, int count, struct sink *sink)
{
    struct item items[GPULA_MAX_OUTPUTS];

    for (int i = 0; i < count; i++)
        items[i] = (struct item){ arrays[i].name, npy_image(arrays[i].matrix) };
    write_items(items, count, sink);
}

static struct npy_image vector_image(gpula_type type, int64_t length, const void *values)
{
    return npy_image(&(struct matrix){ gpula_vector(type, length, values), .dimensions = 1 });
}

static void write_sparse(const gpula_array *a, struct sink *sink)
{
    bool csr = a->format == GPULA_CSR;
    int64_t shape[] = { a->rows, a->cols };
    struct item items[] = {
        { "format", npy_word_image(csr ? "csr" : "coo") },
        { "shape", vector_image(GPULA_I64, 2, shape) },
        { "data", vector_image(a->type, a->entries, a->values) },
        { csr ? "indptr" : "row",
          vector_image(GPULA_I32, csr ? a->rows + 1 : a->entries, a->row_index) },
        { csr ? "indices" : "col", vector_image(GPULA_I32, a->entries, a->col_index) },
    };

    write_items(items, ARRAY_LEN(items), sink);
}

void npz_write(const struct matrix *m, struct sink *sink)
{
    if (array_is_sparse(&m->array))
        write_sparse(&m->array, sink);
    else
        write_items(&(struct item){ UNNAMED, npy_image(m) }, 1, sink);
}
