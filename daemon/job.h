/* A request, from its frame to its reply.
 *
 * A job waits for its turn at the slots that it claims, starts, perhaps goes away to another
 * thread, and finishes. One that fails while it waits is answered at once, but keeps its place in
 * the lines, so that its outputs fail in their turn. */
#ifndef DAEMON_JOB_H
#define DAEMON_JOB_H

#include "daemon/connection.h"
#include "daemon/device.h"
#include "proto/signatures.h"

enum { JOB_MAX_CLAIMS = (GPULA_MAX_INPUTS + GPULA_MAX_OUTPUTS) * PART_COUNT };

/* The slot of each part of an operand, or NULL for one in a payload, and the value that the job
 * holds if that slot is an object's. A resident operand is one part. For `copies`, see travel.h. */
struct binding {
    struct slot *slots[PART_COUNT];
    struct value *values[PART_COUNT], *copies[PART_COUNT];
};

/* What waiting.c knows of a job. */
struct wait {
    bool is_waiting, was_alone;
    size_t bytes; /* that the job needs, at least */
    double since, not_before, user_last_busy;
};

struct job {
    struct connection *connection;
    uint64_t number; /* among all of the daemon's */
    struct request request;
    struct error error; /* a failure other than la_execute's, until the job finishes */
    bool started, answered;
    bool counted;             /* against the user's quota */
    double arrived, deadline; /* the deadline is 0 if there is none */
    atomic_int interruption;  /* 0, GPULA_CANCELLED or GPULA_TIMED_OUT */
    _Atomic int64_t steps;    /* these two are the worker's latest word on a solve */
    _Atomic double residual;

    char *payload, *reply_payload;
    size_t payload_bytes, reply_bytes;
    size_t inline_bytes; /* as counted against the connection */
    int descriptor;      /* or -1 */
    bool had_descriptor;

    struct claim claims[JOB_MAX_CLAIMS];
    size_t claim_count, blocked; /* blocked: claims that are not yet at the front */
    struct binding in[GPULA_MAX_INPUTS], out[GPULA_MAX_OUTPUTS];

    struct la_call call;
    enum la_effort effort;
    size_t resident_bytes; /* of the inputs */
    bool travels;          /* some binding has a copy */
    struct device *device; /* set while its crew has the job, and as it finishes */
    struct lane *lane;
    bool queued;          /* in the lane; under the crew's lock */
    _Atomic double heard; /* when its worker last showed life; 0 until it has one */
    size_t shortage;      /* the device memory that the last run could not have, or 0 */
    struct wait wait;

    struct buffer *buffer; /* that `register` is making */
    uv_work_t mapping;

    struct job *older, *younger; /* of the connection */
    struct job *prev, *next;     /* in one of: the ready list, a lane, the mailbox, the waiting */
};

/* Takes the frame's payload and descriptor. Fails only if there is no memory for a job. */
int job_admit(struct connection *c, const struct frame *frame, struct error *error);

/* Adds a claim to a job that is being admitted. Sets job->error on failure. */
int job_claim(struct job *job, const struct slot_key *key, bool writes, struct slot **slot);
int job_claim_operand(struct job *job, const struct operand *operand, bool writes,
                      struct slot **slot);

/* NULL if the job has no claim on the slot. */
struct claim *job_claim_on(struct job *job, const struct slot *slot);

/* Whether the slot is another user's name. */
bool job_is_stranger_to(const struct job *job, const struct slot *slot);

/* One more of the job's claims has come to the front. */
void job_unblock(struct job *job);

/* Starts the first job of the connection's ready list. */
void job_start_next(struct connection *c);

/* On a worker's thread. */
void job_run(struct job *job, struct la_queue *q);

/* The job is back from another thread: finishes it, and advances its connection. */
void job_returned(struct job *job);

/* The two ends of a wait for memory. Each may free this job only. */
void job_run_again(struct job *job, struct device *device);
void job_give_up(struct job *job);

/* Stops a job for a device, with GPULA_CANCELLED or GPULA_TIMED_OUT. May free this job only. */
void job_interrupt(struct job *job, int status);

/* Answers with a failure, unless the job has been answered. Safe while a worker has the job. */
void job_refuse(struct job *job, const struct error *error);

static inline enum op_kind job_kind(const struct job *job)
{
    return signatures[job->request.op].kind;
}

static inline bool job_is_for_device(const struct job *job)
{
    return job_kind(job) == KIND_COMPUTE || job_kind(job) == KIND_TRANSFER;
}

static inline bool operand_is_resident(const struct operand *operand)
{
    return operand->given && operand->array.place == GPULA_RESIDENT;
}

/* How many locations the operand has. */
static inline int operand_located_parts(const struct operand *operand)
{
    return operand->given && !operand_is_resident(operand) ? array_parts(&operand->array) : 0;
}

static inline bool job_makes_object(const struct job *job)
{
    for (int o = 0; o < GPULA_MAX_OUTPUTS; o++)
        if (operand_is_resident(&job->request.out[o]))
            return true;
    return false;
}

#endif
