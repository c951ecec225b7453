/* A banner, a size line, and one entry a line. The reader is lenient about layout and strict about
 * meaning: every word of a line is read whole, or the file is refused with the line's number. */
#include "client/cli/mtx.h"

#include "client/cli/cursor.h"
#include "client/cli/numbers.h"
#include "proto/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <sys/mman.h>

#define BANNER "MatrixMarket"
#ifndef BLOCK_SIZE /* the fuzzer's inputs are small */
#define BLOCK_SIZE (256 * KIB)
#endif
#define ROUND 96 /* blocks: all of the file that is in memory at once */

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
    struct cursor text;

    int indices, numbers; /* in an entry of a coordinate file */
    int layout, symmetry;
    int64_t rows, cols, entries;
    int64_t line_below, line_above; /* the last with an entry on that side of the diagonal */
};

/* ---- Words and lines ---- */

static inline bool is_word_end(const struct reader *r, const char *at)
{
    return blank_length(at, r->text.end) || is_line_end(&r->text, at);
}

static inline void skip_blanks(struct reader *r)
{
    r->text.at = past_blanks(r->text.at, r->text.end);
}

/* Moves to the next word, past blank lines and perhaps comments. False at the end of the file. */
static inline bool skip_space(struct reader *r, bool comments)
{
    for (skip_blanks(r); r->text.at < r->text.end; skip_blanks(r)) {
        if (comments && *r->text.at == '%') {
            while (!is_line_end(&r->text, r->text.at))
                r->text.at++;
        } else if (is_line_end(&r->text, r->text.at)) {
            cursor_next_line(&r->text);
        } else {
            return true;
        }
    }
    return false;
}

static int word_length(const struct reader *r)
{
    int length = 0;

    while (length < LONGEST_WORD_SHOWN && !is_word_end(r, r->text.at + length))
        length++;
    return length;
}

static bool take_word(struct reader *r, const char *word)
{
    size_t length = strlen(word);

    skip_blanks(r);
    if ((size_t)word_length(r) != length || strncasecmp(r->text.at, word, length) != 0)
        return false;
    r->text.at += length;
    return true;
}

static int expected(struct reader *r, const char *what)
{
    if (is_line_end(&r->text, r->text.at))
        return cursor_refuse(&r->text, "expected %s, but the %s ends", what,
                             r->text.at == r->text.end ? "file" : "line");
    return cursor_refuse(&r->text, "expected %s, but found '%.*s'", what, word_length(r),
                         r->text.at);
}

/* Takes the word that a parser has read up to `stop`, if that was all of it. */
static inline int take_parsed(struct reader *r, const char *stop, const char *what)
{
    if (!stop || !is_word_end(r, stop))
        return expected(r, what);
    r->text.at = stop;
    return 0;
}

static inline int read_count(struct reader *r, const char *what, int64_t *count)
{
    skip_blanks(r);
    return take_parsed(r, count_parse(r->text.at, r->text.end, count), what);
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

static inline int finish_line(struct reader *r)
{
    skip_blanks(r);
    return is_line_end(&r->text, r->text.at) || *r->text.at == '%'
               ? 0
               : expected(r, "the end of the line");
}

/* ---- The header ---- */

static bool reader_start(struct reader *r, const struct source *source, struct error *error)
{
    *r = (struct reader){ cursor_start(source, error), .cols = 1 };
    skip_space(r, false);
    while (r->text.at < r->text.end && *r->text.at == '%')
        r->text.at++;
    return take_word(r, BANNER);
}

bool mtx_recognise(const struct source *source)
{
    struct reader r;

    return reader_start(&r, source, NULL);
}

static int read_banner(struct reader *r)
{
    if (read_choice(r, index_counts, &r->indices) || read_choice(r, layouts, &r->layout) ||
        read_choice(r, number_counts, &r->numbers) || read_choice(r, symmetries, &r->symmetry))
        return GPULA_EINVAL;
    if (r->layout != GPULA_COO && !r->numbers)
        return cursor_refuse(&r->text, "an array cannot be a pattern");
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
        return cursor_refuse(&r->text, "a size of %" PRId64 " is over the limit of %" PRId64, most,
                             ARRAY_MAX_DIMENSION);
    if (r->symmetry != GPULA_GENERAL && r->rows != r->cols)
        return cursor_refuse(&r->text, "a %" PRId64 " x %" PRId64 " matrix cannot be %s", r->rows,
                             r->cols, name_of(symmetries, r->symmetry));
    if (!sparse)
        r->entries = array_entries(r);
    return 0;
}

/* ---- The entries ---- */

static inline int read_index(struct reader *r, const char *what, int64_t limit, int64_t *index)
{
    if (read_count(r, what, index))
        return GPULA_EINVAL;
    if (*index < 1 || *index > limit)
        return cursor_refuse(&r->text, "expected %s from 1 to %" PRId64 ", but found %" PRId64,
                             what, limit, *index);
    --*index;
    return 0;
}

static int read_value(struct reader *r, double complex *value)
{
    double parts[2] = { 1, 0 };

    for (int i = 0; i < r->numbers; i++) {
        skip_blanks(r);
        if (take_parsed(r, real_parse(r->text.at, r->text.end, &parts[i]),
                        i ? "an imaginary part" : "a number that fits f64"))
            return GPULA_EINVAL;
    }
    memcpy(value, parts, sizeof parts);
    return finish_line(r);
}

static int check_symmetry(struct reader *r, const struct entry *e)
{
    if (e->row != e->col)
        *(e->row > e->col ? &r->line_below : &r->line_above) = r->text.line;
    else if (r->symmetry == GPULA_SKEW_SYMMETRIC && e->value != 0)
        return cursor_refuse(&r->text, "the diagonal of a skew-symmetric matrix must be zero");
    else if (r->symmetry == GPULA_HERMITIAN && cimag(e->value) != 0)
        return cursor_refuse(&r->text, "the diagonal of a hermitian matrix must be real");
    if (r->line_below && r->line_above)
        return cursor_refuse(&r->text,
                             "this entry and that of line %" PRId64
                             " are in opposite triangles, but a %s "
                             "file holds only one; if it lists every entry, call it general",
                             MIN(r->line_below, r->line_above), name_of(symmetries, r->symmetry));
    return 0;
}

/* An array runs down each column; one with a symmetry starts each at or under the diagonal. */
static int64_t top_row(const struct reader *r, int64_t col)
{
    return r->symmetry == GPULA_GENERAL ? 0 : col + (r->symmetry == GPULA_SKEW_SYMMETRIC);
}

static void advance_in_array(const struct reader *r, struct entry *e)
{
    if (e->seen && ++e->row < r->rows)
        return;
    e->col += e->seen > 0;
    e->row = top_row(r, e->col);
}

static int read_entry(struct reader *r, struct entry *e)
{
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
        entry_store(a, e->seen, e->row, e->col, e->value);
        return;
    }
    if (r->symmetry != GPULA_GENERAL)
        value_set(a, dense_index(a, 0, e->col, e->row), value_mirror(r->symmetry, e->value));
    value_set(a, dense_index(a, 0, e->row, e->col), e->value);
}

/* With no array, this only checks. */
static int read_entries(struct reader *r, struct source *source, gpula_array *a)
{
    for (struct entry e = { 0 }; e.seen < r->entries; e.seen++) {
        if (!skip_space(r, true))
            return cursor_refuse(&r->text,
                                 "the file ends after %" PRId64 " of its %" PRId64 " entries",
                                 e.seen, r->entries);
        if (read_entry(r, &e))
            return GPULA_EINVAL;
        if (a)
            store_entry(r, &e, a);
        source_passed(source, r->text.at, "reading");
    }
    if (skip_space(r, true))
        return cursor_refuse(&r->text, "there is more than the %" PRId64 " entries declared",
                             r->entries);
    return 0;
}

/* ---- The entries, on every core. Counting the lines of each block tells where its entries go. A
 * block cannot know its lines' numbers, so at any fault this leaves the refusal to read_entries.
 * ---- */

enum finding { FAULT = 1 << 0, BELOW = 1 << 1, ABOVE = 1 << 2 };

struct block {
    const char *start;
    int64_t first, count; /* entries */
};

/* Cuts at the ends of lines, and returns the number of blocks. The one after them only starts. */
static int cut_blocks(const char *at, const char *end, struct block *blocks)
{
    int count = 0;

    for (; (blocks[count].start = at) < end && count < ROUND; count++) {
        at += MIN((size_t)(end - at), BLOCK_SIZE);
        at = memchr(at, '\n', (size_t)(end - at)) ?: end;
    }
    return count;
}

/* Counts a strip at a time in vector registers, until some line might be blank or a comment. */
static int64_t count_entries(struct reader r, const struct block *block)
{
    enum { STRIP = 128 };
    const char *at = block[0].start, *end = block[1].start;
    int64_t count = 0;

    for (; end - at > STRIP; at += STRIP) {
        uint8_t lines = 0, doubtful = 0;

        for (int i = 0; i < STRIP; i++) {
            lines += at[i] == '\n';
            doubtful |= (at[i] == '\n') & ((signed char)at[i + 1] <= '%');
        }
        if (doubtful)
            break;
        count += lines;
    }
    for (r.text.end = end;
         (r.text.at = memchr(at, '\n', (size_t)(end - at))) && skip_space(&r, true); count++)
        at = r.text.at;
    return count;
}

/* Where an array's reader stands once it has seen so many entries. */
static struct entry place_in_array(const struct reader *r, int64_t seen)
{
    struct entry e = { .row = seen - 1, .seen = seen };

    if (r->layout == GPULA_COO || !seen)
        return (struct entry){ .seen = seen };
    if (r->symmetry == GPULA_GENERAL)
        return (struct entry){ .row = e.row % r->rows, .col = e.row / r->rows, .seen = seen };
    for (e.row += top_row(r, 0); e.row >= r->rows; e.col++)
        e.row += top_row(r, e.col + 1) - r->rows;
    return e;
}

static unsigned read_block(struct reader r, const struct block *block, gpula_array *a)
{
    struct entry e = place_in_array(&r, block->first);
    struct error unused;

    r.text = (struct cursor){ block[0].start, block[1].start, 1, &unused };
    for (; e.seen < block->first + block->count; e.seen++) {
        if (!skip_space(&r, true) || read_entry(&r, &e))
            return FAULT;
        store_entry(&r, &e, a);
    }
    return (skip_space(&r, true) ? FAULT : 0) | (r.line_below ? BELOW : 0) |
           (r.line_above ? ABOVE : 0);
}

/* Page faults would otherwise take a fifth of the time. */
static void prefer_huge_pages(gpula_array *a)
{
    for (int part = 0; part < array_parts(a); part++) {
        char *start = *array_pointer(a, part);
        size_t skip = -(uintptr_t)start % (2 * MIB), bytes = extent_bytes(array_extent(a, part));

        if (bytes > skip)
            madvise(start + skip, bytes - skip, MADV_HUGEPAGE);
    }
}

static bool read_in_blocks(const struct reader *r, struct source *source, gpula_array *a)
{
    struct block blocks[ROUND + 1];
    unsigned found = 0;
    int64_t seen = 0;

    if ((size_t)(r->text.end - r->text.at) < 4 * BLOCK_SIZE)
        return false;
    prefer_huge_pages(a);
    for (const char *at = r->text.at; at < r->text.end; source_passed(source, at, "reading")) {
        int count = cut_blocks(at, r->text.end, blocks);

#pragma omp parallel for schedule(dynamic)
        for (int i = 0; i < count; i++)
            blocks[i].count = count_entries(*r, &blocks[i]);
        for (int i = 0; i < count; seen += blocks[i++].count)
            blocks[i].first = seen;
        if (seen > r->entries)
            return false;
#pragma omp parallel for schedule(dynamic) reduction(| : found)
        for (int i = 0; i < count; i++)
            found |= read_block(*r, &blocks[i], a);
        if (found & FAULT || found == (BELOW | ABOVE))
            return false;
        at = blocks[count].start;
    }
    return seen == r->entries;
}

/* ---- The file ---- */

/* Each word takes at least a character and a separator. */
static bool entries_can_fit(const struct reader *r)
{
    int words = r->numbers + (r->layout == GPULA_COO ? r->indices : 0);

    return r->entries <= (r->text.end - r->text.at) / (2 * MAX(words, 1));
}

int mtx_read(struct source *source, const struct reading *how, struct matrix *m,
             struct error *error)
{
    struct reader r;
    gpula_array shape;

    (void)how;
    reader_start(&r, source, error);
    if (read_banner(&r) || read_sizes(&r))
        return error->status;
    if (!entries_can_fit(&r))
        return read_entries(&r, source, NULL); /* finds the line at fault, allocating nothing */
    shape = gpula_matrix(r.numbers == 2 ? GPULA_C128 : GPULA_F64, r.layout, r.rows, r.cols, NULL);
    if (r.layout == GPULA_COO) {
        shape.entries = r.entries;
        shape.symmetry = r.symmetry;
    }
    if (matrix_init(m, shape, SIZE_MAX, error))
        return error->status;
    m->dimensions = r.indices;
    return read_in_blocks(&r, source, &m->array) ? 0 : read_entries(&r, source, &m->array);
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
