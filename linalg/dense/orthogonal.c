/* QR, the SVD and eigenvalues of views, on the back end's routines. */
#include "linalg/dense/decompose.h"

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

    la_excerpt(q, f.packed, (struct excerpt){ a, .times = f.scales });
    if (riders)
        la_excerpt(q, f.riders, *riders);
    if (!la_status(q) && view_count(a))
        q->backend->geqrf(q, &work, f.tau);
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
    if (!la_status(q) && n)
        q->backend->gesvd(q, &f);
    return f;
}

/* Tries V^H V z = z for a square V and one z of random signs. */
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
           !(q->mailbox[SIZE_MAX_ABS] <= (double)(v.rows + 64) * type_epsilon(v.type));
}

/* cuSOLVER's reduction to tridiagonal form goes wrong where the squares of a column underflow. So
 * entries far below rounding are dropped. Such a column can also arise on the way, as in a matrix
 * of ones, and then spoils the vectors or stops convergence; noise at the level of rounding
 * prevents that. */
void la_eigenvalues(struct la_queue *q, struct la_view a, struct la_view w, struct la_view v)
{
    struct la_scales scales = la_member_scales(q, a);
    struct la_view work = la_workplace(q, v);
    double epsilon = type_epsilon(a.type), faint = epsilon * epsilon;

    for (int attempt = 0; a.rows && !la_status(q); attempt++) {
        bool converged;
        la_hermitian_copy(q, work, a, scales, faint);
        if (attempt)
            dither_add(q, work, &(struct dither){ work, 2 * epsilon, faint });
        converged = !la_status(q) && q->backend->heevd(q, &work, &w, v.values != NULL);
        if (converged && (attempt || !v.values || !orthogonality_is_lost(q, work)))
            break;
        if (attempt)
            la_fail(q, GPULA_EDEVICE, "the eigenvalue iteration did not converge on this matrix");
    }
    la_excerpt(q, w, (struct excerpt){ w, .over = scales });
    la_deliver(q, v, work);
}
