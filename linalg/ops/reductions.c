/* dot, norm, sum, min, max, iamax and trace: one number for each member of a batch. */
#include "linalg/dense/dense.h"
#include "linalg/dense/reduce.h"
#include "linalg/operation.h"
#include "linalg/sparse/sparse.h"

enum { A, B };

/* ---- Plans ---- */

static int plan_result(struct la_plan *plan, gpula_type type)
{
    int64_t batch = la_plan_batch(plan);

    if (batch < 0)
        return plan->error->status;
    plan->out[0] = shape_dense(type, GPULA_COL_MAJOR, batch, 1, 1);
    la_plan_one_pass(plan);
    return la_plan_same_shape(plan, plan->in[B], "b", plan->in[A]);
}

static int plan_sum(struct la_plan *plan)
{
    return plan_result(plan, plan->type);
}

static int plan_norm(struct la_plan *plan)
{
    return plan_result(plan, type_is_single(plan->type) ? GPULA_F32 : GPULA_F64);
}

static int plan_choice(struct la_plan *plan, gpula_type type)
{
    if (plan->in[A]->rows && plan->in[A]->cols)
        return plan_result(plan, type);
    return error_set(plan->error, GPULA_EINVAL,
                     "a is " SHAPE_FORMAT ", so it has no element to choose",
                     SHAPE_OF(*plan->in[A]));
}

static int plan_extreme(struct la_plan *plan)
{
    if (type_is_complex(plan->type))
        return error_set(plan->error, GPULA_EINVAL,
                         "a is complex, so its elements have no order; iamax compares their sizes");
    return plan_choice(plan, plan->type);
}

static int plan_iamax(struct la_plan *plan)
{
    return plan_choice(plan, GPULA_I64);
}

/* ---- Runs ---- */

static void reduce(struct la_task *task, enum reduction_kind kind, struct la_view columns)
{
    la_reduce(task->q, (struct reduction){ kind, columns, .out = la_output(task, 0) });
}

/* A column for each member, with all the values that it stores. */
static struct la_view stored_values(const struct la_array *a)
{
    if (array_is_sparse(&a->shape))
        return view_vector(a->sparse.csr.values, a->shape.type, a->sparse.csr.entries);
    return view_unrolled(la_view_of(a));
}

static void run_sum(struct la_task *task)
{
    reduce(task, REDUCE_SUM, stored_values(task->in[A]));
}

static void run_min(struct la_task *task)
{
    reduce(task, REDUCE_MIN, stored_values(task->in[A]));
}

static void run_max(struct la_task *task)
{
    reduce(task, REDUCE_MAX, stored_values(task->in[A]));
}

static void run_dot(struct la_task *task)
{
    const struct la_array *a = task->in[A];
    struct la_view b = la_packed(task->q, la_view_of(task->in[B]), a->shape.type, a->shape.format);

    la_reduce(task->q, (struct reduction){ REDUCE_DOT, stored_values(a), view_unrolled(b),
                                           .out = la_output(task, 0) });
}

static void run_iamax(struct la_task *task)
{
    struct la_view a = la_view_of(task->in[A]);
    bool by_rows = a.cols == 1 || view_is_row_major(a);

    la_reduce(task->q,
              (struct reduction){ REDUCE_FIND, view_unrolled(a), .out = la_output(task, 0),
                                  .peaks = la_reduce_to_scratch(task->q, REDUCE_ABS_MAX, a),
                                  .height = by_rows ? 1 : a.rows });
}

static void run_trace(struct la_task *task)
{
    const struct la_array *a = task->in[A];
    struct la_view diagonal = view_diagonal(la_view_of(a));

    if (array_is_sparse(&a->shape)) {
        diagonal = la_scratch_matrix(task->q, diagonal.type, GPULA_COL_MAJOR, diagonal.rows, 1, 1);
        sparse_diagonal(task->q, diagonal, &(struct sparse_source){ a->sparse.csr });
    }
    reduce(task, REDUCE_SUM, diagonal);
}

static void largest_column_sum(struct la_task *task, struct la_view a)
{
    struct la_view sizes;

    if (a.cols == 1) {
        reduce(task, REDUCE_ABS_SUM, a);
    } else if (a.rows == 1) {
        reduce(task, REDUCE_ABS_MAX, view_transposed(a));
    } else {
        sizes = view_packed(la_column_sizes(task->q, a), GPULA_F64, GPULA_COL_MAJOR, SIZE_TOTALS,
                            a.cols, a.batch);
        reduce(task, REDUCE_ABS_MAX, view_column(view_transposed(sizes), SIZE_SUM));
    }
}

static void largest_sparse_row_sum(struct la_task *task, const struct la_array *a)
{
    if (a)
        reduce(task, REDUCE_ABS_MAX, view_vector(a->sparse.row_norms, GPULA_F64, a->shape.rows));
}

/* The 1-norm of a matrix is the max-norm of its transpose. */
static void run_norm(struct la_task *task)
{
    struct la_array *a = task->in[A];
    bool by_columns = task->options->ord == GPULA_NORM_1;

    if (task->options->ord == GPULA_NORM_2)
        reduce(task, REDUCE_NORM, stored_values(a));
    else if (array_is_sparse(&a->shape))
        largest_sparse_row_sum(task, by_columns ? la_sparse_op(task->q, a, GPULA_TRANSPOSE) : a);
    else
        largest_column_sum(task, by_columns ? la_view_of(a) : view_transposed(la_view_of(a)));
}

const struct la_operation la_dot = { .plan = plan_sum, .run = run_dot };
const struct la_operation la_norm = { .plan = plan_norm, .run = run_norm };
const struct la_operation la_sum = { .plan = plan_sum, .run = run_sum };
const struct la_operation la_min = { .plan = plan_extreme, .run = run_min };
const struct la_operation la_max = { .plan = plan_extreme, .run = run_max };
const struct la_operation la_iamax = { .plan = plan_iamax, .run = run_iamax };
const struct la_operation la_trace = { .plan = plan_sum, .run = run_trace };
