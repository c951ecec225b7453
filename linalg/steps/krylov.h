/* The check that every iterative method answers to, and the means to go on after it. */
#ifndef LINALG_STEPS_KRYLOV_H
#define LINALG_STEPS_KRYLOV_H

#include "linalg/goal.h"

struct krylov_check {
    const void *b, *x;
    void *r; /* gets unit (b - A x) */
    double unit;
    const double *row_norms;
    double *x_max;
    struct la_scalars *report; /* in the mailbox */
};
enum { CHECK_R_NORM = 0, CHECK_BACKWARD_ERROR = NORM_SUMS, CHECK_TOTALS };

/* How far the next run is to go. */
struct krylov_run {
    double target; /* for the scaled recurrence's squared norm */
    int64_t iterations, limit;
    double gain;
    int64_t patience;
    struct la_trace trace;
};

/* A squared residual that has grown by this much has lost every digit that it had. */
#define KRYLOV_DIVERGENCE 1e32

#define KRYLOV_STEPS(X)                                                       \
    X(VECTOR, krylov_size_x, krylov_check, 0, 1, krylov_size_x_end)           \
    X(WIDE_PRODUCT, krylov_residual, krylov_check, 3, 1, krylov_residual_end) \
    X(VECTOR, krylov_resume, krylov_run, 1, 0, krylov_resume_end)

LA_INLINE void krylov_stop(struct la_scalars *s, gpula_status status)
{
    s->running = 0;
    s->status = status;
}

LA_INLINE void krylov_go(struct la_scalars *s, const struct krylov_run *run)
{
    s->running = 1;
    s->status = GPULA_OK;
    s->target = run->target;
    s->iterations = run->iterations;
    s->limit = run->limit;
    s->alpha = 0;
    s->trace = run->trace;
    s->gain = run->gain;
    s->patience = run->patience;
    s->mark = s->rr * run->gain;
    s->deadline = run->iterations + run->patience;
}

LA_INLINE void krylov_trace(const struct la_scalars *s)
{
    const struct la_trace *t = &s->trace;

    if (s->iterations < t->length)
        t->history[s->iterations * t->step] = t->scale * sqrt(s->rr);
    if (t->latest) {
        t->latest[0] = (double)s->iterations;
        t->latest[1] = t->scale * sqrt(s->rr);
    }
}

/* Counts a step that left this squared residual norm. */
LA_INLINE void krylov_advance(struct la_scalars *s, double rr)
{
    s->rr = rr;
    s->iterations++;
    krylov_trace(s);
    if (rr <= s->mark) {
        s->mark = rr * s->gain;
        s->deadline = s->iterations + s->patience;
    }
    if (s->iterations >= s->limit || rr <= s->target)
        s->running = 0;
    else if (s->iterations >= s->deadline || rr > KRYLOV_DIVERGENCE * s->mark)
        krylov_stop(s, GPULA_STAGNATED);
}

#endif
#ifdef T

LA_INLINE void FN(krylov_size_x)(const struct krylov_check *v, const struct la_scalars *s,
                                 int64_t i, double *acc)
{
    keep_larger(&acc[0], FN(abs)(VEC(v->x)[i]));
}

LA_INLINE void FN(krylov_size_x_end)(const struct krylov_check *v, struct la_scalars *s,
                                     const double *total)
{
    *v->x_max = total[0];
}

LA_INLINE void FN(krylov_residual)(const struct krylov_check *v, const struct la_scalars *s,
                                   int64_t i, W ax, double *acc)
{
    W b = VEC(v->b)[i], r = b - ax;

    FN(norm_add)(&acc[CHECK_R_NORM], r);
    keep_larger(&acc[CHECK_BACKWARD_ERROR],
                row_backward_error(FN(abs)(r), v->row_norms[i], *v->x_max, FN(abs)(b)));
    VEC(v->r)[i] = (T)(v->unit * r);
}

LA_INLINE void FN(krylov_residual_end)(const struct krylov_check *v, struct la_scalars *s,
                                       const double *total)
{
    *v->report = *s;
}

LA_INLINE void FN(krylov_resume)(const struct krylov_run *v, const struct la_scalars *s, int64_t i,
                                 double *acc)
{
}

LA_INLINE void FN(krylov_resume_end)(const struct krylov_run *v, struct la_scalars *s,
                                     const double *total)
{
    krylov_go(s, v);
}

#endif
