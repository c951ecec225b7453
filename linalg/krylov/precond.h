/* Preconditioners: z = M^-1 r, where M is near A.
 *
 * One is made once and then never changes, so a resident solver may keep it and any number of
 * queues may use it at once, for any matrix of the same size and type. Whatever it has to write
 * while it works goes in a workspace, which each solve provides. */
#ifndef LINALG_PRECOND_H
#define LINALG_PRECOND_H

#include "linalg/array.h"

struct la_precond {
    gpula_precond kind;
    struct la_array *matrix; /* a reference to what it was made from */
    struct la_memory memory; /* on the device, and released with it */
    size_t workspace_bytes;  /* for each of rows.systems */

    /* NULL for none and Jacobi, which the methods fuse into their own steps.
     *
     * It is recorded once and replayed, so it only enqueues steps, the same ones on the same
     * addresses each time, with no allocation, copy or wait. Every step takes the systems, scalars
     * and guard of `rows`, and changes no scalar. r and z have the matrix's type and do not
     * overlap; r is to stay as it is, and its norm is within a few powers of ten of the relative
     * residual. In between, any precision will do. The workspace is not initialised. */
    void (*apply)(const struct la_precond *m, struct la_range rows, void *workspace, const void *r,
                  void *z);

    void *state; /* the kind's own, in host memory */
    void (*free_state)(struct la_queue *q, void *state);
};

/* What the caller knows of the matrix, for multigrid. Zero is nothing. */
struct la_precond_hints {
    int64_t block_size;   /* neighbouring unknowns that belong to one node */
    struct la_view modes; /* columns that A nearly annuls, such as rigid motions */
};

/* `modes` may be NULL. */
static inline struct la_precond_hints la_precond_hints(const gpula_options *options,
                                                       const struct la_array *modes)
{
    return (struct la_precond_hints){ options->block_size,
                                      modes ? la_view_of(modes) : (struct la_view){ 0 } };
}

/* For a square sparse matrix; `auto` is none. NULL with the queue failed. */
struct la_precond *la_precond_new(struct la_queue *q, struct la_array *a, gpula_precond kind,
                                  struct la_precond_hints hints);

/* Fills in a preconditioner that has its matrix. */
void la_chebyshev_init(struct la_queue *q, struct la_precond *m);

/* Accepts NULL. */
void la_precond_free(struct la_queue *q, struct la_precond *m);

#endif
