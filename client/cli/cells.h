/* The lines of delimited text, their cells, and the numbers in those. */
#ifndef CLIENT_CLI_CELLS_H
#define CLIENT_CLI_CELLS_H

#include "client/cli/cursor.h"
#include "client/cli/format.h"

#define BLANKS ' ' /* as a separator: any run of spaces and tabs */

struct span {
    const char *at, *end;
};

/* Without its quotes and the blanks around it. */
struct cell {
    struct span text;
    bool quoted;
};

/* The line that the cursor is at the start of, less any comment and the empty cells at its end.
 * Leaves the cursor at the end of the line. */
struct span line_take(struct cursor *c);

char line_separator(struct span line, enum decimal_mark decimal);

/* Takes a cell from the front of a line. False if there is none left. */
bool cell_next(struct span *line, char separator, struct cell *cell);

/* Whether it was meant as a value, however badly: 1.5, 1.5.2, NA or #DIV/0!. */
bool cell_is_value(const struct cell *cell);

/* Reads all of a cell, whose thousands may be grouped. Sets *is_complex if it is written so. */
bool cell_number(const struct cell *cell, enum decimal_mark decimal, double complex *value,
                 bool *is_complex);

static inline int64_t span_length(struct span s)
{
    return s.end - s.at;
}

static inline bool span_has(struct span s, char character)
{
    return memchr(s.at, character, (size_t)span_length(s));
}

#endif
