#include "linalg/dense/reduce.h"

#include "linalg/dense/dense.h"

enum { ALIGNED_ELEMENTS = 32 }; /* so that each of a call's loads starts a cache line */

static void reduce_one(struct la_queue *q, struct reduction *r)
{
    static void (*const steps[])(struct la_range, const struct reduction *) = {
        [REDUCE_SUM] = reduce_sum,         [REDUCE_DOT] = reduce_dot,
        [REDUCE_NORM] = reduce_norm,       [REDUCE_ABS_SUM] = reduce_abs_sum,
        [REDUCE_ABS_MAX] = reduce_abs_max, [REDUCE_MIN] = reduce_min,
        [REDUCE_MAX] = reduce_max,         [REDUCE_FIND] = reduce_find,
    };

    r->stretch = CEIL_DIV(r->a.rows, (int64_t)REDUCE_DEPTH * ALIGNED_ELEMENTS) * ALIGNED_ELEMENTS;
    steps[r->kind]((struct la_range){ .q = q, .type = r->a.type, .n = r->stretch }, r);
}

static void reduce_batch(struct la_queue *q, struct reduction *r)
{
    double *totals = la_scratch(q, r->out.rows * REDUCE_TOTALS, sizeof *totals);

    r->a.batch = r->out.rows;
    r->totals = totals;
    reduce_members(q, r->a, r, totals);
    reduce_members_store((struct la_range){ .q = q, .type = r->a.type, .n = r->out.rows }, r);
}

void la_reduce(struct la_queue *q, struct reduction r)
{
    (r.out.rows == 1 ? reduce_one : reduce_batch)(q, &r);
}

const double *la_reduce_to_scratch(struct la_queue *q, enum reduction_kind kind, struct la_view a)
{
    struct la_view out = la_scratch_matrix(q, GPULA_F64, GPULA_COL_MAJOR, a.batch, 1, 1);

    la_reduce(q, (struct reduction){ kind, view_unrolled(a), .out = out });
    return out.values;
}
