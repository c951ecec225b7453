/* Multigrid: grouping nodes into aggregates, around roots that are over two strong links apart
 * (N. Bell, S. Dalton and L. N. Olson, SIAM J. Sci. Comput. 34(4), 2012).
 *
 * A coupling is strong for a node if it is a fair share of the node's heaviest. Roots are spaced
 * along couplings that are strong for both ends, and a node joins an aggregate only through one
 * that is strong for itself. So a light node never ties two heavy ones together. */
#ifndef LINALG_STEPS_AMG_AGGREGATE_H
#define LINALG_STEPS_AMG_AGGREGATE_H

struct amg_link {
    int32_t node;
    float share; /* of the heaviest coupling; negative if only this end finds it strong */
};

struct amg_graph {
    struct la_csr a;
    const void *scales; /* the level's; NULL if `a` holds the weights themselves */
    const void *mode;   /* NULL for ones */
    double strong_share;
    double *heaviest;       /* 0 for a node that smoothing alone takes care of */
    struct amg_link *links; /* each node's start where its row does */
    int32_t *link_counts;
    uint32_t *ranks, *best_nearby;
    int32_t *roots, *next_roots; /* of each node's aggregate, or AMG_NONE */
    int32_t *numbers;            /* of the aggregate that a root stands for */
};

enum { AMG_NONE = -1, AMG_MOST_LINKS = 255 };

/* A candidate's rank lies between these. */
#define AMG_PASSED_OVER 0u
#define AMG_ROOT UINT32_MAX

/* Couplings that add up to less than this share of the diagonal need no coarse level. */
#define AMG_DOMINATED 0.25

/* The rows of a node are read as one, whose columns a product then merges. */
struct amg_condensing {
    struct la_csr a, nodes;
    int32_t block;
};

#define AMG_AGGREGATE_STEPS(X)                            \
    X(VECTOR, amg_condense, amg_condensing, 0, 0, no_end) \
    X(VECTOR, amg_find_heaviest, amg_graph, 0, 0, no_end) \
    X(VECTOR, amg_find_links, amg_graph, 0, 0, no_end)
#define AMG_AGGREGATE_UNTYPED_STEPS(X)                  \
    X(VECTOR, amg_look_around, amg_graph, 0, 0, no_end) \
    X(VECTOR, amg_elect_roots, amg_graph, 1, 0, no_end) \
    X(VECTOR, amg_join, amg_graph, 0, 0, no_end)        \
    X(VECTOR, amg_count_roots, amg_graph, 1, 0, no_end) \
    X(VECTOR, amg_number_nodes, amg_graph, 0, 0, no_end)

LA_INLINE uint32_t amg_best_of(const struct amg_graph *v, const uint32_t *ranks, int64_t i)
{
    const struct amg_link *links = v->links + v->a.offsets[i];
    uint32_t best = ranks[i];

    for (int32_t k = 0, count = v->link_counts[i]; k < count; k++) {
        struct amg_link link = links[k];
        uint32_t rank = link.share > 0 ? ranks[link.node] : AMG_PASSED_OVER;

        best = MAX(best, rank);
    }
    return best;
}

#endif
#ifdef T

LA_INLINE void FN(amg_condense)(const struct amg_condensing *v, const struct la_scalars *s,
                                int64_t i, double *acc)
{
    if (i <= v->nodes.rows)
        v->nodes.offsets[i] = v->a.offsets[i * v->block];
    if (i < v->a.entries)
        ((f64 *)v->nodes.values)[i] = FN(abs)(VEC(v->a.values)[i]);
}

/* How hard entry e of row i pulls its ends together: a coupling of the diagonal's sign does not. */
LA_INLINE double FN(amg_weight)(const struct amg_graph *v, int64_t i, int32_t e, T phase)
{
    T value = phase * VEC(v->a.values)[e];

    if (v->mode)
        value = FN(conj)(VEC(v->mode)[i]) * value * VEC(v->mode)[v->a.columns[e]];
    return -RE(value);
}

LA_INLINE T FN(amg_phase)(const struct amg_graph *v, int64_t i)
{
    return v->scales ? (R)(1 / FN(abs)(VEC(v->scales)[i])) * VEC(v->scales)[i] : (T)-1;
}

LA_INLINE void FN(amg_find_heaviest)(const struct amg_graph *v, const struct la_scalars *s,
                                     int64_t i, double *acc)
{
    T phase = FN(amg_phase)(v, i);
    double heaviest = 0, others = 0, own = 0;

    for (int32_t e = v->a.offsets[i], end = v->a.offsets[i + 1]; e < end; e++) {
        double weight = FN(amg_weight)(v, i, e, phase);
        bool diagonal = v->a.columns[e] == i;

        own += diagonal ? fabs(weight) : 0;
        others += diagonal ? 0 : fabs(weight);
        heaviest = diagonal || weight < heaviest ? heaviest : weight;
    }
    v->heaviest[i] = others > AMG_DOMINATED * own ? heaviest : 0;
}

LA_INLINE void FN(amg_find_links)(const struct amg_graph *v, const struct la_scalars *s, int64_t i,
                                  double *acc)
{
    T phase = FN(amg_phase)(v, i);
    double heaviest = v->heaviest[i];
    int32_t begin = v->a.offsets[i], end = heaviest > 0 ? v->a.offsets[i + 1] : begin, count = 0;
    bool candidate = false;

    for (int32_t e = begin; e < end && count < AMG_MOST_LINKS; e++) {
        double weight = FN(amg_weight)(v, i, e, phase);
        struct amg_link link = { v->a.columns[e], (float)(weight / heaviest) };

        if (link.node == i || !(link.share >= v->strong_share))
            continue;
        if (weight >= v->strong_share * v->heaviest[link.node])
            candidate = true;
        else
            link.share = -link.share;
        v->links[begin + count++] = link;
    }
    v->link_counts[i] = count;
    v->ranks[i] = candidate ? 1 + (uint32_t)((noise(i) + 1) * 0x1p30) : AMG_PASSED_OVER;
    v->best_nearby[i] = 1;
    v->roots[i] = AMG_NONE;
}

/* Once a node sees a root, or no candidate, nothing that it sees can matter again. */
LA_INLINE void FN(amg_look_around)(const struct amg_graph *v, const struct la_scalars *s, int64_t i,
                                   double *acc)
{
    if (v->best_nearby[i] != AMG_ROOT && v->best_nearby[i] != AMG_PASSED_OVER)
        v->best_nearby[i] = amg_best_of(v, v->ranks, i);
}

/* Counts the candidates that are left. */
LA_INLINE void FN(amg_elect_roots)(const struct amg_graph *v, const struct la_scalars *s, int64_t i,
                                   double *acc)
{
    uint32_t rank = v->ranks[i], best;

    if (rank == AMG_ROOT || rank == AMG_PASSED_OVER)
        return;
    best = amg_best_of(v, v->best_nearby, i);
    if (best == AMG_ROOT) {
        v->ranks[i] = AMG_PASSED_OVER;
    } else if (best == rank) {
        v->ranks[i] = AMG_ROOT;
        v->roots[i] = (int32_t)i;
    } else {
        acc[0]++;
    }
}

/* A node joins the neighbouring aggregate that pulls hardest on it. */
LA_INLINE void FN(amg_join)(const struct amg_graph *v, const struct la_scalars *s, int64_t i,
                            double *acc)
{
    enum { RIVALS = 4 };
    const struct amg_link *links = v->links + v->a.offsets[i];
    int32_t root = v->roots[i], count = root == AMG_NONE ? v->link_counts[i] : 0;
    int32_t rivals[RIVALS] = { AMG_NONE, AMG_NONE, AMG_NONE, AMG_NONE };
    float pulls[RIVALS] = { 0 }, hardest = 0;

    for (int32_t k = 0; k < count; k++) {
        int32_t other = v->roots[links[k].node];

        for (int r = 0; r < RIVALS; r++)
            if (other != AMG_NONE && (rivals[r] == other || rivals[r] == AMG_NONE)) {
                rivals[r] = other;
                pulls[r] += fabsf(links[k].share);
                other = AMG_NONE;
            }
    }
    for (int r = 0; r < RIVALS; r++)
        if (pulls[r] > hardest) {
            hardest = pulls[r];
            root = rivals[r];
        }
    v->next_roots[i] = root;
}

/* A node that has links, and that no aggregate has reached, is one by itself. */
LA_INLINE void FN(amg_count_roots)(const struct amg_graph *v, const struct la_scalars *s, int64_t i,
                                   double *acc)
{
    if (v->roots[i] == AMG_NONE && v->link_counts[i])
        v->roots[i] = (int32_t)i;
    v->numbers[i] = v->roots[i] == i;
    acc[0] += v->roots[i] == i;
}

LA_INLINE void FN(amg_number_nodes)(const struct amg_graph *v, const struct la_scalars *s,
                                    int64_t i, double *acc)
{
    v->next_roots[i] = v->roots[i] == AMG_NONE ? AMG_NONE : v->numbers[v->roots[i]];
}

#endif
