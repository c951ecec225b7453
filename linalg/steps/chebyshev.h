/* Chebyshev's iteration for D^-1 A z = D^-1 r from z = 0, by its three-term recurrence (Golub and
 * Varga, 1961). */
#ifndef LINALG_STEPS_CHEBYSHEV_H
#define LINALG_STEPS_CHEBYSHEV_H

#include "linalg/steps/krylov.h"

struct chebyshev {
    const void *inverse_diagonal, *r, *z;
    void *other; /* the z before this one, unless that is 0, and then the z after it */
    double momentum, step;
    bool second;
};

#define CHEBYSHEV_STEPS(X)                              \
    X(VECTOR, chebyshev_bound, profiling, 0, 1, no_end) \
    X(VECTOR, chebyshev_first, chebyshev, 0, 0, no_end) \
    X(PRODUCT, chebyshev_next, chebyshev, 0, 0, no_end)

#endif
#ifdef T

/* Gershgorin's, on the eigenvalues of D^-1 A. */
LA_INLINE void FN(chebyshev_bound)(const struct profiling *v, const struct la_scalars *s, int64_t i,
                                   double *acc)
{
    keep_larger(&acc[0], v->row_norms[i] * FN(abs)(VEC(v->inverse_diagonal)[i]));
}

LA_INLINE void FN(chebyshev_first)(const struct chebyshev *v, const struct la_scalars *s, int64_t i,
                                   double *acc)
{
    VEC(v->other)[i] = (R)v->step * FN(jacobi)(v->inverse_diagonal, s, i, VEC(v->r)[i]);
}

/* next z = z + momentum (z - old z) + step D^-1 (r - A z) */
LA_INLINE void FN(chebyshev_next)(const struct chebyshev *v, const struct la_scalars *s, int64_t i,
                                  T az, double *acc)
{
    T z = VEC(v->z)[i], last_change = v->second ? z : z - VEC(v->other)[i];

    VEC(v->other)
    [i] = z + (R)v->momentum * last_change +
          (R)v->step * FN(jacobi)(v->inverse_diagonal, s, i, VEC(v->r)[i] - az);
}

#endif
