#include "linalg/dense/factors.h"

#include "linalg/dense/dense.h"
#include "linalg/sparse_lu/sparse_lu.h"

struct structure {
    bool lower, upper, hermitian, positive_diagonal;
};

/* As far as the first `columns` columns, and the rows that mirror them, can tell. */
static struct structure structure_in(struct la_queue *q, struct la_view a, int64_t columns)
{
    struct la_memory mark = q->scratch;
    int64_t lines = columns * a.batch;
    double *counts = la_scratch(q, lines * STRUCTURE_TOTALS, sizeof *counts);
    struct la_view each_count = view_transposed(
        view_packed(counts, GPULA_F64, GPULA_COL_MAJOR, STRUCTURE_TOTALS, lines, 1));
    struct structure found = { 0 };

    structure_count(q, view_block(a, 0, 0, a.rows, columns),
                    &(struct mirror){ a, 4 * type_epsilon(a.type) }, counts);
    column_sizes(q, each_count, &(struct weighting){ 0 }, q->mailbox);
    if (!la_wait(q)) {
        const double(*total)[SIZE_TOTALS] = (const double(*)[SIZE_TOTALS])q->mailbox;

        found = (struct structure){ total[STRUCTURE_ABOVE][SIZE_SUM] == 0,
                                    total[STRUCTURE_BELOW][SIZE_SUM] == 0,
                                    total[STRUCTURE_UNMATCHED][SIZE_SUM] == 0,
                                    total[STRUCTURE_NONPOSITIVE][SIZE_SUM] == 0 };
    }
    la_scratch_rewind(q, mark);
    return found;
}

/* The first row and column give away nearly every matrix that has no structure. */
static struct structure structure_of(struct la_queue *q, struct la_view a)
{
    struct structure edge = structure_in(q, a, MIN(a.cols, 1));

    return edge.lower || edge.upper || edge.hermitian ? structure_in(q, a, a.cols) : edge;
}

static void use_method(struct la_factors *f, gpula_method method, bool upper)
{
    bool lu = method == GPULA_METHOD_LU;

    f->method = method;
    if (lu || !upper)
        f->lower = (struct la_triangular){ f->packed, .triangle = lu ? LA_UNIT_LOWER : LA_LOWER };
    if (lu || upper)
        f->upper = (struct la_triangular){ f->packed, .triangle = LA_UPPER };
}

static void choose_method(struct la_queue *q, struct la_factors *f, gpula_method asked)
{
    gpula_method method = asked ? asked : GPULA_METHOD_LU;
    struct structure is = { 0 };

    if (asked != GPULA_METHOD_LU && (asked || f->a.batch == 1))
        is = structure_of(q, f->a);
    if (!asked && (is.lower || is.upper))
        method = GPULA_METHOD_TRIANGULAR;
    else if (!asked && is.hermitian && is.positive_diagonal)
        method = GPULA_METHOD_CHOLESKY;
    else if (asked == GPULA_METHOD_CHOLESKY && !is.hermitian)
        la_fail(q, GPULA_EINVAL, "cholesky needs a %s matrix, with both triangles filled in",
                type_is_complex(f->a.type) ? "Hermitian" : "symmetric");
    else if (asked == GPULA_METHOD_TRIANGULAR && !is.lower && !is.upper)
        la_fail(q, GPULA_EINVAL,
                "a is not triangular: it has entries on both sides of the diagonal");
    else if (method != GPULA_METHOD_LU && method != GPULA_METHOD_CHOLESKY &&
             method != GPULA_METHOD_TRIANGULAR)
        la_fail(q, GPULA_EUNSUPPORTED,
                "a is dense, so the method must be lu, cholesky or triangular");
    use_method(f, method, method == GPULA_METHOD_TRIANGULAR && is.upper);
}

static struct la_range each_line(struct la_queue *q, const struct la_factors *f)
{
    return la_each(q, LA_UNTYPED, f->a.rows * f->a.batch);
}

/* Sets R for lu, and refuses what is not finite. */
static void choose_row_scales(struct la_queue *q, const struct la_factors *f)
{
    const double *largest;

    scales_choose(each_line(q, f), &(struct scale_choice){ f->row_sizes, f->row_scales });
    largest = la_totals(q);
    if (largest && !is_finite(*largest))
        la_require_finite(q, f->a, "a");
}

static void equilibrate(struct la_queue *q, const struct la_factors *f)
{
    struct la_view a = f->a;
    int64_t lines = a.rows * a.batch;

    if (f->method == GPULA_METHOD_CHOLESKY)
        scales_from_diagonal(la_each(q, a.type, lines),
                             &(struct diagonal_scales){ a, f->row_scales });
    column_sizes(q, a, &(struct weighting){ f->row_scales, a.rows }, f->col_sizes);
    if (f->method == GPULA_METHOD_CHOLESKY)
        la_copy(q, f->col_scales, f->row_scales, (size_t)lines * sizeof(double));
    else
        scales_choose(each_line(q, f), &(struct scale_choice){ f->col_sizes, f->col_scales });
    factors_scale(q, f->packed, &(struct scaling){ a, f->row_scales, f->col_scales });
}

static void allocate_pivots(struct la_queue *q, struct la_factors *f, struct la_memory *memory)
{
    size_t bytes = (size_t)(f->a.rows * f->a.batch) * sizeof(int32_t);

    f->pivots = la_alloc(q, memory, bytes);
    f->sources = la_alloc(q, memory, bytes);
    f->targets = la_alloc(q, memory, bytes);
}

static void eliminate(struct la_queue *q, struct la_factors *f)
{
    double small = sqrt(type_epsilon(f->a.type));
    int32_t *failed_at = NULL;

    equilibrate(q, f);
    if (f->method == GPULA_METHOD_LU) {
        if (!la_status(q) && f->a.rows)
            q->backend->getrf(q, &f->packed, f->pivots);
        swaps_trace(each_line(q, f),
                    &(struct swaps){ f->a.rows, f->pivots, f->sources, f->targets });
    } else if (f->method == GPULA_METHOD_CHOLESKY) {
        small = sqrt(small); /* its diagonal holds the pivots' roots */
        failed_at = la_scratch(q, f->a.batch, sizeof *failed_at);
        if (failed_at && f->a.rows)
            q->backend->potrf(q, &f->packed, failed_at);
    }
    pivots_review(q, view_diagonal(f->packed), &(struct pivot_review){ small, failed_at },
                  f->pivot_review);
}

/* Many tiny matrices would spend their time going to and from memory between the steps. */
static bool eliminate_at_once(struct la_queue *q, struct la_factors *f, gpula_method asked)
{
    if ((asked && asked != GPULA_METHOD_LU) || la_status(q) || !q->backend->factorise_small ||
        !q->backend->factorise_small(q, f))
        return false;
    use_method(f, GPULA_METHOD_LU, false);
    choose_row_scales(q, f);
    return true;
}

static void factorise(struct la_queue *q, struct la_view a, gpula_method method, struct la_view b,
                      struct la_view x, struct la_memory *memory, struct la_factors *f)
{
    size_t lines = (size_t)(a.rows * a.batch);
    void *packed = la_alloc(q, memory, (size_t)view_count(a) * type_size(a.type));
    double failure;

    *f = (struct la_factors){
        .a = a,
        .first_b = b,
        .first_x = x,
        .packed = view_packed(packed, a.type, GPULA_COL_MAJOR, a.rows, a.cols, a.batch),
        .row_sizes = la_alloc(q, memory, lines * SIZE_TOTALS * sizeof(double)),
        .col_sizes = la_alloc(q, memory, lines * SIZE_TOTALS * sizeof(double)),
        .row_scales = la_alloc(q, memory, lines * sizeof(double)),
        .col_scales = la_alloc(q, memory, lines * sizeof(double)),
        .pivot_review = la_alloc(q, memory, (size_t)a.batch * PIVOTS_TOTALS * sizeof(double)),
    };
    if (method == GPULA_METHOD_DIRECT)
        method = GPULA_METHOD_AUTO;
    allocate_pivots(q, f, memory);
    if (eliminate_at_once(q, f, method))
        return;
    f->first_b = f->first_x = (struct la_view){ 0 };
    column_sizes(q, view_transposed(a), &(struct weighting){ 0 }, f->row_sizes);
    choose_row_scales(q, f);
    choose_method(q, f, method);
    eliminate(q, f);
    if (method || f->method != GPULA_METHOD_CHOLESKY || la_status(q) ||
        la_read(q, &failure, f->pivot_review + PIVOTS_FIRST_ZERO, sizeof failure) ||
        first_position(failure) < 0)
        return;
    use_method(f, GPULA_METHOD_LU, false); /* it only looked positive definite */
    choose_row_scales(q, f);
    eliminate(q, f);
}

void la_factorise(struct la_queue *q, struct la_view a, gpula_method method,
                  struct la_memory *memory, struct la_factors *f)
{
    factorise(q, a, method, (struct la_view){ 0 }, (struct la_view){ 0 }, memory, f);
}

void la_factorise_for(struct la_queue *q, struct la_view a, gpula_method method, struct la_view b,
                      struct la_view x, struct la_factors *f)
{
    factorise(q, a, method, b, x.cols == 1 ? x : (struct la_view){ 0 }, &q->scratch, f);
}

void la_factors_tune(struct la_queue *q, struct la_factors *f, struct la_memory *memory)
{
    double condition = INFINITY;

    la_read(q, &condition, f->conditions, sizeof condition);
    if (!(condition * type_epsilon(f->a.type) < 1e-5))
        return;
    la_triangular_invert_blocks(q, &f->lower, memory);
    la_triangular_invert_blocks(q, &f->upper, memory);
}

void la_factors_substitute(struct la_queue *q, const struct la_factors *f, gpula_transpose op,
                           struct la_view y)
{
    const struct la_triangular *in_turn[] = { op ? &f->upper : &f->lower,
                                              op ? &f->lower : &f->upper };
    /* A Hermitian matrix is its own adjoint, and its transpose is its conjugate. */
    bool conjugate = op == GPULA_TRANSPOSE && type_is_complex(y.type);

    if (f->sparse_lu) {
        la_sparse_lu_substitute(q, f->sparse_lu, op, y);
        return;
    }
    if (f->method != GPULA_METHOD_CHOLESKY) {
        for (size_t i = 0; i < 2; i++)
            if (in_turn[i]->t.values)
                la_triangular_solve(q, in_turn[i], op, y);
        return;
    }
    if (conjugate)
        la_assign(q, y, view_conjugated(y));
    la_triangular_solve(q, &f->lower, GPULA_AS_IS, y);
    la_triangular_solve(q, &f->lower, GPULA_ADJOINT, y);
    if (conjugate)
        la_assign(q, y, view_conjugated(y));
}

void la_factors_solve(struct la_queue *q, const struct la_factors *f, gpula_transpose op,
                      struct la_view b, struct la_view x, bool add)
{
    struct la_memory mark = q->scratch;
    struct la_view y = la_scratch_matrix(q, x.type, GPULA_COL_MAJOR, x.rows, x.cols, x.batch);
    bool pivoted = f->method == GPULA_METHOD_LU;
    int64_t stride = f->a.batch > 1 ? f->a.rows : 0;
    struct reordering in = { b, .order = pivoted ? f->sources : NULL, .from_scales = f->row_scales,
                             .stride = stride };
    struct reordering out = { y, .to_scales = f->col_scales, .pivot_review = f->pivot_review,
                              .stride = stride };

    if (op != GPULA_AS_IS) {
        in.order = NULL;
        in.from_scales = f->col_scales;
        out.order = pivoted ? f->targets : NULL;
        out.to_scales = f->row_scales;
    }
    if (add)
        out.addend = x;
    rows_reorder(q, y, &in);
    la_factors_substitute(q, f, op, y);
    rows_reorder(q, x, &out);
    la_scratch_rewind(q, mark);
}
