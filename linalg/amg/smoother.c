/* Chebyshev smoothing, as Jacobi steps whose weights are the inverses of the polynomial's roots. */
#include "linalg/amg/levels.h"

enum { LANCZOS_STEPS = 10 };

/* Of the tridiagonal matrix that the totals stand for: see struct amg_lanczos. */
static bool eigenvalues_are_below(const double *totals, double x)
{
    double pivot = 1;

    for (const double *now = totals; now < totals + 2 * LANCZOS_STEPS; now += 2) {
        double beta_squared = now > totals ? now[0] / now[-2] : 0;

        if (now > totals && !(beta_squared > 1e-8)) /* the whole spectrum has been found */
            break;
        pivot = x - now[1] / now[0] - beta_squared / pivot;
        if (!(pivot > 0))
            return false;
    }
    return true;
}

/* From below, and no more than the bound. */
static double largest_eigenvalue(struct la_queue *q, const struct la_csr *a, double bound)
{
    double totals[2 * LANCZOS_STEPS] = { 0 }, low = 1, high = bound;
    double *on_device = la_scratch(q, ARRAY_LEN(totals), sizeof *totals);
    void *vectors[] = { la_scratch(q, a->rows, type_size(a->type)),
                        la_scratch(q, a->rows, type_size(a->type)) };
    struct la_range rows = { q, a->type, a->rows, .totals = on_device };

    for (int step = 0; step < LANCZOS_STEPS && !la_status(q); step++) {
        struct amg_lanczos v = { vectors[step % 2], vectors[1 - step % 2], on_device, step };

        amg_lanczos_next(rows, &v);
        rows.totals++;
        amg_lanczos_product(rows, a, v.v, &v);
        rows.totals++;
    }
    la_read(q, totals, on_device, sizeof totals);
    while (high > 1.001 * low) {
        double middle = sqrt(low) * sqrt(high);

        *(eigenvalues_are_below(totals, middle) ? &high : &low) = middle;
    }
    return high;
}

/* The polynomial is small from the radius down to the part that the coarse level takes care of. It
 * is large just off the real axis, so a matrix that is not Hermitian gets plain damping. */
void amg_fit_smoother(struct la_queue *q, struct amg_stage *stage, struct amg_level *level)
{
    const double margin = 1.05, damping = 1.6;
    double top = fmin(fmax(stage->radius, 1), FLT_MAX), bottom;

    if (stage->hermitian)
        top = fmin(top, margin * largest_eigenvalue(q, &level->a, top));
    stage->radius = top;
    bottom = top / (4 * level->degree);
    for (int k = 0; k < level->degree; k++) {
        double root = (top + bottom + (top - bottom) * cos(M_PI * (k + 0.5) / level->degree)) / 2;

        level->weights[k] = (float)(stage->hermitian ? 1 / root : damping / top);
    }
}
