#include "linalg/solver.h"

#include <stdlib.h>

struct la_array *la_solver_new(struct la_queue *q, struct la_array *matrix)
{
    struct la_array *a = la_array_new(q, &matrix->shape);

    if (!a)
        return NULL;
    a->shape = matrix->shape;
    a->solver = calloc(1, sizeof *a->solver);
    if (a->solver)
        a->solver->matrix = la_array_ref(matrix);
    else
        la_fail(q, GPULA_ENOMEM, "out of memory");
    return la_array_unless_failed(q, a);
}

void la_solver_free(struct la_queue *q, struct la_solver *solver)
{
    if (solver)
        la_array_unref(q, solver->matrix);
    free(solver);
}

struct la_factors la_factors_of(struct la_task *task, int input)
{
    struct la_factors factors;

    if (task->solver)
        return task->solver->factors;
    la_factorise(task->q, la_view_of(task->in[input]), task->options->method, &task->q->scratch,
                 &factors);
    la_setup_done(task);
    return factors;
}
