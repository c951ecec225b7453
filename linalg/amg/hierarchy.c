/* Builds the levels from the finest down, holding two at a time in double precision. */
#include "linalg/amg/levels.h"

#include "linalg/dense/dense.h"
#include "linalg/sparse/sparse.h"

#include <inttypes.h>
#include <stdlib.h>

/* The entries of all other matrices, for each of the first level's. */
#define ROOM 4.5

struct building {
    struct la_queue *q;
    struct amg *amg;
    struct la_memory *memory;
};

static gpula_type type_single(gpula_type type)
{
    return type_is_complex(type) ? GPULA_C64 : GPULA_F32;
}

static void *copy_of(struct la_queue *q, struct la_memory *memory, const void *from, size_t bytes)
{
    void *copy = la_alloc(q, memory, bytes);

    la_copy(q, copy, from, bytes);
    return copy;
}

/* A matrix for the cycle: its plan if the back end has one, else its arrays. */
static struct la_csr keep(const struct building *b, struct amg_scaling n)
{
    struct la_queue *q = b->q;
    struct la_csr a = n.from;
    size_t entries = (size_t)a.entries;

    a.type = type_single(a.type);
    a.plan = NULL;
    a.values = n.values = la_scratch(q, a.entries, type_size(a.type));
    amg_scale_rows(la_each(q, n.from.type, a.rows), &n);
    if (q->backend->plan_product && !la_status(q))
        q->backend->plan_product(q, &a, b->memory);
    if (a.plan) {
        a.values = a.offsets = a.columns = NULL;
        return a;
    }
    a.offsets = copy_of(q, b->memory, a.offsets, ((size_t)a.rows + 1) * sizeof *a.offsets);
    a.columns = copy_of(q, b->memory, a.columns, entries * sizeof *a.columns);
    a.values = copy_of(q, b->memory, a.values, entries * type_size(a.type));
    return a;
}

/* Sets the scales, and the radius to Gershgorin's bound. */
static void survey(const struct building *b, struct amg_stage *stage)
{
    struct la_queue *q = b->q;
    const double *total;

    stage->scales = la_alloc(q, stage->depth ? &stage->memory : b->memory,
                             (size_t)stage->a.rows * type_size(stage->a.type));
    amg_survey_rows(la_each(q, stage->a.type, stage->a.rows),
                    &(struct amg_survey){ stage->a, !stage->depth, stage->masses, stage->rounding,
                                          stage->scales, b->amg->old_numbers });
    total = la_totals(q);
    if (!total)
        return;
    stage->radius = total[LEVEL_RADIUS_BOUND];
    if (stage->depth)
        return;
    if (first_position(total[LEVEL_FIRST_HOLLOW]) >= 0)
        la_fail(q, GPULA_EINVAL, "amg divides by the diagonal, which is 0 in row %" PRId64 " of a",
                first_position(total[LEVEL_FIRST_HOLLOW]));
    b->amg->scales = stage->scales;
    b->amg->unit = 0x1p30 * unit_scale(total[LEVEL_LARGEST_SCALE]);
}

/* Without pivoting, which suits the matrices that suit multigrid and lets null vectors be seen. */
static void invert(const struct building *b, const struct amg_stage *stage)
{
    struct la_queue *q = b->q;
    gpula_type type = stage->a.type;
    int32_t n = stage->a.rows;
    struct la_view from = la_scratch_matrix(q, type, GPULA_COL_MAJOR, n, n, 1);
    struct la_view to = la_scratch_matrix(q, type, GPULA_COL_MAJOR, n, n, 1);
    struct la_csr *inverse = &b->amg->inverse;

    la_sparse_expand(q, &stage->a, from);
    for (int32_t step = -1; step < n; step++) {
        struct la_view eliminated = to;

        amg_eliminate(
            q, eliminated,
            &(struct amg_elimination){ from, step, stage->scales, stage->masses, stage->rounding });
        to = from;
        from = eliminated;
    }
    *inverse = la_csr_begin(q, type_single(type), n, n, b->memory);
    inverse->longest_row = 2 * n;
    inverse->entries = 2 * n * n;
    la_csr_allocate(q, inverse, b->memory);
    amg_split_inverse(la_each(q, type, view_count(from)),
                      &(struct amg_splitting){ from, stage->scales, *inverse });
}

/* Returns whether there is a next stage. */
static bool add_level(const struct building *b, struct amg_stage *fine, struct amg_stage *coarse)
{
    struct la_queue *q = b->q;
    struct amg_level *level = &b->amg->levels[b->amg->depth++];
    struct la_csr p, r;

    level->a = keep(
        b, (struct amg_scaling){ fine->a, AMG_OPERATOR, fine->scales, .col_scales = fine->scales });
    if (fine->a.rows <= AMG_DENSE_ROWS) {
        invert(b, fine);
        return false;
    }
    /* On a coarse level, a second smoothing step pays only if it is cheap. */
    level->degree = fine->depth && fine->a.entries > b->amg->levels[0].a.entries / 4 ? 1 : 2;
    amg_fit_smoother(q, fine, level);
    if (b->amg->depth == AMG_MAX_LEVELS || !amg_coarsen(q, fine, &p, &r, coarse))
        return false;
    survey(b, coarse);
    level->p = keep(
        b, (struct amg_scaling){ p, AMG_PROLONGATOR, fine->scales, .col_scales = coarse->scales });
    level->r = keep(
        b, (struct amg_scaling){ r, AMG_RESTRICTOR, coarse->scales, .col_scales = fine->scales });
    return true;
}

static struct amg_stage first_stage(const struct building *b, struct la_array *a,
                                    struct la_precond_hints hints)
{
    struct la_queue *q = b->q;
    const struct la_csr *given = &a->sparse.csr;
    gpula_type wide = type_wide(given->type);
    struct amg_stage stage = { *given, .hermitian = la_sparse_is_hermitian(q, a),
                               .block = (int32_t)MAX(hints.block_size, 1),
                               .rounding = type_epsilon(given->type) + 16 * DBL_EPSILON,
                               .room =
                                   ROOM * given->entries + 4 * AMG_DENSE_ROWS * AMG_DENSE_ROWS };

    stage.a.type = wide;
    stage.a.values =
        la_packed(q, view_vector(given->values, given->type, given->entries), wide, GPULA_COL_MAJOR)
            .values;
    stage.modes = hints.modes.values && hints.modes.cols
                      ? la_packed(q, hints.modes, wide, GPULA_COL_MAJOR)
                      : view_packed(NULL, wide, GPULA_COL_MAJOR, given->rows, stage.block, 1);
    stage.masses = la_alloc(q, &stage.memory, (size_t)given->rows * sizeof *stage.masses);
    if (stage.block == 1 && !stage.modes.values && la_csr_is_scattered(q, given)) {
        b->amg->old_numbers = la_alloc(q, b->memory, (size_t)given->rows * sizeof(int32_t));
        stage.a = la_csr_renumbered(q, &stage.a, b->amg->old_numbers, &stage.memory);
    }
    return stage;
}

static int check_hints(struct la_queue *q, int64_t rows, struct la_precond_hints hints)
{
    if (hints.block_size < 0 || hints.block_size > AMG_MAX_MODES)
        return la_fail(q, GPULA_EINVAL, "block_size is %" PRId64 ", but must be from 1 to %d",
                       hints.block_size, AMG_MAX_MODES);
    if (hints.block_size && rows % hints.block_size)
        return la_fail(q, GPULA_EINVAL,
                       "a has %" PRId64 " rows, which is not a multiple of block_size %" PRId64,
                       rows, hints.block_size);
    if (!hints.modes.values)
        return la_status(q);
    if (hints.modes.rows != rows || hints.modes.cols > AMG_MAX_MODES || hints.modes.batch > 1)
        return la_fail(q, GPULA_EINVAL,
                       "modes must be one matrix with %" PRId64 " rows, as a has, and up to %d "
                       "columns, but is %" PRId64 " x %" PRId64,
                       rows, AMG_MAX_MODES, hints.modes.rows, hints.modes.cols);
    la_require_finite(q, hints.modes, "modes");
    return la_status(q);
}

static void free_amg(struct la_queue *q, void *state)
{
    struct amg *amg = state;

    (void)q;
    for (struct amg_level *level = amg->levels; level < amg->levels + amg->depth; level++) {
        free(level->a.plan);
        free(level->p.plan);
        free(level->r.plan);
    }
    free(amg);
}

void la_amg_init(struct la_queue *q, struct la_precond *m, struct la_precond_hints hints)
{
    struct building b = { q, .memory = &m->memory };
    struct la_memory mark = q->scratch;
    struct amg_stage fine;

    if (check_hints(q, m->matrix->shape.rows, hints))
        return;
    m->state = b.amg = calloc(1, sizeof *b.amg);
    if (!b.amg) {
        la_fail(q, GPULA_ENOMEM, "out of memory");
        return;
    }
    m->free_state = free_amg;
    m->apply = amg_apply;
    fine = first_stage(&b, m->matrix, hints);
    survey(&b, &fine);
    for (bool more = true; more && !la_fail_if_interrupted(q);) {
        struct amg_stage coarse = { .depth = fine.depth + 1,
                                    .hermitian = fine.hermitian,
                                    .rounding = fine.rounding };

        more = add_level(&b, &fine, &coarse);
        la_scratch_rewind(q, mark);
        la_release(q, &fine.memory);
        fine = coarse;
    }
    la_release(q, &fine.memory);
    la_scratch_rewind(q, mark);
    m->workspace_bytes = amg_place_vectors(b.amg);
}
