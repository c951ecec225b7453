#include "linalg/system.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void la_systems_fail(const struct la_systems *systems, int64_t system, gpula_status status,
                     const char *format, ...)
{
    gpula_report *report = systems->report;
    size_t used = 0, size = sizeof report->message;
    va_list arguments;

    if (report->status != GPULA_OK)
        return;
    report->status = status;
    if (systems->x.batch > 1)
        used += (size_t)snprintf(report->message, size, "member %" PRId64 ": ",
                                 system / systems->x.cols);
    if (systems->x.cols > 1)
        used += (size_t)snprintf(report->message + used, size - used, "column %" PRId64 ": ",
                                 system % systems->x.cols);
    va_start(arguments, format);
    vsnprintf(report->message + used, size - used, format, arguments);
    va_end(arguments);
}

void la_note(gpula_report *report, const char *format, ...)
{
    size_t used = strlen(report->strategy);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(report->strategy + used, sizeof report->strategy - used, format, arguments);
    va_end(arguments);
}
