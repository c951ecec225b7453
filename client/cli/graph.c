#include "client/cli/graph.h"

#include "client/cli/random.h"
#include "proto/base.h"

#include <stdbool.h>
#include <stdlib.h>

/* Gives the two ends of each edge, the newer node first, and returns how many ends there are. A
 * random end of an earlier edge is a node drawn in proportion to its degree. */
static int64_t grow(int32_t nodes, int32_t *ends)
{
    struct random random = { 0 };
    int64_t count = 0;

    for (int32_t node = 1; node < nodes; node++) {
        int64_t earlier = count;

        for (int32_t links = 0; links < MIN(node, GRAPH_LINKS);) {
            int32_t target = links;
            bool repeated = false;

            if (node > GRAPH_LINKS)
                target = ends[(int64_t)(random_uniform(&random) * (double)earlier)];
            for (int64_t i = earlier + 1; i < count; i += 2)
                repeated |= ends[i] == target;
            if (repeated)
                continue;
            ends[count++] = node;
            ends[count++] = target;
            links++;
        }
    }
    return count;
}

static int compare_nodes(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

int graph_laplacian(gpula_array *a)
{
    int32_t *offsets = a->row_index, *columns = a->col_index, nodes = (int32_t)a->rows;
    int32_t *ends = calloc((size_t)nodes, sizeof *ends * 2 * GRAPH_LINKS);
    double *values = a->values;
    int64_t count;

    if (!ends)
        return GPULA_ENOMEM;
    count = grow(nodes, ends);

    /* Each offset starts at the end of its row, and comes down as the row fills. */
    for (int32_t node = 0; node <= nodes; node++)
        offsets[node] = node < nodes;
    for (int64_t i = 0; i < count; i++)
        offsets[ends[i]]++;
    for (int32_t node = 0; node < nodes; node++)
        offsets[node + 1] += offsets[node];
    for (int64_t i = 0; i < count; i++)
        columns[--offsets[ends[i]]] = ends[i ^ 1];
    for (int32_t node = 0; node < nodes; node++)
        columns[--offsets[node]] = node;

    for (int32_t node = 0; node < nodes; node++) {
        int32_t first = offsets[node], degree = offsets[node + 1] - first - 1;

        qsort(columns + first, (size_t)degree + 1, sizeof *columns, compare_nodes);
        for (int32_t at = first; at <= first + degree; at++)
            values[at] = columns[at] == node ? degree + (node == 0) : -1;
    }
    free(ends);
    return 0;
}
