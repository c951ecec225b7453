/* The values of a result that has no file to go to. */
#include "client/cli/numbers.h"
#include "client/cli/report.h"

#include <inttypes.h>
#include <math.h>

#define EDGE_ROWS 10 /* kept at each end of an abridged matrix */
#define EDGE_COLS 3

static json_t *row_values(const gpula_array *a, int64_t member, int64_t row)
{
    json_t *list = json_array();

    for (int64_t col = 0; col < a->cols; col++)
        json_array_append_new(
            list, report_value(a->type, value_get(a, dense_index(a, member, row, col))));
    return list;
}

static json_t *member_values(const struct matrix *m, int64_t member)
{
    const gpula_array *a = &m->array;
    json_t *list = json_array();

    for (int64_t row = 0; row < a->rows; row++)
        json_array_append_new(list, m->dimensions < 2 ? report_value(a->type, value_get(a, row))
                                                      : row_values(a, member, row));
    return list;
}

void values_add(json_t *report, const struct matrix *m)
{
    const gpula_array *a = &m->array;
    json_t *list = array_is_sparse(a) || m->dimensions == 3 ? json_array() : member_values(m, 0);

    for (struct entry e = { 0 }; array_is_sparse(a) && entry_next(a, &e);)
        json_array_append_new(list, json_pack("[IIo]", (json_int_t)e.row, (json_int_t)e.col,
                                              report_value(a->type, e.value)));
    for (int64_t member = 0; m->dimensions == 3 && member < MAX(a->batch, 1); member++)
        json_array_append_new(list, member_values(m, member));
    json_object_set_new(report, array_is_sparse(a) ? "triplets" : "values", list);
}

static const char *value_text(char *out, gpula_type type, double complex value, bool abridged)
{
    bool single = !type_is_double(type) && !type_is_integer(type);
    char *at = out;

    for (int part = 0; part <= type_is_complex(type); part++) {
        double number = part ? cimag(value) : creal(value);

        at = stpcpy(at, part && !signbit(number) ? "+" : "");
        at = abridged ? at + snprintf(at, NUMBER_SIZE, "%.6g", number)
                      : real_write(at, number, single);
    }
    stpcpy(at, type_is_complex(type) ? "j" : "");
    return out;
}

/* Having come to the middle of a long range, moves *index to the end of it. */
static bool skip_middle(int64_t *index, int64_t count, int64_t edge)
{
    if (*index != edge || count <= 2 * edge + 1)
        return false;
    *index = count - edge - 1;
    return true;
}

static void print_row(const gpula_array *a, int64_t line, bool abridged, FILE *stream)
{
    int width = !abridged ? 0 : type_is_complex(a->type) ? 24 : 12;
    char text[VALUE_SIZE];

    for (int64_t col = 0; col < a->cols; col++) {
        double complex value = value_get(a, dense_index(a, line / a->rows, line % a->rows, col));

        if (abridged && skip_middle(&col, a->cols, EDGE_COLS))
            fputs(" ...", stream);
        else
            fprintf(stream, "%s%*s", col ? " " : "", width,
                    value_text(text, a->type, value, abridged));
    }
    fputc('\n', stream);
}

static void print_dense(const gpula_array *a, bool abridged, FILE *stream)
{
    int64_t lines = a->rows * MAX(a->batch, 1);

    for (int64_t line = 0; line < lines; line++) {
        if (abridged && skip_middle(&line, lines, EDGE_ROWS)) {
            fputs("...\n", stream);
            continue;
        }
        if (line && line % a->rows == 0)
            fputc('\n', stream);
        print_row(a, line, abridged, stream);
    }
}

static void print_sparse(const gpula_array *a, bool abridged, FILE *stream)
{
    char text[VALUE_SIZE];

    for (struct entry e = { 0 }; entry_next(a, &e);) {
        fprintf(stream, "%" PRId64 " %" PRId64 " %s\n", e.row, e.col,
                value_text(text, a->type, e.value, abridged));
        if (abridged && skip_middle(&e.seen, a->entries, EDGE_ROWS)) {
            fputs("...\n", stream);
            e.seen++;
        }
    }
}

void values_print(const struct matrix *m, bool for_reading, FILE *stream)
{
    const gpula_array *a = &m->array;
    bool abridged = for_reading && value_count(a) > 1;

    (array_is_sparse(a) ? print_sparse : print_dense)(a, abridged, stream);
}
