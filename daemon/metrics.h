/* Counts of finished requests, and all of the daemon's figures in Prometheus's text format. */
#ifndef DAEMON_METRICS_H
#define DAEMON_METRICS_H

#include "proto/signatures.h"
#include "proto/table.h"

enum { STATUS_SPAN = 32 }; /* every status is nearer to 0 than this */

struct tally {
    uint64_t replies[2 * STATUS_SPAN];
    double queue_seconds, work_seconds;
};

static inline void tally_add(struct tally *tally, int status, const gpula_report *report)
{
    tally->replies[status + STATUS_SPAN]++;
    tally->queue_seconds += report->queue_seconds;
    tally->work_seconds += report->transfer_seconds + report->setup_seconds + report->solve_seconds;
}

struct connection;

/* One column, with a row for each line. No text in it comes from a client. */
void metrics_tabulate(const struct connection *c, struct gpula_table *table);

#endif
