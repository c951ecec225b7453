/* From a level to the next: the prolongator P, the restrictor R = P^H, and the matrix R A P. */
#include "linalg/amg/levels.h"

/* The most that a coarse level may have, for each of the level above it. */
#define MOST_ROWS 0.7
#define MOST_ENTRIES 1.5
#define MOST_ENTRIES_OF_AP 2.5 /* and for each mode of a node's unknown */

struct la_csr amg_tentative(struct la_queue *q, struct amg_tentative t, int32_t rows,
                            int32_t aggregates)
{
    t.t = la_csr_begin(q, t.modes.type, rows, aggregates * (int32_t)t.modes.cols, &q->scratch);
    amg_tentative_count(la_each(q, LA_UNTYPED, rows), &t);
    if (!la_csr_reserve(q, &t.t, INFINITY, &q->scratch))
        la_fail(q, GPULA_ELIMIT, "a has too many rows for amg with %d modes", (int)t.modes.cols);
    amg_tentative_fill(la_each(q, t.t.type, rows), &t);
    return t.t;
}

/* With one mode the coarse one is all ones; several are made orthonormal on each aggregate. */
static struct la_csr unsmoothed(struct la_queue *q, const struct amg_stage *fine,
                                const int32_t *aggregates, int32_t count, struct amg_stage *coarse)
{
    struct amg_tentative plan = { .aggregates = aggregates, fine->block, fine->modes };
    struct la_csr t = amg_tentative(q, plan, fine->a.rows, count), adjoint;

    coarse->block = (int32_t)fine->modes.cols;
    coarse->modes = view_packed(NULL, t.type, GPULA_COL_MAJOR, t.cols, coarse->block, 1);
    if (coarse->block == 1)
        return t;
    coarse->modes.values =
        la_alloc(q, &coarse->memory, (size_t)view_count(coarse->modes) * type_size(t.type));
    adjoint = la_csr_adjoint(q, &t, &q->scratch);
    amg_orthogonalise(la_each(q, t.type, count),
                      &(struct amg_orthogonalising){ adjoint, coarse->modes });
    return la_csr_adjoint(q, &adjoint, &q->scratch);
}

/* The matrix that P is smoothed with. Balancing keeps row sums, so the mode must be all ones. */
static struct la_csr diffusive_part(struct la_queue *q, const struct amg_stage *fine)
{
    struct la_csr part = fine->a;

    if (fine->hermitian || fine->modes.cols > 1 || fine->modes.values)
        return part;
    part.values = la_scratch(q, part.entries, type_size(part.type));
    amg_balance_rows(la_each(q, part.type, part.rows),
                     &(struct amg_balancing){ fine->a, part.values });
    return part;
}

/* One Jacobi step on each column. Returns false if that would make some row too long. */
static bool smooth(struct la_queue *q, const struct amg_stage *fine, struct la_csr *p)
{
    enum { MOST_PARENTS = 64 };
    struct la_range rows = la_each(q, p->type, p->rows);
    struct la_csr a = diffusive_part(q, fine);
    struct amg_smoothing s = { *p, .scales = fine->scales, .weight = 4 / (3 * fine->radius),
                               .most_kept = fine->depth && !amg_is_crowded(fine) ? 6 : 4,
                               .least_share = amg_is_crowded(fine) ? 0.1 : 0.05 };

    if (!la_csr_multiply(q, &a, p, INFINITY, &q->scratch, &s.ap))
        return false;
    amg_smooth_rows(rows, &s);
    if (fine->modes.cols > 1) {
        *p = s.ap;
        return p->longest_row <= MOST_PARENTS * fine->modes.cols;
    }
    s.kept = la_csr_begin(q, p->type, p->rows, p->cols, &q->scratch);
    amg_prune_rows(rows, &s);
    la_csr_reserve(q, &s.kept, INFINITY, &q->scratch);
    amg_pack_rows(rows, &s);
    *p = s.kept;
    return true;
}

/* Returns false if the result would be too full. */
static bool project(struct la_queue *q, const struct amg_stage *fine, const struct la_csr *r,
                    const struct la_csr *p, double room, struct amg_stage *coarse)
{
    double entries = fine->a.entries + (double)AMG_DENSE_ROWS * AMG_DENSE_ROWS;
    double widening = fmax(1, (double)fine->modes.cols / fine->block);
    double most = fmin(MOST_ENTRIES * entries, room - p->entries - r->entries);
    struct la_memory mark = q->scratch;
    struct la_csr ap;
    bool fits = la_csr_multiply(q, &fine->a, p, MOST_ENTRIES_OF_AP * widening * entries,
                                &q->scratch, &ap) &&
                la_csr_multiply(q, r, &ap, most, &coarse->memory, &coarse->a);

    la_scratch_rewind(q, mark);
    return fits;
}

bool amg_coarsen(struct la_queue *q, const struct amg_stage *fine, struct la_csr *p,
                 struct la_csr *r, struct amg_stage *coarse)
{
    int32_t count;
    const int32_t *aggregates = amg_aggregate(q, fine, &count);
    struct la_csr t;
    bool made = false;

    if (!count || (double)count * (double)fine->modes.cols > MOST_ROWS * fine->a.rows)
        return false;
    *p = t = unsmoothed(q, fine, aggregates, count, coarse);
    if (!fine->unsmoothed && smooth(q, fine, p)) {
        *r = la_csr_adjoint(q, p, &q->scratch);
        made = project(q, fine, r, p, 0.7 * fine->room, coarse);
    }
    if (!made) { /* as around the hubs of a graph */
        coarse->unsmoothed = true;
        *p = t;
        *r = la_csr_adjoint(q, p, &q->scratch);
        made = project(q, fine, r, p, fine->room, coarse);
    }
    if (!made)
        return false;
    coarse->room = fine->room - p->entries - r->entries - coarse->a.entries;
    coarse->masses = la_alloc(q, &coarse->memory, (size_t)r->rows * sizeof *coarse->masses);
    amg_weigh_coarse(la_each(q, r->type, r->rows),
                     &(struct amg_weighing){ *r, fine->masses, coarse->masses });
    return !la_status(q);
}
