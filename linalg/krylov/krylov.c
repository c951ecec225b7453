/* Sets up an iterative solve, and runs its right-hand sides in groups. Those of a group take every
 * step together, so they share its launch and its reading of the matrix. */
#include "linalg/krylov/krylov.h"

#include "linalg/dense/dense.h"
#include "linalg/krylov/verdict.h"
#include "linalg/sparse/renumbered.h"
#include "linalg/sparse/sparse.h"

enum { DEFAULT_RESTART = 30, MAX_RESTART = 10000 };

static const struct krylov_method *const methods[] = {
    [GPULA_METHOD_CG] = &cg_method,       [GPULA_METHOD_BICGSTAB] = &bicgstab_method,
    [GPULA_METHOD_GMRES] = &gmres_method, [GPULA_METHOD_MINRES] = &minres_method,
    [GPULA_METHOD_LSMR] = &lsmr_method,
};

struct solve {
    struct la_queue *q;
    struct krylov_rules rules;
    struct krylov k;
    int group;               /* right-hand sides that there is room for */
    size_t array_bytes;      /* for each */
    volatile double *latest; /* progress, or NULL */
    double told_at;
    enum krylov_ending ending;
};

enum { LATEST = LA_MAILBOX_SIZE - 2 };
_Static_assert(sizeof(struct krylov_outcome) <= (LATEST - CHECK_TOTALS) * sizeof(double),
               "the mailbox holds a check's totals, then the outcome, then the latest progress");

static int look_in(void *solve)
{
    const double slice_seconds = 0.01;
    struct solve *s = solve;

    if (s->latest && s->latest[0] > 0 && now_seconds() - s->told_at >= slice_seconds) {
        s->q->progress(s->q->context, (int64_t)s->latest[0], s->latest[1]);
        s->told_at = now_seconds();
    }
    return la_interrupted(s->q);
}

static struct trial trial_of(const struct solve *s, int member, int64_t system)
{
    struct la_view history = view_column(s->rules.systems->history, system);
    struct trial t = { &s->rules, s->k, system,
                       .trace = { history.values, history.values ? history.rows : 0,
                                  history.row_step, .latest = s->latest } };

    t.k.origin = member * (int64_t)s->k.a->rows;
    t.k.x = (char *)t.k.x + (size_t)t.k.origin * type_size(s->k.a->type);
    t.k.arrays = t.k.arrays ? (char *)t.k.arrays + (size_t)member * s->array_bytes : NULL;
    t.k.running_rows.scalars = t.k.rows.scalars += member;
    t.k.running_rows.systems = 1;
    return t;
}

static void run_to_verdicts(struct solve *s, struct trial *trials, int count)
{
    while (!la_status(s->q)) {
        struct la_loop loop = { s->rules.method->pass, &s->k, s->k.running_rows, 0, look_in, s };
        int interruption;

        for (struct trial *t = trials; t < trials + count; t++)
            if (t->running)
                loop.passes = MAX(loop.passes, s->rules.limit - t->outcome.iterations);
        if (!loop.passes)
            return;
        interruption = s->q->backend->repeat(s->q, &loop);
        for (struct trial *t = trials; t < trials + count; t++)
            if (t->running)
                trial_review(t, interruption);
    }
}

static void solve_group(struct solve *s, struct la_view b, struct la_view x, int64_t first)
{
    const struct la_systems *systems = s->rules.systems;
    int count = (int)MIN(s->group, b.cols - first);
    struct trial trials[LA_MAX_SYSTEMS];

    s->k.x = view_column(x, first).values;
    s->k.running_rows.systems = count;
    la_zero(s->q, s->k.rows.scalars, (size_t)count * sizeof *s->k.rows.scalars);
    for (int i = 0; i < count; i++) {
        struct la_view column = view_column(b, first + i);
        double b_norm = b.cols == 1 ? systems->b_norm : la_require_finite(s->q, column, "b");

        trials[i] = trial_of(s, i, first + i);
        trial_begin(&trials[i], column, fmin(b_norm, DBL_MAX), view_column(systems->x0, first + i));
    }
    run_to_verdicts(s, trials, count);
    for (int i = 0; i < count && !la_status(s->q); i++) {
        bool all_well = systems->report->status == GPULA_OK;
        enum krylov_ending ending = trial_record(&trials[i]);

        s->ending = all_well ? ending : s->ending;
    }
}

/* As many as fit in a small part of the device's memory, in groups of even size. */
static int group_size(const struct solve *s, int64_t sides)
{
    const struct krylov *k = &s->k;
    double rows = fmax(k->a->rows, 1), room = (double)s->q->device->memory_limit / 16;
    double each = rows * (double)type_size(k->a->type) * (double)s->rules.method->vectors(k) +
                  (double)s->array_bytes;
    int64_t most = (int64_t)fmin(fmin(room / each, INT32_MAX / rows), LA_MAX_SYSTEMS);

    if (most < 2 || sides < 2 || k->adjoint)
        return 1;
    return (int)CEIL_DIV(sides, CEIL_DIV(sides, most));
}

static void make_room(struct solve *s, int64_t sides)
{
    enum { LINE = 32 };
    struct krylov *k = &s->k;
    struct la_queue *q = s->q;

    s->group = group_size(s, sides);
    /* An odd number of lines, so that the vectors spread over the sets of a cache. */
    k->stride = (CEIL_DIV(s->group * (int64_t)MAX(k->a->rows, k->a->cols), LINE) | 1) * LINE;
    k->vectors = la_scratch(q, s->rules.method->vectors(k) * k->stride, type_size(k->a->type));
    if (s->array_bytes)
        k->arrays = la_scratch(q, s->group, s->array_bytes);
    if (k->precond)
        k->workspace = la_scratch(q, s->group, k->precond->workspace_bytes);
    k->rows = (struct la_range){ q, k->a->type, k->a->rows,
                                 .scalars = la_scratch(q, s->group, sizeof(struct la_scalars)) };
    k->running_rows = k->rows;
    k->running_rows.guarded = true;
    s->rules.workspace = la_scratch(q, TRIAL_WORKSPACE, sizeof(double));
}

static void set_up_gmres(struct solve *s, int64_t restart)
{
    int64_t useful = MAX(1, MIN(s->k.a->rows, s->rules.limit));

    restart = MIN(restart ? restart : DEFAULT_RESTART, useful);
    if (restart > MAX_RESTART)
        la_fail(s->q, GPULA_ELIMIT, "restart is %" PRId64 "; the limit is %d", restart,
                MAX_RESTART);
    s->k.restart = (int32_t)MIN(restart, MAX_RESTART);
    s->array_bytes =
        (size_t)gmres_array_elements(s->k.restart) * type_size(type_wide(s->k.a->type));
}

/* Scaling the columns changes which solution has the least norm, so unasked it is done only where
 * there is just one. */
static void set_up_least_squares(struct solve *s, bool scaling_asked)
{
    struct la_queue *q = s->q;
    struct la_array *adjoint = la_sparse_op(q, s->rules.a, GPULA_ADJOINT);
    double *scales = la_scratch(q, s->k.a->cols, sizeof *scales);
    struct la_goal *goal = &s->rules.goal;
    const double *total;

    if (!scales)
        return;
    s->k.adjoint = &adjoint->sparse.csr;
    lsmr_size_columns(la_each(q, s->k.a->type, s->k.a->cols),
                      &(struct column_scaling){ *s->k.a, *s->k.adjoint, scales });
    total = la_totals(q);
    if (!total)
        return;
    s->rules.a_norm = norm_of(&total[SCALING_NORM]);
    if (scaling_asked || !total[SCALING_UNANCHORED]) {
        s->k.column_scales = scales;
        s->rules.systems->report->precond = GPULA_PRECOND_JACOBI;
    }
    /* The error of x goes with the square of the condition number, so every digit is needed. Single
     * precision has none to spare, and goes on until it stalls. */
    if (goal->rounding > 0)
        *goal = (struct la_goal){ goal->rounding / (type_is_single(s->k.a->type) ? 256 : 1), 0,
                                  INFINITY, goal->rounding };
}

static void set_up_null_space(struct solve *s)
{
    struct la_sparse *a = &s->rules.a->sparse;
    struct la_goal *goal = &s->rules.goal;
    const double *total;

    krylov_sum_rows(la_each(s->q, a->csr.type, a->csr.rows),
                    &(struct profiling){ a->csr, .row_norms = a->row_norms });
    total = la_totals(s->q);
    if (total && first_position(total[0]) >= 0)
        la_fail(s->q, GPULA_EINVAL,
                "the constants are not a null space of a: row %" PRId64 " does not sum to 0",
                first_position(total[0]));
    s->rules.centres_x = true;
    s->rules.centres_b = !s->k.adjoint && la_sparse_is_hermitian(s->q, s->rules.a);
    if (s->rules.centres_b) /* half of the goal is left for the mean of b */
        *goal = (struct la_goal){ goal->rtol / 2, goal->atol / 2, goal->backward_error / 2,
                                  goal->rounding };
}

static int64_t limit_of(int64_t given, const gpula_array *a, bool least_squares)
{
    int64_t n = MIN(a->rows, a->cols);

    if (given)
        return MIN(given, INT64_MAX / 4);
    /* LSMR cannot tell slow progress from none, so its work is bounded instead. */
    return least_squares ? MIN(20 * n + 1000, 5000 + 1000000000 / MAX(a->entries, 1))
                         : 10 * n + 100;
}

/* Long enough for news to cross a two-dimensional mesh many times. Who sets a limit gets it. */
static int64_t patience_of(const struct krylov_settings *settings, int64_t limit, int64_t n)
{
    if (settings->patience || settings->limit)
        return settings->patience ? MIN(settings->patience, limit) : limit;
    return 1000 + (int64_t)(20 * sqrt((double)n));
}

static void set_up(struct solve *s, const struct krylov_settings *settings)
{
    const struct la_precond *m = settings->precond;
    struct la_array *a = s->rules.a;
    gpula_report *report = s->rules.systems->report;
    bool least_squares = settings->method == GPULA_METHOD_LSMR;

    report->method = settings->method;
    report->precond = m && m->kind && (!least_squares || !m->apply) ? m->kind : GPULA_PRECOND_NONE;
    s->rules.limit = limit_of(settings->limit, &a->shape, least_squares);
    s->rules.patience = patience_of(settings, s->rules.limit, a->shape.rows);
    s->rules.hurried = settings->patience;
    if (least_squares)
        set_up_least_squares(s, report->precond == GPULA_PRECOND_JACOBI);
    else if (report->precond == GPULA_PRECOND_JACOBI)
        s->k.inverse_diagonal = a->sparse.inverse_diagonal;
    else if (m && m->apply)
        s->k.precond = m;
    if (settings->method == GPULA_METHOD_GMRES)
        set_up_gmres(s, settings->restart);
    if (settings->null_space)
        set_up_null_space(s);
    if (s->q->progress) {
        s->latest = &s->q->mailbox[LATEST];
        s->latest[0] = 0;
    }
}

static enum krylov_ending solve_systems(const struct la_systems *systems, struct la_array *a,
                                        const struct krylov_settings *settings)
{
    struct la_queue *q = systems->q;
    struct la_memory mark = q->scratch;
    struct solve s = { q,
                       { systems, a, methods[settings->method], .goal = systems->goal },
                       .k.a = &a->sparse.csr };
    struct la_view b = la_packed(q, systems->b, systems->b.type, GPULA_COL_MAJOR), x = systems->x;

    set_up(&s, settings);
    make_room(&s, b.cols);
    if (systems->history.values)
        la_fill(q, systems->history, (struct la_number){ NAN, 0 });
    if (x.row_step != 1 || (x.cols > 1 && x.col_step != x.rows))
        x = la_scratch_matrix(q, x.type, GPULA_COL_MAJOR, x.rows, x.cols, 1);
    for (int64_t j = 0; j < b.cols && !la_status(q); j += s.group)
        solve_group(&s, b, x, j);
    if (x.values != systems->x.values)
        la_assign(q, systems->x, x);
    la_scratch_rewind(q, mark);
    return s.ending;
}

/* Renumbering costs about a hundred steps, and suits only what does not depend on the numbers. */
static bool may_renumber(const struct krylov_settings *settings)
{
    return settings->method != GPULA_METHOD_LSMR && !settings->null_space && !settings->patience &&
           !(settings->precond && settings->precond->apply) &&
           (!settings->limit || settings->limit > 100);
}

enum krylov_ending la_krylov_solve(const struct la_systems *systems, struct la_array *a,
                                   const struct krylov_settings *settings)
{
    struct la_queue *q = systems->q;
    struct la_array *twin = may_renumber(settings) ? la_renumbered(q, a) : NULL;
    struct la_memory mark = q->scratch;
    struct la_systems renumbered;
    enum krylov_ending ending;

    if (!twin)
        return solve_systems(systems, a, settings);
    renumbered = la_systems_renumbered(systems, twin);
    ending = solve_systems(&renumbered, twin, settings);
    la_systems_restore(systems, twin, renumbered.x);
    la_scratch_rewind(q, mark);
    return ending;
}

bool la_method_is_krylov(gpula_method method)
{
    return method < ARRAY_LEN(methods) && methods[method]; /* NOLINT(bugprone-sizeof-expression) */
}

void la_plan_history(struct la_plan *plan, int output, int64_t systems)
{
    enum { MOST_STEPS = 100000, MOST_IN_ALL = 1 << 24 };
    const gpula_array *wanted = plan->wanted[output];
    int64_t steps = limit_of(plan->options->max_iter, plan->in[0], false);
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
