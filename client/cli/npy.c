/* A magic string, a version, a length, a Python dict that describes the array, and its bytes.
 * Where those are what the daemon takes, they are used where they lie. */
#include "client/cli/npy.h"

#include "client/cli/numbers.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define MAGIC "\x93NUMPY"
#define MAGIC_SIZE 6
#define HEADER_ALIGN 64
#define MAX_DIMENSIONS 3
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

/* ---- Element types ---- */

#define LOADER(name, T)                          \
    static double load_##name(const char *bytes) \
    {                                            \
        T value;                                 \
        memcpy(&value, bytes, sizeof value);     \
        return (double)value;                    \
    }

/* clang-format off */
LOADER(i1, int8_t)  LOADER(i2, int16_t)  LOADER(i4, int32_t)  LOADER(i8, int64_t)
LOADER(u1, uint8_t) LOADER(u2, uint16_t) LOADER(u4, uint32_t) LOADER(u8, uint64_t)
LOADER(f4, float)   LOADER(f8, double)   LOADER(long, long double)

static double load_f2(const char *bytes)
/* clang-format on */
{
    unsigned bits = (unsigned)load_u2(bytes), fraction = bits & 0x3ff;
    int exponent = (int)(bits >> 10 & 0x1f);
    double size = exponent ? ldexp(0x400 + fraction, exponent - 25) : ldexp(fraction, -24);

    if (exponent == 0x1f)
        size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static const struct dtype {
    char kind;
    int size;
    double (*load)(const char *bytes); /* one real number, in this machine's byte order */
    gpula_type type;                   /* that it is read as */
} dtypes[] = {
    { 'f', 8, load_f8, GPULA_F64 },
    { 'f', 4, load_f4, GPULA_F32 },
    { 'f', 2, load_f2, GPULA_F32 },
    { 'f', sizeof(long double), load_long, GPULA_F64 },
    { 'c', 16, load_f8, GPULA_C128 },
    { 'c', 8, load_f4, GPULA_C64 },
    { 'c', 2 * sizeof(long double), load_long, GPULA_C128 },
    { 'i', 1, load_i1, GPULA_F64 },
    { 'i', 2, load_i2, GPULA_F64 },
    { 'i', 4, load_i4, GPULA_F64 },
    { 'i', 8, load_i8, GPULA_F64 },
    { 'u', 1, load_u1, GPULA_F64 },
    { 'u', 2, load_u2, GPULA_F64 },
    { 'u', 4, load_u4, GPULA_F64 },
    { 'u', 8, load_u8, GPULA_F64 },
    { 'b', 1, load_u1, GPULA_F64 },
};

/* ---- The header ---- */

struct header {
    const char *at, *end; /* the dict; the data follows it */
    const struct dtype *dtype;
    bool swapped, fortran_order, has_order, has_shape;
    int dimensions;
    int64_t shape[MAX_DIMENSIONS];
};

static bool take(struct header *h, const char *text)
{
    size_t length = strlen(text);

    while (h->at < h->end && isspace((unsigned char)*h->at))
        h->at++;
    if ((size_t)(h->end - h->at) < length || memcmp(h->at, text, length) != 0)
        return false;
    h->at += length;
    return true;
}

static bool take_quote(struct header *h)
{
    return take(h, "'") || take(h, "\"");
}

static bool take_count(struct header *h, int64_t *count)
{
    const char *stop = count_parse(h->at, h->end, count);

    if (!stop)
        return false;
    h->at = stop;
    take(h, "L"); /* as Python 2 wrote it */
    return true;
}

static int malformed(const struct header *h, struct error *error)
{
    return error_set(error, GPULA_EINVAL, "the .npy header is malformed at \"%.*s\"",
                     (int)MIN(h->end - h->at, 24), h->at);
}

static int read_dtype(struct header *h, struct error *error)
{
    bool quoted = take_quote(h);
    const char *start = h->at;

    h->swapped = take(h, NATIVE_ORDER == '<' ? ">" : "<");
    h->at += !h->swapped && h->at < h->end && strchr("<>|=", *h->at);
    for (const struct dtype *d = dtypes; quoted && d < dtypes + ARRAY_LEN(dtypes); d++) {
        struct header rest = *h;
        int64_t size;

        if (take(&rest, (char[]){ d->kind, '\0' }) && take_count(&rest, &size) && size == d->size &&
            take_quote(&rest)) {
            h->at = rest.at;
            h->dtype = d;
            return 0;
        }
    }
    while (h->at < h->end && h->at - start < 40 && !strchr(quoted ? "'\"" : "]", *h->at))
        h->at++;
    return error_set(error, GPULA_EINVAL, "its dtype, %.*s, is not a type of number",
                     (int)(h->at - start), start);
}

static int read_shape(struct header *h, struct error *error)
{
    if (!take(h, "("))
        return malformed(h, error);
    for (h->dimensions = 0; !take(h, ")"); take(h, ",")) {
        if (h->dimensions == MAX_DIMENSIONS)
            return error_set(error, GPULA_EINVAL, "it has more than %d dimensions", MAX_DIMENSIONS);
        if (!take_count(h, &h->shape[h->dimensions++]))
            return malformed(h, error);
    }
    h->has_shape = true;
    return 0;
}

static bool take_key(struct header *h, const char *key)
{
    struct header rest = *h;

    if (!take_quote(&rest) || !take(&rest, key) || !take_quote(&rest) || !take(&rest, ":"))
        return false;
    h->at = rest.at;
    return true;
}

static int read_item(struct header *h, struct error *error)
{
    if (take_key(h, "descr"))
        return read_dtype(h, error);
    if (take_key(h, "shape"))
        return read_shape(h, error);
    if (!take_key(h, "fortran_order"))
        return malformed(h, error);
    h->has_order = true;
    h->fortran_order = take(h, "True");
    return h->fortran_order || take(h, "False") ? 0 : malformed(h, error);
}

static int find_dict(const struct source *source, struct header *h, struct error *error)
{
    const unsigned char *bytes = (const unsigned char *)source->bytes;
    int version = source->size > MAGIC_SIZE ? bytes[MAGIC_SIZE] : 1;
    size_t start = MAGIC_SIZE + 2 + (version == 1 ? 2 : 4), length = 0;

    if (version < 1 || version > 3)
        return error_set(error, GPULA_EINVAL, "it is .npy version %d; 1 to 3 are known", version);
    for (size_t i = MIN(start, source->size); i > MAGIC_SIZE + 2; i--)
        length = length << 8 | bytes[i - 1];
    if (source->size < start + length)
        return error_set(error, GPULA_EINVAL, "it ends inside its .npy header");
    *h = (struct header){ .at = source->bytes + start, .end = source->bytes + start + length };
    return 0;
}

static int read_dict(struct header *h, struct error *error)
{
    if (!take(h, "{"))
        return malformed(h, error);
    for (; !take(h, "}"); take(h, ","))
        if (read_item(h, error))
            return error->status;
    return 0;
}

static int describe(const struct header *h, size_t data_bytes, gpula_array *a, struct error *error)
{
    const int64_t *shape = h->shape + (h->dimensions == 3);
    size_t bytes;

    *a = gpula_matrix(h->dtype->type, h->fortran_order ? GPULA_COL_MAJOR : GPULA_ROW_MAJOR,
                      h->dimensions > 0 ? shape[0] : 1, h->dimensions > 1 ? shape[1] : 1, NULL);
    if (a->cols == 1) /* either order describes it */
        a->format = GPULA_COL_MAJOR;
    if (h->dimensions == 3 && !(a->batch = h->shape[0]))
        return error_set(error, GPULA_EINVAL, "it is a batch of no matrices");
    if (array_check(a, "it", error))
        return error->status;
    bytes = (size_t)value_count(a) * (size_t)h->dtype->size;
    if (bytes != data_bytes)
        return error_set(error, GPULA_EINVAL,
                         "its header describes %zu bytes of data, but it holds %zu", bytes,
                         data_bytes);
    return 0;
}

/* ---- The data ---- */

/* Fortran order interleaves the members of a batch. */
static int64_t interleaved_members(const struct header *h)
{
    return h->fortran_order && h->dimensions == 3 ? h->shape[0] : 1;
}

static bool usable_in_place(const struct header *h)
{
    const struct dtype *d = h->dtype;

    return (d->kind == 'f' || d->kind == 'c') && (size_t)d->size == type_size(d->type) &&
           !h->swapped && (uintptr_t)h->end % d->size == 0 && interleaved_members(h) == 1;
}

static double complex load_element(const struct header *h, int64_t index)
{
    int count = h->dtype->kind == 'c' ? 2 : 1, size = h->dtype->size / count;
    const char *bytes = h->end + index * h->dtype->size;
    union {
        double parts[2];
        double complex value;
    } number = { { 0, 0 } };

    for (int part = 0; part < count; part++, bytes += size) {
        char reversed[sizeof(long double)] = { 0 };

        for (int i = 0; h->swapped && i < size; i++)
            reversed[i] = bytes[size - 1 - i];
        number.parts[part] = h->dtype->load(h->swapped ? reversed : bytes);
    }
    return number.value;
}

static void load_all(const struct header *h, gpula_array *a)
{
    int64_t members = interleaved_members(h), count = value_count(a), at = 0;

    for (int64_t member = 0; member < members; member++)
        for (int64_t i = member; i < count; i += members)
            value_set(a, at++, load_element(h, i));
}

bool npy_recognise(const struct source *source)
{
    return source->size >= MAGIC_SIZE && !memcmp(source->bytes, MAGIC, MAGIC_SIZE);
}

int npy_read(struct source *source, const struct reading *how, struct matrix *m,
             struct error *error)
{
    struct header h = { 0 };
    gpula_array a;

    (void)how;
    if (find_dict(source, &h, error) || read_dict(&h, error))
        return error->status;
    if (!h.dtype || !h.has_order || !h.has_shape)
        return error_set(error, GPULA_EINVAL,
                         "the .npy header lacks descr, fortran_order or shape");
    if (describe(&h, (size_t)(source->bytes + source->size - h.end), &a, error))
        return error->status;
    if (usable_in_place(&h)) {
        a.values = (void *)h.end;
        *m = (struct matrix){ a, h.dimensions, .source = *source };
        *source = (struct source){ 0 };
        return 0;
    }
    if (matrix_init(m, a, SIZE_MAX, error))
        return error->status;
    m->dimensions = h.dimensions;
    load_all(&h, &m->array);
    return 0;
}

/* Leaving out the NULs reads bytes and UTF-32 alike. */
int npy_read_word(const struct source *source, char *word, size_t size, struct error *error)
{
    struct header h = { 0 };
    size_t length = 0;

    if (find_dict(source, &h, error))
        return error->status;
    for (const char *at = h.end; at && at < source->bytes + source->size && length + 1 < size; at++)
        if (*at)
            word[length++] = *at;
    word[length] = '\0';
    return 0;
}

/* ---- Writing ---- */

static void make_header(struct npy_image *image, char kind, size_t size, bool fortran_order,
                        const int64_t *shape, int dimensions)
{
    char *header = image->header, *dict = header + MAGIC_SIZE + 4, *at = dict;

    memcpy(header, MAGIC "\1", MAGIC_SIZE + 2);
    at += sprintf(at, "{'descr': '%c%c%zu', 'fortran_order': %s, 'shape': (", NATIVE_ORDER, kind,
                  size, fortran_order ? "True" : "False");
    for (int i = 0; i < dimensions; i++)
        at = count_write(stpcpy(at, i ? ", " : ""), shape[i]);
    at = stpcpy(at, dimensions == 1 ? ",), }" : "), }");
    image->header_size = ROUND_UP((size_t)(at + 1 - header), HEADER_ALIGN);
    memset(at, ' ', (size_t)(header + image->header_size - at));
    header[image->header_size - 1] = '\n';
    header[MAGIC_SIZE + 2] = (char)(header + image->header_size - dict);
}

struct npy_image npy_image(const struct matrix *m)
{
    const gpula_array *a = &m->array;
    const int64_t sizes[] = { MAX(a->batch, 1), a->rows, a->cols };
    const char *kind = type_is_complex(a->type) ? "c" : type_is_integer(a->type) ? "i" : "f";
    struct npy_image image = { .data = a->values,
                               .data_size = (size_t)value_count(a) * type_size(a->type) };

    make_header(&image, *kind, type_size(a->type),
                a->format == GPULA_COL_MAJOR && a->rows > 1 && a->cols > 1,
                sizes + (m->dimensions < 3), MIN(m->dimensions, MAX_DIMENSIONS));
    return image;
}

struct npy_image npy_word_image(const char *word)
{
    struct npy_image image = { .data = word, .data_size = strlen(word) };

    make_header(&image, 'S', image.data_size, false, NULL, 0);
    return image;
}

void npy_write(const struct matrix *m, struct sink *sink)
{
    struct npy_image image = npy_image(m);

    sink_write(sink, image.header, image.header_size);
    sink_write(sink, image.data, image.data_size);
}
