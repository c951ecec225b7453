#include "client/cli/systems.h"

#include "client/cli/elasticity.h"
#include "client/cli/graph.h"
#include "client/cli/mesh.h"
#include "client/cli/random.h"
#include "gpula.h"
#include "proto/array.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE (2 * MIB)

/* A stencil with the same weight for every neighbour numbered before the centre, and after it. */
struct stencil {
    double before, centre, after;
    bool corners; /* the whole cube of neighbours, not only those along the axes */
};

struct family {
    const char *name;
    int (*fill)(const struct family *family, int32_t side, gpula_array *a);
    int dimensions;      /* the matrix has side^dimensions rows */
    int entries_per_row; /* at most; 0 if dense */
    int kilo;            /* what the k of a size stands for; m is its square */
    gpula_type type;
    struct stencil stencil;
    bool elastic; /* each point has three rows */
    int cols;     /* 0 if square */
    int step;     /* in time, from the name */
};

struct neighbour {
    int dx, dy, dz;
    int32_t shift; /* of its column from the diagonal */
    double weight;
};

/* In the order of their columns. Returns how many there are. */
static int list_neighbours(const struct family *family, int32_t side, struct neighbour *list)
{
    const struct stencil *s = &family->stencil;
    int count = 0;

    for (int i = 0; i < 27; i++) {
        int dx = i % 3 - 1, dy = i / 3 % 3 - 1, dz = i / 9 - 1;
        double weight = i < 13 ? s->before : i == 13 ? s->centre : s->after;

        if ((s->corners || abs(dx) + abs(dy) + abs(dz) <= 1) && (family->dimensions == 3 || !dz))
            list[count++] = (struct neighbour){ dx, dy, dz, (dz * side + dy) * side + dx, weight };
    }
    return count;
}

static bool inside(int32_t at, int32_t side)
{
    return at >= 0 && at < side;
}

static int fill_stencil(const struct family *family, int32_t side, gpula_array *a)
{
    struct neighbour all[27], line[27];
    int count = list_neighbours(family, side, all);
    int32_t *offsets = a->row_index, *columns = a->col_index, at = 0;
    double *values = a->values;

    offsets[0] = 0;
    for (int32_t row = 0; row < a->rows;) {
        int32_t y = row / side % side, z = row / side / side;
        int kept = 0;

        for (int i = 0; i < count; i++)
            if (inside(y + all[i].dy, side) && inside(z + all[i].dz, side))
                line[kept++] = all[i];
        for (int32_t x = 0; x < side; x++) {
            for (int i = 0; i < kept; i++)
                if (inside(x + line[i].dx, side)) {
                    columns[at] = row + line[i].shift;
                    values[at++] = line[i].weight;
                }
            offsets[++row] = at;
        }
    }
    return 0;
}

static double conductivity(struct random *random)
{
    return exp(2 * random_normal(random));
}

/* Each face between two cells, or between a cell and a wall, has its own conductivity. */
static int fill_diffusion(const struct family *family, int32_t side, gpula_array *a)
{
    const int32_t *offsets = a->row_index, *columns = a->col_index;
    uint8_t *mirrored = calloc((size_t)a->rows, 1); /* entries left of the diagonal, so far */
    struct random random = { 0 };
    double *values = a->values;

    if (!mirrored)
        return GPULA_ENOMEM;
    fill_stencil(family, side, a);
    for (int32_t row = 0; row < a->rows; row++) {
        int32_t first = offsets[row], end = offsets[row + 1], diagonal = first + mirrored[row];
        double sum = 0;

        for (int32_t at = diagonal + 1; at < end; at++) {
            values[at] = -conductivity(&random);
            values[offsets[columns[at]] + mirrored[columns[at]]++] = values[at];
        }
        for (int32_t at = first; at < end; at++)
            sum -= at == diagonal ? 0 : values[at];
        for (int32_t walls = family->entries_per_row - (end - first); walls > 0; walls--)
            sum += conductivity(&random);
        values[diagonal] = sum;
    }
    free(mirrored);
    return 0;
}

/* Gives each face of the grid the conductivity that a function finds for it. A face is named by the
 * sum of the coordinates of the cells on its two sides; beyond a wall is a cell at -1 or `side`. */
static void set_faces(const struct family *family, int32_t side, gpula_array *a, double mass,
                      double (*conducts)(const void *context, const int32_t face[3]),
                      const void *context)
{
    struct neighbour all[27];
    int count = list_neighbours(family, side, all);
    double *value = a->values;

    fill_stencil(family, side, a);
    for (int32_t row = 0; row < a->rows; row++) {
        int32_t x = row % side, y = row / side % side, z = row / side / side;
        double *diagonal = value, sum = mass;

        for (const struct neighbour *n = all; n < all + count; n++) {
            int32_t face[3] = { 2 * x + n->dx, 2 * y + n->dy, 2 * z + n->dz };
            bool centre = n == &all[count / 2];
            double k = centre ? 0 : conducts(context, face);

            sum += k;
            if (centre)
                diagonal = value;
            if (inside(x + n->dx, side) && inside(y + n->dy, side) && inside(z + n->dz, side))
                *value++ = -k;
        }
        *diagonal = sum;
    }
}

static double by_axis(const void *context, const int32_t face[3])
{
    (void)context;
    return face[0] & 1 ? 1 : face[1] & 1 ? 0.1 : 0.001;
}

static int fill_anisotropic(const struct family *family, int32_t side, gpula_array *a)
{
    set_faces(family, side, a, 0, by_axis, NULL);
    return 0;
}

struct spot {
    double centre[3], radius; /* in the units of a face's name */
};

static double near_spot(const void *context, const int32_t face[3])
{
    const struct spot *spot = context;
    double square = 0;

    for (int axis = 0; axis < 3; axis++)
        square += (face[axis] - spot->centre[axis]) * (face[axis] - spot->centre[axis]);
    square /= spot->radius * spot->radius;
    return 1 + 100 / (1 + square * square);
}

/* An implicit step of the heat equation. A spot that conducts well circles once in 100 steps. */
static int fill_heat(const struct family *family, int32_t side, gpula_array *a)
{
    double angle = 2 * M_PI * family->step / 100;
    struct spot spot = { { side * (1 + cos(angle) / 2), side * (1 + sin(angle) / 2), side },
                         side / 4.0 };

    set_faces(family, side, a, 0.01, near_spot, &spot);
    return 0;
}

static int fill_elasticity(const struct family *family, int32_t side, gpula_array *a)
{
    (family->cols ? elasticity_modes : elasticity_stiffness)(side, a);
    return 0;
}

static int fill_power_law(const struct family *family, int32_t side, gpula_array *a)
{
    (void)family;
    (void)side;
    return graph_laplacian(a);
}

static int fill_tridiagonal(const struct family *family, int32_t side, gpula_array *a)
{
    int32_t *offsets = a->row_index, *columns = a->col_index, at = 0;
    struct random random = { 0 };
    float *values = a->values;

    (void)family;
    offsets[0] = 0;
    for (int32_t row = 0; row < side; row++) {
        for (int32_t col = MAX(row - 1, 0); col <= row + 1 && col < side; col++, at++) {
            columns[at] = col;
            values[at] = col < row ? values[at - 1]
                                   : (float)(random_uniform(&random) + (col == row ? 10 : 0));
        }
        offsets[row + 1] = at;
    }
    return 0;
}

static int fill_mesh(const struct family *family, int32_t side, gpula_array *a)
{
    (void)family;
    return mesh_laplacian(side + 2, a);
}

/* The random part's norm tends to 2 / sqrt(3), so the condition number stays under 4. */
static int fill_dense(const struct family *family, int32_t side, gpula_array *a)
{
    double *value = a->values, scale = 1 / sqrt(side);
    struct random random = { 0 };

    (void)family;
    for (int32_t row = 0; row < side; row++)
        for (int32_t col = 0; col < side; col++)
            *value++ = scale * random_signed(&random) + (row == col ? 2 : 0);
    return 0;
}

/* clang-format off */
static const struct family families[] = {
    { "tridiag",    fill_tridiagonal, 1,  3, 1024, .type = GPULA_F32 },
    { "poisson2d",  fill_stencil,     2,  5, 1000, GPULA_F64, .stencil = { -1,     4, -1, false } },
    { "poisson3d",  fill_stencil,     3,  7, 1000, GPULA_F64, .stencil = { -1,     6, -1, false } },
    { "stencil27",  fill_stencil,     3, 27, 1000, GPULA_F64, .stencil = { -1,    26, -1, true } },
    { "convection", fill_stencil,     3,  7, 1000, GPULA_F64, .stencil = { -1.5, 7.5, -1, false } },
    { "diffusion",  fill_diffusion,   3,  7, 1000, .type = GPULA_F64 },
    { "mesh",       fill_mesh,        2, MESH_ENTRIES_PER_ROW, 1000, .type = GPULA_F64 },
    { "anisotropic", fill_anisotropic, 3, 7, 1000, .type = GPULA_F64 },
    { "heat",       fill_heat,        3,  7, 1000, .type = GPULA_F64 },
    { "elasticity", fill_elasticity,  3, ELASTICITY_ENTRIES_PER_ROW, 1000, GPULA_F64,
      .elastic = true },
    { "modes",      fill_elasticity,  3,  0, 1000, GPULA_F64, .elastic = true,
      .cols = RIGID_BODY_MODES },
    { "powerlaw",   fill_power_law,   1, GRAPH_ENTRIES_PER_ROW, 1000, .type = GPULA_F64 },
    { "dense",      fill_dense,       1,  0, 1024, .type = GPULA_F64 },
};
/* clang-format on */

/* Gives the size as a double, which cannot overflow. */
static bool parse_name(const char *name, struct family *family, double *size)
{
    const char *dash = strchr(name, '-'), *at;

    for (const struct family *f = families; dash && f < families + ARRAY_LEN(families); f++) {
        if (strlen(f->name) != (size_t)(dash - name) || strncmp(name, f->name, dash - name) != 0)
            continue;
        for (*size = 0, at = dash + 1; isdigit((unsigned char)*at); at++)
            *size = 10 * *size + (*at - '0');
        if (*at == 'k' || *at == 'm')
            *size *= *at++ == 'k' ? f->kilo : f->kilo * f->kilo;
        *family = *f;
        if (f->fill == fill_heat && *at == ':' && at[1])
            for (at++; isdigit((unsigned char)*at); at++)
                family->step = (10 * family->step + (*at - '0')) % 100;
        return !*at;
    }
    return false;
}

/* Page faults are most of the cost of a large system, and huge pages have far fewer. */
static void *allocate(double count, size_t size)
{
    size_t bytes = (size_t)count * size;
    void *memory;

    if (bytes < HUGE_PAGE)
        return malloc(bytes);
    bytes = ROUND_UP(bytes, HUGE_PAGE);
    if ((memory = aligned_alloc(HUGE_PAGE, bytes)))
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static void fill_rhs(gpula_array *b)
{
    struct random random = { .state = 1 };

    for (int64_t i = 0; i < b->rows; i++)
        if (b->type == GPULA_F32)
            ((float *)b->values)[i] = 1;
        else
            ((double *)b->values)[i] = random_normal(&random);
}

static int build(const struct family *family, double side, double rows, double entries,
                 gpula_array *a, gpula_array *b)
{
    size_t size = type_size(family->type);
    int64_t n = (int64_t)rows;

    *a = gpula_matrix(family->type, GPULA_ROW_MAJOR, n, family->cols ? family->cols : n,
                      allocate(entries, size));
    *b = gpula_vector(family->type, n, allocate(rows, size));
    if (family->entries_per_row) {
        a->format = GPULA_CSR;
        a->index_type = GPULA_I32;
        a->row_index = allocate(rows + 1, sizeof(int32_t));
        a->col_index = allocate(entries, sizeof(int32_t));
        if (!a->row_index || !a->col_index)
            return GPULA_ENOMEM;
    }
    if (!a->values || !b->values || family->fill(family, (int32_t)side, a))
        return GPULA_ENOMEM;
    if (family->entries_per_row)
        a->entries = ((int32_t *)a->row_index)[n];
    fill_rhs(b);
    return 0;
}

int system_generate(const char *name, gpula_array *a, gpula_array *b, struct error *error)
{
    double side = 0, rows, entries;
    struct family family;

    *a = *b = (gpula_array){ 0 };
    if (!parse_name(name, &family, &side))
        return error_set(error, GPULA_EINVAL,
                         "'%.60s' is not FAMILY-SIZE, such as poisson3d-64; the families are "
                         "tridiag, poisson2d, poisson3d, stencil27, diffusion, convection, mesh, "
                         "anisotropic, heat, elasticity, modes, powerlaw and dense",
                         name);
    if (family.fill == fill_mesh) /* its size counts points, the boundary's too */
        side = floor(sqrt(side)) - 2;
    if (side < 1)
        return error_set(error, GPULA_EINVAL, "%s is too small to have any unknowns", name);
    rows = pow(side, family.dimensions) * (family.elastic ? 3 : 1);
    entries = rows * (family.entries_per_row ? family.entries_per_row
                      : family.cols          ? family.cols
                                             : rows);
    if (entries > ARRAY_MAX_DIMENSION)
        return error_set(error, GPULA_ELIMIT, "%.60s has about %.3g entries; the limit is %" PRId64,
                         name, entries, ARRAY_MAX_DIMENSION);
    if (build(&family, side, rows, entries, a, b)) {
        system_free(a, b);
        return error_set(error, GPULA_ENOMEM, "no memory for the %.3g entries of %s", entries,
                         name);
    }
    return 0;
}

void system_free(gpula_array *a, gpula_array *b)
{
    free(a->values);
    free(a->row_index);
    free(a->col_index);
    free(b->values);
    *a = *b = (gpula_array){ 0 };
}
