/* The operations that answer with a table. */
#ifndef DAEMON_QUERY_H
#define DAEMON_QUERY_H

#include "daemon/job.h"

/* Sets the job's reply payload, or job->error. */
void query_answer(struct job *job);

#endif
