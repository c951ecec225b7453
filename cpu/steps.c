/* Steps on the CPU. The work is cut into tiles by its shape alone, and the tiles' totals are
 * combined in order, so the result does not depend on the number of threads. */
#include "cpu/cpu.h"

enum {
    TILE_ELEMENTS = 4096,
    TILE_SIDE = 64,   /* a square of this side is read across and written down within the cache */
    MAX_SPLITS = 256, /* of one column */
};

/* Rows [i, i_end) of columns [j, j_end) of member k, or of system k. */
struct tile {
    const struct la_launch *launch;
    const struct la_csr *a;
    const void *x;
    int64_t i, i_end, j, j_end, k;
    double *acc; /* for each column in turn */
};

struct cpu_step {
    enum { KIND_VECTOR, KIND_PRODUCT, KIND_WIDE_PRODUCT, KIND_COLUMNS, KIND_MAP } kind;
    int sums, maxima;
    void (*tile)(const struct tile *t);
    void (*end)(const void *args, struct la_scalars *s, const double *total);
};

static inline struct la_scalars scalars_of(const struct tile *t)
{
    const struct la_range *range = &t->launch->range;
    struct la_scalars s = range->scalars ? range->scalars[t->k] : (struct la_scalars){ 0 };

    s.first = t->k * range->n;
    return s;
}

/* The loops work on copies of the arguments, scalars and totals: the compiler then knows that no
 * store of a step changes them, and keeps them in registers. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are statements */
/* clang-format off */
#define ROW_LOOP(count, call)                                                                      \
    const struct la_scalars s = scalars_of(t);                                                     \
    double acc[(count) + 1];                                                                       \
    memcpy(acc, t->acc, (count) * sizeof *acc);                                                    \
    for (int64_t i = t->i, end = t->i_end; i < end; i++)                                           \
        call;                                                                                      \
    memcpy(t->acc, acc, (count) * sizeof *acc);

#define LOOP_VECTOR(body, count) ROW_LOOP(count, body(&v, &s, s.first + i, acc))
#define PRODUCT_LOOP(body, count, product)                                                         \
    const struct la_csr a = *t->a;                                                                 \
    const T *x = VEC(t->x) + t->k * a.cols;                                                        \
    ROW_LOOP(count, body(&v, &s, s.first + i, FN(product)(&a, x, i), acc))
#define LOOP_PRODUCT(body, count) PRODUCT_LOOP(body, count, row_product)
#define LOOP_WIDE_PRODUCT(body, count) PRODUCT_LOOP(body, count, wide_row_product)

/* Whichever index is adjacent in memory varies fastest. */
#define TILE_LOOP(statement)                                                                       \
    const struct la_view view = t->launch->view;                                                   \
    const struct tile at = *t;                                                                     \
    if (view_is_row_major(view))                                                                   \
        for (int64_t i = at.i; i < at.i_end; i++)                                                  \
            for (int64_t j = at.j; j < at.j_end; j++)                                              \
                statement;                                                                         \
    else                                                                                           \
        for (int64_t j = at.j; j < at.j_end; j++)                                                  \
            for (int64_t i = at.i; i < at.i_end; i++)                                              \
                statement;

#define LOOP_COLUMNS(body, count)                                                                  \
    double acc[TILE_SIDE][count];                                                                  \
    memcpy(acc, t->acc, (size_t)(t->j_end - t->j) * sizeof *acc);                                  \
    TILE_LOOP(body(&v, FN(at)(&view, i, j, at.k), i, j, at.k, acc[j - at.j]))                      \
    memcpy(t->acc, acc, (size_t)(t->j_end - t->j) * sizeof *acc);

#define LOOP_MAP(body, count)                                                                      \
    TILE_LOOP(VEC(view.values)[view_index(&view, i, j, at.k)] = body(&v, i, j, at.k))

#define DEFINE_TILE(kind, name, Args, sums, maxima, end)                                           \
    static void FN(name##_tile)(const struct tile *t)                                              \
    { const struct Args v = *(const struct Args *)t->launch->args;                                 \
      LOOP_##kind(FN(name), (sums) + (maxima)) }

#define DEFINE_END(kind, name, Args, sums, maxima, end)                                            \
    static void FN(name##_finish)(const void *v, struct la_scalars *s, const double *total)        \
    { FN(end)(v, s, total); }

#define TABLE_ROW(kind, name, Args, sums, maxima, end)                                             \
    { KIND_##kind, sums, maxima, FN(name##_tile), FN(name##_finish) },
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

#define LA_STEP_TABLE "cpu/step_table.h"
#include "linalg/steps/each_type.h"

static const struct cpu_step *const tables[] = LA_FOR_EACH_TYPE(steps);

struct tiling {
    const struct cpu_step *step;
    struct tile whole;
    int64_t batch, height, width, splits, strips;
    double *partials; /* by split, member, column */
};

static void run_tile(const void *context, int64_t index)
{
    const struct tiling *g = context;
    int64_t split = index % g->splits, strip = index / g->splits;
    int sums = g->step->sums, count = sums + g->step->maxima;
    struct tile t = g->whole;

    t.k = strip / g->strips;
    t.j = strip % g->strips * g->width;
    t.j_end = MIN(t.j + g->width, t.j_end);
    t.i = split * g->height;
    t.i_end = MIN(t.i + g->height, t.i_end);
    t.acc = g->partials + ((split * g->batch + t.k) * g->whole.j_end + t.j) * count;
    for (int64_t j = 0; j < t.j_end - t.j; j++)
        for (int c = 0; c < count; c++)
            t.acc[j * count + c] = c < sums ? 0 : -INFINITY;
    g->step->tile(&t);
}

static void combine(const struct tiling *g, double *totals)
{
    int sums = g->step->sums, count = sums + g->step->maxima;
    int64_t size = g->batch * g->whole.j_end * count;

    for (int64_t at = 0; at < size; at++) {
        double total = g->partials[at];

        for (int64_t split = 1; split < g->splits; split++) {
            double part = g->partials[split * size + at];

            total = at % count < sums ? total + part : larger(total, part);
        }
        totals[at] = total;
    }
}

static bool is_stopped(const struct la_range *range, int64_t system)
{
    return range->guarded && !range->scalars[system].running;
}

/* The same rows of every system, while the cache holds that part of the matrix. */
static void run_band(const void *context, int64_t split)
{
    const struct tiling *g = context;

    for (int64_t k = 0; k < g->batch; k++)
        if (!is_stopped(&g->whole.launch->range, k))
            run_tile(g, k * g->splits + split);
}

static void run_rows(const struct cpu_step *step, struct tile whole)
{
    const struct la_range *range = &whole.launch->range;
    double partials[MAX_SPLITS * LA_MAX_ROW_TOTALS], totals[LA_MAX_SYSTEMS * LA_MAX_ROW_TOTALS];
    int64_t cost = range->n + (whole.a ? whole.a->entries : 0), count = step->sums + step->maxima;
    struct tiling g = { step,       whole,       MAX(range->systems, 1),
                        .width = 1, .strips = 1, .partials = partials };

    g.whole.i_end = range->n;
    g.whole.j_end = 1;
    g.splits = MAX(1, MIN(cost / TILE_ELEMENTS, MAX_SPLITS));
    g.height = CEIL_DIV(range->n, g.splits);
    if (g.batch > 1) {
        size_t bytes = (size_t)(g.splits * g.batch * count) * sizeof *partials;

        if (!(g.partials = la_workspace(range->q, bytes)))
            return;
        memset(g.partials, 0, bytes); /* those of stopped systems are combined too */
    } else if (is_stopped(range, 0)) {
        return;
    }
    cpu_share(g.splits, (double)(cost * g.batch), run_band, &g);
    combine(&g, totals);
    if (range->totals)
        memcpy(range->totals, totals, (size_t)(g.batch * count) * sizeof *totals);
    for (int64_t k = 0; k < g.batch; k++)
        if (!is_stopped(range, k))
            step->end(whole.launch->args, k ? &range->scalars[k] : range->scalars,
                      &totals[k * count]);
}

static void run_matrix(struct la_queue *q, const struct cpu_step *step,
                       const struct la_launch *launch)
{
    struct la_view view = launch->view;
    int count = step->sums + step->maxima;
    double unused, *totals = count ? launch->range.totals : &unused;
    struct tiling g = { step,
                        { launch, .i_end = view.rows, .j_end = view.cols },
                        view.batch,
                        .width = MIN(view.cols, TILE_SIDE),
                        .partials = totals };

    if (!view.cols)
        return;
    g.strips = CEIL_DIV(view.cols, g.width);
    g.splits = MAX(1, view.rows * g.width / TILE_ELEMENTS);
    if (count) /* columns are split only as far as the threads need */
        g.splits = MIN(g.splits, CEIL_DIV(MAX_SPLITS, g.strips * g.batch));
    g.height = CEIL_DIV(view.rows, g.splits);
    if (count && g.splits > 1)
        g.partials =
            la_workspace(q, (size_t)(g.splits * g.batch * view.cols * count) * sizeof(double));
    if (!g.partials)
        return;
    cpu_share(g.splits * g.strips * g.batch, (double)view_count(view), run_tile, &g);
    if (g.partials != totals)
        combine(&g, totals);
}

void cpu_product(struct la_queue *q, const struct la_launch *launch, const struct la_csr *a,
                 const void *x)
{
    const struct cpu_step *step = &tables[launch->range.type - GPULA_F64][launch->step];

    if (step->kind == KIND_COLUMNS || step->kind == KIND_MAP)
        run_matrix(q, step, launch);
    else
        run_rows(step, (struct tile){ launch, a, .x = x });
}

void cpu_step(struct la_queue *q, const struct la_launch *launch)
{
    cpu_product(q, launch, NULL, NULL);
}
