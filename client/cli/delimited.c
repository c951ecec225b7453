/* Nothing in such a file says how to read it, so the first row of numbers settles the separator and
 * the width, and the first number that can be read in only one way settles the decimal mark. One
 * pass checks and counts, and a second stores. What could mean two things is refused. */
#include "client/cli/delimited.h"

#include "client/cli/cells.h"
#include "client/cli/numbers.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#define SHOWN(cell) (int)MIN(span_length((cell).text), LONGEST_WORD_SHOWN), (cell).text.at

/* What a line at the top is made of. The counts are of the cells after the first that is filled. */
struct outline {
    struct cursor start;
    char separator;
    struct cell first;
    int64_t indent; /* empty cells before that */
    int64_t cells, values, fractions, quoted;
    bool counts_up; /* is 0, 1, 2..., as pandas names columns that have no names */
};

struct table {
    struct source *source;
    const struct reading *how;
    struct cursor text;

    char separator;
    enum decimal_mark decimal;
    int64_t indent, first_line;
    bool labelled; /* the first cell of a row is its name */
    int64_t rows, cols;
    bool is_complex;

    struct cell doubtful; /* the first that depends on a decimal mark not yet known */
    int64_t doubtful_line;
};

/* ---- Titles and headings ---- */

static bool is_count(const struct cell *cell, int64_t wanted)
{
    int64_t count = 0;

    return count_parse(cell->text.at, cell->text.end, &count) == cell->text.end && count == wanted;
}

static struct outline outline_take(struct cursor *c, enum decimal_mark decimal)
{
    struct outline o = { .start = *c };
    struct span line = line_take(c);
    struct cell cell;

    cursor_next_line(c);
    o.separator = line_separator(line, decimal);
    while (cell_next(&line, o.separator, &o.first) && !span_length(o.first.text))
        o.indent++;
    o.counts_up = o.first.text.at && is_count(&o.first, 0);
    while (cell_next(&line, o.separator, &cell)) {
        o.counts_up &= is_count(&cell, ++o.cells);
        o.values += cell_is_value(&cell);
        o.fractions += span_has(cell.text, '.');
        o.quoted += cell.quoted;
    }
    return o;
}

static bool is_blank(const struct outline *o)
{
    return !span_length(o->first.text);
}

/* A heading leaves a gap over the names of rows, or in R's tables has no cell for them. */
static bool is_labelled(const struct outline *row, const struct outline *above)
{
    if (is_blank(above) || row->indent || row->cells != above->cells + 1)
        return false;
    return row->values && (above->indent == 1 || (row->first.quoted && !row->quoted));
}

/* Read as a table, the triplets of a sparse matrix would be three dense columns. */
static int check_not_triplets(const struct cursor *start, const char *end)
{
    static const char *const signs[] = { "MatrixMarket", "matrix coordinate", "type: sparse" };

    for (size_t i = 0; i < ARRAY_LEN(signs); i++)
        if (memmem(start->at, (size_t)(end - start->at), signs[i], strlen(signs[i])))
            return cursor_refuse(start,
                                 "'%s' suggests a sparse format, but the first line is not "
                                 "a %%%%MatrixMarket banner",
                                 signs[i]);
    return 0;
}

static int not_a_number(const struct cursor *c, const struct cell *cell, const char *advice)
{
    return cursor_refuse(c, "expected a number, but found '%.*s'%s", SHOWN(*cell), advice);
}

static bool is_numbered_heading(const struct outline *o)
{
    return o->counts_up && o->indent == 1;
}

/* Above a single column, "about 1.5" is a spoilt row, and "Case 3" a title. */
static bool has_shape_of(const struct outline *o, const struct outline *row)
{
    return o->cells == row->cells || (!row->cells && o->cells == 1 && o->fractions);
}

/* Passes over the lines above the first row. One of them that is all values but for its first cell
 * is a title only if it has not the shape of a row. */
static int find_first_row(struct table *t, struct outline *row)
{
    struct outline above = { 0 }, suspect = { 0 };
    bool found = false;

    while (t->text.line <= t->how->skip_lines && t->text.at < t->text.end)
        outline_take(&t->text, t->decimal);
    while (!found && t->text.at < t->text.end) {
        *row = outline_take(&t->text, t->decimal);
        if (t->how->skip_lines < 0 && check_not_triplets(&row->start, t->text.at))
            return GPULA_EINVAL;
        if (is_blank(row))
            continue;
        t->labelled = is_labelled(row, &above);
        if (is_numbered_heading(&above) && !t->labelled)
            *row = above;
        found = t->labelled || t->how->skip_lines >= 0 || is_numbered_heading(&above) ||
                (cell_is_value(&row->first) && !is_numbered_heading(row));
        if (!found && row->cells && row->values == row->cells && !is_numbered_heading(row) &&
            (is_blank(&suspect) || suspect.cells != row->cells))
            suspect = *row;
        if (!found && row->cells && !row->values) /* a heading, so all above it is title */
            suspect = (struct outline){ 0 };
        above = *row;
    }
    if (!is_blank(&suspect) && (!found || has_shape_of(&suspect, row)))
        return not_a_number(&suspect.start, &suspect.first,
                            "; remove labels, or pass over titles with --skip-lines");
    return found ? 0 : error_set(t->text.error, GPULA_EINVAL, "it is text with no row of numbers");
}

/* Without its index, pandas saves a square matrix under a line that looks like one more row. */
static int check_not_heading(const struct table *t, const struct outline *row)
{
    struct cursor c = row->start;
    struct outline next;

    if (!row->counts_up || t->how->skip_lines >= 0 || t->rows != t->cols + 1 || t->cols < 2)
        return 0;
    outline_take(&c, t->decimal);
    next = outline_take(&c, t->decimal);
    if (next.fractions < next.cells)
        return 0;
    return cursor_refuse(
        &row->start, "0, 1... may be a heading or a row; give --skip-lines %" PRId64 " or %" PRId64,
        row->start.line, row->start.line - 1);
}

/* ---- Numbers ---- */

static int two_meanings(const struct cursor *c, const struct cell *cell)
{
    return cursor_refuse(c, "'%.*s' can be read in two ways; give --decimal point or comma",
                         SHOWN(*cell));
}

/* A comma that is no separator here may be one in a file of one column. A separator with 05 or 000
 * after it may be part of a number. */
static bool comma_is_doubtful(const struct table *t, const struct cell *cell, int64_t col)
{
    const char *at = cell->text.at;

    if (t->how->decimal || cell->quoted)
        return false;
    if (t->separator != ',')
        return t->cols == 1 && t->separator == BLANKS && span_has(cell->text, ',');
    return col && span_length(cell->text) > 1 && at[-1] == ',' && at[0] == '0' &&
           isdigit((unsigned char)at[1]);
}

static bool read_number(struct table *t, const struct cell *cell, double complex *value)
{
    double complex other;
    bool by_point, by_comma;

    if (t->decimal)
        return cell_number(cell, t->decimal, value, &t->is_complex);
    by_point = cell_number(cell, DECIMAL_POINT, value, &t->is_complex);
    if (!span_has(cell->text, '.') && !span_has(cell->text, ','))
        return by_point;
    by_comma = cell_number(cell, DECIMAL_COMMA, &other, &t->is_complex);
    if (by_point != by_comma) {
        t->decimal = by_point ? DECIMAL_POINT : DECIMAL_COMMA;
    } else if (by_point && !t->doubtful_line &&
               (t->separator == ';' || span_has(cell->text, ','))) {
        t->doubtful = *cell;
        t->doubtful_line = t->text.line;
    }
    return by_point || by_comma;
}

/* ---- Rows ---- */

static int read_cell(struct table *t, const struct cell *cell, int64_t col, double complex *value)
{
    if (!span_length(cell->text))
        return cursor_refuse(&t->text, "column %" PRId64 " is empty; write 0 or nan there",
                             col + 1);
    if (comma_is_doubtful(t, cell, col))
        return two_meanings(
            &t->text, &(struct cell){ .text = { cell->text.at - (col ? 2 : 0), cell->text.end } });
    if (read_number(t, cell, value))
        return 0;
    if (t->decimal && cell_number(cell, t->decimal == DECIMAL_POINT ? DECIMAL_COMMA : DECIMAL_POINT,
                                  value, &t->is_complex))
        return not_a_number(&t->text, cell,
                            t->decimal == DECIMAL_POINT ? "; the decimal mark so far is a point"
                                                        : "; the decimal mark so far is a comma");
    return not_a_number(&t->text, cell,
                        t->rows ? "" : "; if this is a title, pass over it with --skip-lines");
}

static int read_row(struct table *t, struct span line, gpula_array *a)
{
    char separator = t->separator;
    struct cell cell;
    int64_t col = 0;

    if (separator == '\t' && t->cols > 1 && !span_has(line, '\t'))
        separator = BLANKS;
    for (int64_t i = 0; i < t->indent + t->labelled && cell_next(&line, separator, &cell); i++)
        if (!t->labelled && span_length(cell.text))
            return cursor_refuse(&t->text,
                                 "column %" PRId64 " is filled here, but empty in line %" PRId64,
                                 i + 1, t->first_line);
    for (double complex value = 0; cell_next(&line, separator, &cell); col++) {
        if (read_cell(t, &cell, col, &value))
            return GPULA_EINVAL;
        if (a && col < a->cols && t->rows < a->rows)
            value_set(a, t->rows * a->cols + col, value);
    }
    if (col == t->cols)
        return 0;
    return cursor_refuse(
        &t->text, "there are %" PRId64 " numbers, but line %" PRId64 " has %" PRId64 "%s", col,
        t->first_line, t->cols,
        separator == ',' && col <= 2 && t->cols <= 2 ? "; for decimal commas, give --decimal comma"
                                                     : "");
}

/* With no array, this only checks. */
static int read_rows(struct table *t, struct cursor start, gpula_array *a)
{
    t->text = start;
    for (t->rows = 0; t->text.at < t->text.end; cursor_next_line(&t->text)) {
        struct span line = line_take(&t->text);

        if (past_blanks(line.at, line.end) == line.end)
            continue;
        if (read_row(t, line, a))
            return GPULA_EINVAL;
        t->rows++;
        source_passed(t->source, t->text.at, a ? "reading" : "checking");
    }
    return 0;
}

bool delimited_recognise(const struct source *source)
{
    return !memchr(source->bytes, '\0', MIN(source->size, 4 * KIB));
}

int delimited_read(struct source *source, const struct reading *how, struct matrix *m,
                   struct error *error)
{
    struct table t = { source, how, cursor_start(source, error), .decimal = how->decimal };
    struct outline row = { 0 };

    if (find_first_row(&t, &row))
        return error->status;
    t.separator = row.separator;
    t.indent = row.indent;
    t.first_line = row.start.line;
    t.cols = row.cells + !t.labelled;
    if (read_rows(&t, row.start, NULL) || check_not_heading(&t, &row))
        return error->status;
    t.text.line = t.doubtful_line;
    if (!t.decimal && t.doubtful_line)
        return two_meanings(&t.text, &t.doubtful);
    if (matrix_init(m,
                    gpula_matrix(t.is_complex ? GPULA_C128 : GPULA_F64,
                                 t.cols == 1 ? GPULA_COL_MAJOR : GPULA_ROW_MAJOR, t.rows, t.cols,
                                 NULL),
                    SIZE_MAX, error))
        return error->status;
    m->dimensions = t.cols == 1 ? 1 : 2;
    return read_rows(&t, row.start, &m->array);
}

/* ---- Writing ---- */

static void write_rows(const gpula_array *a, char separator, struct sink *sink)
{
    for (int64_t row = 0; row < a->rows && !sink->failure; row++)
        for (int64_t col = 0; col < a->cols; col++) {
            double complex value = value_get(a, dense_index(a, 0, row, col));
            char text[2 * NUMBER_SIZE + 2], *at = real_write(text, creal(value), false);

            if (type_is_complex(a->type)) {
                at = stpcpy(at, signbit(cimag(value)) ? "" : "+");
                at = stpcpy(real_write(at, cimag(value), false), "j");
            }
            *at++ = (char)(col + 1 < a->cols ? separator : '\n');
            sink_write(sink, text, (size_t)(at - text));
        }
}

void csv_write(const struct matrix *m, struct sink *sink)
{
    write_rows(&m->array, ',', sink);
}

void tsv_write(const struct matrix *m, struct sink *sink)
{
    write_rows(&m->array, '\t', sink);
}

void txt_write(const struct matrix *m, struct sink *sink)
{
    write_rows(&m->array, ' ', sink);
}
