/* A call is one request of the program's, and all the frames that it takes:
 *
 *     reserve, write...   the operation   read...        (last replies)   rm...
 *     CALL_QUEUED         CALL_RUNNING    CALL_FETCHING  CALL_DRAINING    CALL_DONE
 *
 * Calls leave the queue in the order in which they were started, since one may use another's
 * result. A small call has only the middle frame. */
#ifndef CLIENT_CALL_H
#define CLIENT_CALL_H

#include "client/gpula.h"
#include "client/link.h"

#define INLINE_MAX (256 * KIB) /* for each part of an array */
#define MAX_INPUT_PARTS (GPULA_MAX_INPUTS * PART_COUNT)

/* One part of an array, on its way to or from a temporary object. */
struct transfer {
    char *memory;
    struct extent extent;
    uint64_t object;
    enum part part;
    gpula_array shape; /* of the object to reserve, for an upload */
    size_t posted;     /* bytes */
};

struct output {
    gpula_array *theirs; /* NULL if it was not given */
    gpula_array array;   /* our copy of that */
    bool fetched;        /* it comes by way of a temporary object */
    gpula_array result;  /* what was written, with the memory that we allocated for it */
};

enum call_state { CALL_QUEUED, CALL_RUNNING, CALL_FETCHING, CALL_DRAINING, CALL_DONE };

struct call {
    gpula_ticket ticket; /* first, as the key of the tree; 0 if nobody will wait for it */
    enum call_state state;
    TAILQ_ENTRY(call) entry; /* in `unfinished`, then in `finished` */
    TAILQ_ENTRY(call) turn;  /* in `queued` or `fetching` */
    int awaited;             /* replies */
    bool announced;          /* by gpula_ready */
    struct error failure;    /* of anything but the operation itself */

    const struct exchange *asking; /* for progress, which is then: */
    int64_t steps;
    double residual;

    struct request request;
    struct iovec payload[2 * MAX_INPUT_PARTS]; /* each part, and its padding */
    int payload_spans;
    size_t payload_bytes, reply_bytes;
    char *packed[GPULA_MAX_INPUTS]; /* inline inputs whose gaps we took out */

    struct output outputs[GPULA_MAX_OUTPUTS];
    gpula_report report, *their_report;
    gpula_table *table, **their_table;

    struct buffer *unregistered[MAX_INPUT_PARTS + GPULA_MAX_OUTPUTS * PART_COUNT];
    int unregistered_count;
    uint64_t temporaries[MAX_INPUT_PARTS + GPULA_MAX_OUTPUTS];
    int temporary_count;
    size_t uploaded_bytes;
    double moving_since; /* 0 while no piece is under way */
    double moving_seconds;
    int transfer_count, transfers_posted;
    struct transfer transfers[MAX_INPUT_PARTS]; /* uploads, then downloads; last, and not zeroed */
};

struct calls {
    TAILQ_HEAD(call_list, call) unfinished, finished, queued, fetching;
    void *by_ticket; /* a tsearch tree */
    gpula_ticket last_ticket;
    size_t unannounced;            /* finished calls that the program has not been told of */
    size_t running, running_bytes; /* operations in flight, and their payloads */
    size_t uploaded_bytes;         /* in the temporary objects of unfinished calls */
};

static inline struct operand temporary(uint64_t object)
{
    return (struct operand){ .given = true,
                             .array = { .place = GPULA_RESIDENT, .object = object } };
}

/* ---- call.c: a call's life ---- */

void calls_init(struct calls *calls);
void calls_fini(struct calls *calls);

/* Posts and sends whatever can go now. */
void calls_feed(gpula *g);

/* The socket has gone, and its exchanges with it. */
void calls_fail(gpula *g, const struct error *error);

/* A call with a ticket, in no queue yet, or NULL. */
struct call *call_new(gpula *g, gpula_op op, struct error *error);
struct call *call_find(gpula *g, gpula_ticket ticket);
void call_free(gpula *g, struct call *call);

/* Queues `op` on a resident array, for nobody to wait for. */
void call_detach(gpula *g, gpula_op op, const struct operand *resident);

/* Posts a frame that prepares or follows the operation; if it fails, so does the call. */
struct exchange *call_post(gpula *g, struct call *call, struct request *request);
void call_answered(gpula *g, const struct exchange *exchange, const struct answer *answer);

/* Ends a call early, whose operation is not running. The first failure is the one that counts. */
void call_abandon(gpula *g, struct call *call, int status, const char *cause);

/* ---- plan.c: checks a request, and decides how each array travels. It sends nothing. ---- */

int call_plan(gpula *g, struct call *call, const gpula_request *request, struct error *error);

/* ---- results.c ---- */

/* Takes the operation's reply: copies what came inline, and lists what is still to fetch. */
int results_accept(struct call *call, const struct answer *answer, struct error *error);

/* Fills in the program's descriptors and table. */
void results_deliver(struct call *call);
void results_fini(struct call *call);

/* Sets the type, format and shape of `to`. */
void array_take_shape(gpula_array *to, const gpula_array *from);

/* ---- tickets.c ---- */

/* Waits for a call, delivers its results, frees it and returns its status. */
int call_retire(gpula *g, struct call *call);

#endif
