/* The blocking form of the dense decompositions, and of what follows from them. */
#include "gpula.h"

static int decompose(gpula *g, gpula_op op, const gpula_array *a, gpula_array *first,
                     gpula_array *second, gpula_array *third, const gpula_options *options,
                     gpula_report *report)
{
    return gpula_call(
        g, &(gpula_request){ op, { a }, { first, second, third }, options, report, NULL });
}

int gpula_lu(gpula *g, const gpula_array *a, gpula_array *l, gpula_array *u, gpula_array *p,
             const gpula_options *options, gpula_report *report)
{
    return decompose(g, GPULA_OP_LU, a, l, u, p, options, report);
}

int gpula_cholesky(gpula *g, const gpula_array *a, gpula_array *l, const gpula_options *options,
                   gpula_report *report)
{
    return decompose(g, GPULA_OP_CHOLESKY, a, l, NULL, NULL, options, report);
}

int gpula_qr(gpula *g, const gpula_array *a, gpula_array *q, gpula_array *r,
             const gpula_options *options, gpula_report *report)
{
    return decompose(g, GPULA_OP_QR, a, q, r, NULL, options, report);
}

int gpula_svd(gpula *g, const gpula_array *a, gpula_array *u, gpula_array *s, gpula_array *vt,
              const gpula_options *options, gpula_report *report)
{
    return decompose(g, GPULA_OP_SVD, a, u, s, vt, options, report);
}

int gpula_eigh(gpula *g, const gpula_array *a, gpula_array *w, gpula_array *v,
               const gpula_options *options, gpula_report *report)
{
    return decompose(g, GPULA_OP_EIGH, a, w, v, NULL, options, report);
}

int gpula_inv(gpula *g, const gpula_array *a, gpula_array *x, const gpula_options *options,
              gpula_report *report)
{
    return decompose(g, GPULA_OP_INV, a, x, NULL, NULL, options, report);
}

int gpula_det(gpula *g, const gpula_array *a, gpula_array *det, gpula_array *sign,
              gpula_array *logarithm, const gpula_options *options, gpula_report *report)
{
    return decompose(g, GPULA_OP_DET, a, det, sign, logarithm, options, report);
}

int gpula_cond(gpula *g, const gpula_array *a, gpula_array *cond, const gpula_options *options,
               gpula_report *report)
{
    return decompose(g, GPULA_OP_COND, a, cond, NULL, NULL, options, report);
}

int gpula_lstsq(gpula *g, const gpula_array *a, const gpula_array *b, gpula_array *x,
                const gpula_options *options, gpula_report *report)
{
    return gpula_call(g,
                      &(gpula_request){ GPULA_OP_LSTSQ, { a, b }, { x }, options, report, NULL });
}
