#include "linalg/auto/strategy.h"

#include "linalg/auto/search.h"
#include "linalg/dense/dense.h"
#include "linalg/sparse/sparse.h"

#include "proto/names.h"

/* How many solves a resident solver's set-up is weighed against. */
#define RESIDENT_SOLVES 30

/* With so few entries, a core has made sparse factors before a GPU has taken a hundred steps. An
 * iteration that was asked for takes up to n of those. */
double la_strategy_flops(const gpula_array *a, const gpula_options *options, int64_t sides)
{
    bool may_factorise =
        options->method == GPULA_METHOD_DIRECT || (!options->method && !options->precond);
    double n = (double)a->rows, entries = (double)a->entries * (a->symmetry ? 2 : 1);

    if (may_factorise && entries + n < 10000)
        return (entries + n) * (140 + 10 * (double)sides);
    return (double)sides * n * (n < 256 ? 2 * entries : 1e8);
}

/* Returns the solver of the last attempt, if there was one. */
static struct la_array *search(struct la_task *task, const struct la_systems *systems,
                               struct la_array *a, const struct la_wishes *asked, double solves)
{
    const gpula_options *options = &asked->options;
    struct la_queue *q = task->q;
    struct search s = { task, systems, a, .asked = *asked };
    gpula_method method = options->method;

    s.asked.options.transpose_a = GPULA_AS_IS;
    if (options->null_space && method && !la_method_is_krylov(method))
        la_fail(q, GPULA_EINVAL, "a matrix with a null space needs an iterative method");
    if (method == GPULA_METHOD_AUTO || method == GPULA_METHOD_DIRECT)
        s.is = la_diagnose(q, a, solves);
    if (la_status(q))
        return NULL;
    if (method == GPULA_METHOD_AUTO)
        search_automatically(&s);
    else if (method == GPULA_METHOD_DIRECT)
        search_eliminate(&s, INFINITY);
    else if (la_method_is_krylov(method))
        search_iterate(&s, (struct attempt){ method, .precond = options->precond });
    else
        search_as_dense(&s);
    if (systems && !s.solver)
        la_fail(q, s.refusal.status, "%s", s.refusal.message);
    la_sparse_lu_free(s.analysis);
    return s.solver;
}

static bool solver_applies(const struct la_solver *solver, const gpula_options *options)
{
    bool as_made =
        options->method == solver->asked.options.method || options->method == solver->method;

    if (!la_method_is_krylov(solver->method))
        return as_made && !options->null_space && (options->method || !options->precond);
    return as_made && !options->transpose_a &&
           (!options->precond || options->precond == solver->precond->kind);
}

/* Queues that race may lose a count, which only moves the moment of a rebuild. */
static void count_steps(struct la_solver *solver, int64_t steps)
{
    solver->latest_steps = steps;
    if (!solver->lender && steps > solver->fresh_steps)
        solver->fresh_steps = steps;
}

/* Returns whether that settles it. What the solver chose for itself, or has kept from earlier
 * values, may not suit this system, and then it must not be the last word. */
static bool solve_as_prepared(const struct la_systems *systems, struct la_solver *solver,
                              const gpula_options *options)
{
    gpula_report *report = systems->report;
    bool has_recourse = !options->method || solver->lender || solver->sparse_lu;
    struct krylov_settings settings = { .limit = options->max_iter };

    if (has_recourse && (solver->fresh_steps || solver->lender))
        settings.patience = 100 + 2 * solver->fresh_steps;
    la_solver_solve(systems, solver, options, settings);
    if (has_tolerance(options) && is_at_rounding(report, solver->matrix->shape.type))
        has_recourse = false;
    if (!has_recourse || la_status(systems->q) || !worth_another_method(report, options)) {
        count_steps(solver, report->iterations);
        return true;
    }
    solver->has_failed = true;
    la_note(report, "the resident solver: %s", name_of(status_names, report->status));
    return false;
}

void la_strategy_solve(struct la_task *task, const struct la_systems *systems, struct la_array *a,
                       const struct la_wishes *asked)
{
    const gpula_options *options = &asked->options;
    struct la_queue *q = task->q;

    if (task->solver && solver_applies(task->solver, options) &&
        solve_as_prepared(systems, task->solver, options))
        return;
    a = la_sparse_op(q, a, options->transpose_a);
    if (a)
        la_array_unref(q, search(task, systems, a, asked, fmax(1, (double)systems->b.cols)));
}

/* Methods are tried on b = A x, which has an answer even if A is singular. */
static struct la_systems trial_system(struct la_task *task, const struct la_csr *a,
                                      const gpula_options *options)
{
    struct la_queue *q = task->q;
    struct la_systems trial = { q, goal_of(options, a->type),
                                la_scratch_matrix(q, a->type, GPULA_COL_MAJOR, a->rows, 1, 1),
                                la_scratch_matrix(q, a->type, GPULA_COL_MAJOR, a->rows, 1, 1),
                                .report = &task->call->report };

    trial_answer(la_each(q, a->type, a->rows), &(struct trial_answer){ trial.x.values });
    la_sparse_multiply(q, &(struct sparse_product){ *a, LA_ONE, .b = trial.x, .out = trial.b });
    trial.b_norm = la_require_finite(q, trial.b, "the product of a with a trial vector");
    return trial;
}

struct la_array *la_strategy_prepare(struct la_task *task, struct la_array *a,
                                     const struct la_wishes *asked)
{
    const gpula_options *options = &asked->options;
    struct la_queue *q = task->q;
    bool is_sparse = array_is_sparse(&a->shape);
    struct la_wishes for_trial = *asked;
    struct la_systems trial;
    struct la_array *made;

    if (is_sparse && la_sparse_require_finite(q, a, "a"))
        return NULL;
    if (!is_sparse || la_method_is_krylov(options->method)) {
        made = la_solver_new(q, a, asked);
        if (made && is_sparse)
            la_solver_precondition(q, made, options->method, options->precond);
        else if (made)
            la_solver_factorise(q, made, options->method);
        return la_array_unless_failed(q, made);
    }
    for_trial.options.atol = 0;
    for_trial.options.max_iter = 0;
    trial = trial_system(task, &a->sparse.csr, &for_trial.options);
    made = search(task, &trial, a, &for_trial, RESIDENT_SOLVES);
    if (made) {
        made->solver->asked = *asked;
        count_steps(made->solver, trial.report->iterations);
    }
    return la_array_unless_failed(q, made);
}

void la_strategy_explain(struct la_task *task, struct la_array *a)
{
    search(task, NULL, a, &(struct la_wishes){ *task->options, NULL }, 1);
}
