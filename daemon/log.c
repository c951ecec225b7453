#include "daemon/log.h"

#include "proto/error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool to_journal;

void log_init(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat file;
    char ours[48];

    if (!journal || fstat(fileno(stderr), &file) < 0)
        return;
    snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)file.st_dev, (uintmax_t)file.st_ino);
    to_journal = strcmp(journal, ours) == 0;
}

void log_line(int priority, const char *format, ...)
{
    struct error line;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line.message, sizeof line.message, format, arguments);
    va_end(arguments);
    error_set(&line, 0, "%s", line.message);
    if (to_journal)
        fprintf(stderr, "<%d>%s\n", priority, line.message);
    else
        fprintf(stderr, "gpulad: %s\n", line.message);
}
