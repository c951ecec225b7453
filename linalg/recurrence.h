/* What a Krylov method is to krylov.c. It only runs its recurrence, and is told when the answer is
 * good. */
#ifndef LINALG_RECURRENCE_H
#define LINALG_RECURRENCE_H

#include "linalg/precond.h"

enum { KRYLOV_MAX_VECTORS = 3 };

/* One right-hand side in progress. The recurrence works on the residual times `unit`, a power of
 * two that brings its norm near 1, so that no square of it overflows or underflows. */
struct krylov {
    const struct la_csr *a;
    const void *inverse_diagonal;     /* NULL without Jacobi */
    const struct la_precond *precond; /* NULL unless it has steps of its own */
    void *workspace;                  /* the preconditioner's */
    void *x;
    void *vectors[KRYLOV_MAX_VECTORS]; /* the first is free between runs */
    double unit;
    struct la_range rows, running_rows; /* the second does nothing once the run has stopped */
};

struct krylov_method {
    int vectors;

    /* Begins the recurrence from scale * residual, which may be the first vector. */
    void (*start)(const struct krylov *k, const void *residual, double scale,
                  struct krylov_run run);
    void (*pass)(const void *krylov);

    /* Brings x up to date after a run, in a way that krylov_resume can follow. */
    void (*settle)(const struct krylov *k);
};

extern const struct krylov_method cg_method;

static inline void krylov_precondition(const struct krylov *k, const void *r, void *z)
{
    k->precond->apply(k->precond, k->running_rows, k->workspace, r, z);
}

#endif
