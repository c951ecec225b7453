/* The order in which `auto` tries methods. Each is given about as long as the next would take, so
 * a wrong guess costs a small multiple of the right one. */
#include "linalg/auto/search.h"

/* Estimated costs up to which a direct solve comes before a doubtful iteration, and is made at all.
 */
#define QUICK_SECONDS 2.0
#define BEARABLE_SECONDS 60.0

static void describe(struct search *s)
{
    gpula_report *report = &s->task->call->report;
    const struct la_diagnosis *is = &s->is;

    la_note(report, "%s%s%s, ", *report->strategy ? "; " : "", is->hermitian ? "" : "not ",
            type_is_complex(is->a->type) ? "Hermitian" : "symmetric");
    if (is->diagonal_zeros)
        la_note(report, "%" PRId64 " zeros on the diagonal", is->diagonal_zeros);
    else
        la_note(report, "%s%s diagonal", is->dominant ? "dominant " : "",
                is->positive_diagonal ? "positive" : "nonzero");
}

/* CG, until it has found the matrix out. */
static gpula_method quick_method(const struct search *s)
{
    return looks_definite(&s->is) && !s->indefinite ? GPULA_METHOD_CG : GPULA_METHOD_BICGSTAB;
}

/* An iteration can meet the goal and still miss a few tiny eigenvalues, which leaves x poor. Where
 * factors are cheap and would not, it has to earn its place. */
static bool demands_more(const struct search *s)
{
    const double cheap_seconds = 0.05;

    return !type_is_single(s->is.a->type) && !s->asked.options.null_space &&
           cost_of_sparse_lu(&s->is, s->analysis) < cheap_seconds;
}

/* Jacobi needs no set-up, so it goes first if it could be done within `seconds`. */
static void gamble_on_jacobi(struct search *s, double seconds)
{
    double steps = fmin(seconds / cost_of_step(&s->is), 1e6), expected = s->is.jacobi_steps;
    double patience = expected ? fmax(expected / 2, steps / 6) : steps / 6;

    if (!s->is.diagonal_zeros && steps >= fmax(expected, 24))
        search_iterate(s, (struct attempt){ quick_method(s), GPULA_PRECOND_JACOBI,
                                            (int64_t)(2 * steps), (int64_t)fmax(patience, 8),
                                            .is_gamble = true, .is_strict = demands_more(s) });
}

static void try_multigrid(struct search *s)
{
    double direct =
        s->analysis ? cost_of_sparse_lu(&s->is, s->analysis) : 10 * cost_of_sparse_lu(&s->is, NULL);
    double steps = fmin(direct, cost_of_dense(&s->is)) / cost_of_cycle(&s->is);
    struct attempt attempt = { quick_method(s), GPULA_PRECOND_AMG, .is_strict = demands_more(s) };

    if (s->is.diagonal_zeros || s->indefinite)
        return;
    attempt.patience = s->asked.options.null_space ? 200 : (int64_t)fmin(fmax(steps / 6, 10), 200);
    search_iterate(s, attempt);
    attempt.method = GPULA_METHOD_GMRES;
    if (s->task->call->report.status == GPULA_BREAKDOWN)
        search_iterate(s, attempt);
}

/* The methods that cannot break down come last, since their residual never grows. */
static void persevere(struct search *s, gpula_precond precond)
{
    int64_t patience = 1000 + (int64_t)(20 * sqrt(s->is.a->rows));
    bool definite_precond = s->is.positive_diagonal || precond == GPULA_PRECOND_NONE;
    gpula_method last =
        s->is.hermitian && definite_precond ? GPULA_METHOD_MINRES : GPULA_METHOD_GMRES;

    if (last == GPULA_METHOD_GMRES || quick_method(s) == GPULA_METHOD_CG)
        search_iterate(s, (struct attempt){ quick_method(s), precond, .patience = patience });
    search_iterate(s, (struct attempt){ last, precond, .patience = patience });
}

/* A semidefinite system has answers if b is in its range, and CG finds one. If not, the factors'
 * verdict stands. */
static void look_past_singularity(struct search *s)
{
    gpula_report *report = &s->task->call->report;
    struct la_array *verdict;

    if (la_status(s->task->q) || report->status != GPULA_SINGULAR || !looks_definite(&s->is) ||
        s->indefinite)
        return;
    verdict = la_array_ref(s->solver);
    s->over = false;
    search_iterate(s, (struct attempt){ GPULA_METHOD_CG, GPULA_PRECOND_JACOBI,
                                        .patience = 50 + (int64_t)(5 * sqrt(s->is.a->rows)) });
    if (report->status != GPULA_OK) {
        la_array_unref(s->task->q, s->solver);
        s->solver = la_array_ref(verdict);
        la_solver_solve(s->systems, verdict->solver, &s->asked.options,
                        (struct krylov_settings){ 0 });
    }
    la_array_unref(s->task->q, verdict);
}

void search_automatically(struct search *s)
{
    const struct la_diagnosis *is = &s->is;
    double direct = s->asked.options.null_space
                        ? INFINITY
                        : fmin(cost_of_dense(is), cost_of_sparse_lu(is, NULL));

    double multigrid = cost_of_multigrid(is);

    /* Multigrid is sure of itself only on what is like diffusion, or comes with its modes. */
    double doubt = is->dominant || s->asked.modes ? 1 : looks_definite(is) ? 4 : 8;

    describe(s);
    if (s->asked.options.precond) {
        persevere(s, s->asked.options.precond);
        return;
    }
    gamble_on_jacobi(s, fmin(direct, sqrt(doubt) * multigrid));
    if (!is->diagonal_zeros)
        search_eliminate(s, doubt * multigrid);
    try_multigrid(s);
    search_eliminate(s, QUICK_SECONDS * is->solves);
    persevere(s,
              is->positive_diagonal || !is->hermitian ? GPULA_PRECOND_JACOBI : GPULA_PRECOND_NONE);
    if (!s->at_rounding || !has_tolerance(&s->asked.options)) /* else factors could do no better */
        search_eliminate(s, BEARABLE_SECONDS * is->solves);
    if (s->systems)
        look_past_singularity(s);
}
