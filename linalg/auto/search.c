#include "linalg/auto/search.h"

#include "proto/names.h"

bool worth_another_method(const gpula_report *report, const gpula_options *options)
{
    switch (report->status) {
    case GPULA_MAX_ITERATIONS:
        return !options->max_iter || report->iterations < options->max_iter;
    case GPULA_STAGNATED:
    case GPULA_BREAKDOWN:
    case GPULA_NOT_POSITIVE_DEFINITE:
    case GPULA_INACCURATE:
        return true;
    default:
        return false;
    }
}

bool is_at_rounding(const gpula_report *report, gpula_type type)
{
    return (report->status == GPULA_STAGNATED || report->status == GPULA_INACCURATE) &&
           report->backward_error < 100 * type_epsilon(type);
}

static gpula_report *report_of(const struct search *s)
{
    return &s->task->call->report;
}

/* Where the choice of method is ours, one that does not fit in memory is only a dead end. */
static bool was_refused(struct search *s)
{
    struct la_queue *q = s->task->q;
    int status = la_status(q);

    if ((status == GPULA_ELIMIT || status == GPULA_ENOMEM || status == GPULA_EUNSUPPORTED) &&
        (s->solver || !s->asked.options.method)) {
        la_note(report_of(s), ": %s", name_of(status_names, status));
        s->refusal = q->error;
        q->error.status = 0;
    }
    s->over |= la_status(q) != 0;
    return status != 0;
}

/* Takes over the solver. */
static void try_solver(struct search *s, struct la_array *solver, struct attempt attempt)
{
    struct la_queue *q = s->task->q;
    gpula_report *report = report_of(s);
    struct krylov_settings settings = { .limit = attempt.limit, .patience = attempt.patience };
    struct la_systems systems = *s->systems;
    enum krylov_ending ending;

    if (!solver || la_status(q)) {
        la_array_unref(q, solver);
        was_refused(s);
        return;
    }
    la_array_unref(q, s->solver);
    s->solver = solver;
    la_setup_done(s->task);
    if (attempt.is_strict)
        systems.goal.backward_error /= 100;
    ending = la_solver_solve(&systems, solver->solver, &s->asked.options, settings);
    s->over = la_status(q) || !worth_another_method(report, &s->asked.options);
    /* Under multigrid, it may be the preconditioner that is not definite. */
    s->indefinite |=
        report->status == GPULA_NOT_POSITIVE_DEFINITE && attempt.precond != GPULA_PRECOND_AMG;
    s->at_rounding |= !ending && !attempt.is_strict && is_at_rounding(report, s->a->shape.type);
    la_note(report, ": %s",
            ending == KRYLOV_TOO_SLOW   ? "too slow"
            : ending == KRYLOV_DIVERGED ? "diverged"
                                        : name_of(status_names, report->status));
    if (la_method_is_krylov(report->method))
        la_note(report, " after %" PRId64 " steps", report->iterations);
}

/* Returns whether the attempt is to be made. */
static bool begin(struct search *s, gpula_method method, gpula_precond precond, bool is_gamble)
{
    gpula_report *report = report_of(s);

    la_note(report, "%s%s", *report->strategy ? "; " : "", name_of(method_names, method));
    if (precond > GPULA_PRECOND_NONE)
        la_note(report, " with %s", name_of(precond_names, precond));
    if (s->systems)
        return true;
    if (!report->method) {
        report->method = method;
        report->precond = precond;
    }
    la_note(report, "%s", is_gamble ? " if that converges quickly" : "");
    s->over = !is_gamble;
    return false;
}

void search_iterate(struct search *s, struct attempt attempt)
{
    struct la_queue *q = s->task->q;
    int64_t limit = s->asked.options.max_iter;
    struct la_array *solver;

    if (s->over || s->at_rounding || !begin(s, attempt.method, attempt.precond, attempt.is_gamble))
        return;
    if (limit && (!attempt.is_gamble || limit < attempt.limit))
        attempt.limit = limit;
    solver = la_solver_new(q, s->a, &s->asked);
    if (solver)
        la_solver_precondition(q, solver, attempt.method, attempt.precond);
    try_solver(s, solver, attempt);
}

static void try_dense(struct search *s, gpula_method method)
{
    struct la_array *solver = la_solver_new(s->task->q, s->a, &s->asked);

    if (solver)
        la_solver_factorise(s->task->q, solver, method);
    try_solver(s, solver, (struct attempt){ 0 });
}

void search_as_dense(struct search *s)
{
    if (begin(s, s->asked.options.method, GPULA_PRECOND_NONE, false))
        try_dense(s, s->asked.options.method);
}

static void eliminate_dense(struct search *s)
{
    bool wanted = begin(s, GPULA_METHOD_DIRECT, GPULA_PRECOND_NONE, false);

    la_note(report_of(s), ", as a dense matrix");
    if (wanted)
        try_dense(s, GPULA_METHOD_DIRECT);
}

static void eliminate_sparse(struct search *s)
{
    struct la_sparse_lu *analysis = s->analysis;
    bool wanted = begin(s, GPULA_METHOD_DIRECT, GPULA_PRECOND_NONE, false);
    struct la_array *solver;

    if (analysis->structural_rank < s->a->shape.rows)
        la_note(report_of(s), ", with structural rank %" PRId32, analysis->structural_rank);
    else
        la_note(report_of(s), ", ordered by %s for about %.2g entries and %.2g flops",
                analysis->plan.on_diagonal ? "AMD" : "COLAMD", analysis->plan.fill,
                analysis->plan.flops);
    if (!wanted)
        return;
    solver = la_solver_new(s->task->q, s->a, &s->asked);
    if (solver) {
        la_solver_factorise_sparse(s->task->q, solver, analysis);
        s->analysis = NULL;
    }
    try_solver(s, solver, (struct attempt){ 0 });
}

/* Pivots kept on the diagonal can let the entries grow, unless the matrix is definite. */
static bool pivots_may_be_to_blame(const struct search *s)
{
    const struct la_sparse_lu *lu = s->solver ? s->solver->solver->sparse_lu : NULL;
    gpula_status status = report_of(s)->status;

    return lu && lu->plan.on_diagonal && !la_status(s->task->q) &&
           !is_at_rounding(report_of(s), s->a->shape.type) &&
           (status == GPULA_INACCURATE || (status == GPULA_SINGULAR && !looks_definite(&s->is)));
}

static void eliminate(struct search *s, double seconds, bool may_trust_diagonal)
{
    /* An analysis is worth making if factors with next to no fill would win by this much. */
    const double promise = 1.5;
    struct la_queue *q = s->task->q;
    double n = (double)s->a->shape.rows, sparse = INFINITY, dense = cost_of_dense(&s->is);

    if (2.1 * n * n * (double)type_size(s->a->shape.type) > (double)la_memory_left(q))
        dense = INFINITY;
    if (!s->analysis && promise * cost_of_sparse_lu(&s->is, NULL) < fmin(dense, seconds))
        s->analysis = la_sparse_lu_analyse(q, s->is.a, NULL, may_trust_diagonal);
    if (was_refused(s))
        return;
    if (s->analysis)
        sparse = s->analysis->plan.places ? cost_of_sparse_lu(&s->is, s->analysis) : 0;
    if (fmin(dense, sparse) > seconds)
        return;
    s->eliminated = true;
    if (s->analysis && sparse < dense)
        eliminate_sparse(s);
    else
        eliminate_dense(s);
}

void search_eliminate(struct search *s, double seconds)
{
    if (s->over || s->eliminated || s->asked.options.null_space)
        return;
    eliminate(s, seconds, true);
    if (s->eliminated && pivots_may_be_to_blame(s))
        eliminate(s, 10 * seconds, false);

    /* An iteration does not get closer than refinement does. */
    s->over |= s->eliminated && s->solver && !la_method_is_krylov(s->solver->solver->method);
}
