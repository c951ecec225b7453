/* A recurrence only believes it has converged. So a solve is a series of runs, and after each the
 * true residual decides: stop, run further, or restart because the recurrence has drifted. */
#include "linalg/krylov.h"

#include "linalg/dense.h"
#include "linalg/recurrence.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MAX_STALLS = 2 }; /* restarts in a row that fail to halve the distance from the goal */

static const struct krylov_method *const methods[] = { [GPULA_METHOD_CG] = &cg_method };

struct solve {
    struct krylov k;
    const struct krylov_method *method;
    const struct la_goal *goal;
    struct la_queue *q;
    struct krylov_check check;
    int64_t limit, patience;
    struct la_trace trace;
    double told_at;

    /* As of the last check */
    struct la_quality quality;
    struct la_scalars scalars;
};

enum { LATEST = LA_MAILBOX_SIZE - 2 };
_Static_assert(sizeof(struct la_scalars) <= (LATEST - CHECK_TOTALS) * sizeof(double),
               "the mailbox holds a check's totals, then the scalars, then the latest progress");

static int look_in(void *solve)
{
    const double slice_seconds = 0.01;
    struct solve *s = solve;
    volatile double *latest = s->trace.latest;

    if (latest && latest[0] > 0 && now_seconds() - s->told_at >= slice_seconds) {
        s->q->progress(s->q->context, (int64_t)latest[0], latest[1]);
        s->told_at = now_seconds();
    }
    return la_interrupted(s->q);
}

static int check(struct solve *s)
{
    struct la_range reported = s->k.rows;
    const double *total;

    reported.totals = s->q->mailbox;
    s->check.unit = s->k.unit;
    krylov_size_x(s->k.rows, &s->check);
    krylov_residual(reported, s->k.a, s->k.x, &s->check);
    total = la_totals(s->q);
    if (!total)
        return la_status(s->q);
    s->quality.r_norm = norm_of(&total[CHECK_R_NORM]);
    s->quality.backward_error = larger(0, total[CHECK_BACKWARD_ERROR]);
    memcpy(&s->scalars, s->check.report, sizeof s->scalars);
    return 0;
}

/* How many times too large the residual or the backward error is. */
static double distance(const struct solve *s)
{
    return fmax(s->quality.r_norm / goal_r_norm(s->goal, s->quality.b_norm),
                s->quality.backward_error / s->goal->backward_error);
}

/* One run cannot gain more digits than the type has, however many are wanted. */
static struct krylov_run run_to(const struct solve *s, double from_norm, double reduction)
{
    double target = s->k.unit * from_norm * fmax(reduction, type_epsilon(s->k.a->type));
    struct la_trace trace = s->trace;

    trace.scale = 1 / (s->k.unit * s->quality.b_norm);
    return (struct krylov_run){ target * target, s->scalars.iterations,
                                s->limit,        0.01,
                                s->patience,     trace };
}

/* `residual` holds the true one times `held_unit`. */
static void restart(struct solve *s, const void *residual, double held_unit, double reduction)
{
    s->k.unit = unit_scale(s->quality.r_norm);
    s->method->start(&s->k, residual, s->k.unit / held_unit,
                     run_to(s, s->quality.r_norm, reduction));
}

static gpula_status stalled(const struct solve *s)
{
    bool as_good_as_single_gets = type_is_single(s->k.a->type) &&
                                  goal_at_rounding(s->goal, s->quality) &&
                                  relative_residual(s->quality) < 1e-2;

    return as_good_as_single_gets ? GPULA_OK : GPULA_STAGNATED;
}

/* Runs a recurrence that has been started until there is a verdict. */
static int iterate(struct solve *s)
{
    struct la_queue *q = s->q;
    double epsilon = type_epsilon(s->k.a->type), best = INFINITY;

    for (int stalls = 0; !la_status(q);) {
        struct la_loop loop = { s->method->pass,   &s->k,
                                s->k.rows.scalars, s->limit - s->scalars.iterations,
                                look_in,           s };
        int interruption = q->backend->repeat(q, &loop);
        double believed, reduction;
        bool improved, drifted, residual_short;

        s->method->settle(&s->k);
        if (check(s) || goal_met(s->goal, s->quality))
            break;
        if (s->scalars.status || interruption)
            return s->scalars.status ? s->scalars.status : interruption;
        if (s->scalars.iterations >= s->limit)
            return GPULA_MAX_ITERATIONS;

        believed = sqrt(s->scalars.rr) / s->k.unit;
        drifted = !(s->quality.r_norm <= 2 * believed);
        residual_short = s->quality.r_norm > goal_r_norm(s->goal, s->quality.b_norm);
        improved = distance(s) < best / 2;
        best = fmin(best, distance(s));
        stalls = improved ? 0 : stalls + drifted;
        if (stalls == MAX_STALLS)
            return stalled(s);

        /* A restart throws the Krylov space away, so a drift that does no harm yet is let be. */
        reduction = 0.5 / distance(s);
        if ((drifted && (residual_short || !improved)) || sqrt(s->scalars.rr) < epsilon * epsilon) {
            restart(s, s->check.r, s->k.unit, reduction);
        } else {
            struct la_range once = s->k.rows;
            struct krylov_run run = run_to(s, believed, reduction);

            once.n = 0;
            krylov_resume(once, &run);
        }
    }
    return la_status(q);
}

static int solve_column(struct solve *s, struct la_view b, double b_norm, struct la_view x0,
                        struct la_view x)
{
    struct la_queue *q = s->q;
    bool guessed = x0.values && b_norm > 0;

    s->check.b = b.values;
    s->check.x = s->k.x = x.values;
    s->quality = (struct la_quality){ b_norm, b_norm, b_norm > 0 };
    s->k.unit = unit_scale(b_norm);
    if (guessed) {
        la_assign(q, x, x0);
        la_zero(q, s->k.rows.scalars, sizeof s->scalars);
        check(s);
    } else {
        la_zero(q, x.values, (size_t)x.rows * type_size(x.type));
    }
    s->scalars = (struct la_scalars){ 0 };
    if (s->trace.length)
        la_fill(q, view_vector(s->trace.history, GPULA_F64, 1),
                (struct la_number){ relative_residual(s->quality), 0 });
    if (la_status(q) || goal_met(s->goal, s->quality))
        return la_status(q);
    if (guessed)
        restart(s, s->check.r, s->k.unit, 1 / distance(s));
    else
        restart(s, b.values, 1, goal_r_norm(s->goal, b_norm) / b_norm);
    return iterate(s);
}

static enum krylov_ending ending_of(const struct solve *s, gpula_status status)
{
    if (status != GPULA_STAGNATED || s->scalars.status != GPULA_STAGNATED)
        return KRYLOV_NOT_GIVEN_UP;
    return s->scalars.iterations >= s->scalars.deadline ? KRYLOV_TOO_SLOW : KRYLOV_DIVERGED;
}

static const char *cause_of(const struct solve *s, gpula_status status)
{
    if (ending_of(s, status))
        return ending_of(s, status) == KRYLOV_TOO_SLOW ? "the residual is falling too slowly"
                                                       : "the residual is growing";
    switch (status) {
    case GPULA_MAX_ITERATIONS:
        return "the limit on steps was reached";
    case GPULA_STAGNATED:
        return "rounding errors keep the answer from getting closer";
    case GPULA_NOT_POSITIVE_DEFINITE:
        return "the matrix is not positive definite";
    case GPULA_CANCELLED:
        return "the request was cancelled";
    case GPULA_TIMED_OUT:
        return "time ran out";
    default:
        return "the recurrence broke down";
    }
}

static void record(const struct la_systems *systems, int64_t j, const struct solve *s,
                   gpula_status status)
{
    gpula_report *report = systems->report;
    double residual = relative_residual(s->quality);
    int32_t code = status;

    report->iterations = MAX(report->iterations, s->scalars.iterations);
    keep_larger(&report->residual, residual);
    keep_larger(&report->backward_error, s->quality.backward_error);
    if (systems->statuses)
        la_copy(s->q, systems->statuses + j, &code, sizeof code);
    if (systems->residuals)
        la_copy(s->q, systems->residuals + j, &residual, sizeof residual);
    if (status != GPULA_OK)
        la_systems_fail(
            systems, j, status,
            "%s; after %" PRId64 " steps the residual is %.3g and the backward error %.3g",
            cause_of(s, status), s->scalars.iterations, residual, s->quality.backward_error);
}

static struct solve solve_new(const struct la_systems *systems, const struct la_sparse *a,
                              const struct krylov_method *method)
{
    struct la_queue *q = systems->q;
    struct solve s = { .k.a = &a->csr, .method = method, .goal = &systems->goal, .q = q };

    for (int i = 0; i < method->vectors; i++)
        s.k.vectors[i] = la_scratch(q, a->csr.rows, type_size(a->csr.type));
    s.k.rows = (struct la_range){ q, a->csr.type, a->csr.rows,
                                  .scalars = la_scratch(q, 1, sizeof s.scalars) };
    s.k.running_rows = s.k.rows;
    s.k.running_rows.guarded = true;
    s.check = (struct krylov_check){ .r = s.k.vectors[0],
                                     .row_norms = a->row_norms,
                                     .x_max = la_scratch(q, 1, sizeof(double)),
                                     .report = (struct la_scalars *)&q->mailbox[CHECK_TOTALS] };
    return s;
}

static int64_t limit_of(int64_t given, int64_t n)
{
    return given ? given : 10 * n + 100;
}

void la_plan_history(struct la_plan *plan, int output, int64_t systems)
{
    enum { MOST_STEPS = 100000, MOST_IN_ALL = 1 << 24 };
    const gpula_array *wanted = plan->wanted[output];
    int64_t steps = limit_of(plan->options->max_iter, plan->in[0]->rows);
    int64_t rows = 1 + MIN(steps, MIN(MOST_STEPS, MOST_IN_ALL / MAX(systems, 1)));

    if (wanted && wanted->place == GPULA_MEMORY)
        rows = wanted->rows;
    plan->out[output] = shape_dense(GPULA_F64, GPULA_COL_MAJOR, rows, systems, 1);
}

struct la_view la_history(struct la_task *task, int output)
{
    struct la_view history = la_output(task, output);

    if (history.values)
        la_fill(task->q, history, (struct la_number){ NAN, 0 });
    return history;
}

bool la_method_is_krylov(gpula_method method)
{
    return method < ARRAY_LEN(methods) && methods[method];
}

enum krylov_ending la_krylov_solve(const struct la_systems *systems, struct la_array *a,
                                   const struct krylov_settings *settings)
{
    struct la_queue *q = systems->q;
    struct la_memory mark = q->scratch;
    struct solve s = solve_new(systems, &a->sparse, methods[settings->method]);
    const struct la_precond *m = settings->precond;
    enum krylov_ending ending = KRYLOV_NOT_GIVEN_UP;
    struct la_view b = la_packed(q, systems->b, systems->b.type, GPULA_COL_MAJOR), x = systems->x;

    systems->report->method = settings->method;
    systems->report->precond = m ? m->kind : GPULA_PRECOND_NONE;
    s.limit = limit_of(settings->limit, b.rows);
    s.patience = MIN(settings->patience ? settings->patience : s.limit, INT64_MAX / 2);
    if (m && m->kind == GPULA_PRECOND_JACOBI)
        s.k.inverse_diagonal = a->sparse.inverse_diagonal;
    if (m && m->apply) {
        s.k.precond = m;
        s.k.workspace = la_scratch(q, 1, m->workspace_bytes);
    }
    if (systems->history.values) {
        s.trace.length = systems->history.rows;
        s.trace.step = systems->history.row_step;
        la_fill(q, systems->history, (struct la_number){ NAN, 0 });
    }
    if (q->progress) {
        s.trace.latest = &q->mailbox[LATEST];
        s.trace.latest[0] = 0;
    }
    if (x.row_step != 1)
        x = la_scratch_matrix(q, x.type, GPULA_COL_MAJOR, x.rows, x.cols, 1);
    for (int64_t j = 0; j < b.cols && !la_status(q); j++) {
        struct la_view column = view_column(b, j);
        double b_norm = b.cols == 1 ? systems->b_norm : la_require_finite(q, column, "b");
        int status;

        s.trace.history = view_column(systems->history, j).values;
        status = solve_column(&s, column, b_norm, view_column(systems->x0, j), view_column(x, j));
        if (systems->report->status == GPULA_OK)
            ending = ending_of(&s, status);
        if (status >= 0)
            record(systems, j, &s, status);
    }
    if (x.values != systems->x.values)
        la_assign(q, systems->x, x);
    la_scratch_rewind(q, mark);
    return ending;
}
