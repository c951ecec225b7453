#include "linalg/sparse_lu/superlu.h"

#include "linalg/sparse_lu/cage.h"

#include <slu_ddefs.h>
#include <slu_zdefs.h>
#include <stdlib.h>

struct superlu {
    SuperMatrix l, u;
    int *row_places, *col_places;
    int places[]; /* the two above, then the elimination tree */
};

/* SuperLU counts its work here, whether or not anyone is interested. */
struct counts {
    SuperLUStat_t all;
    double times[NPHASES];
    flops_t operations[NPHASES];
    int panels[64];
};

static SuperLUStat_t *counts_init(struct counts *c)
{
    *c = (struct counts){ .all = { c->panels, c->times, .ops = c->operations } };
    return &c->all;
}

static SuperMatrix matrix_of(const struct columns *c, NCformat *store)
{
    *store = (NCformat){ c->offsets[c->n], c->values, c->rows, c->offsets };
    return (SuperMatrix){ SLU_NC, c->is_complex ? SLU_Z : SLU_D, SLU_GE, c->n, c->n, store };
}

/* ---- Ordering ---- */

struct ordering_job {
    const struct columns *c;
    int32_t *places;
};

static void order(void *context)
{
    const struct ordering_job *job = context;
    NCformat store;
    SuperMatrix a = matrix_of(job->c, &store);

    get_perm_c(COLAMD, &a, job->places);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
int superlu_order_columns(struct la_queue *q, const struct columns *c, int32_t *places)
{
    cage_run(&(struct cage){ q, .budget = SIZE_MAX }, order, &(struct ordering_job){ c, places });
    return la_status(q);
}

/* ---- Factorising ---- */

/* Panels pay only where columns are long enough to share updates; each costs memory for n rows. */
static int panel_for(const struct elimination *e)
{
    return e->flops < 30 * e->fill ? 1 : e->flops < 300 * e->fill ? 4 : 16;
}

static int fill_ratio(const struct columns *c, const struct elimination *e)
{
    return (int)(0.7 * e->fill / MAX(c->offsets[c->n], 1)) + 1;
}

double superlu_bytes(const struct columns *c, const struct elimination *e)
{
    double value = c->is_complex ? 16 : 8, room = 0.7 * e->fill + c->offsets[c->n];

    return room * (2 * value + 8) + ((double)c->n + 400) * ((value + 8) * panel_for(e) + 100);
}

struct factorising {
    const struct columns *c;
    const struct elimination *e;
    struct superlu *lu;
    int info;
};

static void factorise(void *context)
{
    struct factorising *job = context;
    struct superlu *lu = job->lu;
    int *tree = lu->col_places + job->c->n;
    const int relax = 1; /* wider would pad the supernodes with zeros that no estimate counts */
    superlu_options_t options;
    struct counts counts;
    GlobalLU_t state;
    NCformat store;
    SuperMatrix a = matrix_of(job->c, &store), permuted;

    set_default_options(&options);
    options.SymmetricMode = job->e->on_diagonal ? YES : NO;
    options.DiagPivotThresh = job->e->on_diagonal ? DIAGONAL_THRESHOLD : 1;
    sp_preorder(&options, &a, lu->col_places, tree, &permuted);
    (job->c->is_complex ? zgstrf : dgstrf)(&options, &permuted, relax, panel_for(job->e), tree,
                                           NULL, 0, lu->col_places, lu->row_places, &lu->l, &lu->u,
                                           &state, counts_init(&counts), &job->info);
    Destroy_CompCol_Permuted(&permuted);
}

/* The diagonal of U is kept in the supernodes of L. */
static int64_t count_small_pivots(const struct superlu *lu, double small)
{
    const SCformat *l = lu->l.Store;
    struct columns values = { .is_complex = lu->l.Dtype == SLU_Z, .values = l->nzval };
    int64_t count = 0;

    for (int j = 0; j < lu->l.ncol; j++) {
        int64_t diagonal = l->nzval_colptr[j] + (j - l->sup_to_col[l->col_to_sup[j]]);

        count += !(columns_size(&values, diagonal) >= small);
    }
    return count;
}

struct superlu *superlu_factorise(struct la_queue *q, const struct columns *c,
                                  const struct elimination *e, size_t budget, double small_pivot,
                                  struct superlu_outcome *outcome)
{
    size_t places = (size_t)c->n * sizeof(int);
    struct superlu *lu = host_array(q, 1, sizeof *lu + 3 * places);
    struct cage cage = { q, budget, panel_for(e), .fill_ratio = fill_ratio(c, e) };
    struct factorising job = { c, e, .lu = lu };

    *outcome = (struct superlu_outcome){ .zero_pivot = -1 };
    if (!lu)
        return NULL;
    lu->row_places = lu->places;
    lu->col_places = memcpy(lu->places + c->n, e->places, places);
    if (!cage_run(&cage, factorise, &job))
        lu->l.Store = NULL;
    else if (job.info > c->n)
        la_fail(q, GPULA_ENOMEM, "out of host memory for sparse factors");
    else if (job.info)
        cage.zero_pivot = job.info - 1;
    for (int32_t j = 0; j < c->n; j++)
        if (lu->col_places[j] == cage.zero_pivot)
            outcome->zero_pivot = j;
    if (!lu->l.Store || job.info) {
        superlu_release(lu);
        return NULL;
    }
    outcome->small_pivots = count_small_pivots(lu, small_pivot);
    outcome->bytes = cage.bytes ? cage.bytes : (size_t)superlu_bytes(c, e);
    return lu;
}

void superlu_release(struct superlu *lu)
{
    if (lu && lu->l.Store) {
        Destroy_SuperNode_Matrix(&lu->l);
        Destroy_CompCol_Matrix(&lu->u);
    }
    free(lu);
}

/* ---- Solving ---- */

struct solving {
    struct superlu *lu;
    trans_t op;
    void *y;
    int sides;
};

static void solve(void *context)
{
    const struct solving *job = context;
    struct superlu *lu = job->lu;
    DNformat store = { lu->l.nrow, job->y };
    SuperMatrix y = { SLU_DN, lu->l.Dtype, SLU_GE, lu->l.nrow, job->sides, &store };
    struct counts counts;
    int info;

    (lu->l.Dtype == SLU_Z ? zgstrs : dgstrs)(job->op, &lu->l, &lu->u, lu->col_places,
                                             lu->row_places, &y, counts_init(&counts), &info);
}

void superlu_solve(struct la_queue *q, struct superlu *lu, gpula_transpose op, void *y, int sides)
{
    bool conjugate = op == GPULA_ADJOINT && lu->l.Dtype == SLU_Z;
    struct solving job = { lu, conjugate ? CONJ : op == GPULA_AS_IS ? NOTRANS : TRANS, y, sides };

    cage_run(&(struct cage){ q, .budget = SIZE_MAX }, solve, &job);
}
