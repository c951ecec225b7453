#include "client/cli/cursor.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct cursor cursor_start(const struct source *source, struct error *error)
{
    bool marked = source->size >= 3 && !memcmp(source->bytes, BYTE_ORDER_MARK, 3);

    return (struct cursor){ source->bytes + (marked ? 3 : 0), source->bytes + source->size, 1,
                            error };
}

int cursor_refuse(const struct cursor *c, const char *format, ...)
{
    char cause[GPULA_MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return error_set(c->error, GPULA_EINVAL, "line %" PRId64 ": %s", c->line, cause);
}
