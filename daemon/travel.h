/* Brings a job's resident inputs to its device. A job whose inputs are all there skips this. */
#ifndef DAEMON_TRAVEL_H
#define DAEMON_TRAVEL_H

#include "daemon/job.h"

/* Finds the copies that exist, and plans the others. Sets job->error on failure. */
int travel_plan(struct job *job, struct device *device);

/* On a worker's thread: makes the planned copies, and points the call at them. A failure is left in
 * the call's report. */
int travel_run(struct job *job, struct la_queue *q);

/* Leaves the new copies with their originals, for later jobs, and points the call back. */
void travel_end(struct job *job);

#endif
