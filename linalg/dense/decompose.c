#include "linalg/dense/decompose.h"

#include "linalg/system.h"

#include <stdio.h>

gpula_array la_plan_part(const struct la_plan *plan, gpula_type type, int64_t rows, int64_t cols)
{
    return shape_dense(type, GPULA_COL_MAJOR, rows, cols, plan->in[0]->batch);
}

gpula_array la_plan_per_member(const struct la_plan *plan, gpula_type type)
{
    return shape_dense(type, GPULA_COL_MAJOR, plan->in[0]->batch, 1, 1);
}

/* Each column costs a GPU some launches too, which is what makes a middling matrix slow. */
void la_plan_cost(struct la_plan *plan, double weight)
{
    const gpula_array *a = plan->in[0];
    double n = (double)MIN(a->rows, a->cols), elements = (double)a->rows * (double)a->cols;

    plan->flops = weight * ((double)a->batch * elements * (n + 50) + (n < 128 ? 0 : n * 1e7));
}

int la_plan_limits(struct la_plan *plan, int64_t order)
{
    const gpula_array *a = plan->in[0];

    if (MIN(a->rows, a->cols) > order)
        return error_set(plan->error, GPULA_ELIMIT,
                         "a is " SHAPE_FORMAT ", but 32-bit workspace sizes limit its shorter side "
                         "to %" PRId64,
                         SHAPE_OF(*a), order);
    if (a->rows * a->cols > LA_MAX_QR_ELEMENTS)
        return error_set(plan->error, GPULA_ELIMIT,
                         "a is " SHAPE_FORMAT
                         ", but 32-bit workspace sizes limit it to %d elements",
                         SHAPE_OF(*a), LA_MAX_QR_ELEMENTS);
    return 0;
}

struct la_view la_dense_input(struct la_task *task)
{
    struct la_array *a = task->in[0], *dense;

    if (!array_is_sparse(&a->shape))
        return la_view_of(a);
    task->solver = NULL; /* it has no dense factors */
    dense = la_array_as(task->q, a, a->shape.type, GPULA_COL_MAJOR);
    if (!dense)
        return view_packed(NULL, a->shape.type, GPULA_COL_MAJOR, a->shape.rows, a->shape.cols, 1);
    la_array_unref(task->q, a);
    task->in[0] = dense;
    return la_view_of(dense);
}

struct la_view la_workplace(struct la_queue *q, struct la_view out)
{
    if (out.values && out.row_step == 1)
        return out;
    return la_scratch_matrix(q, out.type, GPULA_COL_MAJOR, out.rows, out.cols, out.batch);
}

void la_deliver(struct la_queue *q, struct la_view out, struct la_view workplace)
{
    if (out.values && out.values != workplace.values)
        la_assign(q, out, workplace);
}

void la_excerpt(struct la_queue *q, struct la_view to, struct excerpt from)
{
    if (to.values)
        excerpt_copy(q, to, &from);
}

struct la_view la_members_as_columns(struct la_view a)
{
    return view_packed(a.values, a.type, GPULA_COL_MAJOR, a.rows * a.cols, 1, a.batch);
}

/* Leaves the largest entry of all in the mailbox. */
struct la_scales la_column_scales(struct la_queue *q, struct la_view a)
{
    struct scale_choice choice = { la_column_sizes(q, a),
                                   la_scratch(q, a.cols * a.batch, sizeof(double)) };

    scales_choose(la_each(q, LA_UNTYPED, a.cols * a.batch), &choice);
    return (struct la_scales){ choice.scales, 1, a.batch > 1 ? a.cols : 0 };
}

struct la_scales la_member_scales(struct la_queue *q, struct la_view a)
{
    struct la_scales scales = la_column_scales(q, la_members_as_columns(a));
    const double *largest = la_totals(q);

    if (largest && !is_finite(*largest))
        la_require_finite(q, a, "a");
    scales.col_step = 0;
    return scales;
}

static void fail_unmatched(struct la_queue *q, struct la_view a, int64_t at)
{
    int64_t i = at % a.rows, j = at / a.rows % a.cols;
    char what[64] = "a";

    if (a.batch > 1)
        snprintf(what, sizeof what, "member %" PRId64 " of a", at / a.rows / a.cols);
    la_fail(q, GPULA_EINVAL,
            "%s is not %s: row %" PRId64 ", column %" PRId64 " does not match row %" PRId64
            ", column %" PRId64 " (counting from 0); both triangles must be filled in",
            what, type_is_complex(a.type) ? "Hermitian" : "symmetric", i, j, j, i);
}

void la_hermitian_copy(struct la_queue *q, struct la_view lower, struct la_view a,
                       struct la_scales scales, double faint)
{
    /* Room for the rounding of a product such as Q D Q^H. */
    struct hermitian_part part = { a, lower, scales, 128 * type_epsilon(a.type), faint };
    double *unmatched = la_scratch(q, a.cols * a.batch, sizeof *unmatched);
    const double *first;
    int64_t at;

    if (view_is_row_major(a)) /* the adjoint is the same matrix, and lies as `lower` does */
        part.a = view_op(a, GPULA_ADJOINT);
    hermitian_copy(q, part.a, &part, unmatched);
    candidates_largest(la_each(q, LA_UNTYPED, a.cols * a.batch), &(struct candidates){ unmatched });
    first = la_totals(q);
    at = first ? first_position(*first) : -1;
    if (at < 0)
        return;
    la_require_finite(q, a, "a");
    fail_unmatched(q, a, at);
}

void la_judge_members(struct la_task *task, const struct la_factors *f, const double *errors,
                      int32_t *statuses)
{
    struct la_queue *q = task->q;
    struct member_verdict verdict = {
        { f->pivot_review, f->conditions, type_epsilon(f->a.type) },
        f->method == GPULA_METHOD_CHOLESKY ? GPULA_NOT_POSITIVE_DEFINITE : GPULA_SINGULAR,
        .errors = errors,
    };
    struct la_systems members = { .x = view_column(f->a, 0), .report = &task->call->report };
    const double *first;
    struct error why;
    int32_t status;
    int64_t member;

    verdict.statuses = statuses ? statuses : la_scratch(q, f->a.batch, sizeof *statuses);
    members_judge(la_each(q, LA_UNTYPED, f->a.batch), &verdict);
    first = la_totals(q);
    member = first ? first_position(*first) : -1;
    if (member < 0 || la_read(q, &status, verdict.statuses + member, sizeof status))
        return;
    if (status == GPULA_INACCURATE && task->call->op == GPULA_OP_LU)
        error_set(&why, status, "the elimination overflowed; scale the matrix nearer to 1");
    else if (status == GPULA_INACCURATE)
        error_set(&why, status,
                  "A times the result is far from the identity: the elimination was "
                  "unstable, or the result overflowed");
    else
        la_factors_explain(q, f, member, &why);
    la_systems_fail(&members, member, status, "%s", why.message);
}

/* For each member: 0, or NaN if it has a NaN or Inf. */
static double *nan_unless_finite(struct la_queue *q, struct la_view packed)
{
    struct la_view sizes = view_packed(la_column_sizes(q, la_members_as_columns(packed)), GPULA_F64,
                                       GPULA_ROW_MAJOR, packed.batch, SIZE_TOTALS, 1);
    struct la_view marks = la_scratch_matrix(q, GPULA_F64, GPULA_COL_MAJOR, packed.batch, 1, 1);

    array_scale(q, marks, &(struct term){ LA_ZERO, view_column(sizes, SIZE_MAX_ABS) });
    return marks.values;
}

void la_judge_pivots(struct la_task *task, struct la_view packed, int32_t *failed_at,
                     int32_t *statuses)
{
    struct la_factors f = {
        .method = failed_at ? GPULA_METHOD_CHOLESKY : GPULA_METHOD_LU,
        .a = packed,
        .pivot_review = la_scratch(task->q, packed.batch * PIVOTS_TOTALS, sizeof(double)),
    };

    pivots_review(task->q, view_diagonal(packed), &(struct pivot_review){ .failed_at = failed_at },
                  f.pivot_review);
    if (!failed_at && view_count(packed)) /* as an error, a NaN is too large at any condition */
        f.conditions = nan_unless_finite(task->q, packed);
    la_judge_members(task, &f, f.conditions, statuses);
}
