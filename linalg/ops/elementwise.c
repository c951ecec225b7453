/* add, scale, transpose, adjoint and remap: each element of the result from one of each input. */
#include "linalg/dense/blas.h"
#include "linalg/dense/dense.h"
#include "linalg/dense/reduce.h"
#include "linalg/operation.h"
#include "linalg/sparse/sparse.h"

enum { A };
enum { ADD_B = 1, ADD_ALPHA, ADD_BETA };
enum { SCALE_ALPHA = 1 };
enum { REMAP_LOW = 1, REMAP_HIGH, REMAP_FROM_LOW, REMAP_FROM_HIGH };

/* ---- Plans ---- */

/* A sparse result's entries are not known until duplicates are merged; see keep_sparse. */
static int plan_like(struct la_plan *plan, gpula_array a)
{
    int64_t batch = la_plan_batch(plan);

    if (batch < 0)
        return plan->error->status;
    plan->out[0] = shape_dense(plan->type, a.format, a.rows, a.cols, batch);
    if (array_is_sparse(&a)) {
        plan->out[0].format = GPULA_CSR;
        plan->out[0].entries = plan->wanted[0] ? plan->wanted[0]->entries : 0;
    }
    la_plan_one_pass(plan);
    return 0;
}

static int plan_scale(struct la_plan *plan)
{
    return plan_like(plan, *plan->in[A]);
}

static int plan_add(struct la_plan *plan)
{
    if (la_plan_same_shape(plan, plan->in[ADD_B], "b", plan->in[A]))
        return plan->error->status;
    return plan_like(plan, *plan->in[A]);
}

/* In the other order, the transpose is a plain copy. */
static int plan_transpose(struct la_plan *plan)
{
    gpula_array a = shape_op(plan->in[A], GPULA_TRANSPOSE);

    if (!array_is_sparse(&a))
        a.format = a.format == GPULA_ROW_MAJOR ? GPULA_COL_MAJOR : GPULA_ROW_MAJOR;
    return plan_like(plan, a);
}

static int plan_remap(struct la_plan *plan)
{
    if (type_is_complex(plan->type))
        return error_set(plan->error, GPULA_EINVAL,
                         "remap takes a real array and real ranges, since complex numbers have no "
                         "order");
    return plan_like(plan, *plan->in[A]);
}

/* ---- Runs ---- */

/* Where a packed input lies as the output does, a step can run along memory and ignore the shape.
 */
static bool lies_like(struct la_view a, struct la_view out)
{
    return a.row_step == out.row_step && a.batch == out.batch;
}

static struct la_view as_one_column(struct la_view packed)
{
    return view_vector(packed.values, packed.type, view_count(packed));
}

static struct term term_of(const struct la_task *task, int factor, int array)
{
    return (struct term){ task->plan->in[factor] ? task->scalars[factor] : LA_ONE,
                          la_view_of(task->in[array]) };
}

static void run_add(struct la_task *task)
{
    struct two_terms sum = { term_of(task, ADD_ALPHA, A), term_of(task, ADD_BETA, ADD_B) };
    struct la_view out = la_output(task, 0);

    if (lies_like(sum.first.of, out) && lies_like(sum.second.of, out)) {
        sum.first.of = as_one_column(sum.first.of);
        sum.second.of = as_one_column(sum.second.of);
        out = as_one_column(out);
    }
    array_add(task->q, out, &sum);
}

/* Takes over a reference as the result. */
static void keep_sparse(struct la_task *task, struct la_array *result)
{
    const gpula_array *wanted = task->plan->wanted[0];

    task->out[0] = result;
    if (result && wanted->place != GPULA_RESIDENT && array_is_sparse(wanted) &&
        wanted->entries != result->shape.entries)
        la_fail(task->q, GPULA_EINVAL, "out has %" PRId64 " entries, but the result has %" PRId64,
                wanted->entries, result->shape.entries);
}

static void scale_sparse(struct la_task *task)
{
    gpula_array a = task->in[A]->shape;
    struct term term = { task->scalars[SCALE_ALPHA], view_vector(a.values, a.type, a.entries) };
    struct la_view scaled = la_scratch_matrix(task->q, a.type, GPULA_COL_MAJOR, a.entries, 1, 1);

    array_scale(task->q, scaled, &term);
    a.values = scaled.values;
    keep_sparse(task, la_array_import(task->q, &a, "the result"));
}

static void scale_dense(struct la_task *task)
{
    struct term term = term_of(task, SCALE_ALPHA, A);
    struct la_view out = la_output(task, 0);

    if (lies_like(term.of, out)) {
        term.of = as_one_column(term.of);
        out = as_one_column(out);
    }
    array_scale(task->q, out, &term);
}

static void run_scale(struct la_task *task)
{
    (array_is_sparse(&task->in[A]->shape) ? scale_sparse : scale_dense)(task);
}

static void turn(struct la_task *task, gpula_transpose op)
{
    struct la_array *a = task->in[A];

    if (array_is_sparse(&a->shape))
        keep_sparse(task, la_sparse_transposed(task->q, a, op));
    else
        la_assign(task->q, la_output(task, 0), view_op(la_view_of(a), op));
}

static void run_transpose(struct la_task *task)
{
    turn(task, GPULA_TRANSPOSE);
}

static void run_adjoint(struct la_task *task)
{
    turn(task, GPULA_ADJOINT);
}

static struct range_end source_end(struct la_task *task, int index, enum reduction_kind otherwise)
{
    if (task->plan->in[index])
        return (struct range_end){ .given = task->scalars[index].re };
    return (struct range_end){ .found = la_reduce_to_scratch(task->q, otherwise,
                                                             la_view_of(task->in[A])) };
}

static void run_remap(struct la_task *task)
{
    struct remapping map = {
        .a = la_view_of(task->in[A]),
        .from_low = source_end(task, REMAP_FROM_LOW, REDUCE_MIN),
        .from_high = source_end(task, REMAP_FROM_HIGH, REDUCE_MAX),
        .low = task->scalars[REMAP_LOW].re,
        .high = task->scalars[REMAP_HIGH].re,
    };
    struct la_view out = la_output(task, 0);

    if (!map.from_low.found && !map.from_high.found && map.from_low.given == map.from_high.given)
        la_fail(task->q, GPULA_EINVAL, "from_low and from_high are both %g; they must differ",
                map.from_low.given);
    if (lies_like(map.a, out)) {
        map.a = view_unrolled(map.a);
        out = view_unrolled(out);
    }
    array_remap(task->q, out, &map);
}

const struct la_operation la_add = { .plan = plan_add, .run = run_add };
const struct la_operation la_scale = { .plan = plan_scale, .run = run_scale };
const struct la_operation la_transpose = { .plan = plan_transpose, .run = run_transpose };
const struct la_operation la_adjoint = { .plan = plan_transpose, .run = run_adjoint };
const struct la_operation la_remap = { .plan = plan_remap, .run = run_remap };
