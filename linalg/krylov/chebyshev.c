/* Preconditioning by a Chebyshev polynomial in D^-1 A, where D is the diagonal. It trades the
 * method's own vector work and sums for products, and needs next to no set-up. */
#include "linalg/krylov/precond.h"
#include "linalg/sparse/sparse.h"

#include <stdlib.h>

/* An odd number of terms keeps M positive definite even beyond the bound. The eigenvalues that it
 * damps reach down to the bound over SPREAD, and the method deals with the rest. */
enum { TERMS = 5, SPREAD = 100 };

struct polynomial {
    double momentum[TERMS], step[TERMS];
};

static void apply(const struct la_precond *m, struct la_range rows, void *workspace, const void *r,
                  void *z)
{
    const struct la_sparse *a = &m->matrix->sparse;
    const struct polynomial *p = m->state;
    struct chebyshev v = { a->inverse_diagonal, r, .other = z, .step = p->step[0] };

    chebyshev_first(rows, &v);
    for (int term = 1; term < TERMS; term++) {
        v.z = v.other;
        v.other = term % 2 ? workspace : z;
        v.momentum = p->momentum[term];
        v.step = p->step[term];
        v.second = term == 1;
        chebyshev_next(rows, &a->csr, v.z, &v);
    }
}

/* For eigenvalues in an ellipse whose foci lie on the real axis, this far from its centre. */
static struct polynomial polynomial_for(double centre, double focus)
{
    struct polynomial p = { .step = { 1 / centre } };
    double rho = focus / centre;

    for (int term = 1; term < TERMS; term++) {
        p.step[term] = 2 / (2 * centre - focus * rho);
        p.momentum[term] = rho * focus * p.step[term] / 2;
        rho = focus * p.step[term] / 2;
    }
    return p;
}

static void free_polynomial(struct la_queue *q, void *polynomial)
{
    (void)q;
    free(polynomial);
}

void la_chebyshev_init(struct la_queue *q, struct la_precond *m)
{
    const struct la_sparse *a = &m->matrix->sparse;
    bool real_spectrum = la_sparse_is_hermitian(q, m->matrix);
    struct polynomial *p = m->state = malloc(sizeof *p);
    const double *total;
    double high, low;

    m->free_state = free_polynomial;
    m->apply = apply;
    m->workspace_bytes = (size_t)a->csr.rows * type_size(a->csr.type);
    chebyshev_bound(la_each(q, a->csr.type, a->csr.rows),
                    &(struct profiling){ a->csr, a->row_norms, a->inverse_diagonal });
    total = la_totals(q);
    if (!p || !total) {
        la_fail(q, GPULA_ENOMEM, "out of memory");
        return;
    }
    high = fmax(total[0], 2);
    low = high / SPREAD;
    /* Of complex eigenvalues we know only a disc, where an interval's polynomial would explode. */
    *p = polynomial_for((high + low) / 2, real_spectrum ? (high - low) / 2 : 0);
}
