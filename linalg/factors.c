#include "linalg/factors.h"

#include "linalg/blas.h"
#include "linalg/dense.h"

static void equilibrate(struct la_queue *q, struct la_factors *f)
{
    struct la_view a = f->a;
    struct la_range lines = la_each(q, LA_UNTYPED, a.rows * a.batch);
    const double *largest;

    column_sizes(q, view_transposed(a), &(struct weighting){ 0 }, f->row_sizes);
    scales_choose(lines, &(struct scale_choice){ f->row_sizes, f->row_scales });
    largest = la_totals(q);
    if (largest && !is_finite(*largest))
        la_require_finite(q, a, "a");
    column_sizes(q, a, &(struct weighting){ f->row_scales, a.rows }, f->col_sizes);
    scales_choose(lines, &(struct scale_choice){ f->col_sizes, f->col_scales });
    factors_scale(q, f->lu, &(struct scaling){ a, f->row_scales, f->col_scales });
}

void la_factorise(struct la_queue *q, struct la_view a, struct la_memory *memory,
                  struct la_factors *f)
{
    size_t lines = (size_t)(a.rows * a.batch);
    void *lu = la_alloc(q, memory, (size_t)view_count(a) * type_size(a.type));
    int32_t *pivots = la_scratch(q, a.rows * a.batch, sizeof *pivots);

    *f = (struct la_factors){
        .a = a,
        .lu = view_packed(lu, a.type, GPULA_COL_MAJOR, a.rows, a.cols, a.batch),
        .row_sizes = la_alloc(q, memory, lines * SIZE_TOTALS * sizeof(double)),
        .col_sizes = la_alloc(q, memory, lines * SIZE_TOTALS * sizeof(double)),
        .row_scales = la_alloc(q, memory, lines * sizeof(double)),
        .col_scales = la_alloc(q, memory, lines * sizeof(double)),
        .sources = la_alloc(q, memory, lines * sizeof(int32_t)),
        .targets = la_alloc(q, memory, lines * sizeof(int32_t)),
        .pivot_review = la_alloc(q, memory, (size_t)a.batch * PIVOTS_TOTALS * sizeof(double)),
    };
    equilibrate(q, f);
    if (!la_status(q) && lines)
        q->backend->getrf(q, &f->lu, pivots);
    swaps_trace(la_each(q, LA_UNTYPED, a.rows * a.batch),
                &(struct swaps){ a.rows, pivots, f->sources, f->targets });
    pivots_review(q, view_diagonal(f->lu), &(struct pivot_review){ sqrt(type_epsilon(a.type)) },
                  f->pivot_review);
}

/* y = inv(L U) y, or the same for the transpose or adjoint. */
static void substitute(struct la_queue *q, const struct la_factors *f, gpula_transpose op,
                       struct la_view y)
{
    la_trsm(q, f->lu, op == GPULA_AS_IS ? LA_UNIT_LOWER : LA_UPPER, op, y);
    la_trsm(q, f->lu, op == GPULA_AS_IS ? LA_UPPER : LA_UNIT_LOWER, op, y);
}

void la_factors_solve(struct la_queue *q, const struct la_factors *f, gpula_transpose op,
                      struct la_view b, struct la_view x, bool add)
{
    struct la_memory mark = q->scratch;
    struct la_view y = la_scratch_matrix(q, x.type, GPULA_COL_MAJOR, x.rows, x.cols, x.batch);
    int64_t stride = f->a.batch > 1 ? f->a.rows : 0;
    struct reordering in = { b, .order = f->sources, .from_scales = f->row_scales,
                             .stride = stride };
    struct reordering out = { y, .to_scales = f->col_scales, .pivot_review = f->pivot_review,
                              .stride = stride };

    if (op != GPULA_AS_IS) {
        in.order = NULL;
        in.from_scales = f->col_scales;
        out.order = f->targets;
        out.to_scales = f->row_scales;
    }
    if (add)
        out.addend = x;
    rows_reorder(q, y, &in);
    substitute(q, f, op, y);
    rows_reorder(q, x, &out);
    la_scratch_rewind(q, mark);
}

/* W. W. Hager, SIAM J. Sci. Stat. Comput. 5(2), 1984. P changes no 1-norm, so L U stands for A. */
double *la_factors_conditions(struct la_queue *q, const struct la_factors *f)
{
    enum { ROUNDS = 2 };
    int64_t n = f->a.rows, batch = f->a.batch;
    double *a_norms = la_scratch(q, batch, sizeof *a_norms);
    double *sizes = la_scratch(q, batch * ESTIMATE_STARTS * SIZE_TOTALS, sizeof *sizes);
    struct estimate v = {
        .y = la_scratch_matrix(q, f->a.type, GPULA_COL_MAJOR, n, ESTIMATE_STARTS, batch),
        .sizes = sizes,
        .peaks = la_scratch(q, batch * ESTIMATE_STARTS, sizeof(double)),
        .a_norms = a_norms,
        .conditions = la_scratch(q, batch, sizeof(double)),
    };

    scaled_norm(q, view_packed(f->col_scales, GPULA_F64, GPULA_COL_MAJOR, n, 1, batch),
                &(struct scaled_norm){ f->col_sizes, n }, a_norms);
    la_zero(q, v.conditions, (size_t)batch * sizeof(double));
    estimate_start(q, v.y, &v);
    for (int round = 0;; round++) {
        substitute(q, f, GPULA_AS_IS, v.y);
        column_sizes(q, v.y, &(struct weighting){ 0 }, sizes);
        estimate_record(la_each(q, LA_UNTYPED, batch), &v);
        if (round == ROUNDS)
            return v.conditions;
        estimate_signs(q, v.y, &v);
        substitute(q, f, GPULA_ADJOINT, v.y);
        column_sizes(q, v.y, &(struct weighting){ 0 }, sizes);
        estimate_find_peak(q, v.y, &v, v.peaks);
        estimate_unit_vector(q, v.y, &v);
    }
}
