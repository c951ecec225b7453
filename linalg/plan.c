/* What a call will produce and cost, from the shapes of its operands alone. */
#include "linalg/operation.h"

#include "proto/names.h"

/* As in NumPy, a scalar can make the result complex, but not more precise. */
static gpula_type common_type(const struct la_plan *plan, const struct signature *signature)
{
    bool is_complex = false, is_single = true;

    for (int i = 0; i < GPULA_MAX_INPUTS; i++) {
        if (!plan->in[i])
            continue;
        is_complex |= type_is_complex(plan->in[i]->type);
        is_single &= type_is_single(plan->in[i]->type) || type_is_narrow(plan->in[i]->type) ||
                     signature->in[i].flags & SCALAR;
    }
    if (is_complex)
        return is_single ? GPULA_C64 : GPULA_C128;
    return is_single ? GPULA_F32 : GPULA_F64;
}

static int check_input(const gpula_array *a, const struct parameter *parameter, struct error *error)
{
    if (array_is_sparse(a) && !(parameter->flags & MAY_BE_SPARSE))
        return error_set(error, GPULA_EINVAL, "%s must be dense", parameter->name);
    if (parameter->flags & SCALAR && (a->rows != 1 || a->cols != 1 || a->batch != 1))
        return error_set(error, GPULA_EINVAL, "%s must be one number, but is " SHAPE_FORMAT,
                         parameter->name, SHAPE_OF(*a));
    return 0;
}

static int fit_output(struct la_plan *plan, int index, const char *name)
{
    const gpula_array *wanted = plan->wanted[index];
    gpula_array *out = &plan->out[index];

    if (wanted->type && wanted->type != out->type)
        return error_set(plan->error, GPULA_EINVAL, "%s is %s, but the result is %s", name,
                         name_of(type_names, wanted->type), name_of(type_names, out->type));
    if (array_is_sparse(wanted) &&
        (!array_is_sparse(out) || wanted->format != GPULA_CSR || wanted->index_type == GPULA_I64 ||
         wanted->index_base || wanted->symmetry))
        return error_set(plan->error, GPULA_EINVAL, "%s must be dense%s", name,
                         array_is_sparse(out) ? ", or general CSR with i32 indices from 0" : "");
    if (wanted->format)
        out->format = wanted->format;
    if (wanted->place == GPULA_RESIDENT)
        return 0;
    if (array_is_sparse(wanted) && wanted->entries != out->entries)
        return error_set(plan->error, GPULA_EINVAL,
                         "%s has %" PRId64 " entries, but the result has %" PRId64, name,
                         wanted->entries, out->entries);
    if (wanted->batch != out->batch)
        return error_set(plan->error, GPULA_EINVAL,
                         "%s has %" PRId64 " members, but the result has %" PRId64, name,
                         wanted->batch, out->batch);
    return la_plan_same_shape(plan, wanted, name, out);
}

int la_plan(const struct la_call *call, struct la_plan *plan, struct error *error)
{
    const struct signature *signature = &signatures[call->op];

    *plan = (struct la_plan){ .options = &call->options, .error = error };
    for (int i = 0; i < GPULA_MAX_INPUTS; i++) {
        const struct la_operand *in = &call->in[i];

        if (!in->given)
            continue;
        plan->in[i] = in->resident ? &in->resident->shape : &in->array;
        if (check_input(plan->in[i], &signature->in[i], error))
            return error->status;
    }
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++)
        plan->wanted[i] = call->out[i].given ? &call->out[i].array : NULL;
    plan->type = common_type(plan, signature);
    if (la_operations[call->op]->plan(plan))
        return error->status;
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++)
        if (plan->wanted[i] && fit_output(plan, i, signature->out[i].name))
            return error->status;
    return 0;
}

int64_t la_plan_batch(struct la_plan *plan)
{
    int64_t batch = 1;

    for (int i = 0; i < GPULA_MAX_INPUTS; i++) {
        int64_t members = plan->in[i] ? plan->in[i]->batch : 1;

        if (members > 1 && batch > 1 && members != batch) {
            error_set(plan->error, GPULA_EINVAL,
                      "one batch has %" PRId64 " members and another %" PRId64, batch, members);
            return -1;
        }
        batch = MAX(batch, members);
    }
    return batch;
}

gpula_type la_plan_result_type(const struct la_plan *plan, gpula_type by_default)
{
    if (plan->options->result_type)
        return plan->options->result_type;
    return plan->wanted[0]->type ? plan->wanted[0]->type : by_default;
}

int la_plan_square(struct la_plan *plan, const gpula_array *a)
{
    if (a->rows == a->cols)
        return 0;
    return error_set(plan->error, GPULA_EINVAL, "a is " SHAPE_FORMAT ", but must be square",
                     SHAPE_OF(*a));
}

int la_plan_same_shape(struct la_plan *plan, const gpula_array *a, const char *what,
                       const gpula_array *expected)
{
    if (!a || (a->rows == expected->rows && a->cols == expected->cols))
        return 0;
    return error_set(plan->error, GPULA_EINVAL, "%s is " SHAPE_FORMAT ", but must be " SHAPE_FORMAT,
                     what, SHAPE_OF(*a), SHAPE_OF(*expected));
}

static double bytes_of(const gpula_array *a)
{
    double elements = (double)a->rows * (double)a->cols * (double)a->batch;

    return (array_is_sparse(a) ? 2 * (double)a->entries + (double)a->rows : elements) *
           (double)type_size(a->type);
}

void la_plan_one_pass(struct la_plan *plan)
{
    const double flops_per_byte = 4; /* what a device could compute while it reads one */

    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        if (plan->in[i])
            plan->flops += flops_per_byte * bytes_of(plan->in[i]);
}

enum la_effort la_effort(const struct la_call *call)
{
    /* A byte that crosses the link takes about as long as this many operations on a core. */
    const double flops_per_byte = 2, tiny_flops = 2e6, short_flops = 1e10, short_bytes = 32 * MIB;
    struct la_plan plan;
    struct error error;
    double bytes = 0;

    if (la_plan(call, &plan, &error))
        return LA_TINY;
    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        if (plan.in[i] && !call->in[i].resident)
            bytes += bytes_of(plan.in[i]);
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++)
        if (plan.wanted[i] && plan.wanted[i]->place != GPULA_RESIDENT)
            bytes += bytes_of(&plan.out[i]);
    if (plan.flops + flops_per_byte * bytes < tiny_flops)
        return LA_TINY;
    return plan.flops < short_flops && bytes < short_bytes ? LA_SHORT : LA_LONG;
}
