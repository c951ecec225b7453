/* The parts of multigrid.
 *
 * Set-up works in double precision, since a coarse matrix is what is left when fine entries cancel.
 * The cycle works on copies in single precision, scaled as steps/amg_level.h says. */
#ifndef LINALG_AMG_LEVELS_H
#define LINALG_AMG_LEVELS_H

#include "linalg/amg/amg.h"
#include "linalg/sparse/csr.h"

enum { AMG_MAX_LEVELS = 24, AMG_MAX_DEGREE = 2, AMG_MAX_MODES = 32, AMG_DENSE_ROWS = 256 };

/* A level, as the cycle uses it. */
struct amg_level {
    struct la_csr a;
    struct la_csr p, r; /* from the next level, and to it */
    int degree;
    float weights[AMG_MAX_DEGREE]; /* of that many Jacobi steps */
    size_t vectors;                /* where they start in the workspace */
};

struct amg {
    int depth;
    struct amg_level levels[AMG_MAX_LEVELS];
    struct la_csr inverse; /* of the last level; without rows if smoothing has to do */
    void *scales;          /* of the first level */
    int32_t *old_numbers;  /* of its unknowns, if they are renumbered */
    double unit;           /* brings a scaled residual well into the range of single precision */
};

/* A level, while it is being coarsened. */
struct amg_stage {
    struct la_csr a;
    int depth;
    bool hermitian;
    bool unsmoothed;      /* a smoothed P has proved too full, and would again */
    int32_t block;        /* unknowns in a node */
    struct la_view modes; /* as in struct amg_tentative */
    void *scales;
    double *masses;
    double rounding; /* of the caller's entries, relative to a mass */
    double radius;   /* of inv(D) A */
    double room;     /* for the entries of all matrices further down */
    struct la_memory memory;
};

/* Whether earlier coarsening has filled the rows in, so that the next must be more sparing. */
static inline bool amg_is_crowded(const struct amg_stage *stage)
{
    return stage->depth && stage->a.entries > 24.0 * stage->a.rows * stage->block;
}

/* The matrices and arrays that these functions return are in scratch. */

/* ---- aggregate.c ---- */

/* The aggregate of each node, or AMG_NONE. */
int32_t *amg_aggregate(struct la_queue *q, const struct amg_stage *fine, int32_t *count);

/* ---- transfer.c ---- */

struct la_csr amg_tentative(struct la_queue *q, struct amg_tentative t, int32_t rows,
                            int32_t aggregates);

/* Sets p, r, and the matrix, block, modes and masses of `coarse`. Returns false if there is no
 * coarser level worth having. */
bool amg_coarsen(struct la_queue *q, const struct amg_stage *fine, struct la_csr *p,
                 struct la_csr *r, struct amg_stage *coarse);

/* ---- smoother.c ---- */

/* Sets the weights for the level's degree, and lowers stage->radius from a bound to an estimate. */
void amg_fit_smoother(struct la_queue *q, struct amg_stage *stage, struct amg_level *level);

/* ---- cycle.c ---- */

/* Returns the size of the workspace. */
size_t amg_place_vectors(struct amg *amg);

void amg_apply(const struct la_precond *m, struct la_range rows, void *workspace, const void *r,
               void *z);

#endif
