/* A banner, a size line, and one entry a line. The reader is lenient about layout and strict about
 * meaning: every word of a line is read whole, or the file is refused with the line's number. */
#include "client/cli/mtx.h"

#include "client/cli/cursor.h"
#include "client/cli/numbers.h"
#include "proto/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#define BANNER "MatrixMarket"
#ifndef BLOCK_SIZE /* the fuzzer's inputs are small */
#define BLOCK_SIZE (256 * KIB) /* of text: it and its entries fit a core's own cache */
#endif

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
    return is_line_end(&r->text, at) || blank_length(at, r->text.end);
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
static void advance_in_array(const struct reader *r, struct entry *e)
{
    if (e->seen && ++e->row < r->rows)
        return;
    e->col += e->seen > 0;
    e->row = r->symmetry == GPULA_GENERAL ? 0 : e->col + (r->symmetry == GPULA_SKEW_SYMMETRIC);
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

/* ---- The entries, on every core. A thread reads a block of lines into an array of its own, and
 * then waits its turn to learn where they belong. It cannot know a line's number, so at any fault
 * this gives up, and leaves the refusal to read_entries. ---- */

struct tally {
    int64_t entries;
    bool below, above, failed;
};

/* Where the first line of a block starts, or NULL if lines are too long for blocks. */
static const char *block_start(const struct cursor *text, size_t block)
{
    size_t size = (size_t)(text->end - text->at), offset = MIN(block * BLOCK_SIZE, size);
    size_t reach = MIN(size - offset, BLOCK_SIZE);
    const char *newline = memchr(text->at + offset, '\n', reach);

    return newline ? newline : offset + reach == size ? text->end : NULL;
}

static struct tally read_block(struct reader r, size_t block, gpula_array *part)
{
    const char *start = block ? block_start(&r.text, block) : r.text.at;
    struct error unused;
    struct entry e = { 0 };

    r.text = (struct cursor){ start, block_start(&r.text, block + 1), 1, &unused };
    if (!r.text.at || !r.text.end || !part->values)
        return (struct tally){ .failed = true };
    for (; skip_space(&r, true); e.seen++) {
        if (read_entry(&r, &e))
            return (struct tally){ .failed = true };
        if (r.layout == GPULA_COO)
            entry_store(part, e.seen, e.row, e.col, e.value);
        else
            value_set(part, e.seen, e.value);
    }
    return (struct tally){ e.seen, r.line_below, r.line_above, false };
}

/* Returns the place of the block's first entry, or -1 if the file is at fault. */
static int64_t tally_add(struct tally *all, struct tally block, int64_t most)
{
    all->entries += block.entries;
    all->below |= block.below;
    all->above |= block.above;
    if (!all->failed && !block.failed && all->entries <= most && !(all->below && all->above))
        return all->entries - block.entries;
    __atomic_store_n(&all->failed, true, __ATOMIC_RELAXED);
    return -1;
}

static void copy_entries(gpula_array *to, int64_t at, gpula_array *from, int64_t count)
{
    for (int part = 0; part < array_parts(to); part++) {
        size_t size = part == PART_VALUES ? type_size(to->type) : sizeof(int32_t);

        memcpy((char *)*array_pointer(to, part) + at * size, *array_pointer(from, part),
               count * size);
    }
}

static bool read_in_blocks(const struct reader *r, struct source *source, gpula_array *a)
{
    size_t blocks = (size_t)(r->text.end - r->text.at) / BLOCK_SIZE + 1;
    struct tally all = { 0 };

    if (blocks < 4 || (r->layout != GPULA_COO && r->symmetry != GPULA_GENERAL))
        return false;
#pragma omp parallel
    {
        /* A block has under twice its size in text, and an entry takes at least two bytes. */
        int64_t room = BLOCK_SIZE + 1;
        struct matrix part;
        struct error unused;

        matrix_init(&part, gpula_sparse(a->type, GPULA_COO, 1, 1, room, NULL, NULL, NULL), SIZE_MAX,
                    &unused);
#pragma omp for ordered schedule(dynamic)
        for (size_t block = 0; block < blocks; block++) {
            struct tally tally = { .failed = __atomic_load_n(&all.failed, __ATOMIC_RELAXED) };
            int64_t at;

            if (!tally.failed)
                tally = read_block(*r, block, &part.array);
#pragma omp ordered
            if ((at = tally_add(&all, tally, r->entries)) >= 0)
                source_passed(source, r->text.at + block * BLOCK_SIZE, "reading");
            if (at >= 0)
                copy_entries(a, at, &part.array, tally.entries);
        }
        matrix_fini(&part);
    }
    return !all.failed && all.entries == r->entries;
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
