/* What the diagonal of a sparse matrix says about it, and an answer to try methods on. */
#ifndef LINALG_STEPS_DIAGNOSIS_H
#define LINALG_STEPS_DIAGNOSIS_H

#include "linalg/steps/pattern.h"

/* A row's margin is 1 less the size of its other entries over that of its diagonal. */
struct diagonal_survey {
    struct la_csr a;
    const double *row_norms;
};
enum { DIAGONAL_ZEROS, DIAGONAL_MARGINS, DIAGONAL_OUTWEIGHED, DIAGONAL_WORST_DEFICIT };

struct trial_answer {
    void *x;
};

#define DIAGNOSIS_STEPS(X)                                    \
    X(VECTOR, diagonal_survey, diagonal_survey, 3, 1, no_end) \
    X(VECTOR, trial_answer, trial_answer, 0, 0, no_end)

#endif
#ifdef T

LA_INLINE void FN(diagonal_survey)(const struct diagonal_survey *v, const struct la_scalars *s,
                                   int64_t i, double *acc)
{
    int32_t begin = v->a.offsets[i], length = v->a.offsets[i + 1] - begin;
    int32_t e = begin + line_of_entry(v->a.columns + begin, length, i);
    double diagonal = length && v->a.columns[e] == i ? FN(abs)(VEC(v->a.values)[e]) : 0;
    double margin = diagonal > 0 ? 2 - v->row_norms[i] / diagonal : -INFINITY;

    acc[DIAGONAL_ZEROS] += diagonal == 0;
    acc[DIAGONAL_MARGINS] += fmax(margin, 0.0);
    acc[DIAGONAL_OUTWEIGHED] += margin < -1e-3;
    keep_larger(&acc[DIAGONAL_WORST_DEFICIT], -margin);
}

/* Both smooth and rough, as real answers are. */
LA_INLINE void FN(trial_answer)(const struct trial_answer *v, const struct la_scalars *s, int64_t i,
                                double *acc)
{
    VEC(v->x)[i] = (T)(R)(1 + noise(i));
}

#endif
