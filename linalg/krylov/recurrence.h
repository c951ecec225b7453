/* What a Krylov method is to the solve that drives it. It only runs its recurrence, and is told
 * when the answer is good. */
#ifndef LINALG_RECURRENCE_H
#define LINALG_RECURRENCE_H

#include "linalg/krylov/precond.h"

/* The right-hand sides that are in progress together, or one of them. */
struct krylov {
    const struct la_csr *a;
    const void *inverse_diagonal;     /* NULL without Jacobi */
    const struct la_precond *precond; /* NULL unless it has steps of its own */
    void *workspace;                  /* the preconditioner's */
    void *x;
    char *vectors;                      /* the first is free between runs */
    int64_t stride;                     /* from one to the next */
    int64_t origin;                     /* the first row in each that is these systems' */
    struct la_range rows, running_rows; /* the second does nothing once a run has stopped */

    int32_t restart; /* GMRES */
    void *arrays;

    const struct la_csr *adjoint; /* LSMR */
    const double *column_scales;
};

struct krylov_method {
    int64_t (*vectors)(const struct krylov *k);

    /* Begins the recurrence of one system, from a residual that may be the first vector. */
    void (*start)(const struct krylov *k, struct krylov_start start);
    void (*pass)(const void *krylov);

    /* Optional. Brings one system's x up to date after a run. */
    void (*settle)(const struct krylov *k);

    bool resumes;         /* after settling, without a new start */
    bool needs_hermitian; /* and then converges in n steps, but for rounding */
};

extern const struct krylov_method cg_method, bicgstab_method, gmres_method, minres_method,
    lsmr_method;

static inline void *krylov_vector(const struct krylov *k, int64_t index)
{
    return k->vectors + (size_t)(index * k->stride + k->origin) * type_size(k->a->type);
}

static inline bool krylov_is_preconditioned(const struct krylov *k)
{
    return k->inverse_diagonal || k->precond;
}

/* Does nothing for the preconditioners that are fused into the steps. */
static inline void krylov_precondition(const struct krylov *k, const void *r, void *z)
{
    if (k->precond)
        k->precond->apply(k->precond, k->running_rows, k->workspace, r, z);
}

/* For a step that is all end. */
static inline struct la_range krylov_once(const struct krylov *k)
{
    struct la_range once = k->rows;

    once.n = 0;
    return once;
}

#endif
