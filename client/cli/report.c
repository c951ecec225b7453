#include "client/cli/report.h"

#include "proto/fields.h"

#include <math.h>

#define KEY_WIDTH 17
#define MAX_COLUMNS 32

json_t *report_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *report_value(gpula_type type, double complex value)
{
    if (type_is_complex(type))
        return json_pack("[oo]", report_real(creal(value)), report_real(cimag(value)));
    return type_is_integer(type) ? json_integer((json_int_t)creal(value))
                                 : report_real(creal(value));
}

json_t *report_text(const char *text)
{
    struct error clean;

    error_set(&clean, 0, "%s", text ? text : "unknown");
    return json_string(clean.message);
}

static json_t *field_value(const struct field *field, const void *member)
{
    switch (field->kind) {
    case FIELD_INTEGER:
        return json_integer(*(const int64_t *)member);
    case FIELD_REAL:
        return report_real(*(const double *)member);
    case FIELD_CHOICE:
        return report_text(name_of(field->choices, *(const int *)member));
    case FIELD_TEXT:
        return *(const char *)member ? report_text(member) : NULL;
    }
    return NULL;
}

void report_add_fields(json_t *report, const gpula_report *fields, unsigned groups)
{
    for (const struct field *field = report_fields; field->name; field++) {
        json_t *value = NULL;

        if (!field->group || field->group & groups)
            value = field_value(field, (const char *)fields + field->offset);
        if (value)
            json_object_set_new(report, field->name, value);
    }
}

void report_add_shape(json_t *report, const gpula_array *a)
{
    json_object_set_new(report, "rows", json_integer(a->rows));
    json_object_set_new(report, "cols", json_integer(a->cols));
    if (a->batch > 1)
        json_object_set_new(report, "batch", json_integer(a->batch));
    json_object_set_new(report, "type", report_text(name_of(type_names, a->type)));
}

static json_t *cell_value(const gpula_table *table, size_t row, const char *column)
{
    const char *text = gpula_table_text(table, row, column);
    double number = gpula_table_number(table, row, column);

    if (text)
        return report_text(text);
    return fabs(number) < 0x1p63 && number == floor(number) ? json_integer((json_int_t)number)
                                                            : report_real(number);
}

json_t *report_table(const gpula_table *table)
{
    json_t *rows = json_array();

    for (size_t row = 0; row < gpula_table_rows(table); row++) {
        json_t *cells = json_object();
        const char *column;

        for (size_t i = 0; (column = gpula_table_column(table, i)); i++)
            json_object_set_new(cells, column, cell_value(table, row, column));
        json_array_append_new(rows, cells);
    }
    return rows;
}

/* ---- As text ---- */

static double number_of(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static const char *scalar_text(const json_t *value, char *out)
{
    if (json_is_string(value))
        return json_string_value(value);
    if (json_is_integer(value))
        snprintf(out, VALUE_SIZE, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        snprintf(out, VALUE_SIZE, "%g", json_real_value(value));
    else if (json_is_array(value))
        snprintf(out, VALUE_SIZE, "%g%+gj", number_of(json_array_get(value, 0)),
                 number_of(json_array_get(value, 1)));
    else
        return json_is_null(value) ? "not finite" : json_is_true(value) ? "yes" : "no";
    return out;
}

/* Widens the columns to fit a row's cells or keys, or with a stream prints them. */
static void lay_out_row(json_t *row, bool keys, int *widths, FILE *stream)
{
    size_t column = 0, count = MIN(json_object_size(row), MAX_COLUMNS);

    for (void *at = json_object_iter(row); column < count; at = json_object_iter_next(row, at)) {
        char buffer[VALUE_SIZE];
        const char *text =
            keys ? json_object_iter_key(at) : scalar_text(json_object_iter_value(at), buffer);
        int *width = &widths[column++];

        if (!stream)
            *width = MAX(*width, (int)strlen(text));
        else if (column < count)
            fprintf(stream, "%-*s  ", *width, text);
        else
            fprintf(stream, "%s\n", text);
    }
}

static void lay_out_table(const json_t *rows, int *widths, FILE *stream)
{
    lay_out_row(json_array_get(rows, 0), true, widths, stream);
    for (size_t i = 0; i < json_array_size(rows); i++)
        lay_out_row(json_array_get(rows, i), false, widths, stream);
}

static bool is_table(const json_t *value)
{
    return json_is_array(value) &&
           (!json_array_size(value) || json_is_object(json_array_get(value, 0)));
}

void report_print(json_t *report, FILE *stream)
{
    for (void *at = json_object_iter(report); at; at = json_object_iter_next(report, at)) {
        const char *key = json_object_iter_key(at);
        const json_t *value = json_object_iter_value(at);
        int widths[MAX_COLUMNS] = { 0 };
        char buffer[VALUE_SIZE];

        if (!is_table(value)) {
            fprintf(stream, "%-*s %s\n", KEY_WIDTH, key, scalar_text(value, buffer));
            continue;
        }
        if (json_object_size(report) > 1)
            fprintf(stream, "\n%s:\n", key);
        lay_out_table(value, widths, NULL);
        lay_out_table(value, widths, stream);
    }
}
