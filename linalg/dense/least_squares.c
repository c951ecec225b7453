/* QR leaves a square triangular problem op(R) y = c:
 *
 *     tall    A = Q R      R y = Q^H b     x = y
 *     wide    A^H = Q R    R^H y = b       x = Q y
 *
 * Substitution solves it if R is safely of full rank, and otherwise its truncated SVD does. */
#include "linalg/dense/least_squares.h"

#include "linalg/dense/decompose.h"

struct reduced {
    struct la_view r, c; /* c turns into y */
    gpula_transpose op;
    struct la_view basis; /* Q, where it was formed */
    struct la_scales a_scales, b_scales;
};

static struct la_view matrix(const struct la_systems *s, int64_t rows, int64_t cols)
{
    return la_scratch_matrix(s->q, s->x.type, GPULA_COL_MAJOR, rows, cols, s->x.batch);
}

/* A few right-hand sides ride along as further columns, and Q is never formed. */
static void reduce(const struct la_systems *s, struct la_view a, struct reduced *p)
{
    struct la_queue *q = s->q;
    bool wide = a.rows < a.cols, riding = !wide && s->b.cols <= a.cols;
    struct la_view tall = wide ? view_op(a, GPULA_ADJOINT) : a;
    int64_t m = tall.rows, n = tall.cols, sides = s->b.cols;
    struct excerpt scaled_b = { s->b, .times = la_column_scales(q, s->b) };
    struct la_qr f = la_qr_factorise(q, tall, riding ? &scaled_b : NULL);
    struct la_view b;

    p->op = wide ? GPULA_ADJOINT : GPULA_AS_IS;
    p->b_scales = scaled_b.times;
    p->r = matrix(s, n, n);
    la_qr_form_r(q, &f, p->a_scales, p->r);
    if (riding) {
        p->c = view_block(f.riders, 0, 0, n, sides);
        return;
    }
    p->basis = la_scratch_matrix(q, a.type, GPULA_COL_MAJOR, m, n, a.batch);
    la_qr_form_q(q, &f, p->basis);
    p->c = b = matrix(s, a.rows, sides);
    la_excerpt(q, b, scaled_b);
    if (wide)
        return;
    p->c = matrix(s, n, sides);
    la_gemm(q, LA_ONE, view_op(p->basis, GPULA_ADJOINT), b, LA_ZERO, p->c);
}

static double *squared_norms(struct la_queue *q, struct la_view a, const struct rank_cut *cut)
{
    double *sums = la_scratch(q, a.batch, sizeof *sums);

    squares_sum(q, la_members_as_columns(a), cut, sums);
    return sums;
}

/* A bound from inv(R) is certain, and costs a GPU no more than an estimate would. */
static bool has_full_rank(const struct la_systems *s, struct la_view r, struct rank_cut cut)
{
    struct la_queue *q = s->q;
    struct la_memory mark = q->scratch;
    struct la_view inverse = matrix(s, r.rows, r.cols);
    const double *doubts;

    la_excerpt(q, inverse, (struct excerpt){ .keep = KEEP_IDENTITY });
    la_trsm(q, r, LA_UPPER, GPULA_AS_IS, inverse);
    cut.r_squares = squared_norms(q, r, &cut);
    cut.inverse_squares = squared_norms(q, inverse, &cut);
    rank_doubt(la_each(q, LA_UNTYPED, r.batch), &cut);
    doubts = la_totals(q);
    la_scratch_rewind(q, mark);
    return doubts && *doubts == 0;
}

static void count_ranks(const struct la_systems *s, const struct rank_cut *cut)
{
    const double *least;

    rank_count(la_each(s->q, s->x.type, s->x.batch), cut);
    least = cut->s.values ? la_totals(s->q) : NULL;
    s->report->rank = least ? first_position(*least) : cut->n;
}

/* With R = U S V^H, y = V inv(S) U^H c; for R^H, U and V change places. */
static void solve_by_svd(const struct la_systems *s, const struct reduced *p, struct rank_cut cut)
{
    struct la_svd f = la_square_svd(s->q, p->r, true);
    struct la_view uh = view_op(f.u, GPULA_ADJOINT);
    struct la_view in = p->op == GPULA_AS_IS ? uh : f.vt, out = p->op == GPULA_AS_IS ? f.vt : uh;

    cut.s = f.s;
    cut.z = matrix(s, p->c.rows, p->c.cols);
    count_ranks(s, &cut);
    la_gemm(s->q, LA_ONE, in, p->c, LA_ZERO, cut.z);
    rank_divide(s->q, cut.z, &cut);
    la_gemm(s->q, LA_ONE, view_op(out, GPULA_ADJOINT), cut.z, LA_ZERO, p->c);
}

static void expand(const struct la_systems *s, const struct reduced *p)
{
    struct la_view y = p->c;

    if (p->op != GPULA_AS_IS) {
        y = matrix(s, s->x.rows, s->x.cols);
        la_gemm(s->q, LA_ONE, p->basis, p->c, LA_ZERO, y);
    }
    la_excerpt(s->q, s->x, (struct excerpt){ y, KEEP_ALL, p->a_scales, p->b_scales });
}

static struct la_view widened(struct la_queue *q, struct la_view a)
{
    return la_packed(q, a, type_wide(a.type),
                     view_is_row_major(a) ? GPULA_ROW_MAJOR : GPULA_COL_MAJOR);
}

static void check(const struct la_systems *s, struct la_view a)
{
    struct la_queue *q = s->q;
    int64_t count = s->b.cols * s->b.batch;
    double *checks = la_scratch(q, count * DIRECT_TOTALS, sizeof *checks);
    struct direct_check v = {
        .ax =
            la_scratch_matrix(q, type_wide(a.type), GPULA_COL_MAJOR, a.rows, s->b.cols, s->b.batch),
        .r = matrix(s, a.rows, s->b.cols),
        .row_sizes = la_column_sizes(q, view_transposed(a)),
        .x_sizes = la_column_sizes(q, s->x),
        .stride = a.batch > 1 ? a.rows : 0,
    };
    const double *total;

    la_gemm(q, LA_ONE, widened(q, a), widened(q, s->x), LA_ZERO, v.ax);
    direct_residual(q, s->b, &v, checks);
    fit_judge(la_each(q, LA_UNTYPED, count),
              &(struct fit_verdict){ checks, s->statuses, s->residuals });
    total = la_totals(q);
    if (!total)
        return;
    s->report->residual = larger(0, total[FIT_RESIDUAL]);
    s->report->backward_error = larger(0, total[FIT_BACKWARD_ERROR]);
    if (first_position(total[FIT_FIRST_FAILURE]) >= 0)
        la_systems_fail(s, first_position(total[FIT_FIRST_FAILURE]), GPULA_INACCURATE,
                        "x fits worse than 0 would: it overflowed, or rcond is too small");
}

/* The usual epsilon times the longer side, capped so that a tall f32 matrix keeps its rank. */
static double default_rcond(struct la_view a)
{
    return fmin(type_epsilon(a.type) * (double)MAX(MAX(a.rows, a.cols), 8), 1e-5);
}

void la_least_squares(const struct la_systems *s, struct la_view a, const gpula_options *options,
                      int32_t *ranks)
{
    struct la_queue *q = s->q;
    struct la_memory mark = q->scratch;
    struct reduced p = { .a_scales = la_member_scales(q, a) };
    struct rank_cut cut = {
        .rcond = options->rcond > 0 ? options->rcond : default_rcond(a),
        .n = MIN(a.rows, a.cols),
    };

    cut.ranks = ranks ? ranks : la_scratch(q, s->x.batch, sizeof *ranks);
    a = view_op(a, options->transpose_a);
    reduce(s, a, &p);
    s->report->precond = GPULA_PRECOND_NONE;
    if (options->method != GPULA_METHOD_SVD && has_full_rank(s, p.r, cut)) {
        s->report->method = GPULA_METHOD_QR;
        count_ranks(s, &cut);
        la_trsm(q, p.r, LA_UPPER, p.op, p.c);
    } else {
        s->report->method = GPULA_METHOD_SVD;
        solve_by_svd(s, &p, cut);
    }
    expand(s, &p);
    la_scratch_rewind(q, mark);
    check(s, a);
}
