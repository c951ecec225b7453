/* A place in a text file, which knows its line so that a refusal can name it. */
#ifndef CLIENT_CLI_CURSOR_H
#define CLIENT_CLI_CURSOR_H

#include "client/cli/source.h"

#define NO_BREAK_SPACE "\xc2\xa0" /* as in text copied from a web page */
#define LONGEST_WORD_SHOWN 40

struct cursor {
    const char *at, *end;
    int64_t line;
    struct error *error;
};

/* Starts past any byte-order mark. */
struct cursor cursor_start(const struct source *source, struct error *error);

/* From the end of a line to the start of the next. A line ends with LF, CR or both. */
static inline void cursor_next_line(struct cursor *c)
{
    c->at += c->end - c->at > 1 && c->at[0] == '\r' && c->at[1] == '\n' ? 2 : c->at < c->end;
    c->line += c->at < c->end;
}

static inline bool is_line_end(const struct cursor *c, const char *at)
{
    return at == c->end || *at == '\n' || *at == '\r';
}

/* The length of the blank at a place, or 0. */
static inline int blank_length(const char *at, const char *end)
{
    if (at < end && (*at == ' ' || *at == '\t'))
        return 1;
    return end - at >= 2 && at[0] == NO_BREAK_SPACE[0] && at[1] == NO_BREAK_SPACE[1] ? 2 : 0;
}

static inline const char *past_blanks(const char *at, const char *end)
{
    for (int length; at < end && (signed char)*at <= ' ' && (length = blank_length(at, end));)
        at += length;
    return at;
}

/* Returns GPULA_EINVAL. */
int cursor_refuse(const struct cursor *c, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
