/* Which device runs a job. */
#ifndef DAEMON_PLACEMENT_H
#define DAEMON_PLACEMENT_H

#include "daemon/job.h"

/* For a job that holds its inputs and knows its effort. Sets job->error on failure. */
int placement_choose(struct job *job, struct device **device);

/* The memory that the user could allocate there now. */
size_t placement_room(const struct user *user, const struct device *device);

#endif
