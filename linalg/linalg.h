/* Linear algebra on any back end: all that the daemon needs to know of this folder. */
#ifndef LINALG_LINALG_H
#define LINALG_LINALG_H

#include "linalg/backend.h"

/* An array on a device. It never changes once made, so any number of queues may read it at once;
 * the exception is GPULA_OP_WRITE, on an array from GPULA_OP_RESERVE that nothing else has used. */
struct la_array;

/* An input is `resident`, or else is described by `array`, which has passed array_check. Its
 * pointers may lead to memory that a client is still changing, or into la_array_values of an array
 * on the same device.
 *
 * An output whose place is GPULA_RESIDENT is left in `resident`, with one reference for the
 * caller; any other is written through the pointers of `array`. */
struct la_operand {
    bool given;
    bool pinned; /* every part is in memory that was passed to the back end's pin */
    gpula_array array;
    struct la_array *resident;
};

struct la_call {
    gpula_op op; /* of KIND_COMPUTE or KIND_TRANSFER */
    struct la_operand in[GPULA_MAX_INPUTS], out[GPULA_MAX_OUTPUTS];
    gpula_options options;
    uint64_t first; /* write and read: the element at which the piece starts, */
    enum part part; /* and in which part */

    /* Set by la_execute */
    gpula_report report;                    /* all but device and queue_seconds */
    gpula_array results[GPULA_MAX_OUTPUTS]; /* what was written; no type if nothing was */
};

/* Runs a call to its end, and returns the report's status. With a negative status no output
 * exists. Resident inputs must be on the queue's device; the caller keeps its references. */
int la_execute(struct la_queue *q, struct la_call *call);

enum la_effort {
    LA_TINY,  /* the CPU would be done before a GPU had started */
    LA_SHORT, /* about a millisecond of a GPU at most */
    LA_LONG
};

/* From the shapes alone, on any thread. */
enum la_effort la_effort(const struct la_call *call);

/* Runs small problems of each kind, so that no client waits for code to load. */
int la_warm_up(struct la_queue *q, struct error *error);

/* Any thread may use these. */
struct la_array *la_array_ref(struct la_array *a);
const gpula_array *la_array_describe(const struct la_array *a);
struct la_device *la_array_device(const struct la_array *a);
size_t la_array_bytes(const struct la_array *a);
void *la_array_values(const struct la_array *a);
bool la_array_is_solver(const struct la_array *a);

/* Between calls: copies an array from any device to the queue's. Of a solver, that is its matrix.
 */
int la_array_copy(struct la_queue *q, const struct la_array *a, struct la_array **copy,
                  struct error *error);

/* On the thread of any queue of the array's device. Accepts NULL. */
void la_array_unref(struct la_queue *q, struct la_array *a);

#endif
