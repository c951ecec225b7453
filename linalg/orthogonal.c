/* QR, the SVD and eigenvalues of views, on the back end's routines.
 *
 * These all rest on Householder reflections, and cuSOLVER makes a faulty one where the squares of a
 * column underflow, as they come to in a matrix of ones or a steeply graded one. So orthogonality
 * is checked, and if it is lost the work is done again with noise at the level of rounding in the
 * input, which keeps every column well above underflow. With no vectors to check, entries far
 * below rounding are dropped beforehand. */
#include "linalg/decompose.h"

static void dither(struct la_queue *q, struct la_view a)
{
    double epsilon = type_epsilon(a.type);

    dither_add(q, a, &(struct dither){ a, 2 * epsilon, epsilon * epsilon });
}

static bool reflections_are_faulty(struct la_queue *q, struct la_view work, const void *tau)
{
    struct reflectors v = { view_block(work, 0, 0, work.rows, MIN(work.rows, work.cols)),
                            .tau = tau };
    int64_t count = v.packed.cols * work.batch;
    const double *faulty;

    v.squares = la_scratch(q, count, sizeof *v.squares);
    reflectors_measure(q, v.packed, &v, v.squares);
    reflectors_check(la_each(q, work.type, count), &v);
    faulty = la_totals(q);
    return faulty && *faulty > 0;
}

/* Tries V^H V z = z for a square V and one z of noise. */
static bool orthogonality_is_lost(struct la_queue *q, struct la_view v)
{
    struct la_view z = la_scratch_matrix(q, v.type, GPULA_COL_MAJOR, v.rows, 1, v.batch);
    struct la_view vz = la_scratch_matrix(q, v.type, GPULA_COL_MAJOR, v.rows, 1, v.batch);

    dither_add(q, z, &(struct dither){ .absolute = 1 });
    la_gemm(q, LA_ONE, v, z, LA_ZERO, vz);
    la_gemm(q, LA_ONE, view_op(v, GPULA_ADJOINT), vz, (struct la_number){ -1, 0 }, z);
    column_sizes(q, view_vector(z.values, z.type, view_count(z)), &(struct weighting){ 0 },
                 q->mailbox);
    return !la_wait(q) &&
           !(q->mailbox[SIZE_MAX_ABS] <= 2 * (double)(v.rows + 32) * type_epsilon(v.type));
}

/* ---- QR ---- */

struct la_qr la_qr_factorise(struct la_queue *q, struct la_view a, const struct excerpt *riders)
{
    int64_t further = riders ? riders->from.cols : 0;
    struct la_view work = la_scratch_matrix(q, a.type, GPULA_COL_MAJOR, a.rows, a.cols + further,
                                            riders ? riders->from.batch : a.batch);
    struct la_qr f = {
        .packed = view_block(work, 0, 0, a.rows, a.cols),
        .riders = view_block(work, 0, a.cols, a.rows, further),
        .scales = la_column_scales(q, a),
        .tau = la_scratch(q, MIN(work.rows, work.cols) * work.batch, type_size(a.type)),
    };

    for (int attempt = 0; attempt < 2 && view_count(a); attempt++) {
        la_excerpt(q, f.packed, (struct excerpt){ a, .times = f.scales });
        if (riders)
            la_excerpt(q, f.riders, *riders);
        if (attempt)
            dither(q, f.packed);
        if (!la_status(q))
            q->backend->geqrf(q, &work, f.tau);
        if (attempt || !reflections_are_faulty(q, work, f.tau))
            break;
    }
    return f;
}

void la_qr_form_r(struct la_queue *q, const struct la_qr *f, struct la_scales times,
                  struct la_view r)
{
    la_excerpt(q, r, (struct excerpt){ f->packed, KEEP_UPPER, times, f->scales });
}

void la_qr_form_q(struct la_queue *q, const struct la_qr *f, struct la_view out)
{
    struct la_view reflectors = view_block(f->packed, 0, 0, out.rows, out.cols), work;

    if (!out.values || !view_count(out))
        return;
    work = la_workplace(q, out);
    /* No library forms many small Qs at once. */
    if (out.rows * out.cols <= 512 * out.batch) {
        reflectors_expand(la_each(q, out.type, out.cols * out.batch),
                          &(struct reflectors){ reflectors, work, .tau = f->tau });
    } else {
        la_assign(q, work, reflectors);
        if (!la_status(q))
            q->backend->orgqr(q, &work, f->tau);
    }
    la_deliver(q, out, work);
}

/* ---- The SVD and eigenvalues ---- */

struct la_svd la_square_svd(struct la_queue *q, struct la_view a, bool with_vectors)
{
    int64_t n = a.rows;
    struct la_svd f = { .a = a };

    f.s = la_scratch_matrix(q, type_real(a.type), GPULA_COL_MAJOR, n, 1, a.batch);
    if (with_vectors) {
        f.u = la_scratch_matrix(q, a.type, GPULA_COL_MAJOR, n, n, a.batch);
        f.vt = la_scratch_matrix(q, a.type, GPULA_COL_MAJOR, n, n, a.batch);
    }
    if (!with_vectors)
        faint_drop(q, a, &(struct source){ a });
    if (la_status(q) || !n)
        return f;
    q->backend->gesvd(q, &f);
    if (with_vectors && (orthogonality_is_lost(q, f.u) || orthogonality_is_lost(q, f.vt))) {
        dither(q, a);
        if (!la_status(q))
            q->backend->gesvd(q, &f);
    }
    return f;
}

void la_eigenvalues(struct la_queue *q, struct la_view a, struct la_view w, struct la_view v)
{
    struct la_scales scales = la_member_scales(q, a);
    struct la_view work = la_workplace(q, v);

    for (int attempt = 0; attempt < 2 && a.rows; attempt++) {
        la_hermitian_copy(q, work, a, scales);
        if (attempt)
            dither(q, work);
        if (!v.values)
            faint_drop(q, work, &(struct source){ work });
        if (!la_status(q))
            q->backend->heevd(q, &work, &w, v.values != NULL);
        if (attempt || !v.values || !orthogonality_is_lost(q, work))
            break;
    }
    la_excerpt(q, w, (struct excerpt){ w, .over = scales });
    la_deliver(q, v, work);
}
