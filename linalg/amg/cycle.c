/* The V-cycle. Every kernel but the first is one product, with what follows it fused in. */
#include "linalg/amg/levels.h"

enum { VECTORS = 3, VECTOR_ALIGNMENT = 256 }; /* of a level: b, and two for x to go between */

struct cycle {
    const struct amg *amg;
    struct la_range rows;
    char *workspace;
    struct amg_border border; /* its `out` is the caller's z */
};

/* x = factor * vector, so that the first Jacobi step, x = weight * b, needs no kernel. */
struct iterate {
    const void *vector;
    float factor;
};

static size_t vector_bytes(const struct amg_level *level)
{
    return ROUND_UP((size_t)level->a.rows * type_size(level->a.type), VECTOR_ALIGNMENT);
}

size_t amg_place_vectors(struct amg *amg)
{
    size_t bytes = 0;

    for (struct amg_level *level = amg->levels; level < amg->levels + amg->depth; level++) {
        level->vectors = bytes;
        bytes += VECTORS * vector_bytes(level);
    }
    return bytes;
}

static size_t systems_of(const struct cycle *c)
{
    return (size_t)MAX(c->rows.systems, 1);
}

static void *b_of(const struct cycle *c, const struct amg_level *level)
{
    return c->workspace + level->vectors * systems_of(c);
}

/* A vector of the level that is neither b nor x. */
static void *spare(const struct cycle *c, const struct amg_level *level, struct iterate x)
{
    size_t bytes = vector_bytes(level) * systems_of(c);
    char *first = (char *)b_of(c, level) + bytes;

    return x.vector == first ? first + bytes : first;
}

static struct la_range rows_of(const struct cycle *c, const struct la_csr *a)
{
    struct la_range rows = c->rows;

    rows.type = a->type;
    rows.n = a->rows;
    return rows;
}

static struct iterate update(const struct cycle *c, const struct la_csr *a, const void *operand,
                             struct amg_update u)
{
    amg_update(rows_of(c, a), a, operand, &u);
    return (struct iterate){ u.out, 1 };
}

/* x + weight (b - A x) */
static struct amg_update jacobi(const struct cycle *c, const struct amg_level *level,
                                struct iterate x, float weight)
{
    return (struct amg_update){ b_of(c, level), x.vector, spare(c, level, x),
                                weight,         x.factor, -weight * x.factor };
}

static struct iterate smooth(const struct cycle *c, const struct amg_level *level, struct iterate x)
{
    for (int k = 1; k < level->degree; k++)
        x = update(c, &level->a, x.vector, jacobi(c, level, x, level->weights[k]));
    return x;
}

/* The last Jacobi step of the first level writes z. */
static struct iterate finish(const struct cycle *c, const struct amg_level *level, struct iterate x,
                             float weight)
{
    struct amg_border border = c->border;

    if (level > c->amg->levels)
        return update(c, &level->a, x.vector, jacobi(c, level, x, weight));
    border.update = jacobi(c, level, x, weight);
    border.update.out = c->border.update.out;
    amg_leave(rows_of(c, &level->a), &level->a, x.vector, &border);
    return x;
}

static struct iterate descend(const struct cycle *c, const struct amg_level *level);

/* x + P inv(coarse A) R (b - A x) */
static struct iterate correct(const struct cycle *c, const struct amg_level *level,
                              struct iterate x) /* NOLINT(misc-no-recursion) */
{
    void *out = spare(c, level, x);
    struct iterate coarse;

    update(c, &level->a, x.vector,
           (struct amg_update){ b_of(c, level), NULL, out, 1, 0, -x.factor });
    update(c, &level->r, out, (struct amg_update){ .out = b_of(c, level + 1), .gamma = 1 });
    coarse = descend(c, level + 1);
    return update(c, &level->p, coarse.vector,
                  (struct amg_update){ NULL, x.vector, out, 0, x.factor, coarse.factor });
}

static struct iterate descend(const struct cycle *c,
                              const struct amg_level *level) /* NOLINT(misc-no-recursion) */
{
    const struct amg *amg = c->amg;
    bool last = level == amg->levels + amg->depth - 1;
    struct iterate x = { b_of(c, level), level->weights[0] };

    if (last && amg->inverse.rows) {
        struct amg_update u = { .out = spare(c, level, x) };

        amg_invert(rows_of(c, &amg->inverse), &amg->inverse, x.vector, &u);
        x = (struct iterate){ u.out, 1 };
        return amg->depth > 1 ? x : finish(c, level, x, 0);
    }
    x = smooth(c, level, x);
    if (!last)
        x = correct(c, level, x);
    return finish(c, level, smooth(c, level, x), level->weights[0]);
}

void amg_apply(const struct la_precond *m, struct la_range rows, void *workspace, const void *r,
               void *z)
{
    const struct amg *amg = m->state;
    struct cycle c = { amg, rows, workspace,
                       .border = { amg->scales, amg->old_numbers, 1 / amg->unit,
                                   !type_is_single(rows.type), .update.out = z } };
    struct amg_update in = { r, .out = b_of(&c, amg->levels) };

    amg_enter(rows, &(struct amg_border){ amg->scales, amg->old_numbers, amg->unit, .update = in });
    descend(&c, amg->levels);
}
