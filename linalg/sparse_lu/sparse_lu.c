#include "linalg/sparse_lu/sparse_lu.h"

#include "linalg/dense/dense.h"
#include "linalg/sparse_lu/superlu.h"

#include <stdlib.h>
#include <unistd.h>

/* SuperLU indexes its factors with 32 bits, and grows them by half at a time. */
#define MOST_FILL 1e9

static void borrow_plan(struct la_queue *q, struct la_sparse_lu *lu, const struct elimination *plan)
{
    lu->plan = *plan;
    lu->plan.places = host_array(q, lu->matrix.n, sizeof *plan->places);
    if (lu->plan.places)
        memcpy(lu->plan.places, plan->places, (size_t)lu->matrix.n * sizeof *plan->places);
}

struct la_sparse_lu *la_sparse_lu_analyse(struct la_queue *q, const struct la_csr *a,
                                          const struct la_sparse_lu *like, bool may_trust_diagonal)
{
    struct la_sparse_lu *lu = host_array(q, 1, sizeof *lu);

    if (lu && !columns_fetch(q, a, &lu->matrix))
        lu->structural_rank = columns_structural_rank(q, &lu->matrix);
    if (lu && !la_status(q) && lu->structural_rank == a->rows) {
        /* Any ordering is valid, but it is only good while stored zeros stay zeros. */
        if (like && like->plan.places && like->plan.entries >= lu->matrix.offsets[a->rows])
            borrow_plan(q, lu, &like->plan);
        else
            columns_order(q, &lu->matrix, may_trust_diagonal, &lu->plan);
        lu->bytes = superlu_bytes(&lu->matrix, &lu->plan);
    }
    if (!la_status(q))
        return lu;
    la_sparse_lu_free(lu);
    return NULL;
}

static size_t memory_budget(struct la_queue *q, const struct la_sparse_lu *lu)
{
    size_t physical = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t budget = MIN(la_memory_left(q), physical / 2);

    if (lu->bytes > (double)budget)
        la_fail(
            q, GPULA_ELIMIT,
            "sparse factors would have about %.3g entries and need %.0f bytes; the limit is %zu",
            lu->plan.fill, lu->bytes, budget);
    if (lu->plan.fill > MOST_FILL)
        la_fail(q, GPULA_ELIMIT, "sparse factors would have about %.3g entries; the limit is %.3g",
                lu->plan.fill, MOST_FILL);
    return budget;
}

static double *upload(struct la_queue *q, struct la_memory *memory, const double *from,
                      int64_t count)
{
    double *to = la_alloc(q, memory, (size_t)count * sizeof *to);

    la_copy(q, to, from, (size_t)count * sizeof *to);
    return to;
}

/* What the check and the estimate of the condition need to know about the scaling and the pivots.
 */
static void describe(struct la_queue *q, const struct columns *c, struct superlu_outcome outcome,
                     struct la_memory *memory, struct la_factors *f)
{
    double *sizes = host_array(q, (int64_t)c->n * SIZE_TOTALS, sizeof *sizes);
    double review[PIVOTS_TOTALS] = {
        [PIVOTS_SMALL] = (double)outcome.small_pivots, [PIVOTS_FIRST_ZERO] = -INFINITY
    };

    for (int64_t j = 0; sizes && j < c->n; j++) {
        for (int32_t e = c->offsets[j]; e < c->offsets[j + 1]; e++)
            sizes[j * SIZE_TOTALS + SIZE_SUM] += columns_size(c, e);
        sizes[j * SIZE_TOTALS + SIZE_SUM] /= c->col_scales[j];
    }
    if (outcome.zero_pivot >= 0)
        keep_first(&review[PIVOTS_FIRST_ZERO], outcome.zero_pivot);
    f->col_sizes = upload(q, memory, sizes, (int64_t)c->n * SIZE_TOTALS);
    f->row_scales = upload(q, memory, c->row_scales, c->n);
    f->col_scales = upload(q, memory, c->col_scales, c->n);
    f->pivot_review = upload(q, memory, review, PIVOTS_TOTALS);
    la_wait(q);
    free(sizes);
}

void la_sparse_lu_factorise(struct la_queue *q, struct la_sparse_lu *lu, struct la_array *a,
                            struct la_memory *memory, struct la_factors *f)
{
    const struct la_csr *csr = &a->sparse.csr;
    struct superlu_outcome outcome = { 0 };

    *f = (struct la_factors){
        .method = GPULA_METHOD_DIRECT,
        .a = view_packed(NULL, csr->type, GPULA_COL_MAJOR, csr->rows, csr->cols, 1),
        .sparse = a,
        .sparse_lu = lu,
    };
    if (lu->structural_rank == csr->rows)
        lu->factors = superlu_factorise(q, &lu->matrix, &lu->plan, memory_budget(q, lu),
                                        sqrt(type_epsilon(csr->type)), &outcome);
    lu->has_poor_pivots = !lu->factors || outcome.small_pivots;
    la_charge(q, memory, outcome.bytes);
    describe(q, &lu->matrix, outcome, memory, f);
    columns_fini(&lu->matrix);
}

void la_sparse_lu_substitute(struct la_queue *q, const struct la_sparse_lu *lu, gpula_transpose op,
                             struct la_view y)
{
    /* SuperLU indexes the right-hand sides with 32 bits too. */
    int64_t most_sides = MIN(64, INT32_MAX / MAX(y.rows, 1));

    for (int64_t j = 0; lu->factors && j < y.cols; j += most_sides) {
        struct la_memory mark = q->scratch;
        struct la_view block = view_block(y, 0, j, y.rows, MIN(most_sides, y.cols - j));
        struct la_view wide = la_packed(q, block, type_wide(y.type), GPULA_COL_MAJOR);
        size_t bytes = (size_t)view_count(wide) * type_size(wide.type);
        void *on_host = host_array(q, view_count(wide), type_size(wide.type));

        la_read(q, on_host, wide.values, bytes);
        superlu_solve(q, lu->factors, op, on_host, (int)wide.cols);
        la_read(q, wide.values, on_host, bytes);
        if (wide.values != block.values)
            la_assign(q, block, wide);
        free(on_host);
        la_scratch_rewind(q, mark);
    }
}

void la_sparse_lu_free(struct la_sparse_lu *lu)
{
    if (!lu)
        return;
    superlu_release(lu->factors);
    columns_fini(&lu->matrix);
    free(lu->plan.places);
    free(lu);
}
