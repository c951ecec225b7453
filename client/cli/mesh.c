/* Each grid cell is cut in two, and Lawson's edge flips make the result Delaunay.
 *
 * An edge that faces the angles p and q couples its ends by (cot p + cot q) / 2, and it is Delaunay
 * exactly when that weight is not negative. So one formula drives the flips and fills the matrix.
 */
#include "client/cli/mesh.h"

#include "client/cli/random.h"
#include "proto/base.h"

#include <stdlib.h>

#define JITTER 0.4          /* under half a cell, so that no cell's sides cross */
#define FLIP_BELOW (-1e-12) /* not 0, or rounding could flip an edge back and forth */
#define NONE (-1)

struct node {
    double x, y;
    int32_t row; /* NONE on the boundary */
};

/* Triangle t is the half-edges 3t, 3t + 1 and 3t + 2, anticlockwise. */
struct half_edge {
    int32_t from;
    int32_t twin; /* the same edge in the next triangle, or NONE */
};

struct mesh {
    int32_t side, edge_count;
    struct node *nodes;
    struct half_edge *edges;
};

static int32_t next(int32_t e)
{
    return e % 3 == 2 ? e - 2 : e + 1;
}

static int32_t previous(int32_t e)
{
    return e % 3 == 0 ? e + 2 : e - 1;
}

static const struct node *start(const struct mesh *m, int32_t e)
{
    return &m->nodes[m->edges[e].from];
}

/* Twice the area; positive if the corners run anticlockwise. */
static double turn(const struct node *o, const struct node *a, const struct node *b)
{
    return (a->x - o->x) * (b->y - o->y) - (a->y - o->y) * (b->x - o->x);
}

static double facing_cotangent(const struct mesh *m, int32_t e)
{
    const struct node *o = start(m, previous(e)), *a = start(m, e), *b = start(m, next(e));

    return ((a->x - o->x) * (b->x - o->x) + (a->y - o->y) * (b->y - o->y)) / turn(o, a, b);
}

static double weight(const struct mesh *m, int32_t e)
{
    return (facing_cotangent(m, e) + facing_cotangent(m, m->edges[e].twin)) / 2;
}

static void join(struct mesh *m, int32_t e, int32_t twin)
{
    m->edges[e].twin = twin;
    if (twin != NONE)
        m->edges[twin].twin = e;
}

static void place_nodes(struct mesh *m)
{
    struct random random = { 0 };
    int32_t side = m->side, inner = side - 2, rows = 0;

    for (int32_t y = 0; y < side; y++)
        for (int32_t x = 0; x < side; x++) {
            struct node *node = &m->nodes[y * side + x], *other;
            int32_t pick;

            *node = (struct node){ x, y, NONE };
            if (x == 0 || y == 0 || x == side - 1 || y == side - 1)
                continue;
            node->x += JITTER * random_signed(&random);
            node->y += JITTER * random_signed(&random);

            /* Fisher and Yates's shuffle, inside out */
            pick = (int32_t)(random_uniform(&random) * (rows + 1));
            other = &m->nodes[(pick / inner + 1) * side + pick % inner + 1];
            node->row = other->row;
            other->row = rows++;
        }
}

/* The half-edge of a cell that leaves the given corner along the cell's rim. */
static int32_t rim_edge(const struct mesh *m, int32_t cell, int32_t corner)
{
    int32_t e = 6 * cell;

    while (e % 3 == 2 || m->edges[e].from != corner)
        e++;
    return e;
}

static void cut_cell(struct mesh *m, int32_t x, int32_t y)
{
    int32_t side = m->side, cell = y * (side - 1) + x, low = y * side + x;
    const int32_t corner[] = { low, low + 1, low + side + 1, low + side };
    const struct node *n = m->nodes;

    /* A cell that is not convex has only one diagonal inside it. */
    int first = turn(n + corner[0], n + corner[1], n + corner[2]) <= 0 ||
                turn(n + corner[2], n + corner[3], n + corner[0]) <= 0;

    for (int i = 0; i < 6; i++)
        m->edges[6 * cell + i] = (struct half_edge){ corner[(first + i - i / 3) % 4], NONE };
    join(m, 6 * cell + 2, 6 * cell + 5);
    if (x > 0)
        join(m, rim_edge(m, cell, corner[3]), rim_edge(m, cell - 1, corner[0]));
    if (y > 0)
        join(m, rim_edge(m, cell, corner[0]), rim_edge(m, cell - (side - 1), corner[1]));
}

/* The triangles abc and bad, which share e = ab, become dbc and cad. */
static void flip(struct mesh *m, int32_t e)
{
    int32_t twin = m->edges[e].twin;
    struct half_edge ca = m->edges[previous(e)], db = m->edges[previous(twin)];

    m->edges[e].from = db.from;
    m->edges[twin].from = ca.from;
    join(m, e, db.twin);
    join(m, twin, ca.twin);
    join(m, previous(e), previous(twin));
}

static void make_delaunay(struct mesh *m)
{
    for (bool flipped = true; flipped;) {
        flipped = false;
        for (int32_t e = 0; e < m->edge_count; e++)
            if (m->edges[e].twin > e && weight(m, e) < FLIP_BELOW) {
                flip(m, e);
                flipped = true;
            }
    }
}

/* This and fill_row walk once around the node that the half-edge `first` leaves. */
static int32_t row_length(const struct mesh *m, int32_t first)
{
    int32_t length = 1, e = first;

    do {
        length += start(m, next(e))->row != NONE;
        e = m->edges[previous(e)].twin;
    } while (e != first);
    return length;
}

static void insert_sorted(int32_t *columns, double *values, int32_t length, int32_t column,
                          double value)
{
    for (; length > 0 && columns[length - 1] > column; length--) {
        columns[length] = columns[length - 1];
        values[length] = values[length - 1];
    }
    columns[length] = column;
    values[length] = value;
}

static void fill_row(const struct mesh *m, int32_t first, int32_t *columns, double *values)
{
    int32_t length = 0, e = first;
    double diagonal = 0;

    do {
        int32_t column = start(m, next(e))->row;
        double w = weight(m, e);

        diagonal += w;
        if (column != NONE)
            insert_sorted(columns, values, length++, column, -w);
        e = m->edges[previous(e)].twin;
    } while (e != first);
    insert_sorted(columns, values, length, start(m, first)->row, diagonal);
}

/* Visits the nodes in the grid's order, which keeps the walks around them in cache. */
static void assemble(const struct mesh *m, int32_t *leaving, gpula_array *a)
{
    int32_t *offsets = a->row_index, *columns = a->col_index, nodes = m->side * m->side;
    double *values = a->values;

    for (int32_t e = 0; e < m->edge_count; e++)
        leaving[m->edges[e].from] = e;
    for (int32_t i = 0; i < nodes; i++)
        if (m->nodes[i].row != NONE)
            offsets[m->nodes[i].row + 1] = row_length(m, leaving[i]);
    offsets[0] = 0;
    for (int64_t row = 0; row < a->rows; row++)
        offsets[row + 1] += offsets[row];
    for (int32_t i = 0; i < nodes; i++)
        if (m->nodes[i].row != NONE) {
            int32_t at = offsets[m->nodes[i].row];

            fill_row(m, leaving[i], columns + at, values + at);
        }
}

int mesh_laplacian(int32_t side, gpula_array *a)
{
    size_t nodes = (size_t)side * (size_t)side;
    struct mesh m = { .side = side, .edge_count = 6 * (side - 1) * (side - 1) };
    int32_t *leaving = calloc(nodes, sizeof *leaving);
    int rc = GPULA_ENOMEM;

    m.nodes = calloc(nodes, sizeof *m.nodes);
    m.edges = calloc((size_t)m.edge_count, sizeof *m.edges);
    if (leaving && m.nodes && m.edges) {
        place_nodes(&m);
        for (int32_t y = 0; y < side - 1; y++)
            for (int32_t x = 0; x < side - 1; x++)
                cut_cell(&m, x, y);
        make_delaunay(&m);
        assemble(&m, leaving, a);
        rc = 0;
    }
    free(m.edges);
    free(m.nodes);
    free(leaving);
    return rc;
}
