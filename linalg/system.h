/* What every method is given, and what it gives back. */
#ifndef LINALG_SYSTEM_H
#define LINALG_SYSTEM_H

#include "linalg/array.h"
#include "linalg/goal.h"

/* Each column of each member of b is a system. A method fills x, a status and a relative residual
 * for each, and the report. */
struct la_systems {
    struct la_queue *q;
    struct la_goal goal;
    struct la_view b, x;
    struct la_view x0; /* no values: start from 0 */
    double b_norm;     /* Frobenius */
    int32_t *statuses;
    double *residuals;
    struct la_view history; /* optional: a column of NaN for each system, for iterations to fill */
    gpula_report *report;
};

/* Reports a positive status for one system, unless an earlier one has failed. */
void la_systems_fail(const struct la_systems *systems, int64_t system, gpula_status status,
                     const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Adds to the report's strategy. */
void la_note(gpula_report *report, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
