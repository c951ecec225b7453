/* The way of every call: plan, bring the inputs to the device, run, deliver the outputs. */
#include "linalg/operation.h"
#include "linalg/solver.h"

const struct la_operation *const la_operations[OP_COUNT] = {
    [GPULA_OP_ADD] = &la_add,
    [GPULA_OP_SCALE] = &la_scale,
    [GPULA_OP_TRANSPOSE] = &la_transpose,
    [GPULA_OP_ADJOINT] = &la_adjoint,
    [GPULA_OP_REMAP] = &la_remap,
    [GPULA_OP_DOT] = &la_dot,
    [GPULA_OP_NORM] = &la_norm,
    [GPULA_OP_SUM] = &la_sum,
    [GPULA_OP_MIN] = &la_min,
    [GPULA_OP_MAX] = &la_max,
    [GPULA_OP_IAMAX] = &la_iamax,
    [GPULA_OP_TRACE] = &la_trace,
    [GPULA_OP_RESERVE] = &la_reserve,
    [GPULA_OP_WRITE] = &la_write,
    [GPULA_OP_READ] = &la_read_piece,
    [GPULA_OP_PUT] = &la_put,
    [GPULA_OP_GET] = &la_put,
    [GPULA_OP_MATMUL] = &la_matmul,
    [GPULA_OP_CAST] = &la_cast,
    [GPULA_OP_SOLVE] = &la_solve,
    [GPULA_OP_SOLVER] = &la_make_solver,
    [GPULA_OP_LU] = &la_lu,
    [GPULA_OP_CHOLESKY] = &la_cholesky,
    [GPULA_OP_QR] = &la_qr,
    [GPULA_OP_SVD] = &la_svd,
    [GPULA_OP_EIGH] = &la_eigh,
    [GPULA_OP_INV] = &la_inv,
    [GPULA_OP_DET] = &la_det,
    [GPULA_OP_COND] = &la_cond,
    [GPULA_OP_LSTSQ] = &la_lstsq,
    [GPULA_OP_UPDATE] = &la_update,
    [GPULA_OP_DIAGNOSE] = &la_diagnosis,
};

static struct la_number read_scalar(struct la_queue *q, const gpula_array *a, bool resident)
{
    union {
        c128 c128;
        c64 c64;
        int64_t i64;
        int32_t i32;
        uint16_t narrow;
    } value = { 0 };

    if (resident)
        la_read(q, &value, a->values, type_size(a->type));
    else
        memcpy(&value, a->values, type_size(a->type));
    if (type_is_narrow(a->type)) {
        struct narrow format = narrow_of(a->type);

        return (struct la_number){ narrow_decode(&format, narrow_load(&format, &value, 0)), 0 };
    }
    if (type_is_integer(a->type))
        return (struct la_number){ (double)(a->type == GPULA_I32 ? value.i32 : value.i64), 0 };
    if (type_is_single(a->type))
        return (struct la_number){ RE(value.c64), IM(value.c64) };
    return (struct la_number){ RE(value.c128), IM(value.c128) };
}

/* Replaces a reference with one to the same values in another type or format. */
static void convert(struct la_queue *q, struct la_array **a, gpula_type type, gpula_format format)
{
    struct la_array *converted = la_array_as(q, *a, type, format);

    la_array_unref(q, *a);
    *a = converted;
}

/* Returns whether anything crossed the link. */
static bool bring_inputs(struct la_task *task)
{
    const struct signature *signature = &signatures[task->call->op];
    const struct la_plan *plan = task->plan;
    struct la_queue *q = task->q;
    bool imported = false;

    for (int i = 0; i < GPULA_MAX_INPUTS; i++) {
        struct la_array *resident = task->call->in[i].resident;

        if (!plan->in[i] || signature->in[i].flags & SCALAR)
            continue;
        if (resident && resident->solver && plan->type) {
            task->solver = i == 0 ? resident->solver : task->solver;
            resident = resident->solver->matrix;
        }
        imported |= !resident;
        task->in[i] = resident ? la_array_ref(resident)
                               : la_array_import(q, plan->in[i], signature->in[i].name);
        if (task->in[i] && plan->type)
            convert(q, &task->in[i], plan->type, task->in[i]->shape.format);
    }
    return imported;
}

static void deliver_outputs(struct la_task *task)
{
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++) {
        const gpula_array *wanted = task->plan->wanted[i], *planned = &task->plan->out[i];

        if (task->out[i] && wanted)
            convert(task->q, &task->out[i], planned->type, planned->format);
        if (task->out[i] && wanted && wanted->place != GPULA_RESIDENT)
            la_array_export(task->q, task->out[i], wanted);
    }
}

/* Adds the time since the last lap, which includes the device's, to one of the report's figures. */
static void lap(struct la_task *task, double *seconds)
{
    double now;

    la_wait(task->q);
    now = now_seconds();
    *seconds += now - task->lap_began;
    task->lap_began = now;
}

void la_setup_done(struct la_task *task)
{
    lap(task, &task->call->report.setup_seconds);
}

struct la_view la_output(struct la_task *task, int index)
{
    const gpula_array *shape = &task->plan->out[index];

    if (task->plan->wanted[index] && !task->out[index])
        task->out[index] = la_array_alloc(task->q, shape);
    return view_packed(task->out[index] ? task->out[index]->shape.values : NULL, shape->type,
                       shape->format, shape->rows, shape->cols, shape->batch);
}

static void run(struct la_task *task, const struct la_operation *operation)
{
    gpula_report *report = &task->call->report;

    if (operation->moves_own_data) {
        operation->run(task);
        lap(task, &report->transfer_seconds);
        return;
    }
    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        if (task->plan->in[i] && signatures[task->call->op].in[i].flags & SCALAR)
            task->scalars[i] = read_scalar(task->q, task->plan->in[i], task->call->in[i].resident);
    if (operation->run_in_place && operation->run_in_place(task)) {
        lap(task, &report->solve_seconds);
        return;
    }
    if (bring_inputs(task))
        lap(task, &report->transfer_seconds);
    if (!la_status(task->q))
        operation->run(task);
    lap(task, &report->solve_seconds);
    deliver_outputs(task);
    la_release(task->q, &task->q->scratch); /* before a wait, so that other queues can have it */
    la_release(task->q, &task->q->workspace);
    lap(task, &report->transfer_seconds);
}

static void finish(struct la_task *task)
{
    struct la_queue *q = task->q;
    struct la_call *call = task->call;

    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++) {
        const gpula_array *wanted = task->plan->wanted[i];

        if (wanted && !la_status(q)) {
            call->results[i] = task->out[i] ? task->out[i]->shape : task->plan->out[i];
            if (wanted->place == GPULA_RESIDENT)
                call->out[i].resident = la_array_ref(task->out[i]);
        }
        la_array_unref(q, task->out[i]);
    }
    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        la_array_unref(q, task->in[i]);
    la_release(q, &q->scratch);
    la_release(q, &q->workspace);
    if (la_status(q)) {
        call->report.status = la_status(q);
        memcpy(call->report.message, q->error.message, sizeof q->error.message);
        q->error.status = 0;
    }
}

int la_execute(struct la_queue *q, struct la_call *call)
{
    struct la_plan plan;
    struct la_task task = { q, call, &call->options, &plan, .lap_began = now_seconds() };

    call->report = (gpula_report){ .size = sizeof call->report };
    memset(call->results, 0, sizeof call->results);
    q->error.status = 0;
    if (!la_plan(call, &plan, &q->error))
        run(&task, la_operations[call->op]);
    finish(&task);
    return call->report.status;
}
