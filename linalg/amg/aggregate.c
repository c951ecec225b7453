/* Which nodes go together. The method is described in steps/amg_aggregate.h. */
#include "linalg/amg/levels.h"

/* Above the quarter that the corners of a stretched bilinear element have. */
#define STRONG_SHARE 0.3
#define STRONG_SHARE_IF_CROWDED 0.2

/* The sum of the entries' sizes in each block. */
static struct la_csr node_graph(struct la_queue *q, const struct amg_stage *fine)
{
    const struct la_csr *a = &fine->a;
    int32_t count = a->rows / fine->block;
    struct amg_tentative ones = { .block = fine->block, .modes = view_vector(NULL, GPULA_F64, 0) };
    struct la_csr merge = amg_tentative(q, ones, a->rows, count), graph;
    struct la_csr nodes = la_csr_begin(q, GPULA_F64, count, a->cols, &q->scratch);

    nodes.entries = a->entries;
    nodes.columns = a->columns;
    nodes.values = la_scratch(q, a->entries, sizeof(f64));
    amg_condense(la_each(q, a->type, MAX(a->entries, count + 1)),
                 &(struct amg_condensing){ *a, nodes, fine->block });
    la_csr_multiply(q, &nodes, &merge, INFINITY, &q->scratch, &graph);
    return graph;
}

static struct amg_graph link_nodes(struct la_queue *q, const struct amg_stage *fine)
{
    struct amg_graph g = { fine->a, .scales = fine->scales };
    int32_t n = fine->a.rows / fine->block;

    if (fine->block > 1)
        g = (struct amg_graph){ .a = node_graph(q, fine) };
    else if (fine->modes.cols == 1)
        g.mode = fine->modes.values;
    g.strong_share = amg_is_crowded(fine) ? STRONG_SHARE_IF_CROWDED : STRONG_SHARE;
    g.heaviest = la_scratch(q, n, sizeof *g.heaviest);
    g.links = la_scratch(q, g.a.entries, sizeof *g.links);
    g.link_counts = la_scratch(q, n, sizeof *g.link_counts);
    g.ranks = la_scratch(q, n, sizeof *g.ranks);
    g.best_nearby = la_scratch(q, n, sizeof *g.best_nearby);
    g.roots = la_scratch(q, n, sizeof *g.roots);
    g.next_roots = la_scratch(q, n, sizeof *g.next_roots);
    g.numbers = (int32_t *)g.ranks;
    amg_find_heaviest(la_each(q, g.a.type, n), &g);
    amg_find_links(la_each(q, g.a.type, n), &g);
    return g;
}

/* Every round settles the best candidate, and random ranks make it about a third of them all. */
static void elect_roots(struct la_range nodes, const struct amg_graph *g)
{
    enum { ROUNDS_PER_LOOK = 3, MOST_LOOKS = 32 };

    for (int look = 0; look < MOST_LOOKS; look++) {
        const double *left;

        for (int round = 0; round < ROUNDS_PER_LOOK; round++) {
            amg_look_around(nodes, g);
            amg_elect_roots(nodes, g);
        }
        left = la_totals(nodes.q);
        if (!left || left[0] == 0)
            return;
    }
}

int32_t *amg_aggregate(struct la_queue *q, const struct amg_stage *fine, int32_t *count)
{
    enum { JOINING_ROUNDS = 4 }; /* two reach every candidate; the rest are for light nodes */
    int32_t *aggregates = la_scratch(q, fine->a.rows / fine->block, sizeof *aggregates);
    struct la_memory mark = q->scratch;
    struct amg_graph g = link_nodes(q, fine);
    struct la_range nodes = la_each(q, LA_UNTYPED, g.a.rows);
    const double *roots;

    elect_roots(nodes, &g);
    for (int round = 0; round < JOINING_ROUNDS; round++) {
        int32_t *joined = g.next_roots;

        amg_join(nodes, &g);
        g.next_roots = g.roots;
        g.roots = joined;
    }
    amg_count_roots(nodes, &g);
    roots = la_totals(q);
    *count = roots ? (int32_t)roots[0] : 0;
    if (roots)
        q->backend->scan(q, g.numbers, nodes.n);
    g.next_roots = aggregates;
    amg_number_nodes(nodes, &g);
    la_scratch_rewind(q, mark);
    return aggregates;
}
