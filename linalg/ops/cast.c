/* The same values in another type, each rounded to the nearest. */
#include "linalg/operation.h"

#include "proto/names.h"

static int plan_cast(struct la_plan *plan)
{
    const gpula_array *a = plan->in[0];
    gpula_type type = la_plan_result_type(plan, GPULA_ANY_TYPE);

    if (!type)
        return error_set(plan->error, GPULA_EINVAL, "cast needs a result type");
    if (type_is_integer(type) || (type_is_complex(a->type) && !type_is_complex(type)))
        return error_set(plan->error, GPULA_EINVAL, "a is %s, which cannot be cast to %s",
                         name_of(type_names, a->type), name_of(type_names, type));
    plan->type = GPULA_ANY_TYPE;
    plan->out[0] = *a;
    plan->out[0].type = type;
    if (array_is_sparse(a))
        plan->out[0].format = GPULA_CSR;
    plan->flops = 20 * (array_is_sparse(a) ? (double)a->entries
                                           : (double)a->rows * (double)a->cols * (double)a->batch);
    return 0;
}

static void run_cast(struct la_task *task)
{
    task->out[0] =
        la_array_as(task->q, task->in[0], task->plan->out[0].type, task->plan->out[0].format);
}

const struct la_operation la_cast = { .plan = plan_cast, .run = run_cast };
