/* Every layout becomes COO: each has a function that walks its entries and hands them to put. */
#include "client/cli/scipy.h"

#include <inttypes.h>
#include <math.h>

const char *const scipy_part_names[SCIPY_PART_COUNT] = {
    "shape", "data", "indptr", "indices", "row", "col", "coords", "offsets",
};

struct assembly {
    const struct scipy_parts *parts;
    const gpula_array *data;
    gpula_array *a;  /* with room for all of data; entries counts those put so far */
    bool is_vector;  /* SciPy lays out a 1-D array as a row, and to us it is a column */
    bool transposed; /* what is put */
    struct error *error;
};

static int require(const struct assembly *s, enum scipy_part part, int64_t count)
{
    const gpula_array *a = &s->parts->part[part].array;

    if (!a->type)
        return error_set(s->error, GPULA_EINVAL, "its sparse matrix has no '%s'",
                         scipy_part_names[part]);
    if (count >= 0 && value_count(a) != count)
        return error_set(s->error, GPULA_EINVAL, "'%s' has %" PRId64 " elements, not %" PRId64,
                         scipy_part_names[part], value_count(a), count);
    return 0;
}

static int integer_at(const struct assembly *s, enum scipy_part part, int64_t at, int64_t least,
                      int64_t most, int64_t *value)
{
    double number = creal(value_get(&s->parts->part[part].array, at));

    if (!(number >= (double)least && number <= (double)most) || number != floor(number))
        return error_set(s->error, GPULA_EINVAL,
                         "%s[%" PRId64 "] is %.17g, not a whole number from %" PRId64
                         " to %" PRId64,
                         scipy_part_names[part], at, number, least, most);
    *value = (int64_t)number;
    return 0;
}

static void put(struct assembly *s, int64_t row, int64_t col, double complex value)
{
    entry_store(s->a, s->a->entries++, s->transposed ? col : row, s->transposed ? row : col, value);
}

static int walk_coo(struct assembly *s, int64_t rows, int64_t cols)
{
    const gpula_array *coords = &s->parts->part[SCIPY_COORDS].array;
    int64_t count = value_count(s->data), row = 0, col = 0;

    if (coords->type ? require(s, SCIPY_COORDS, s->is_vector ? count : 2 * count)
                     : require(s, SCIPY_ROW, count) || require(s, SCIPY_COL, count))
        return GPULA_EINVAL;
    if (coords->type && !s->is_vector && (coords->rows != 2 || coords->cols != count))
        return error_set(s->error, GPULA_EINVAL, "'coords' must have two rows");
    for (int64_t i = 0; i < count; i++) {
        bool stacked = coords->type && !s->is_vector;

        if ((!s->is_vector &&
             integer_at(s, stacked ? SCIPY_COORDS : SCIPY_ROW,
                        stacked ? dense_index(coords, 0, 0, i) : i, 0, rows - 1, &row)) ||
            integer_at(s, coords->type ? SCIPY_COORDS : SCIPY_COL,
                       stacked ? dense_index(coords, 0, 1, i) : i, 0, cols - 1, &col))
            return GPULA_EINVAL;
        put(s, row, col, value_get(s->data, i));
    }
    return 0;
}

/* CSR is BSR with blocks of one entry, and CSC is CSR of the transpose. */
static void put_block(struct assembly *s, int64_t line, int64_t index, int64_t at)
{
    const gpula_array *data = s->data;

    if (s->parts->part[SCIPY_DATA].dimensions == 1) {
        put(s, line, index, value_get(data, at));
        return;
    }
    for (int64_t i = 0; i < data->rows; i++)
        for (int64_t j = 0; j < data->cols; j++)
            put(s, line * data->rows + i, index * data->cols + j,
                value_get(data, dense_index(data, at, i, j)));
}

static int walk_lines(struct assembly *s, int64_t lines, int64_t across, int64_t count)
{
    int64_t at = 0, end = 0, index = 0;

    if (require(s, SCIPY_INDPTR, lines + 1) || require(s, SCIPY_INDICES, count) ||
        integer_at(s, SCIPY_INDPTR, 0, 0, 0, &at))
        return GPULA_EINVAL;
    for (int64_t line = 0; line < lines; line++) {
        if (integer_at(s, SCIPY_INDPTR, line + 1, at, count, &end))
            return GPULA_EINVAL;
        for (; at < end; at++) {
            if (integer_at(s, SCIPY_INDICES, at, 0, across - 1, &index))
                return GPULA_EINVAL;
            put_block(s, line, index, at);
        }
    }
    return 0;
}

static int walk_csr(struct assembly *s, int64_t rows, int64_t cols)
{
    return walk_lines(s, rows, cols, s->data->rows);
}

static int walk_csc(struct assembly *s, int64_t rows, int64_t cols)
{
    s->transposed = !s->transposed;
    return walk_lines(s, cols, rows, s->data->rows);
}

static int walk_bsr(struct assembly *s, int64_t rows, int64_t cols)
{
    int64_t height = s->data->rows, width = s->data->cols;

    if (!height || !width || rows % height || cols % width)
        return error_set(s->error, GPULA_EINVAL, "its blocks do not tile the matrix");
    return walk_lines(s, rows / height, cols / width, MAX(s->data->batch, 1));
}

/* data[k, j] is in column j of diagonal k. Zeros are the padding of a diagonal, as in SciPy. */
static int walk_diagonals(struct assembly *s, int64_t rows, int64_t cols)
{
    int64_t offset = 0;

    if (require(s, SCIPY_OFFSETS, s->data->rows))
        return GPULA_EINVAL;
    for (int64_t k = 0; k < s->data->rows; k++) {
        if (integer_at(s, SCIPY_OFFSETS, k, INT32_MIN, INT32_MAX, &offset))
            return GPULA_EINVAL;
        for (int64_t j = MAX(offset, 0); j < MIN(MIN(cols, s->data->cols), rows + offset); j++) {
            double complex value = value_get(s->data, dense_index(s->data, 0, k, j));

            if (value != 0)
                put(s, j - offset, j, value);
        }
    }
    return 0;
}

static const struct layout {
    const char *format;
    int data_dimensions;
    int (*walk)(struct assembly *s, int64_t rows, int64_t cols);
} layouts[] = {
    { "csr", 1, walk_csr }, { "csc", 1, walk_csc },       { "bsr", 3, walk_bsr },
    { "coo", 1, walk_coo }, { "dia", 2, walk_diagonals },
};

static int assemble(struct assembly *s, const struct layout *layout, struct matrix *m)
{
    int64_t rows = 1, cols = 1;

    if (require(s, SCIPY_DATA, -1) || require(s, SCIPY_SHAPE, s->is_vector ? 1 : 2) ||
        (!s->is_vector && integer_at(s, SCIPY_SHAPE, 0, 0, ARRAY_MAX_DIMENSION, &rows)) ||
        integer_at(s, SCIPY_SHAPE, !s->is_vector, 0, ARRAY_MAX_DIMENSION, &cols))
        return GPULA_EINVAL;
    if (s->parts->part[SCIPY_DATA].dimensions != layout->data_dimensions)
        return error_set(s->error, GPULA_EINVAL, "'data' of a %s matrix must be %d-D",
                         layout->format, layout->data_dimensions);
    if (matrix_init(m,
                    gpula_sparse(s->data->type, GPULA_COO, s->is_vector ? cols : rows,
                                 s->is_vector ? 1 : cols, value_count(s->data), NULL, NULL, NULL),
                    SIZE_MAX, s->error))
        return s->error->status;
    m->dimensions = s->is_vector ? 1 : 2;
    m->array.entries = 0;
    s->transposed = s->is_vector;
    return layout->walk(s, rows, cols);
}

int scipy_assemble(const struct scipy_parts *parts, struct matrix *m, struct error *error)
{
    struct assembly s = { parts, &parts->part[SCIPY_DATA].array, &m->array,
                          value_count(&parts->part[SCIPY_SHAPE].array) == 1, .error = error };

    for (size_t i = 0; i < ARRAY_LEN(layouts); i++)
        if (!strcmp(parts->format, layouts[i].format))
            return assemble(&s, &layouts[i], m);
    return error_set(error, GPULA_EINVAL,
                     "its sparse format is '%s'; csr, csc, bsr, coo and dia are known",
                     parts->format);
}
