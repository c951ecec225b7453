/* out = alpha op(A + t M) op(B) + beta C */
#include "linalg/dense/dense.h"
#include "linalg/dense/product.h"
#include "linalg/operation.h"
#include "linalg/sparse/shift.h"
#include "linalg/sparse/sparse.h"

#include "proto/names.h"

enum { A, B, C, ALPHA, BETA, M, T };

/* Below this, cutting a product into panels costs more than the overlap gains. */
#define LEAST_STREAMED_BYTES (16 * MIB)

/* Narrow operands stay as they are, and the result may have any real type. */
static int plan_type(struct la_plan *plan, gpula_type *result)
{
    gpula_type a = plan->in[A]->type, b = plan->in[B]->type;
    bool narrow = type_is_narrow(a) && (type_is_narrow(b) || array_is_sparse(plan->in[A])) &&
                  plan->type == GPULA_F32 && !plan->in[T];

    *result = la_plan_result_type(plan, narrow && a == b && type_size(a) == 2 ? a : plan->type);
    if (narrow ? type_is_complex(*result) || type_is_integer(*result) : *result != plan->type)
        return error_set(
            plan->error, GPULA_EINVAL, "the product of %s and %s cannot be %s; cast it afterwards",
            name_of(type_names, a), name_of(type_names, b), name_of(type_names, *result));
    if (narrow)
        plan->type = GPULA_ANY_TYPE;
    return 0;
}

static int plan_matmul(struct la_plan *plan)
{
    gpula_array a = shape_op(plan->in[A], plan->options->transpose_a);
    gpula_array b = shape_op(plan->in[B], plan->options->transpose_b);
    int64_t batch = la_plan_batch(plan);
    double a_entries = array_is_sparse(&a) ? (double)a.entries : (double)a.rows * (double)a.cols;
    gpula_type type;

    if (batch < 0 || plan_type(plan, &type) || la_plan_shift(plan, M, T))
        return plan->error->status;
    if (a.cols != b.rows)
        return error_set(plan->error, GPULA_EINVAL,
                         "cannot multiply " SHAPE_FORMAT " by " SHAPE_FORMAT
                         ": the inner sizes differ",
                         SHAPE_OF(a), SHAPE_OF(b));
    if (plan->in[BETA] && !plan->in[C])
        return error_set(plan->error, GPULA_EINVAL, "beta is given, but c is not");
    plan->out[0] = shape_dense(type, b.format, a.rows, b.cols, batch);
    plan->flops = 2 * a_entries * (double)b.cols * (double)batch;
    return la_plan_same_shape(plan, plan->in[C], "c", &plan->out[0]);
}

/* All but `out`, on the device's copies of the inputs if there are any. */
static struct la_product product_of(const struct la_task *task)
{
    const gpula_array *const *given = task->plan->in;
    struct la_view in[ALPHA] = { 0 };
    struct la_product p = { .alpha = given[ALPHA] ? task->scalars[ALPHA] : LA_ONE,
                            .beta = given[BETA] ? task->scalars[BETA] : LA_ONE,
                            .precision = task->options->precision };

    for (int i = 0; i < ALPHA; i++)
        if (given[i])
            in[i] = task->in[i] ? la_view_of(task->in[i]) : view_of_array(given[i]);
    p.a = view_op(in[A], task->options->transpose_a);
    p.b = view_op(in[B], task->options->transpose_b);
    if (given[C] && (p.beta.re != 0 || p.beta.im != 0))
        p.c = in[C];
    else
        p.beta = LA_ZERO;
    return p;
}

static void multiply_sparse(struct la_task *task, int input, const struct la_product *p)
{
    struct la_queue *q = task->q;
    struct la_array *a = la_sparse_op(q, task->in[input], task->options->transpose_a);
    struct sparse_product s;

    if (!a)
        return;
    s = (struct sparse_product){ a->sparse.csr, p->alpha, p->beta, p->b, p->c, p->out };
    if (s.c.values && s.c.type != s.a.type)
        s.c = la_scratch_copy(q, s.c, s.a.type, GPULA_COL_MAJOR);
    if (s.out.type != s.a.type)
        s.out = la_scratch_matrix(q, s.a.type, task->plan->out[0].format, s.out.rows, s.out.cols,
                                  s.out.batch);
    la_sparse_multiply(q, &s);
    if (s.out.values != p->out.values)
        la_assign(q, p->out, s.out);
}

static void multiply(struct la_task *task, int input, struct la_product p)
{
    if (array_is_sparse(&task->in[input]->shape)) {
        multiply_sparse(task, input, &p);
        return;
    }
    p.a = view_op(la_view_of(task->in[input]), task->options->transpose_a);
    la_multiply(task->q, &p);
    task->call->report.precision = p.precision;
}

/* A second product is quicker than forming A + t M. */
static void add_shift(struct la_task *task, struct la_product p)
{
    struct la_number t = task->scalars[T];
    c128 alpha = LA_COMPLEX(p.alpha.re, p.alpha.im) *
                 LA_COMPLEX(t.re, task->options->transpose_a == GPULA_ADJOINT ? -t.im : t.im);

    p.alpha = (struct la_number){ RE(alpha), IM(alpha) };
    p.beta = LA_ONE;
    p.c = p.out;
    if (task->in[M])
        multiply(task, M, p);
    else
        array_add(task->q, p.out, &(struct two_terms){ { p.beta, p.c }, { p.alpha, p.b } });
}

static void run_matmul(struct la_task *task)
{
    struct la_product p = product_of(task);

    p.out = la_output(task, 0);
    multiply(task, A, p);
    if (task->plan->in[T])
        add_shift(task, p);
}

static bool overlap(const gpula_array *a, const gpula_array *b)
{
    uintptr_t a_at = (uintptr_t)a->values, b_at = (uintptr_t)b->values;

    return a_at < b_at + extent_span(array_extent(b, PART_VALUES)) &&
           b_at < a_at + extent_span(array_extent(a, PART_VALUES));
}

static bool usable_in_place(const struct la_task *task, const struct la_operand *operand)
{
    const gpula_array *a = &operand->array;

    return !operand->resident && a->place == GPULA_MEMORY && !array_is_sparse(a) &&
           a->type == task->plan->type && a->batch == 1 && a->rows && a->cols &&
           a->ld <= ARRAY_MAX_DIMENSION && (operand->pinned || !task->q->backend->pin);
}

/* A product has no index to check, so a client that changes its memory meanwhile only spoils its
 * own result. */
static bool run_matmul_in_place(struct la_task *task)
{
    const struct la_call *call = task->call;
    const gpula_array *out = &call->out[0].array, *c = &call->in[C].array;
    struct la_product p;
    size_t bytes;

    if (call->in[T].given || !usable_in_place(task, &call->out[0]))
        return false;
    for (int i = 0; i < ALPHA; i++)
        if (call->in[i].given &&
            (!usable_in_place(task, &call->in[i]) || (i != C && overlap(&call->in[i].array, out))))
            return false;
    if (call->in[C].given && (c->format != out->format ||
                              (overlap(c, out) && (c->values != out->values || c->ld != out->ld))))
        return false;
    p = product_of(task);
    p.out = view_of_array(out);
    bytes = (size_t)(view_count(p.a) + view_count(p.b) + view_count(p.out)) * type_size(out->type);
    if (!task->q->backend->pin)
        la_multiply(task->q, &p);
    else if (bytes >= LEAST_STREAMED_BYTES)
        la_multiply_streamed(task->q, &p);
    else
        return false;
    task->call->report.precision = p.precision;
    return true;
}

const struct la_operation la_matmul = { .plan = plan_matmul,
                                        .run = run_matmul,
                                        .run_in_place = run_matmul_in_place };
