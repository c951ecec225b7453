/* The operations that the daemon carries out itself. Failures are left in job->error. */
#ifndef DAEMON_CONTROL_H
#define DAEMON_CONTROL_H

#include "daemon/job.h"

/* On arrival: claims the slot that the request changes, if any. */
int control_prepare(struct job *job);

/* In the job's turn. Returns true if the job has gone to another thread, to end in job_returned. */
bool control_start(struct job *job);

#endif
