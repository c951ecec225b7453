#include "client/cli/meter.h"

#include "proto/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define FIRST_DELAY 0.3 /* seconds */
#define PERIOD 0.08
#define BAR "####################"
#define ERASE_REST "\033[K"

/* Global, as the terminal is. */
static struct {
    bool on, drawn;
    double due;
} meter;

void meter_enable(void)
{
    const char *terminal = getenv("TERM");

    meter.on = isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
    meter.due = now_seconds() + FIRST_DELAY;
}

bool meter_is_on(void)
{
    return meter.on;
}

static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDERR_FILENO);

    return foreground > 0 && foreground != getpgrp();
}

/* A line that wrapped could not be redrawn. */
static int usable_width(void)
{
    struct winsize size;

    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) || !size.ws_col ? 79 : size.ws_col - 1;
}

void meter_show(double fraction, const char *format, ...)
{
    int width = sizeof BAR - 1, used = 0;
    va_list arguments;
    char line[160];

    if (!meter.on || now_seconds() < meter.due)
        return;
    meter.due = now_seconds() + PERIOD;
    if (is_in_background())
        return;
    if (fraction >= 0)
        used =
            snprintf(line, sizeof line, "[%-*.*s] ", width, (int)(MIN(fraction, 1) * width), BAR);
    va_start(arguments, format);
    vsnprintf(line + used, sizeof line - (size_t)used, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\r%.*s" ERASE_REST, usable_width(), line);
    meter.drawn = true;
}

void meter_clear(void)
{
    if (meter.drawn)
        fputs("\r" ERASE_REST, stderr);
    meter.drawn = false;
}
