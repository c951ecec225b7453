#include "client/cli/cells.h"

#include "client/cli/numbers.h"

#include <ctype.h>
#include <strings.h>

#define MINUS_SIGN "\xe2\x88\x92"
#define FULL_WIDTH "\xef\xbc" /* how the digits of East Asian keyboards start */
#define LONGEST_RESPELLED 128

/* Moves past `word` if the span starts with it, in any letter case. */
static bool take(struct span *s, const char *word)
{
    size_t length = strlen(word);

    if ((size_t)span_length(*s) < length || strncasecmp(s->at, word, length) != 0)
        return false;
    s->at += length;
    return true;
}

static bool take_any(struct span *s, const char *const *words)
{
    while (*words && !take(s, *words))
        words++;
    return *words;
}

static bool is_one_of(char character, const char *set)
{
    return character && strchr(set, character);
}

static int64_t leading_digits(struct span s)
{
    const char *at = s.at;

    while (at < s.end && isdigit((unsigned char)*at))
        at++;
    return at - s.at;
}

static struct span trimmed(struct span s, const char *also)
{
    s.at = past_blanks(s.at, s.end);
    while (s.at < s.end) {
        if (blank_length(s.end - 1, s.end) || is_one_of(s.end[-1], also))
            s.end--;
        else if (span_length(s) >= 2 && blank_length(s.end - 2, s.end) == 2)
            s.end -= 2;
        else
            break;
    }
    return s;
}

/* ---- Lines ---- */

static bool is_failed_formula(struct span s)
{
    static const char *const errors[] = { "#N/A",   "#DIV/0", "#VALUE", "#REF!", "#NUM!",
                                          "#NAME?", "#NULL!", "#NV",    "Err:",  NULL };

    return take_any(&s, errors);
}

/* Neither a failed formula nor the end of "5 %" may pass for a comment. */
static bool starts_comment(struct span before, struct span rest)
{
    bool first = past_blanks(before.at, before.end) == before.end;
    const char *word = past_blanks(rest.at + 1, rest.end);

    if (*rest.at == '#')
        return (first || blank_length(before.end - 1, before.end)) && !is_failed_formula(rest);
    return first || (before.end[-1] == ' ' && word < rest.end && isalpha((unsigned char)*word));
}

struct span line_take(struct cursor *c)
{
    const char *start = c->at, *comment = NULL;

    for (; !is_line_end(c, c->at); c->at++)
        if ((*c->at == '#' || *c->at == '%') && !comment &&
            starts_comment((struct span){ start, c->at }, (struct span){ c->at, c->end }))
            comment = c->at;

    /* Blanks at the start stay, since a tab there marks an empty cell. */
    return (struct span){
        start, trimmed((struct span){ start, comment ? comment : c->at }, ",;|\x1a").end
    };
}

char line_separator(struct span line, enum decimal_mark decimal)
{
    bool seen[UCHAR_MAX + 1] = { false }, quoted = false, spaced_numbers = false;
    char last = '\0'; /* that is not a space */

    for (const char *at = line.at; at < line.end; at++) {
        quoted ^= *at == '"';
        if (quoted || *at == ' ' || (*at == '\t' && last == ','))
            continue;
        seen[(unsigned char)*at] = true;
        spaced_numbers |=
            isdigit((unsigned char)last) && at[-1] == ' ' && is_one_of(*at, "0123456789+-");
        last = *at;
    }
    for (const char *separator = ";|\t"; *separator; separator++)
        if (seen[(unsigned char)*separator])
            return *separator;
    return seen[','] && !spaced_numbers && decimal != DECIMAL_COMMA ? ',' : BLANKS;
}

/* ---- Cells ---- */

bool cell_next(struct span *line, char separator, struct cell *cell)
{
    const char *at = separator == BLANKS ? past_blanks(line->at, line->end) : line->at, *start = at;
    bool quoted = false;

    if (at == line->end)
        return false;
    for (; at < line->end; at++) {
        quoted ^= *at == '"';
        if (!quoted && (separator == BLANKS ? blank_length(at, line->end) : *at == separator))
            break;
    }
    line->at = at + (at < line->end && separator != BLANKS);
    cell->text = trimmed((struct span){ start, at }, "");
    cell->quoted =
        span_length(cell->text) >= 2 && *cell->text.at == '"' && cell->text.end[-1] == '"';
    if (cell->quoted)
        cell->text = trimmed((struct span){ cell->text.at + 1, cell->text.end - 1 }, "");
    return true;
}

bool cell_is_value(const struct cell *cell)
{
    static const char *const openings[] = { "-",        "+",        ".", ",",  "(",
                                            "$",        "'",        "=", "\"", "\xe2\x82\xac",
                                            "\xc2\xa3", MINUS_SIGN, "[", NULL };
    static const char *const words[] = { "nan",  "infinity", "inf",   "na", "n/a", "null",
                                         "none", "true",     "false", "?",  NULL };
    struct span s = cell->text;

    while (take_any(&s, openings))
        ;
    if (take(&s, FULL_WIDTH))
        return s.at < s.end && (unsigned char)*s.at <= 0x99;
    return leading_digits(s) || is_failed_formula(s) || (take_any(&s, words) && s.at == s.end) ||
           (span_length(cell->text) == 1 && *cell->text.at == '-');
}

/* ---- Numbers ---- */

/* Copies the whole part of 1,234,567.8 without its marks, and leaves any other for the caller. */
static char *ungroup(struct span *s, const char *mark, char *out)
{
    const char *const marks[] = { mark, "'", "\xe2\x80\x99", NO_BREAK_SPACE, "\xe2\x80\xaf",
                                  " ",  NULL };
    int64_t digits = leading_digits(*s);

    if (digits < 1 || digits > 3 || *s->at == '0')
        return out;
    for (struct span next = *s;; digits = 3) {
        out = mempcpy(out, next.at, (size_t)digits);
        s->at = next.at += digits;
        if (!take_any(&next, marks) || leading_digits(next) != 3)
            return out;
    }
}

/* Writes the number as C would, or returns NULL. */
static char *respell(struct span s, enum decimal_mark decimal, char *out)
{
    if (take(&s, "-") || take(&s, MINUS_SIGN))
        *out++ = '-';
    else
        take(&s, "+");
    if (s.at < s.end && is_one_of(*s.at, "+-"))
        return NULL;
    out = ungroup(&s, decimal == DECIMAL_COMMA ? "." : ",", out);
    while (s.at < s.end) {
        if (take(&s, MINUS_SIGN))
            *out++ = '-';
        else if (decimal == DECIMAL_COMMA && take(&s, ","))
            *out++ = '.';
        else if (decimal == DECIMAL_COMMA && *s.at == '.')
            return NULL;
        else
            *out++ = *s.at++;
    }
    return out;
}

bool cell_number(const struct cell *cell, enum decimal_mark decimal, double complex *value,
                 bool *is_complex)
{
    char copy[LONGEST_RESPELLED], *end;

    if (decimal != DECIMAL_COMMA && complex_parse(cell->text.at, cell->text.end, value, is_complex))
        return true;
    return span_length(cell->text) < LONGEST_RESPELLED &&
           (end = respell(cell->text, decimal, copy)) &&
           complex_parse(copy, end, value, is_complex);
}
