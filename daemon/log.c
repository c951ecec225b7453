#include "daemon/log.h"

#include "proto/error.h"

#include <stdarg.h>
#include <stdio.h>

void log_line(const char *format, ...)
{
    struct error line;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line.message, sizeof line.message, format, arguments);
    va_end(arguments);
    error_set(&line, 0, "%s", line.message);
    fprintf(stderr, "gpulad: %s\n", line.message);
}
