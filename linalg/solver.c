#include "linalg/solver.h"

#include "linalg/dense/dense.h"
#include "linalg/dense/direct.h"
#include "linalg/sparse/sparse.h"
#include "linalg/sparse_lu/sparse_lu.h"

#include "proto/fields.h"

#include <stdlib.h>

struct la_array *la_solver_new(struct la_queue *q, struct la_array *matrix,
                               const struct la_wishes *asked)
{
    struct la_array *a = la_array_new(q, &matrix->shape);

    if (!a)
        return NULL;
    a->shape = matrix->shape;
    a->solver = calloc(1, sizeof *a->solver);
    if (a->solver) {
        a->solver->matrix = la_array_ref(matrix);
        a->solver->asked = *asked;
        if (asked->modes)
            la_array_ref(asked->modes);
    } else {
        la_fail(q, GPULA_ENOMEM, "out of memory");
    }
    return la_array_unless_failed(q, a);
}

void la_solver_free(struct la_queue *q, struct la_solver *solver)
{
    if (!solver)
        return;
    if (!solver->lender)
        la_precond_free(q, solver->precond);
    la_array_unref(q, solver->lender);
    la_array_unref(q, solver->asked.modes);
    la_sparse_lu_free(solver->sparse_lu);
    la_array_unref(q, solver->matrix);
    free(solver);
}

size_t la_solver_bytes(const struct la_solver *solver)
{
    const struct la_precond *m = solver->precond;
    size_t bytes = la_array_bytes(solver->matrix);

    return m ? bytes + m->memory.bytes + (solver->lender ? m->matrix->memory.bytes : 0) : bytes;
}

struct la_wishes la_wishes_of(const struct la_solver *solver, const gpula_options *given,
                              struct la_array *modes)
{
    static const gpula_options unset;
    gpula_options options = *given;

    for (const struct field *f = option_fields; solver && f->name; f++)
        if (f->group == GROUP_SOLVE && !memcmp((char *)&options + f->offset, &unset, f->size))
            memcpy((char *)&options + f->offset, (const char *)&solver->asked.options + f->offset,
                   f->size);
    if (has_tolerance(given)) { /* the two are one rule */
        options.rtol = given->rtol;
        options.atol = given->atol;
    }
    return (struct la_wishes){ options, solver && !modes ? solver->asked.modes : modes };
}

void la_solver_factorise(struct la_queue *q, struct la_array *made, gpula_method method)
{
    struct la_solver *solver = made->solver;
    struct la_array *a = solver->matrix;
    struct la_memory mark = q->scratch;
    struct la_view dense = la_view_of(a);

    if (array_is_sparse(&a->shape)) {
        dense = la_scratch_matrix(q, dense.type, GPULA_COL_MAJOR, dense.rows, dense.cols, 1);
        la_sparse_expand(q, &a->sparse.csr, dense);
    }
    solver->method = method;
    la_factorise(q, dense, method, &made->memory, &solver->factors);
    if (array_is_sparse(&a->shape)) {
        solver->factors.sparse = a;
        solver->factors.a.values = NULL;
    }
    la_scratch_rewind(q, mark);
}

void la_solver_factorise_sparse(struct la_queue *q, struct la_array *made,
                                struct la_sparse_lu *analysis)
{
    struct la_solver *solver = made->solver;

    solver->method = GPULA_METHOD_DIRECT;
    solver->sparse_lu = analysis;
    if (analysis)
        la_sparse_lu_factorise(q, analysis, solver->matrix, &made->memory, &solver->factors);
}

void la_solver_precondition(struct la_queue *q, struct la_array *made, gpula_method method,
                            gpula_precond precond)
{
    struct la_solver *solver = made->solver;

    solver->method = method;
    solver->precond = la_precond_new(q, solver->matrix, precond,
                                     la_precond_hints(&solver->asked.options, solver->asked.modes));
}

void la_solver_judge(struct la_queue *q, struct la_array *made, gpula_report *report)
{
    struct la_solver *solver = made->solver;

    /* The estimate costs as much as making very sparse factors does. Without it, each solve still
     * asks for it if its residual is poor. */
    if (!solver->precond && (!solver->sparse_lu || solver->sparse_lu->has_poor_pivots))
        la_factors_judge(q, &solver->factors, &made->memory, report);
    if (!solver->precond && !solver->sparse_lu)
        la_factors_tune(q, &solver->factors, &made->memory);
    if (array_is_sparse(&made->shape))
        report->method = solver->method;
    report->precond = solver->precond ? solver->precond->kind : GPULA_PRECOND_NONE;
}

enum krylov_ending la_solver_solve(const struct la_systems *systems, const struct la_solver *solver,
                                   const gpula_options *options, struct krylov_settings settings)
{
    gpula_report *report = systems->report;

    report->status = GPULA_OK;
    report->message[0] = '\0';
    report->iterations = 0;
    report->residual = report->backward_error = 0;
    if (solver->precond) {
        settings.method = solver->method;
        settings.precond = solver->precond;
        settings.restart = options->restart;
        settings.null_space = options->null_space;
        return la_krylov_solve(systems, solver->matrix, &settings);
    }
    if (systems->history.values) /* it may be that of a method that was given up */
        la_fill(systems->q, systems->history, (struct la_number){ NAN, 0 });
    la_direct_solve(systems, solver->factors, options->transpose_a);
    report->method = solver->method;
    return KRYLOV_NOT_GIVEN_UP;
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
