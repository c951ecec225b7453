#include "proto/array.h"

#include "proto/names.h"

#include <inttypes.h>

size_t type_size(gpula_type type)
{
#define SIZE(id, text, bytes) [GPULA_##id] = (bytes),
    static const size_t sizes[] = { GPULA_TYPES(SIZE) };

    return (size_t)type < ARRAY_LEN(sizes) ? sizes[type] : 0;
}

static int64_t line_length(const gpula_array *a)
{
    return a->format == GPULA_ROW_MAJOR ? a->cols : a->rows;
}

static int64_t line_count(const gpula_array *a)
{
    return (a->format == GPULA_ROW_MAJOR ? a->rows : a->cols) * a->batch;
}

static int count_check(int64_t count, const char *what, const char *unit, struct error *error)
{
    if (count < 0)
        return error_set(error, GPULA_EINVAL, "%s has %" PRId64 " %s", what, count, unit);
    if (count > ARRAY_MAX_DIMENSION)
        return error_set(error, GPULA_ELIMIT, "%s has %" PRId64 " %s; the limit is %" PRId64, what,
                         count, unit, ARRAY_MAX_DIMENSION);
    return 0;
}

static int dense_check(gpula_array *a, const char *what, struct error *error)
{
    double bytes;

    if (a->symmetry != GPULA_GENERAL)
        return error_set(error, GPULA_EINVAL, "%s is dense, so it cannot be one triangle", what);
    if (!a->ld)
        a->ld = line_length(a);
    if (a->ld < line_length(a))
        return error_set(error, GPULA_EINVAL, "%s has ld %" PRId64 ", less than its %" PRId64 " %s",
                         what, a->ld, line_length(a),
                         a->format == GPULA_ROW_MAJOR ? "columns" : "rows");
    bytes = (double)a->ld * (double)MAX(line_count(a), 1) * (double)type_size(a->type);
    if (bytes > (double)ARRAY_MAX_BYTES)
        return error_set(error, GPULA_ELIMIT, "%s spans %.0f bytes; the limit is %" PRId64, what,
                         bytes, ARRAY_MAX_BYTES);
    return 0;
}

static int sparse_check(gpula_array *a, const char *what, struct error *error)
{
    if (!a->index_type)
        a->index_type = GPULA_I32;
    if (!type_is_integer(a->index_type))
        return error_set(error, GPULA_EINVAL, "the indices of %s must be i32 or i64", what);
    if (type_is_integer(a->type))
        return error_set(error, GPULA_EINVAL, "the values of sparse %s cannot be integers", what);
    if (a->index_base != 0 && a->index_base != 1)
        return error_set(error, GPULA_EINVAL, "%s has index base %d; it must be 0 or 1", what,
                         a->index_base);
    if (a->batch > 1)
        return error_set(error, GPULA_EINVAL, "%s is sparse, so it cannot be a batch", what);
    if (!name_of(symmetry_names, a->symmetry))
        return error_set(error, GPULA_EINVAL, "%s has no valid symmetry", what);
    if (a->symmetry != GPULA_GENERAL && a->rows != a->cols)
        return error_set(error, GPULA_EINVAL, "%s is %" PRId64 " x %" PRId64 ", so it cannot be %s",
                         what, a->rows, a->cols, name_of(symmetry_names, a->symmetry));
    return count_check(a->entries, what, "entries", error);
}

int array_check(gpula_array *a, const char *what, struct error *error)
{
    if (!type_size(a->type))
        return error_set(error, GPULA_EINVAL, "%s has no valid type", what);
    if (!name_of(format_names, a->format))
        return error_set(error, GPULA_EINVAL, "%s has no valid format", what);
    if (count_check(a->rows, what, "rows", error) || count_check(a->cols, what, "columns", error) ||
        count_check(a->batch, what, "members", error))
        return error->status;
    a->batch = MAX(a->batch, 1);
    return array_is_sparse(a) ? sparse_check(a, what, error) : dense_check(a, what, error);
}

struct extent array_extent(const gpula_array *a, enum part part)
{
    gpula_type type = part == PART_VALUES ? a->type : a->index_type;
    size_t size = type_size(type), count = (size_t)a->entries;

    if (!array_is_sparse(a)) {
        count = (size_t)(line_length(a) * line_count(a));
        if (count && a->ld != line_length(a))
            return (struct extent){ type, (size_t)line_length(a) * size, (size_t)a->ld * size,
                                    (size_t)line_count(a) };
    } else if (part == PART_ROW_INDEX && a->format == GPULA_CSR) {
        count = (size_t)a->rows + 1;
    } else if (part == PART_COL_INDEX && a->format == GPULA_CSC) {
        count = (size_t)a->cols + 1;
    }
    return (struct extent){ type, count * size, count * size, 1 };
}

void **array_pointer(gpula_array *a, enum part part)
{
    return part == PART_VALUES      ? &a->values
           : part == PART_ROW_INDEX ? &a->row_index
                                    : &a->col_index;
}
