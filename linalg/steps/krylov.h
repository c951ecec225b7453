/* What the iterative methods share: the means to start and stop a run, and the check that every
 * one of them answers to. */
#ifndef LINALG_STEPS_KRYLOV_H
#define LINALG_STEPS_KRYLOV_H

#include "linalg/goal.h"
#include "linalg/steps/sparse.h"

/* A run starts from scale * residual. */
struct krylov_start {
    const void *residual;
    double scale;
    struct krylov_run run;
};

/* How a run ended. */
struct krylov_outcome {
    int32_t status;
    int64_t iterations, deadline;
    double rr, x_max;
};

struct krylov_check {
    const void *b;
    void *x;
    void *r; /* gets unit (b - A x) */
    double unit;
    struct la_number b_mean; /* left out of b */
    const double *row_norms;
    double *x_max;
    struct krylov_outcome *outcome; /* in the mailbox */
};
enum { CHECK_R_NORM = 0, CHECK_BACKWARD_ERROR = NORM_SUMS, CHECK_TOTALS };

struct centring {
    void *values;
    double weight; /* 1 / n */
    double *mean;  /* real and imaginary part */
};

/* A squared residual that has grown by this much has lost every digit that it had. */
#define KRYLOV_DIVERGENCE 1e32

#define KRYLOV_STEPS(X)                                                       \
    X(VECTOR, krylov_size_x, krylov_check, 0, 1, krylov_size_x_end)           \
    X(WIDE_PRODUCT, krylov_residual, krylov_check, 3, 1, krylov_residual_end) \
    X(WIDE_PRODUCT, krylov_slope, krylov_check, 3, 0, no_end)                 \
    X(VECTOR, krylov_resume, krylov_run, 1, 0, krylov_resume_end)             \
    X(VECTOR, krylov_find_mean, centring, 2, 0, no_end)                       \
    X(VECTOR, krylov_centre, centring, 0, 0, no_end)                          \
    X(VECTOR, krylov_sum_rows, profiling, 0, 1, no_end)

LA_INLINE void krylov_stop(struct la_scalars *s, gpula_status status)
{
    s->running = 0;
    s->status = status;
}

LA_INLINE void krylov_mark(struct la_scalars *s)
{
    s->mark = s->rr * s->run.gain;
    s->deadline = s->iterations + s->run.patience;
}

LA_INLINE void krylov_go(struct la_scalars *s, const struct krylov_run *run, double rr)
{
    s->running = 1;
    s->status = GPULA_OK;
    s->run = *run;
    s->iterations = run->iterations;
    s->rr = rr;
    s->owed = 0;
    krylov_mark(s);
}

/* Counts a step that left this squared residual norm. */
LA_INLINE void krylov_advance(struct la_scalars *s, double rr)
{
    /* All is read before anything is written, so that a GPU waits for its memory only once. */
    struct krylov_run run = s->run;
    int64_t step = s->iterations + 1, deadline = s->deadline;
    double mark = s->mark;

    s->rr = rr;
    s->iterations = step;
    if (rr <= mark)
        krylov_mark(s);
    if (!is_finite(rr))
        krylov_stop(s, GPULA_BREAKDOWN);
    else if (step >= run.limit || rr <= run.target)
        s->running = 0;
    else if (rr > mark && (step >= deadline || rr > KRYLOV_DIVERGENCE * mark))
        krylov_stop(s, GPULA_STAGNATED);

    if (step < run.trace.length)
        run.trace.history[step * run.trace.step] = run.trace.scale * sqrt(rr);
    if (run.trace.latest) {
        run.trace.latest[0] = (double)step;
        run.trace.latest[1] = run.trace.scale * sqrt(rr);
    }
}

/* The rotation that takes (a, b) to (norm, 0). */
struct rotation {
    double c, s, norm;
};

LA_INLINE struct rotation rotation_of(double a, double b)
{
    double norm = hypot(a, b);
    struct rotation g = { norm > 0 ? a / norm : 1, norm > 0 ? b / norm : 0, norm };

    return g;
}

#endif
#ifdef T

LA_INLINE double FN(epsilon)(void)
{
    return sizeof(R) == sizeof(float) ? FLT_EPSILON : DBL_EPSILON;
}

#define WIDE_NUMBER(z) WIDE((z).re, (z).im)

LA_INLINE struct la_number FN(number_of)(W x)
{
    struct la_number z = { RE(x), IM(x) };

    return z;
}

LA_INLINE W FN(wide_conj)(W x)
{
    return WIDE(RE(x), -IM(x));
}

/* Adds conj(x) y to one sum, or to two if it is complex. */
LA_INLINE void FN(dot_add)(double *sums, T x, T y)
{
    sums[0] += FN(inner)(x, y);
    if (IS_COMPLEX)
        sums[1] += RE(x) * IM(y) - IM(x) * RE(y);
}

LA_INLINE T FN(krylov_first_residual)(const struct krylov_start *v, int64_t i)
{
    return (T)(v->scale * (W)VEC(v->residual)[i]);
}

/* r / diagonal, or r if there is no Jacobi. */
LA_INLINE T FN(jacobi)(const void *inverse_diagonal, const struct la_scalars *s, int64_t i, T r)
{
    return inverse_diagonal ? VEC(inverse_diagonal)[i - s->first] * r : r;
}

/* An element that would overflow stays as it is, so that the last x is a finite one. */
LA_INLINE T FN(krylov_moved)(T x, T change)
{
    T next = x + change;

    return FN(is_finite)(next) ? next : x;
}

LA_INLINE void FN(krylov_size_x)(const struct krylov_check *v, const struct la_scalars *s,
                                 int64_t i, double *acc)
{
    keep_larger(&acc[0], FN(abs)(VEC(v->x)[i]));
}

LA_INLINE void FN(krylov_size_x_end)(const struct krylov_check *v, struct la_scalars *s,
                                     const double *total)
{
    *v->x_max = larger(0, total[0]);
}

LA_INLINE void FN(krylov_residual)(const struct krylov_check *v, const struct la_scalars *s,
                                   int64_t i, W ax, double *acc)
{
    W b = VEC(v->b)[i], r = b - WIDE(v->b_mean.re, v->b_mean.im) - ax;

    FN(norm_add)(&acc[CHECK_R_NORM], r);
    keep_larger(&acc[CHECK_BACKWARD_ERROR],
                row_backward_error(FN(abs)(r), v->row_norms[i], *v->x_max, FN(abs)(b)));
    VEC(v->r)[i] = (T)(v->unit * r);
}

LA_INLINE void FN(krylov_residual_end)(const struct krylov_check *v, struct la_scalars *s,
                                       const double *total)
{
    struct krylov_outcome outcome = { s->status, s->iterations, s->deadline, s->rr, *v->x_max };

    *v->outcome = outcome;
}

/* |A^H r| */
LA_INLINE void FN(krylov_slope)(const struct krylov_check *v, const struct la_scalars *s, int64_t i,
                                W slope, double *acc)
{
    FN(norm_add)(acc, slope);
}

LA_INLINE void FN(krylov_resume)(const struct krylov_run *v, const struct la_scalars *s, int64_t i,
                                 double *acc)
{
}

LA_INLINE void FN(krylov_resume_end)(const struct krylov_run *v, struct la_scalars *s,
                                     const double *total)
{
    krylov_go(s, v, s->rr);
}

LA_INLINE void FN(krylov_find_mean)(const struct centring *v, const struct la_scalars *s, int64_t i,
                                    double *acc)
{
    acc[0] += v->weight * RE(VEC(v->values)[i]);
    acc[1] += v->weight * IM(VEC(v->values)[i]);
}

LA_INLINE void FN(krylov_centre)(const struct centring *v, const struct la_scalars *s, int64_t i,
                                 double *acc)
{
    VEC(v->values)[i] = (T)((W)VEC(v->values)[i] - WIDE(v->mean[0], v->mean[1]));
}

/* Finds the first row whose sum is more than the rounding of a matrix written out as text. */
LA_INLINE void FN(krylov_sum_rows)(const struct profiling *v, const struct la_scalars *s, int64_t i,
                                   double *acc)
{
    W sum = (W)0;

    for (int32_t e = v->a.offsets[i]; e < v->a.offsets[i + 1]; e++)
        sum = sum + (W)VEC(v->a.values)[e];
    if (FN(abs)(sum) > 1e-5 * v->row_norms[i])
        keep_first(&acc[0], i);
}

#endif
