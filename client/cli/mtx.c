/* A banner, a size line, and one entry a line. The reader is lenient about layout and strict about
 * meaning: every word of a line is read whole, or the file is refused with the line's number. */
#include "client/cli/mtx.h"

#include "client/cli/numbers.h"
#include "proto/names.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define BANNER "MatrixMarket"
#define LONGEST_WORD_SHOWN 40

/* Each word of the banner, with what it implies. */
static const struct name index_counts[] = { { 2, "matrix" }, { 1, "vector" }, { 0 } };
static const struct name layouts[] = { { GPULA_COO, "coordinate" },
                                       { GPULA_COL_MAJOR, "array" },
                                       { 0 } };
static const struct name number_counts[] = {
    { 1, "real" },
    { 1, "double" },
    { 1, "integer" },
    { 1, "unsigned-integer" },
    { 2, "complex" },
    { 0, "pattern" },
    { 0 },
};
static const struct name symmetries[] = {
    { GPULA_GENERAL, "general" },
    { GPULA_SYMMETRIC, "symmetric" },
    { GPULA_HERMITIAN, "hermitian" },
    { GPULA_SKEW_SYMMETRIC, "skew-symmetric" },
    { 0 },
};

struct reader {
    const char *at, *end;
    int64_t line;
    struct error *error;

    int indices, numbers; /* in an entry of a coordinate file */
    int layout, symmetry;
    int64_t rows, cols, entries;
    int64_t line_below, line_above; /* the last with an entry on that side of the diagonal */
};

/* ---- Words and lines ---- */

/* The length of the blank at a place, or 0. Text copied from a web page has no-break spaces. */
static int blank_length(const struct reader *r, const char *at)
{
    if (at < r->end && (*at == ' ' || *at == '\t'))
        return 1;
    return r->end - at >= 2 && !memcmp(at, NO_BREAK_SPACE, 2) ? 2 : 0;
}

static bool is_line_end(const struct reader *r, const char *at)
{
    return at == r->end || *at == '\n' || *at == '\r';
}

static bool is_word_end(const struct reader *r, const char *at)
{
    return is_line_end(r, at) || blank_length(r, at);
}

static void skip_blanks(struct reader *r)
{
    for (int length; (length = blank_length(r, r->at));)
        r->at += length;
}

/* Moves to the next word, past blank lines and perhaps comments. False at the end of the file. */
static bool skip_space(struct reader *r, bool comments)
{
    for (skip_blanks(r); r->at < r->end; skip_blanks(r)) {
        if (comments && *r->at == '%') {
            while (!is_line_end(r, r->at))
                r->at++;
        } else if (is_line_end(r, r->at)) {
            r->at += r->end - r->at > 1 && !memcmp(r->at, "\r\n", 2) ? 2 : 1;
            r->line += r->at < r->end;
        } else {
            return true;
        }
    }
    return false;
}

static int word_length(const struct reader *r)
{
    int length = 0;

    while (length < LONGEST_WORD_SHOWN && !is_word_end(r, r->at + length))
        length++;
    return length;
}

static bool take_word(struct reader *r, const char *word)
{
    size_t length = strlen(word);

    skip_blanks(r);
    if ((size_t)word_length(r) != length || strncasecmp(r->at, word, length) != 0)
        return false;
    r->at += length;
    return true;
}

__attribute__((format(printf, 2, 3))) static int refuse(struct reader *r, const char *format, ...)
{
    char cause[GPULA_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return error_set(r->error, GPULA_EINVAL, "line %" PRId64 ": %s", r->line, cause);
}

static int expected(struct reader *r, const char *what)
{
    if (is_line_end(r, r->at))
        return refuse(r, "expected %s, but the %s ends", what, r->at == r->end ? "file" : "line");
    return refuse(r, "expected %s, but found '%.*s'", what, word_length(r), r->at);
}

/* Takes the word that a parser has read up to `stop`, if that was all of it. */
static int take_parsed(struct reader *r, const char *stop, const char *what)
{
    if (!stop || !is_word_end(r, stop))
        return expected(r, what);
    r->at = stop;
    return 0;
}

static int read_count(struct reader *r, const char *what, int64_t *count)
{
    skip_blanks(r);
    return take_parsed(r, count_parse(r->at, r->end, count), what);
}

static int read_choice(struct reader *r, const struct name *choices, int *value)
{
    char list[GPULA_MESSAGE_SIZE] = "one of ";

    for (const struct name *choice = choices; choice->text; choice++)
        if (take_word(r, choice->text)) {
            *value = choice->value;
            return 0;
        }
    names_join(choices, list + strlen(list), sizeof list - strlen(list));
    return expected(r, list);
}

static int finish_line(struct reader *r)
{
    skip_blanks(r);
    return is_line_end(r, r->at) || *r->at == '%' ? 0 : expected(r, "the end of the line");
}

/* ---- The header ---- */

static bool reader_start(struct reader *r, const struct source *source)
{
    *r = (struct reader){ source->bytes, source->bytes + source->size, .line = 1, .cols = 1 };
    if (source->size >= 3 && !memcmp(r->at, BYTE_ORDER_MARK, 3))
        r->at += 3;
    skip_space(r, false);
    while (r->at < r->end && *r->at == '%')
        r->at++;
    return take_word(r, BANNER);
}

bool mtx_recognise(const struct source *source)
{
    struct reader r;

    return reader_start(&r, source);
}

static int read_banner(struct reader *r)
{
    if (read_choice(r, index_counts, &r->indices) || read_choice(r, layouts, &r->layout) ||
        read_choice(r, number_counts, &r->numbers) || read_choice(r, symmetries, &r->symmetry))
        return GPULA_EINVAL;
    if (r->layout != GPULA_COO && !r->numbers)
        return refuse(r, "an array cannot be a pattern");
    if (r->symmetry == GPULA_HERMITIAN && r->numbers != 2)
        r->symmetry = GPULA_SYMMETRIC;
    return finish_line(r);
}

static int64_t array_entries(const struct reader *r)
{
    if (r->symmetry == GPULA_GENERAL)
        return r->rows * r->cols;
    return r->rows * (r->rows + (r->symmetry == GPULA_SKEW_SYMMETRIC ? -1 : 1)) / 2;
}

static int read_sizes(struct reader *r)
{
    bool sparse = r->layout == GPULA_COO;
    int64_t most;

    skip_space(r, true);
    if (read_count(r, "the number of rows", &r->rows) ||
        (r->indices == 2 && read_count(r, "the number of columns", &r->cols)) ||
        (sparse && read_count(r, "the number of entries", &r->entries)) || finish_line(r))
        return GPULA_EINVAL;
    if ((most = MAX(MAX(r->rows, r->cols), r->entries)) > ARRAY_MAX_DIMENSION)
        return refuse(r, "a size of %" PRId64 " is over the limit of %" PRId64, most,
                      ARRAY_MAX_DIMENSION);
    if (r->symmetry != GPULA_GENERAL && r->rows != r->cols)
        return refuse(r, "a %" PRId64 " x %" PRId64 " matrix cannot be %s", r->rows, r->cols,
                      name_of(symmetries, r->symmetry));
    if (!sparse)
        r->entries = array_entries(r);
    return 0;
}

/* ---- The entries ---- */

static int read_index(struct reader *r, const char *what, int64_t limit, int64_t *index)
{
    if (read_count(r, what, index))
        return GPULA_EINVAL;
    if (*index < 1 || *index > limit)
        return refuse(r, "expected %s from 1 to %" PRId64 ", but found %" PRId64, what, limit,
                      *index);
    --*index;
    return 0;
}

static int read_value(struct reader *r, double complex *value)
{
    double parts[2] = { 1, 0 };

    for (int i = 0; i < r->numbers; i++) {
        skip_blanks(r);
        if (take_parsed(r, real_parse(r->at, r->end, &parts[i]),
                        i ? "an imaginary part" : "a number that fits f64"))
            return GPULA_EINVAL;
    }
    memcpy(value, parts, sizeof parts);
    return finish_line(r);
}

static int check_symmetry(struct reader *r, const struct entry *e)
{
    if (e->row != e->col)
        *(e->row > e->col ? &r->line_below : &r->line_above) = r->line;
    else if (r->symmetry == GPULA_SKEW_SYMMETRIC && e->value != 0)
        return refuse(r, "the diagonal of a skew-symmetric matrix must be zero");
    else if (r->symmetry == GPULA_HERMITIAN && cimag(e->value) != 0)
        return refuse(r, "the diagonal of a hermitian matrix must be real");
    if (r->line_below && r->line_above)
        return refuse(r,
                      "this entry and that of line %" PRId64 " are in opposite triangles, but a %s "
                      "file holds only one; if it lists every entry, call it general",
                      MIN(r->line_below, r->line_above), name_of(symmetries, r->symmetry));
    return 0;
}

/* An array runs down each column; one with a symmetry starts each at or under the diagonal. */
static void advance_in_array(const struct reader *r, struct entry *e)
{
    if (e->seen && ++e->row < r->rows)
        return;
    e->col += e->seen > 0;
    e->row = r->symmetry == GPULA_GENERAL ? 0 : e->col + (r->symmetry == GPULA_SKEW_SYMMETRIC);
}

static int read_entry(struct reader *r, struct entry *e)
{
    if (!skip_space(r, true))
        return refuse(r, "the file ends after %" PRId64 " of its %" PRId64 " entries", e->seen,
                      r->entries);
    if (r->layout != GPULA_COO)
        advance_in_array(r, e);
    else if (read_index(r, "a row", r->rows, &e->row) ||
             (r->indices == 2 && read_index(r, "a column", r->cols, &e->col)))
        return GPULA_EINVAL;
    if (read_value(r, &e->value))
        return GPULA_EINVAL;
    return r->symmetry == GPULA_GENERAL ? 0 : check_symmetry(r, e);
}

static void store_entry(const struct reader *r, const struct entry *e, gpula_array *a)
{
    if (r->layout == GPULA_COO) {
        ((int32_t *)a->row_index)[e->seen] = (int32_t)e->row;
        ((int32_t *)a->col_index)[e->seen] = (int32_t)e->col;
        value_set(a, e->seen, e->value);
        return;
    }
    if (r->symmetry != GPULA_GENERAL)
        value_set(a, dense_index(a, 0, e->col, e->row), value_mirror(r->symmetry, e->value));
    value_set(a, dense_index(a, 0, e->row, e->col), e->value);
}

/* With no array, this only checks. */
static int read_entries(struct reader *r, gpula_array *a)
{
    for (struct entry e = { 0 }; e.seen < r->entries; e.seen++) {
        if (read_entry(r, &e))
            return GPULA_EINVAL;
        if (a)
            store_entry(r, &e, a);
    }
    if (skip_space(r, true))
        return refuse(r, "there is more than the %" PRId64 " entries declared", r->entries);
    return 0;
}

/* Each word takes at least a character and a separator. */
static bool entries_can_fit(const struct reader *r)
{
    int words = r->numbers + (r->layout == GPULA_COO ? r->indices : 0);

    return r->entries <= (r->end - r->at) / (2 * MAX(words, 1));
}

int mtx_read(struct source *source, struct matrix *m, struct error *error)
{
    struct reader r;
    gpula_array shape;

    reader_start(&r, source);
    r.error = error;
    if (read_banner(&r) || read_sizes(&r))
        return error->status;
    if (!entries_can_fit(&r))
        return read_entries(&r, NULL); /* finds the line at fault, with nothing allocated */
    shape = gpula_matrix(r.numbers == 2 ? GPULA_C128 : GPULA_F64, r.layout, r.rows, r.cols, NULL);
    if (r.layout == GPULA_COO) {
        shape.entries = r.entries;
        shape.symmetry = r.symmetry;
    }
    if (matrix_init(m, shape, SIZE_MAX, error))
        return error->status;
    m->dimensions = r.indices;
    return read_entries(&r, &m->array);
}

/* ---- Writing ---- */

static void write_header(const gpula_array *a, struct sink *sink)
{
    const char *field = type_is_complex(a->type)   ? "complex"
                        : type_is_integer(a->type) ? "integer"
                                                   : "real";
    char text[256];
    int length = snprintf(text, sizeof text, "%%%%" BANNER " matrix %s %s %s\n%" PRId64 " %" PRId64,
                          array_is_sparse(a) ? "coordinate" : "array", field,
                          name_of(symmetries, a->symmetry), a->rows, a->cols);

    if (array_is_sparse(a))
        length += snprintf(text + length, sizeof text - length, " %" PRId64, a->entries);
    text[length++] = '\n';
    sink_write(sink, text, length);
}

/* Single precision is written as the equal double, which is what any reader makes of the text. */
void mtx_write(const struct matrix *m, struct sink *sink)
{
    const gpula_array *a = &m->array;

    write_header(a, sink);
    for (struct entry e = { 0 }; !sink->failure && entry_next(a, &e);) {
        bool mirror = a->symmetry != GPULA_GENERAL && e.row < e.col; /* into the lower triangle */
        double complex value = mirror ? value_mirror(a->symmetry, e.value) : e.value;
        char line[4 * NUMBER_SIZE], *at = line;

        if (array_is_sparse(a)) {
            at = stpcpy(count_write(at, (mirror ? e.col : e.row) + 1), " ");
            at = stpcpy(count_write(at, (mirror ? e.row : e.col) + 1), " ");
        }
        at = real_write(at, creal(value), false);
        if (type_is_complex(a->type))
            at = real_write(stpcpy(at, " "), cimag(value), false);
        *at++ = '\n';
        sink_write(sink, line, (size_t)(at - line));
    }
}
