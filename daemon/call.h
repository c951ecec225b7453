/* From a request to an la_call and back, for any operation that runs on a device. Failures are left
 * in job->error. */
#ifndef DAEMON_CALL_H
#define DAEMON_CALL_H

#include "daemon/job.h"

/* On arrival: claims the slots that the operands name, and sizes the reply. */
int call_prepare(struct job *job);

/* The first step of call_prepare, and the only one that is safe for a request that is not valid. */
int call_claim_objects(struct job *job);

/* In the job's turn: takes hold of the operands, checks their places, and sizes up the work. */
int call_bind(struct job *job);

/* On a worker's thread. */
void call_execute(struct job *job, struct la_queue *q);

/* Afterwards: stores the resident outputs and fills in the reply. */
void call_conclude(struct job *job, struct reply *reply);

/* Lets go of the values that the job holds. */
void call_release(struct job *job);

#endif
