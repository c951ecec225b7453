/* A recurrence only believes it has converged. So a solve is a series of runs, and after each the
 * true residual decides: stop, run further, or restart because the recurrence has drifted.
 *
 * The recurrence works on the residual times a unit, a power of two that brings its norm near 1, so
 * that no square of it overflows or underflows. */
#include "linalg/krylov/verdict.h"

#include "linalg/dense/dense.h"
#include "linalg/sparse/sparse.h"

enum { MAX_STALLS = 2 };

static struct la_range reported_rows(const struct trial *t, int64_t n)
{
    struct la_range range = t->k.rows;

    range.n = n;
    range.totals = range.q->mailbox;
    return range;
}

static void centre_x(const struct trial *t)
{
    struct la_range rows = t->k.rows;
    struct centring v = { t->k.x, 1 / (double)rows.n, t->rules->workspace };

    rows.totals = v.mean;
    krylov_find_mean(rows, &v);
    krylov_centre(t->k.rows, &v);
}

static void check_slope(struct trial *t)
{
    const struct krylov *k = &t->k;
    double most = t->rules->a_norm * (t->check.unit * t->quality.r_norm);
    const double *total;

    krylov_slope(reported_rows(t, k->a->cols), k->adjoint, t->check.r, &t->check);
    total = la_totals(k->rows.q);
    if (total)
        t->slope = norm_of(total) == 0 ? 0 : norm_of(total) / most;
}

static int check(struct trial *t)
{
    const struct krylov *k = &t->k;
    struct la_queue *q = k->rows.q;
    struct la_range columns = k->rows;
    const double *total;

    columns.n = k->a->cols;
    if (t->rules->centres_x)
        centre_x(t);
    krylov_size_x(columns, &t->check);
    krylov_residual(reported_rows(t, k->a->rows), k->a, k->x, &t->check);
    total = la_totals(q);
    if (!total)
        return la_status(q);
    t->quality.r_norm = norm_of(&total[CHECK_R_NORM]);
    t->quality.backward_error = larger(0, total[CHECK_BACKWARD_ERROR]);
    t->outcome = *t->check.outcome;
    if (k->adjoint)
        check_slope(t);
    return la_status(q);
}

static bool is_good(const struct trial *t, const struct la_goal *goal)
{
    return goal_met(goal, t->quality) || (t->slope <= goal->rtol && is_finite(t->quality.r_norm));
}

/* How many times too large the residual or the backward error is. */
static double residual_distance(const struct trial *t)
{
    const struct la_goal *goal = &t->rules->goal;

    return fmax(t->quality.r_norm / goal_r_norm(goal, t->quality.b_norm),
                t->quality.backward_error / goal->backward_error);
}

static double distance(const struct trial *t)
{
    return fmin(residual_distance(t), t->slope / t->rules->goal.rtol);
}

/* One run cannot gain more digits than the type has, however many are wanted. */
static struct krylov_run run_from(const struct trial *t, double norm, double reduction)
{
    double unit = t->check.unit, epsilon = type_epsilon(t->k.a->type);
    double target = unit * norm * fmax(reduction, epsilon);
    struct krylov_run run = { .target = target * target,
                              .slope_reduction =
                                  fmax(t->rules->goal.rtol / 2, epsilon / 16) / t->slope,
                              .iterations = t->outcome.iterations,
                              .limit = t->rules->limit,
                              .gain = t->rules->hurried ? 0.01 : 0.5,
                              .patience = t->patience,
                              .x_scale = 1 / unit,
                              .trace = t->trace };

    run.trace.scale = 1 / (unit * t->quality.b_norm);
    return run;
}

/* `residual` holds the true one times `held_unit`. */
static void restart(struct trial *t, const void *residual, double held_unit, double reduction)
{
    t->check.unit = unit_scale(t->quality.r_norm);
    t->started_at = t->outcome.iterations;
    t->rules->method->start(&t->k,
                            (struct krylov_start){ residual, t->check.unit / held_unit,
                                                   run_from(t, t->quality.r_norm, reduction) });
}

static void conclude(struct trial *t, gpula_status status)
{
    t->running = false;
    t->status = status;
}

static struct la_number mean_of_b(const struct trial *t)
{
    int64_t n = t->k.a->rows;
    const double *total;

    krylov_find_mean(reported_rows(t, n),
                     &(struct centring){ (void *)t->check.b, .weight = 1 / (double)n });
    total = la_totals(t->k.rows.q);
    return total ? (struct la_number){ total[0], total[1] } : (struct la_number){ 0 };
}

void trial_begin(struct trial *t, struct la_view b, double b_norm, struct la_view guess)
{
    const struct krylov_rules *rules = t->rules;
    struct la_queue *q = t->k.rows.q;
    struct la_view x = view_vector(t->k.x, b.type, t->k.a->cols);
    bool guessed = guess.values && b_norm > 0;
    bool checked = guessed || rules->centres_b || t->k.adjoint;

    t->check = (struct krylov_check){ b.values,
                                      x.values,
                                      krylov_vector(&t->k, 0),
                                      .unit = unit_scale(b_norm),
                                      .row_norms = rules->a->sparse.row_norms,
                                      .x_max = rules->workspace,
                                      .outcome = (void *)&q->mailbox[CHECK_TOTALS] };
    t->quality = (struct la_quality){ b_norm, b_norm, b_norm > 0 };
    t->slope = INFINITY;
    t->patience = rules->patience;
    if (rules->centres_b)
        t->check.b_mean = mean_of_b(t);
    if (guessed)
        la_assign(q, x, guess);
    else
        la_zero(q, x.values, (size_t)x.rows * type_size(x.type));
    if (checked)
        check(t);
    if (t->trace.length)
        la_fill(q, view_vector(t->trace.history, GPULA_F64, 1),
                (struct la_number){ relative_residual(t->quality), 0 });
    t->best = distance(t);
    t->running = !la_status(q) && !is_good(t, &rules->goal);
    if (t->running && checked)
        restart(t, t->check.r, t->check.unit, 1 / residual_distance(t));
    else if (t->running)
        restart(t, b.values, 1, goal_r_norm(&rules->goal, b_norm) / b_norm);
}

/* Whether precision allows no better, and the caller has left it to us to say what will do. */
static bool is_at_rounding(const struct trial *t)
{
    const struct la_goal *goal = &t->rules->systems->goal;
    const struct la_quality *x = &t->quality;

    if (t->k.adjoint)
        return t->slope * x->r_norm <=
               goal->rounding * (t->rules->a_norm * t->outcome.x_max + x->b_norm);
    return type_is_single(t->k.a->type) && goal_at_rounding(goal, *x) &&
           relative_residual(*x) < 1e-2;
}

static double believed_norm(const struct trial *t)
{
    return sqrt(t->outcome.rr) / t->check.unit;
}

static bool has_drifted(const struct trial *t)
{
    return !(t->quality.r_norm <= 2 * believed_norm(t));
}

/* CG and MINRES may sit on a plateau for n steps and then converge, if the matrix suits them. */
static bool earns_more_patience(struct trial *t)
{
    const struct krylov_rules *rules = t->rules;

    if (t->outcome.iterations < t->outcome.deadline || rules->hurried || has_drifted(t) ||
        t->patience > rules->patience || !rules->method->needs_hermitian ||
        !la_sparse_is_hermitian(t->k.rows.q, rules->a))
        return false;
    t->patience += 2 * (int64_t)t->k.a->rows;
    return true;
}

static void run_again(struct trial *t)
{
    const struct krylov_rules *rules = t->rules;
    double epsilon = type_epsilon(t->k.a->type), reduction = 0.5 / residual_distance(t);
    bool broke_down = t->outcome.status == GPULA_BREAKDOWN;
    bool drifted = has_drifted(t) || t->k.adjoint;
    bool residual_short = t->quality.r_norm > goal_r_norm(&rules->goal, t->quality.b_norm);
    bool improved = distance(t) < t->best / 2;

    t->best = fmin(t->best, distance(t));
    t->stalls = improved ? 0 : t->stalls + (drifted || broke_down);
    if (t->stalls == MAX_STALLS) {
        conclude(t, is_at_rounding(t) ? GPULA_OK : broke_down ? GPULA_BREAKDOWN : GPULA_STAGNATED);
    } else if ((drifted && (residual_short || !improved)) || broke_down ||
               !rules->method->resumes || sqrt(t->outcome.rr) < epsilon * epsilon) {
        restart(t, t->check.r, t->check.unit, reduction);
    } else { /* a restart throws the Krylov space away, so a drift that does no harm is let be */
        struct krylov_run run = run_from(t, believed_norm(t), reduction);

        krylov_resume(krylov_once(&t->k), &run);
    }
}

/* Whether a new run may get past what stopped the last. */
static bool can_recover(struct trial *t)
{
    if (t->outcome.status == GPULA_BREAKDOWN)
        return t->outcome.iterations > t->started_at && is_finite(t->quality.r_norm);
    return t->outcome.status == GPULA_STAGNATED && earns_more_patience(t);
}

void trial_review(struct trial *t, int interruption)
{
    const struct krylov_rules *rules = t->rules;

    if (rules->method->settle)
        rules->method->settle(&t->k);
    if (check(t) || is_good(t, &rules->goal))
        conclude(t, GPULA_OK);
    else if (t->outcome.status && !can_recover(t))
        conclude(t, is_at_rounding(t) ? GPULA_OK : t->outcome.status);
    else if (interruption)
        conclude(t, interruption);
    else if (t->outcome.iterations >= rules->limit)
        conclude(t, is_at_rounding(t) ? GPULA_OK : GPULA_MAX_ITERATIONS);
    else
        run_again(t);
}

static enum krylov_ending ending_of(const struct trial *t)
{
    if (t->status != GPULA_STAGNATED || t->outcome.status != GPULA_STAGNATED)
        return KRYLOV_NOT_GIVEN_UP;
    return t->outcome.iterations >= t->outcome.deadline ? KRYLOV_TOO_SLOW : KRYLOV_DIVERGED;
}

static const char *cause_of(const struct trial *t)
{
    const struct krylov_rules *rules = t->rules;

    if (t->status == GPULA_CANCELLED || t->status == GPULA_TIMED_OUT)
        return t->status == GPULA_CANCELLED ? "the request was cancelled" : "time ran out";
    if (rules->method->needs_hermitian && !la_sparse_is_hermitian(t->k.rows.q, rules->a))
        return type_is_complex(t->k.a->type) ? "the method needs a Hermitian matrix"
                                             : "the method needs a symmetric matrix";
    if (ending_of(t))
        return ending_of(t) == KRYLOV_TOO_SLOW ? "the residual is falling too slowly"
                                               : "the residual is growing";
    switch (t->status) {
    case GPULA_MAX_ITERATIONS:
        return "the limit on steps was reached";
    case GPULA_STAGNATED:
        return "rounding errors keep the answer from getting closer";
    case GPULA_NOT_POSITIVE_DEFINITE:
        return rules->method == &minres_method ? "the preconditioner is not positive definite"
                                               : "the matrix is not positive definite";
    default:
        return rules->method == &minres_method || rules->method == &gmres_method
                   ? "the matrix is singular to working precision, or too badly scaled"
                   : "the recurrence broke down";
    }
}

/* So far the residual was that of b without its mean. What is reported is that of b itself. */
static void account_for_mean(struct trial *t)
{
    const struct la_systems *systems = t->rules->systems;
    struct la_number mean = t->check.b_mean;
    double outside = hypot(mean.re, mean.im) / t->quality.b_norm * sqrt(t->k.a->rows);

    t->check.b_mean = (struct la_number){ 0 };
    if (check(t) || goal_met(&systems->goal, t->quality))
        t->status = GPULA_OK;
    else if (t->status == GPULA_OK && !is_at_rounding(t))
        t->status = GPULA_INCONSISTENT;
    if (t->status == GPULA_INCONSISTENT)
        la_systems_fail(systems, t->system, t->status,
                        "%.3g of b is out of range, since b does not sum to 0; x solves the rest",
                        outside);
}

enum krylov_ending trial_record(struct trial *t)
{
    const struct la_systems *systems = t->rules->systems;
    gpula_report *report = systems->report;
    double residual;
    int32_t code;

    if (t->rules->centres_b)
        account_for_mean(t);
    residual = relative_residual(t->quality);
    code = t->status;
    report->iterations = MAX(report->iterations, t->outcome.iterations);
    keep_larger(&report->residual, residual);
    keep_larger(&report->backward_error, t->quality.backward_error);
    if (systems->statuses)
        la_copy(systems->q, systems->statuses + t->system, &code, sizeof code);
    if (systems->residuals)
        la_copy(systems->q, systems->residuals + t->system, &residual, sizeof residual);
    if (t->status != GPULA_OK && report->status == GPULA_OK)
        la_systems_fail(systems, t->system, t->status,
                        "%s; after %" PRId64
                        " steps the residual is %.3g and the backward error %.3g",
                        cause_of(t), t->outcome.iterations, residual, t->quality.backward_error);
    return ending_of(t);
}
