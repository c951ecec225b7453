#include "linalg/dense/dense.h"

#include <inttypes.h>
#include <stdio.h>

static size_t view_bytes(struct la_view v)
{
    return (size_t)view_count(v) * type_size(v.type);
}

static bool same_steps(struct la_view a, struct la_view b)
{
    return (a.rows <= 1 || a.row_step == b.row_step) && (a.cols <= 1 || a.col_step == b.col_step) &&
           (a.batch <= 1 || a.member_step == b.member_step);
}

static bool is_packed(struct la_view v, gpula_format format)
{
    return same_steps(v, view_packed(NULL, v.type, format, v.rows, v.cols, v.batch));
}

static struct la_view flattened(struct la_view v)
{
    struct la_view flat = view_vector(v.values, v.type, view_count(v));

    flat.conjugate = v.conjugate;
    return flat;
}

struct la_view la_scratch_matrix(struct la_queue *q, gpula_type type, gpula_format format,
                                 int64_t rows, int64_t cols, int64_t batch)
{
    gpula_array shape = {
        .type = type, .format = format, .rows = rows, .cols = cols, .batch = batch
    };

    if (!la_status(q) && !array_check(&shape, "a working array", &q->error))
        shape.values = la_scratch(q, rows * cols * batch, type_size(type));
    return view_packed(shape.values, type, format, rows, cols, batch);
}

struct la_view la_scratch_copy(struct la_queue *q, struct la_view a, gpula_type type,
                               gpula_format format)
{
    struct la_view copy = la_scratch_matrix(q, type, format, a.rows, a.cols, a.batch);

    la_assign(q, copy, a);
    return copy;
}

struct la_view la_packed(struct la_queue *q, struct la_view a, gpula_type type, gpula_format format)
{
    if (a.type == type && !a.conjugate && is_packed(a, format))
        return view_packed(a.values, type, format, a.rows, a.cols, a.batch);
    return la_scratch_copy(q, a, type, format);
}

static bool takes_narrowing(struct la_view v, bool flat)
{
    return flat && (v.type == GPULA_F64 || v.type == GPULA_F32) && (uintptr_t)v.values % 16 == 0;
}

/* A narrow view is a whole array. Whatever else is needed happens on a wide copy in its order. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void assign_narrow(struct la_queue *q, struct la_view to, struct la_view from, bool flat)
{
    struct la_memory mark = q->scratch;
    bool unpacking = type_is_narrow(from.type);
    struct la_view narrow = unpacking ? from : to, other = unpacking ? to : from, wide = other;
    struct narrowing v = { narrow_of(narrow.type), view_count(narrow), .narrow = narrow.values };

    if (!takes_narrowing(other, flat))
        wide = la_scratch_matrix(q, unpacking || from.type == GPULA_F32 ? GPULA_F32 : GPULA_F64,
                                 view_order(narrow), narrow.rows, narrow.cols, narrow.batch);
    v.wide = wide.values;
    if (unpacking)
        narrow_unpack(la_each(q, wide.type, CEIL_DIV(v.count, NARROW_GROUP)), &v);
    if (wide.values != other.values)
        la_assign(q, unpacking ? to : wide, unpacking ? wide : from);
    if (!unpacking)
        narrow_pack(la_each(q, wide.type, CEIL_DIV(v.count, NARROW_GROUP)), &v);
    la_scratch_rewind(q, mark);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
void la_assign(struct la_queue *q, struct la_view to, struct la_view from)
{
    bool flat =
        same_steps(to, from) && (is_packed(to, GPULA_COL_MAJOR) || is_packed(to, GPULA_ROW_MAJOR));

    if (flat) {
        from.batch = to.batch;
        to = flattened(to);
        from = flattened(from);
    }
    if (flat && to.type == from.type && !from.conjugate)
        la_copy(q, to.values, from.values, view_bytes(to));
    else if (type_is_integer(to.type))
        la_fail(q, GPULA_EUNSUPPORTED,
                "integer arrays can be stored, but not converted or reordered");
    else if (type_is_narrow(to.type) || type_is_narrow(from.type))
        assign_narrow(q, to, from, flat);
    else if (to.type == from.type)
        array_copy(q, to, &(struct source){ from });
    else
        array_convert(q, to, &(struct source){ from });
}

void la_fill(struct la_queue *q, struct la_view to, struct la_number value)
{
    array_fill(q, to, &(struct constant){ value });
}

double *la_column_sizes(struct la_queue *q, struct la_view a)
{
    double *sizes = la_scratch(q, a.cols * a.batch * SIZE_TOTALS, sizeof *sizes);

    column_sizes(q, a, &(struct weighting){ 0 }, sizes);
    return sizes;
}

int la_fail_nonfinite(struct la_queue *q, const char *what, int64_t row, int64_t col)
{
    return la_fail(q, GPULA_EINVAL,
                   "%s has a NaN or Inf at row %" PRId64 ", column %" PRId64 " (counting from 0)",
                   what, row, col);
}

double la_require_finite(struct la_queue *q, struct la_view a, const char *what)
{
    const double *total;
    int64_t at, size = a.rows * a.cols;
    char member[64];

    array_survey(la_each(q, a.type, view_count(a)), &(struct survey){ a.values });
    total = la_totals(q);
    if (!total)
        return NAN;
    at = first_position(total[SURVEY_FIRST_NONFINITE]);
    if (at < 0)
        return norm_of(&total[SURVEY_NORM]);
    if (a.batch > 1) {
        snprintf(member, sizeof member, "member %" PRId64 " of %s", at / size, what);
        what = member;
    }
    at %= size;
    if (view_is_row_major(a))
        la_fail_nonfinite(q, what, at / a.cols, at % a.cols);
    else
        la_fail_nonfinite(q, what, at % a.rows, at / a.rows);
    return NAN;
}
