/* QR and the SVD of views, on the back end's routines. */
#include "linalg/decompose.h"

struct la_qr la_qr_factorise(struct la_queue *q, struct la_view a, struct la_view work)
{
    struct la_qr f = {
        .packed = view_block(work, 0, 0, a.rows, a.cols),
        .scales = la_column_scales(q, a),
        .tau = la_scratch(q, MIN(work.rows, work.cols) * work.batch, type_size(a.type)),
    };

    la_excerpt(q, f.packed, (struct excerpt){ a, .times = f.scales });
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
                          &(struct reflectors){ reflectors, work, f->tau });
    } else {
        la_assign(q, work, reflectors);
        if (!la_status(q))
            q->backend->orgqr(q, &work, f->tau);
    }
    la_deliver(q, out, work);
}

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
