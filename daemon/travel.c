#include "daemon/travel.h"

/* A result that refers to another user's array would go on filling that user's quota. */
static bool may_refer_to_inputs(const struct job *job)
{
    gpula_op op = job->request.op;

    return (op == GPULA_OP_PUT || op == GPULA_OP_GET || op == GPULA_OP_SOLVER ||
            op == GPULA_OP_CAST || op == GPULA_OP_UPDATE) &&
           job_makes_object(job);
}

int travel_plan(struct job *job, struct device *device)
{
    for (struct binding *in = job->in; in < job->in + GPULA_MAX_INPUTS; in++)
        for (int part = 0; part < PART_COUNT; part++) {
            struct value *value = in->values[part], *there;

            if (!value)
                continue;
            there = value_on(value, device);
            if (may_refer_to_inputs(job) &&
                (there != value || job_is_stranger_to(job, in->slots[part])))
                there = NULL; /* a copy on another device may be another user's too */
            if (there == value)
                continue;
            job->travels = true;
            in->copies[part] = there ? value_ref(there) : value_new(device);
            if (!in->copies[part])
                return error_set(&job->error, GPULA_ENOMEM, "no memory to keep track of a copy");
        }
    return 0;
}

static void point_at(struct job *job, int i, enum part part, struct la_array *array)
{
    struct la_operand *in = &job->call.in[i];

    if (in->resident)
        in->resident = array;
    else
        *array_pointer(&in->array, part) =
            (char *)la_array_values(array) + job->request.in[i].parts[part].offset;
}

int travel_run(struct job *job, struct la_queue *q)
{
    struct error error;

    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        for (int part = 0; part < PART_COUNT; part++) {
            struct value *copy = job->in[i].copies[part];

            if (copy && !copy->array &&
                la_array_copy(q, job->in[i].values[part]->array, &copy->array, &error)) {
                memcpy(job->call.report.message, error.message, sizeof error.message);
                return job->call.report.status = error.status;
            }
            if (copy)
                point_at(job, i, part, copy->array);
        }
    return 0;
}

void travel_end(struct job *job)
{
    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        for (int part = 0; part < PART_COUNT; part++) {
            struct value *original = job->in[i].values[part], *copy = job->in[i].copies[part];

            if (!copy)
                continue;
            if (copy->array)
                value_keep_copy(original, copy);
            value_unref(copy, NULL);
            job->in[i].copies[part] = NULL;
            point_at(job, i, part, original->array);
        }
    job->travels = false;
}
