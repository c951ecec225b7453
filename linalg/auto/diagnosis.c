#include "linalg/auto/diagnosis.h"

#include "linalg/sparse/sparse.h"

/* A margin in every row bounds the condition number. Failing that, a dominant matrix with even rows
 * is diffusion on a mesh, where the mean margin is the share of points on the boundary, and the
 * steps grow as the width of the mesh. */
static double expect_steps(const struct la_diagnosis *d, double least_margin, double mean_margin)
{
    bool even_rows = d->a->longest_row <= 4.0 * d->a->entries / d->a->rows;
    double by_condition = least_margin > 1e-6 ? 14 / sqrt(least_margin) : INFINITY;
    double steps = fmin(by_condition, 3.5 / mean_margin);

    if (!d->dominant || (!even_rows && by_condition > 100))
        return 0;
    return fmin(fmax(steps, 14), d->a->rows) * (looks_definite(d) ? 1 : 0.7);
}

struct la_diagnosis la_diagnose(struct la_queue *q, struct la_array *a, double solves)
{
    const struct la_csr *csr = &a->sparse.csr;
    struct la_diagnosis d = { csr, q->backend->speed, solves, la_sparse_is_hermitian(q, a),
                              .positive_diagonal = a->sparse.first_nonpositive < 0 };
    const double *total;

    diagonal_survey(la_each(q, csr->type, csr->rows),
                    &(struct diagonal_survey){ *csr, a->sparse.row_norms });
    total = la_totals(q);
    if (!total || !csr->rows)
        return d;
    d.diagonal_zeros = (int64_t)total[DIAGONAL_ZEROS];
    d.dominant = !d.diagonal_zeros && total[DIAGONAL_OUTWEIGHED] <= 0.02 * csr->rows;
    d.jacobi_steps =
        expect_steps(&d, -total[DIAGONAL_WORST_DEFICIT], total[DIAGONAL_MARGINS] / csr->rows);
    return d;
}

/* Of one product and the vectors that go with it. */
static double streaming_seconds(const struct la_diagnosis *d)
{
    double size = (double)type_size(d->a->type);

    return ((size + 4) * d->a->entries + 9 * size * d->a->rows) / d->speed.bytes_per_second;
}

static double products_per_step(const struct la_diagnosis *d)
{
    return looks_definite(d) ? 1 : 2;
}

double cost_of_step(const struct la_diagnosis *d)
{
    return d->solves * products_per_step(d) * (3 * d->speed.launch_seconds + streaming_seconds(d));
}

double cost_of_cycle(const struct la_diagnosis *d)
{
    return d->solves * products_per_step(d) *
           (30 * d->speed.launch_seconds + 4 * streaming_seconds(d));
}

double cost_of_multigrid(const struct la_diagnosis *d)
{
    double setup = 1000 * d->speed.launch_seconds + d->speed.multigrid_setup * streaming_seconds(d);

    return setup + 18 / products_per_step(d) * cost_of_cycle(d);
}

double cost_of_dense(const struct la_diagnosis *d)
{
    double n = d->a->rows, flops = (type_is_complex(d->a->type) ? 4 : 1) * n * n * n * 2 / 3;
    double sweep = n * n * (double)type_size(d->a->type) / d->speed.bytes_per_second;
    double panels = n * d->speed.launch_seconds, arithmetic = flops / d->speed.flops_per_second;
    double setup = looks_definite(d) ? panels / 4 + arithmetic / 2 : panels + arithmetic;

    return setup + 8 * sweep + d->solves * (panels / 16 + 2 * sweep + 30 * d->speed.launch_seconds);
}

/* One core of the host does this, whatever the device. */
double cost_of_sparse_lu(const struct la_diagnosis *d, const struct la_sparse_lu *analysis)
{
    double n = d->a->rows, entries = d->a->entries;
    double fill = analysis ? analysis->plan.fill : 2 * entries;
    double setup = 1.5e-7 * n + 2.5e-8 * fill;

    setup += analysis ? analysis->plan.flops / 5e9 : 1e-7 * n + 4e-8 * entries;
    return setup + d->solves * (3e-8 * n + 1.5e-9 * fill + 30 * d->speed.launch_seconds);
}
