/* A client that speaks to a daemon over the bare socket, so that it can also misbehave. */
#ifndef TESTS_DAEMON_PEER_H
#define TESTS_DAEMON_PEER_H

#include "proto/message.h"
#include "proto/table.h"
#include "tests/support/daemon.h"
#include "tests/support/testing.h"

struct answer {
    struct reply reply;
    char *payload;
    size_t bytes;
    struct answer *next;
};

struct peer {
    int socket;
    uint64_t last_id;
    char device[GPULA_DEVICE_SIZE]; /* the daemon's first, named by requests that name no other */
    struct answer *answers;         /* every one so far, the latest first */
};

#define REQUEST(name, ...) (&(struct request){ .op = GPULA_OP_##name, __VA_ARGS__ })

/* Asks for a while, since some things happen after the reply or have none. */
#define assert_eventually(condition)                      \
    do {                                                  \
        double until_ = now_seconds() + PATIENCE_SECONDS; \
        while (!(condition))                              \
            pause_before(until_, #condition);             \
    } while (0)

enum { PATIENCE_SECONDS = 60 };

void pause_before(double until, const char *condition);

/* peer_open also asks for the name of the first device. */
void peer_connect(struct peer *peer, const char *path);
void peer_open(struct peer *peer, const char *path);
void peer_close(struct peer *peer);

/* ---- Operands, all f64 ---- */

struct operand matrix_at(int64_t rows, int64_t cols, uint64_t offset);
struct operand vector_in(int kind, uint64_t id, int64_t length, uint64_t offset);
struct operand object(uint64_t id);
struct operand named(const char *name);
struct operand reservation(uint64_t id, int64_t length);

/* ---- Sending ---- */

/* Gives the request an id and returns its whole frame, from malloc. */
char *peer_frame(struct peer *peer, struct request *request, const void *payload, size_t bytes,
                 size_t *size);
void peer_write(struct peer *peer, const void *bytes, size_t size, const int *fds, size_t fd_count);

/* These return the request's id. */
uint64_t peer_send(struct peer *peer, struct request *request, const void *payload, size_t bytes);
uint64_t peer_put(struct peer *peer, struct operand to, const double *values, int64_t length);
uint64_t peer_register(struct peer *peer, uint64_t buffer, int fd, size_t bytes);

/* Puts the matrix (-1, 2, -1) of order n and a vector of ones. CG needs n / 2 steps for them. */
void peer_put_slow_system(struct peer *peer, int32_t n, struct operand a, struct operand b);
struct request slow_solve(struct operand a, struct operand b, struct operand x);

/* ---- Receiving ---- */

const struct answer *peer_read(struct peer *peer);

/* Reads up to the answer with this id; asserts its status, and that its message has `cause`. */
const struct answer *peer_expect(struct peer *peer, uint64_t id, int status, const char *cause);

/* peer_send with no payload, then peer_expect. */
const struct answer *peer_ask(struct peer *peer, struct request *request, int status,
                              const char *cause);

void peer_expect_values(struct peer *peer, struct operand of, const double *values, int64_t length);
void peer_expect_end(struct peer *peer);
bool peer_was_answered(const struct peer *peer, uint64_t id);

void peer_query(struct peer *peer, gpula_op op, struct gpula_table *table);
const struct cell *table_cell(const struct gpula_table *table, size_t row, const char *column);

/* A number in a query's table; in its first row unless another is given. */
double peer_figure_at(struct peer *peer, gpula_op op, size_t row, const char *column);
double peer_figure(struct peer *peer, gpula_op op, const char *column);

#endif
