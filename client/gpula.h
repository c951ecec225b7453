/* libgpulaclient: linear algebra on the GPUs that gpulad owns.
 *
 *     gpula *g;
 *     gpula_array a = gpula_csr(GPULA_F64, n, n, offsets, columns, values);
 *     gpula_array b = gpula_vector(GPULA_F64, n, rhs), x = gpula_vector(GPULA_F64, n, solution);
 *
 *     if (gpula_connect(NULL, &g) || gpula_solve(g, &a, &b, &x, NULL, NULL))
 *         fprintf(stderr, "%s\n", gpula_message(g));
 *     gpula_close(g);
 *
 * Calls return a gpula_status; options and reports may be NULL. The library never prints or exits.
 * One thread at a time may use a connection. A connection that has lost its daemon, or was
 * inherited through fork, connects again by itself: its unnamed objects are then GPULA_ESTALE. */
#ifndef GPULA_H
#define GPULA_H

#include "gpula_types.h"

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Connections ---- */

typedef struct gpula gpula;

typedef struct gpula_connect_options {
    uint32_t size;
    const char *socket; /* NULL: $GPULA_SOCKET, else the system's if present, else the user's */
    const char *daemon; /* the program to start for the user's socket; NULL: the installed one */
    int no_start;       /* never start a daemon */
} gpula_connect_options;

/* Sets *g even on failure, unless memory ran out, so that gpula_message can give the cause. */
int gpula_connect(const gpula_connect_options *options, gpula **g);

/* Abandons unfinished calls, and frees unnamed objects and buffers. Accepts NULL. */
void gpula_close(gpula *g);

/* The cause of the last status other than GPULA_OK. Accepts NULL. */
const char *gpula_message(const gpula *g);

const char *gpula_status_name(int status);
const char *gpula_version(void);

/* ---- Describing arrays. Nothing is copied: the memory must outlive the calls that use it. ---- */

/* These two hold the defaults, and the size that lets the structs grow. */
static inline gpula_options gpula_default_options(void)
{
    gpula_options options;

    memset(&options, 0, sizeof options);
    options.size = sizeof options;
    return options;
}

static inline gpula_report gpula_empty_report(void)
{
    gpula_report report;

    memset(&report, 0, sizeof report);
    report.size = sizeof report;
    return report;
}

static inline gpula_array gpula_matrix(gpula_type type, gpula_format format, int64_t rows,
                                       int64_t cols, const void *values)
{
    gpula_array a;

    memset(&a, 0, sizeof a);
    a.size = sizeof a;
    a.type = type;
    a.format = format;
    a.rows = rows;
    a.cols = cols;
    a.values = (void *)values;
    return a;
}

static inline gpula_array gpula_vector(gpula_type type, int64_t length, const void *values)
{
    return gpula_matrix(type, GPULA_COL_MAJOR, length, 1, values);
}

/* With 32-bit indices from 0; set index_type, index_base and symmetry on the result as needed. */
static inline gpula_array gpula_sparse(gpula_type type, gpula_format format, int64_t rows,
                                       int64_t cols, int64_t entries, const void *row_index,
                                       const void *col_index, const void *values)
{
    gpula_array a = gpula_matrix(type, format, rows, cols, values);

    a.entries = entries;
    a.row_index = (void *)row_index;
    a.col_index = (void *)col_index;
    return a;
}

static inline gpula_array gpula_csr(gpula_type type, int64_t rows, int64_t cols,
                                    const int32_t *offsets, const int32_t *columns,
                                    const void *values)
{
    return gpula_sparse(type, GPULA_CSR, rows, cols, offsets[rows], offsets, columns, values);
}

/* An object that outlives the connection, and that the user's other processes see. */
static inline gpula_array gpula_named(const char *name)
{
    gpula_array a = gpula_matrix(GPULA_ANY_TYPE, GPULA_ANY_FORMAT, 0, 0, NULL);

    a.place = GPULA_RESIDENT;
    a.name = name;
    return a;
}

/* An output that stays on the device, and can be an input from the moment its call has started.
 * Using it as an output again replaces its value. */
static inline gpula_array gpula_resident(void)
{
    return gpula_named(NULL);
}

/* An output in memory that the library allocates; release it with gpula_array_free. */
static inline gpula_array gpula_allocated(void)
{
    gpula_array a = gpula_resident();

    a.place = GPULA_ALLOCATED;
    return a;
}

void gpula_array_free(gpula_array *allocated);

/* ---- Buffers: memory that the GPU reads and writes in place, for arrays moved often ---- */

int gpula_alloc(gpula *g, size_t bytes, void **memory);
void gpula_free(gpula *g, void *memory);

/* ---- Operations ---- */

/* Solves A x = b for each column of b. With a positive status, x holds the last iterate. */
int gpula_solve(gpula *g, const gpula_array *a, const gpula_array *b, gpula_array *x,
                const gpula_options *options, gpula_report *report);

/* The same, with an iterative method starting from what x holds. */
int gpula_solve_from(gpula *g, const gpula_array *a, const gpula_array *b, gpula_array *x,
                     const gpula_options *options, gpula_report *report);

/* Solves (A + t M) x = b. M may be NULL for the identity. */
int gpula_solve_shifted(gpula *g, const gpula_array *a, double t, const gpula_array *m,
                        const gpula_array *b, gpula_array *x, const gpula_options *options,
                        gpula_report *report);

/* Makes a resident solver, which serves as A in later calls and spares them the set-up. Its
 * options are the defaults of solves with it. */
int gpula_solver(gpula *g, const gpula_array *a, gpula_array *solver, const gpula_options *options,
                 gpula_report *report);

/* Gives a resident matrix or solver new values. For a sparse one they are a vector, in the order
 * that its entries were first given in. A solver keeps what the values do not change. */
int gpula_update(gpula *g, gpula_array *resident, const gpula_array *values, gpula_report *report);

/* C = op(A) op(B) */
int gpula_matmul(gpula *g, const gpula_array *a, const gpula_array *b, gpula_array *c,
                 const gpula_options *options, gpula_report *report);

/* C = alpha op(A) op(B) + beta C; with beta 0, C is not read. */
int gpula_gemm(gpula *g, double alpha, const gpula_array *a, const gpula_array *b, double beta,
               gpula_array *c, const gpula_options *options, gpula_report *report);

/* out = alpha A + beta B, and out = alpha A. For complex or resident factors, use gpula_call. */
int gpula_add(gpula *g, double alpha, const gpula_array *a, double beta, const gpula_array *b,
              gpula_array *out, const gpula_options *options, gpula_report *report);
int gpula_scale(gpula *g, double alpha, const gpula_array *a, gpula_array *out,
                const gpula_options *options, gpula_report *report);

int gpula_transposed(gpula *g, const gpula_array *a, gpula_array *out, const gpula_options *options,
                     gpula_report *report);
int gpula_adjoint(gpula *g, const gpula_array *a, gpula_array *out, const gpula_options *options,
                  gpula_report *report);

/* Maps from[0] to low and from[1] to high. If `from` is NULL, they are A's min and max. */
int gpula_remap(gpula *g, const gpula_array *a, const double *from, double low, double high,
                gpula_array *out, const gpula_options *options, gpula_report *report);

/* Reductions. `out` is a vector with a number for each member of a batch: of A's type, but real
 * for a norm and GPULA_I64 for iamax. A dot product conjugates A. */
int gpula_dot(gpula *g, const gpula_array *a, const gpula_array *b, gpula_array *out,
              const gpula_options *options, gpula_report *report);
int gpula_norm(gpula *g, const gpula_array *a, gpula_array *out, const gpula_options *options,
               gpula_report *report);
int gpula_sum(gpula *g, const gpula_array *a, gpula_array *out, const gpula_options *options,
              gpula_report *report);
int gpula_min(gpula *g, const gpula_array *a, gpula_array *out, const gpula_options *options,
              gpula_report *report);
int gpula_max(gpula *g, const gpula_array *a, gpula_array *out, const gpula_options *options,
              gpula_report *report);
int gpula_iamax(gpula *g, const gpula_array *a, gpula_array *out, const gpula_options *options,
                gpula_report *report);
int gpula_trace(gpula *g, const gpula_array *a, gpula_array *out, const gpula_options *options,
                gpula_report *report);

/* Rounds to the type of `out`, or to options->result_type. */
int gpula_cast(gpula *g, const gpula_array *a, gpula_array *out, const gpula_options *options,
               gpula_report *report);

/* A sparse matrix comes back as sorted CSR with 32-bit indices from 0, or dense if asked. */
int gpula_put(gpula *g, const gpula_array *a, gpula_array *resident, const gpula_options *options);
int gpula_get(gpula *g, const gpula_array *resident, gpula_array *a);
int gpula_rm(gpula *g, const gpula_array *resident);

/* Fills in the type, format and shape of a resident array. */
int gpula_describe(gpula *g, gpula_array *resident);

int gpula_shutdown(gpula *g);

/* Cancels a job of any of the user's connections, by its number in GPULA_OP_QUEUE's table. */
int gpula_abort(gpula *g, uint64_t job);

/* ---- Decompositions. Each takes a batch, and makes a sparse matrix dense. ---- */

/* A[p] = L U: row i of L U is row p[i] of A, from 0, in i32. */
int gpula_lu(gpula *g, const gpula_array *a, gpula_array *l, gpula_array *u, gpula_array *p,
             const gpula_options *options, gpula_report *report);

/* A = L L^H */
int gpula_cholesky(gpula *g, const gpula_array *a, gpula_array *l, const gpula_options *options,
                   gpula_report *report);

/* A = Q R, reduced; q may be NULL. */
int gpula_qr(gpula *g, const gpula_array *a, gpula_array *q, gpula_array *r,
             const gpula_options *options, gpula_report *report);

/* A = U diag(s) Vt, reduced, with s real and descending; u and vt may be NULL. */
int gpula_svd(gpula *g, const gpula_array *a, gpula_array *u, gpula_array *s, gpula_array *vt,
              const gpula_options *options, gpula_report *report);

/* A V = V diag(w) for a Hermitian A, with w real and ascending; v may be NULL. */
int gpula_eigh(gpula *g, const gpula_array *a, gpula_array *w, gpula_array *v,
               const gpula_options *options, gpula_report *report);

/* These three use the factors of a resident solver, if A is one. */
int gpula_inv(gpula *g, const gpula_array *a, gpula_array *x, const gpula_options *options,
              gpula_report *report);

/* det = sign exp(logarithm), where the logarithm is real; those two may be NULL. */
int gpula_det(gpula *g, const gpula_array *a, gpula_array *det, gpula_array *sign,
              gpula_array *logarithm, const gpula_options *options, gpula_report *report);

/* An estimate from below in the 1-norm, in f64. */
int gpula_cond(gpula *g, const gpula_array *a, gpula_array *cond, const gpula_options *options,
               gpula_report *report);

/* The shortest x that minimises |b - A x|, for each column of b. */
int gpula_lstsq(gpula *g, const gpula_array *a, const gpula_array *b, gpula_array *x,
                const gpula_options *options, gpula_report *report);

/* ---- Tables: the answers to the operations from GPULA_OP_STATUS to GPULA_OP_METRICS ---- */

typedef struct gpula_table gpula_table;

int gpula_query(gpula *g, gpula_op op, gpula_table **table);

/* Runs each operation against known answers on each device, or on the one that the options name,
 * and gives a row for each. GPULA_INACCURATE if any "result" is not "ok"; the table is set even
 * then. */
int gpula_selftest(gpula *g, const gpula_options *options, gpula_table **table);

void gpula_table_free(gpula_table *table);

size_t gpula_table_rows(const gpula_table *table);

/* The name of a column, or NULL past the last. */
const char *gpula_table_column(const gpula_table *table, size_t column);

/* A cell is text or a number; asked for the other, or for no cell, these give NULL and NaN. */
const char *gpula_table_text(const gpula_table *table, size_t row, const char *column);
double gpula_table_number(const gpula_table *table, size_t row, const char *column);

/* For bindings: this library's constants, operands, options and report members, by name. It needs
 * no daemon. Returns NULL if memory ran out. */
gpula_table *gpula_vocabulary(void);

/* ---- Any operation, blocking or not ---- */

/* GPULA_OPS lists each operation's operands. A scalar is a 1 x 1 array, and may be resident. */
typedef struct gpula_request {
    gpula_op op;
    const gpula_array *in[GPULA_MAX_INPUTS];
    gpula_array *out[GPULA_MAX_OUTPUTS];
    const gpula_options *options;
    gpula_report *report;
    gpula_table **table;
} gpula_request;

typedef uint64_t gpula_ticket;

/* gpula_start, then gpula_wait. */
int gpula_call(gpula *g, const gpula_request *request);

/* Returns without waiting for the daemon. Until gpula_wait has returned for the ticket, leave the
 * inputs' memory unchanged, and the outputs, report and table in place. Large arrays in ordinary
 * memory move only while the program is inside a call of this library. */
int gpula_start(gpula *g, const gpula_request *request, gpula_ticket *ticket);

/* Gives the call's status and retires its ticket. If a call fails to replace a resident array,
 * calls that read the array fail too, until this has returned; it then has its old value again. */
int gpula_wait(gpula *g, gpula_ticket ticket);

/* Does what needs no waiting. Returns 1 if gpula_wait would now return at once, else 0. */
int gpula_ready(gpula *g, gpula_ticket ticket);

/* Turns readable when gpula_ready has work to do. The number is fixed, except across fork. */
int gpula_fd(gpula *g);

/* Waits on the descriptor that gpula_fd has given, and wakes as promptly as gpula_wait. Returns 1
 * once it is readable, or 0 on a signal or after that time, which is endless if negative. This call
 * alone may run while another thread uses the connection. */
int gpula_poll(const gpula *g, int milliseconds);

/* For a solve with options.progress set: gives the steps and the relative residual that the daemon
 * last told of, 0 steps if none, and asks it again. Never waits. */
int gpula_progress(gpula *g, gpula_ticket ticket, int64_t *steps, double *residual);

/* Asks the daemon to stop a call; gpula_wait then gives GPULA_CANCELLED, unless it had finished. */
int gpula_cancel(gpula *g, gpula_ticket ticket);

#ifdef __cplusplus
}
#endif

#endif
