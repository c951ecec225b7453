/* What an operation is to execute.c: a plan made from shapes, and a run on device arrays. */
#ifndef LINALG_OPERATION_H
#define LINALG_OPERATION_H

#include "linalg/array.h"

#include "proto/signatures.h"

#include <inttypes.h>

struct la_plan {
    /* Given. An operand that the call leaves out is NULL. */
    const gpula_options *options;
    const gpula_array *in[GPULA_MAX_INPUTS];
    const gpula_array *wanted[GPULA_MAX_OUTPUTS]; /* type and format may be open */
    struct error *error;

    /* Preset to the inputs' common type, which they are converted to; GPULA_ANY_TYPE leaves them.
     */
    gpula_type type;

    /* Each output's type and shape, and the format it has unless the caller wants another. */
    gpula_array out[GPULA_MAX_OUTPUTS];
    double flops; /* roughly */
};

struct la_task {
    struct la_queue *q;
    struct la_call *call;
    const gpula_options *options;
    const struct la_plan *plan;
    struct la_array *in[GPULA_MAX_INPUTS];
    struct la_solver *solver; /* if the first input is one; in[0] is then its matrix */
    struct la_number scalars[GPULA_MAX_INPUTS]; /* for the inputs that are scalars */
    struct la_array *out[GPULA_MAX_OUTPUTS];
    double lap_began;
};

struct la_operation {
    int (*plan)(struct la_plan *plan);
    void (*run)(struct la_task *task);
    bool moves_own_data; /* the run uses the call's operands as they are */

    /* Optional, and tried first: does the whole call on its operands where they are, if it can. */
    bool (*run_in_place)(struct la_task *task);
};

extern const struct la_operation la_put, la_reserve, la_write, la_read_piece, la_matmul, la_solve,
    la_make_solver;
extern const struct la_operation la_add, la_scale, la_transpose, la_adjoint, la_remap;
extern const struct la_operation la_dot, la_norm, la_sum, la_min, la_max, la_iamax, la_trace;
extern const struct la_operation la_cast;
extern const struct la_operation la_lu, la_cholesky, la_qr, la_svd, la_eigh, la_inv, la_det,
    la_cond, la_lstsq;
extern const struct la_operation la_update, la_diagnosis;
extern const struct la_operation *const la_operations[OP_COUNT];

int la_plan(const struct la_call *call, struct la_plan *plan, struct error *error);

/* Allocates an output as planned. It has no values if the call leaves it out, or on failure. */
struct la_view la_output(struct la_task *task, int index);

/* Counts the time so far as set-up. */
void la_setup_done(struct la_task *task);

/* ---- For plans ---- */

#define SHAPE_FORMAT "%" PRId64 " x %" PRId64
#define SHAPE_OF(a) (a).rows, (a).cols

static inline gpula_array shape_op(const gpula_array *a, gpula_transpose op)
{
    gpula_array shape = *a;

    if (op != GPULA_AS_IS) {
        shape.rows = a->cols;
        shape.cols = a->rows;
    }
    return shape;
}

static inline gpula_array shape_dense(gpula_type type, gpula_format format, int64_t rows,
                                      int64_t cols, int64_t batch)
{
    return (
        gpula_array){ .type = type, .format = format, .rows = rows, .cols = cols, .batch = batch };
}

/* The number of members that the inputs have, where one matrix may serve them all; -1 if none. */
int64_t la_plan_batch(struct la_plan *plan);

/* Sets the cost of work that does little more than read its inputs. */
void la_plan_one_pass(struct la_plan *plan);

/* The one that the options or the first output ask for. */
gpula_type la_plan_result_type(const struct la_plan *plan, gpula_type by_default);

int la_plan_square(struct la_plan *plan, const gpula_array *a);
int la_plan_same_shape(struct la_plan *plan, const gpula_array *a, const char *what,
                       const gpula_array *expected);

#endif
