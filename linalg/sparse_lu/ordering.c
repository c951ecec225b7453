/* The order of elimination, and what it will cost. */
#include "linalg/sparse_lu/columns.h"
#include "linalg/sparse_lu/superlu.h"

#include <stdlib.h>
#include <suitesparse/amd.h>

/* Whether most entries have a mirror image, and nearly all of the diagonal will do for pivots. */
static bool favours_diagonal(struct la_queue *q, const struct columns *c)
{
    int32_t *passed = host_array(q, c->n, sizeof *passed); /* entries of each column, so far */
    int64_t mirrored = 0, pivots = 0;

    for (int32_t j = 0; passed && j < c->n; j++) {
        double largest = 0, diagonal = 0;

        for (int32_t e = c->offsets[j]; e < c->offsets[j + 1]; e++) {
            int32_t i = c->rows[e], length = c->offsets[i + 1] - c->offsets[i];
            const int32_t *across = c->rows + c->offsets[i];

            while (passed[i] < length && across[passed[i]] < j)
                passed[i]++;
            mirrored += i != j && passed[i] < length && across[passed[i]] == j;
            keep_larger(&largest, columns_size(c, e));
            diagonal = i == j ? columns_size(c, e) : diagonal;
        }
        pivots += diagonal > DIAGONAL_THRESHOLD * largest;
    }
    free(passed);
    return 2 * mirrored >= c->offsets[c->n] - c->n && 10 * pivots >= 9 * (int64_t)c->n;
}

/* Approximate minimum degree on A + A^T, which counts the fill as it goes. */
static void order_symmetric(struct la_queue *q, const struct columns *c, struct elimination *e)
{
    int32_t *order = host_array(q, c->n, sizeof *order);
    double info[AMD_INFO];

    if (!order || amd_order(c->n, c->offsets, c->rows, order, NULL, info) < AMD_OK) {
        la_fail(q, GPULA_ENOMEM, "out of host memory while ordering the matrix");
    } else {
        for (int32_t k = 0; k < c->n; k++)
            e->places[order[k]] = k;
        e->fill = 2 * info[AMD_LNZ] + c->n;
        e->flops = 2 * info[AMD_NMULTSUBS_LU];
    }
    free(order);
}

/* ---- Whatever rows are chosen, both factors lie within the Cholesky factor of A^T A (A. George
 * and E. Ng, SIAM J. Sci. Stat. Comput. 8(6), 1987). A row of that is a subtree of its elimination
 * tree. Like COLAMD, the count leaves out very long rows, which would make it all dense. ---- */

struct node {
    int32_t length, first;    /* of row i: its entries, and the first step to meet it, or -1 */
    int32_t column;           /* eliminated at step k */
    int32_t parent, ancestor; /* in the tree; 0 if none is known */
    int32_t mark, count;      /* the last subtree to reach step k, and how many have */
};

static void grow_tree(const struct columns *c, struct node *nodes, int32_t longest)
{
    for (int32_t k = 0; k < c->n; k++)
        for (int32_t e = c->offsets[nodes[k].column]; e < c->offsets[nodes[k].column + 1]; e++) {
            struct node *row = &nodes[c->rows[e]];

            if (row->first < 0 && row->length <= longest)
                row->first = k;
            for (int32_t j = row->first, next; j >= 0 && j != k; j = next) {
                next = nodes[j].ancestor;
                nodes[j].ancestor = k;
                if (!next)
                    next = nodes[j].parent = k;
            }
        }
}

static int64_t count_subtree(const struct columns *c, struct node *nodes, int32_t k)
{
    int64_t size = 0;

    for (int32_t e = c->offsets[nodes[k].column]; e < c->offsets[nodes[k].column + 1]; e++)
        for (int32_t j = nodes[c->rows[e]].first; j >= 0 && j != k && nodes[j].mark != k;
             j = nodes[j].parent) {
            nodes[j].mark = k;
            nodes[j].count++;
            size++;
        }
    return size;
}

/* Counts ever more of the subtrees, until that has cost as much as a few passes over the matrix.
 * Returns how many subtrees each of them stands for. */
static double sample_subtrees(const struct columns *c, struct node *nodes)
{
    int64_t stride = 1, work = 0;

    while (stride * 256 < c->n)
        stride *= 2;
    for (int64_t k = stride; k < c->n; k += stride)
        work += count_subtree(c, nodes, (int32_t)k);
    for (; stride > 1 && work < c->offsets[c->n]; stride /= 2)
        for (int64_t k = stride / 2; k < c->n; k += stride)
            work += count_subtree(c, nodes, (int32_t)k);
    return (double)stride;
}

static void estimate_any_pivots(struct la_queue *q, const struct columns *c, struct elimination *e)
{
    const double reached = 0.6; /* of the bound on a column, by a typical choice of rows */
    struct node *nodes = host_array(q, c->n, sizeof *nodes);
    int32_t longest = (int32_t)fmax(16, 10 * sqrt(c->n)), long_rows = 0;
    double weight;

    if (!nodes)
        return;
    for (int32_t at = 0; at < c->offsets[c->n]; at++)
        long_rows += nodes[c->rows[at]].length++ == longest;
    for (int32_t j = 0; j < c->n; j++) {
        nodes[e->places[j]].column = j;
        nodes[j].first = -1;
    }
    grow_tree(c, nodes, longest);
    weight = sample_subtrees(c, nodes);
    for (int32_t k = 0; k < c->n; k++) {
        double count = reached * weight * nodes[k].count + MIN(long_rows, c->n - k);

        e->fill += 2 * count + 1;
        e->flops += 2 * count * fmax(0, count - reached * (weight - 1)); /* less sampling's bias */
    }
    e->fill = fmax(e->fill, c->offsets[c->n]);
    free(nodes);
}

/* One long row, such as a circuit's ground, would make all its columns look like neighbours. */
static int order_without_long_rows(struct la_queue *q, const struct columns *c, int32_t *places)
{
    int32_t longest = (int32_t)fmax(16, 10 * sqrt(c->n)), kept = 0;
    int32_t *lengths = host_array(q, c->n, sizeof *lengths);
    struct columns rest = *c;

    rest.offsets = host_array(q, (int64_t)c->n + 1, sizeof *rest.offsets);
    rest.rows = host_array(q, c->offsets[c->n], sizeof *rest.rows);
    if (lengths && rest.offsets && rest.rows) {
        for (int32_t e = 0; e < c->offsets[c->n]; e++)
            lengths[c->rows[e]]++;
        for (int32_t j = 0; j < c->n; rest.offsets[++j] = kept)
            for (int32_t e = c->offsets[j]; e < c->offsets[j + 1]; e++)
                if (lengths[c->rows[e]] <= longest)
                    rest.rows[kept++] = c->rows[e];
        superlu_order_columns(q, &rest, places);
    }
    free(lengths);
    free(rest.offsets);
    free(rest.rows);
    return la_status(q);
}

int columns_order(struct la_queue *q, const struct columns *c, bool may_trust_diagonal,
                  struct elimination *e)
{
    *e = (struct elimination){ may_trust_diagonal && favours_diagonal(q, c),
                               .places = host_array(q, c->n, sizeof *e->places),
                               .entries = c->offsets[c->n] };
    if (la_status(q))
        return la_status(q);
    if (e->on_diagonal)
        order_symmetric(q, c, e);
    else if (!order_without_long_rows(q, c, e->places))
        estimate_any_pivots(q, c, e);
    e->flops *= c->is_complex ? 4 : 1;
    return la_status(q);
}
