/* Jobs that wait for device memory.
 *
 * What a job needs cannot be known beforehand: a factor's fill, a hierarchy's size. So every job is
 * simply run. One that finds too little memory gives back all that it took, and comes here with the
 * amount that it had reached, to be run again from the start once that much is free. */
#ifndef DAEMON_WAITING_H
#define DAEMON_WAITING_H

#include "daemon/job.h"

/* For a job that has just left its device. Returns false if its outcome stands. */
bool waiting_admit(struct job *job, struct device *device);

void waiting_withdraw(struct job *job);

#endif
