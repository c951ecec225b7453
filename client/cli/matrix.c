#include "client/cli/matrix.h"

#include "proto/names.h"
#include "proto/narrow.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

int64_t value_count(const gpula_array *a)
{
    return array_is_sparse(a) ? a->entries : a->rows * a->cols * MAX(a->batch, 1);
}

double complex value_get(const gpula_array *a, int64_t index)
{
    switch (a->type) {
    case GPULA_F64:
        return ((const double *)a->values)[index];
    case GPULA_F32:
        return ((const float *)a->values)[index];
    case GPULA_C128:
        return ((const double complex *)a->values)[index];
    case GPULA_C64:
        return ((const float complex *)a->values)[index];
    case GPULA_I32:
        return ((const int32_t *)a->values)[index];
    case GPULA_I64:
        return (double)((const int64_t *)a->values)[index];
    case GPULA_ANY_TYPE:
        return NAN;
    default: {
        struct narrow format = narrow_of(a->type);

        return narrow_decode(&format, narrow_load(&format, a->values, index));
    }
    }
}

/* Integers only ever come from the daemon, so they are never set. */
void value_set(gpula_array *a, int64_t index, double complex value)
{
    if (a->type == GPULA_F64)
        ((double *)a->values)[index] = creal(value);
    else if (a->type == GPULA_F32)
        ((float *)a->values)[index] = (float)creal(value);
    else if (a->type == GPULA_C128)
        ((double complex *)a->values)[index] = value;
    else if (a->type == GPULA_C64)
        ((float complex *)a->values)[index] = (float complex)value;
    else if (type_is_narrow(a->type)) {
        struct narrow format = narrow_of(a->type);

        narrow_store(&format, a->values, index, narrow_encode(&format, round_to_odd(creal(value))));
    }
}

double complex value_mirror(gpula_symmetry symmetry, double complex value)
{
    return symmetry == GPULA_HERMITIAN        ? conj(value)
           : symmetry == GPULA_SKEW_SYMMETRIC ? -value
                                              : value;
}

bool entry_next(const gpula_array *a, struct entry *entry)
{
    const int32_t *row_index = a->row_index, *col_index = a->col_index;
    int64_t index = entry->seen;

    if (index == value_count(a))
        return false;
    if (a->format == GPULA_COO) {
        entry->row = row_index[index];
        entry->col = col_index[index];
    } else if (a->format == GPULA_CSR) {
        while (row_index[entry->row + 1] <= index)
            entry->row++;
        entry->col = col_index[index];
    } else {
        if (index && ++entry->row == a->rows) {
            entry->row = 0;
            entry->col = (entry->col + 1) % a->cols;
            entry->member += entry->col == 0;
        }
        index = dense_index(a, entry->member, entry->row, entry->col);
    }
    entry->value = value_get(a, index);
    entry->seen++;
    return true;
}

int matrix_init(struct matrix *m, gpula_array shape, size_t max_bytes, struct error *error)
{
    size_t bytes;
    int rc;

    *m = (struct matrix){ .dimensions = shape.batch > 1 ? 3 : 2 };
    rc = array_check(&shape, "the matrix", error);
    if (rc)
        return rc;
    bytes = extent_bytes(array_extent(&shape, PART_VALUES));
    if (bytes > max_bytes) {
        error_set(error, GPULA_ELIMIT,
                  "a dense %" PRId64 " x %" PRId64
                  " matrix takes %zu bytes; the limit is %zu (see --max-bytes)",
                  shape.rows, shape.cols, bytes, max_bytes);
        return GPULA_ELIMIT;
    }
    m->array = shape;
    m->array.values = m->array.row_index = m->array.col_index = NULL;
    for (int part = 0; part < array_parts(&shape); part++) {
        bytes = extent_bytes(array_extent(&shape, part));
        if (!(*array_pointer(&m->array, part) = calloc(MAX(bytes, 1), 1))) {
            matrix_fini(m);
            error_set(error, GPULA_ENOMEM, "no memory for %zu bytes", bytes);
            return GPULA_ENOMEM;
        }
    }
    return 0;
}

void matrix_fini(struct matrix *m)
{
    if (m->source.bytes)
        source_close(&m->source);
    else if (m->release)
        m->release(&m->array);
    else
        for (int part = 0; part < PART_COUNT; part++)
            free(*array_pointer(&m->array, part));
    *m = (struct matrix){ 0 };
}

static void replace(struct matrix *m, struct matrix *with)
{
    with->dimensions = m->dimensions;
    matrix_fini(m);
    *m = *with;
}

static const char *conversion_loss(double complex from, double complex to, gpula_type type)
{
    if (!type_is_complex(type) && cimag(from) != 0)
        return "has an imaginary part, so it cannot be";
    if ((isinf(creal(to)) && !isinf(creal(from))) || (isinf(cimag(to)) && !isinf(cimag(from))))
        return "is too large for";
    return NULL;
}

int matrix_convert(struct matrix *m, gpula_type type, struct error *error)
{
    gpula_array *from = &m->array, shape = *from;
    struct matrix to;

    if (type == from->type)
        return 0;
    shape.type = type;
    if (matrix_init(&to, shape, SIZE_MAX, error))
        return error->status;
    for (struct entry e = { 0 }; entry_next(from, &e);) {
        int64_t at = array_is_sparse(from) ? e.seen - 1 : dense_index(from, e.member, e.row, e.col);
        const char *loss;

        value_set(&to.array, at, e.value);
        if ((loss = conversion_loss(e.value, value_get(&to.array, at), type))) {
            matrix_fini(&to);
            return error_set(error, GPULA_EINVAL,
                             "row %" PRId64 ", column %" PRId64 " (from 0) %s %s", e.row, e.col,
                             loss, name_of(type_names, type));
        }
    }
    for (int part = PART_ROW_INDEX; part < array_parts(from); part++)
        memcpy(*array_pointer(&to.array, part), *array_pointer(from, part),
               extent_bytes(array_extent(&to.array, part)));
    replace(m, &to);
    return 0;
}

static void accumulate(gpula_array *dense, int64_t row, int64_t col, double complex value)
{
    int64_t at = dense_index(dense, 0, row, col);

    value_set(dense, at, value_get(dense, at) + value);
}

int matrix_densify(struct matrix *m, size_t max_bytes, struct error *error)
{
    const gpula_array *a = &m->array;
    struct matrix to;

    if (!array_is_sparse(a))
        return 0;
    if (matrix_init(&to, gpula_matrix(a->type, GPULA_COL_MAJOR, a->rows, a->cols, NULL), max_bytes,
                    error))
        return error->status;
    for (struct entry e = { 0 }; entry_next(a, &e);) {
        accumulate(&to.array, e.row, e.col, e.value);
        if (a->symmetry != GPULA_GENERAL && e.row != e.col)
            accumulate(&to.array, e.col, e.row, value_mirror(a->symmetry, e.value));
    }
    replace(m, &to);
    return 0;
}

int matrix_expand(struct matrix *m, struct error *error)
{
    const gpula_array *a = &m->array;
    int64_t count = a->entries;
    struct matrix to;

    if (!array_is_sparse(a) || a->symmetry == GPULA_GENERAL)
        return 0;
    for (struct entry e = { 0 }; entry_next(a, &e);)
        count += e.row != e.col;
    if (matrix_init(&to,
                    gpula_sparse(a->type, GPULA_COO, a->rows, a->cols, count, NULL, NULL, NULL),
                    SIZE_MAX, error))
        return error->status;
    count = 0;
    for (struct entry e = { 0 }; entry_next(a, &e);) {
        entry_store(&to.array, count++, e.row, e.col, e.value);
        if (e.row != e.col)
            entry_store(&to.array, count++, e.col, e.row, value_mirror(a->symmetry, e.value));
    }
    replace(m, &to);
    return 0;
}

int matrix_order_by_rows(struct matrix *m, struct error *error)
{
    const gpula_array *a = &m->array;
    gpula_array shape = gpula_matrix(a->type, GPULA_ROW_MAJOR, a->rows, a->cols, NULL);
    size_t size = type_size(a->type);
    struct matrix to;

    if (a->format == GPULA_ROW_MAJOR || a->rows == 1 || a->cols == 1)
        return 0;
    shape.batch = a->batch;
    if (matrix_init(&to, shape, SIZE_MAX, error))
        return error->status;
    for (struct entry e = { 0 }; entry_next(a, &e);)
        memcpy((char *)to.array.values + dense_index(&to.array, e.member, e.row, e.col) * size,
               (char *)a->values + (e.seen - 1) * size, size);
    replace(m, &to);
    return 0;
}
