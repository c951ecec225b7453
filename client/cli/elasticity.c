#include "client/cli/elasticity.h"

#include <stdbool.h>
#include <string.h>

/* Corner c of a cube is at (c & 1, c >> 1 & 1, c >> 2). */
struct element {
    double stiffness[8][8][3][3];
};

/* The integral over the cube of corner a's hat function, differentiated along axis i, times corner
 * b's along axis j. It is a product of one integral for each axis. */
static double slopes_integral(int a, int i, int b, int j)
{
    double product = 1;

    for (int axis = 0; axis < 3; axis++) {
        double slope_a = a >> axis & 1 ? 1 : -1, slope_b = b >> axis & 1 ? 1 : -1;

        if (axis == i || axis == j)
            product *= (axis == i ? slope_a : 0.5) * (axis == j ? slope_b : 0.5);
        else
            product *= slope_a == slope_b ? 1.0 / 3 : 1.0 / 6;
    }
    return product;
}

static void element_init(struct element *e)
{
    const double nu = 0.3, lambda = nu / ((1 + nu) * (1 - 2 * nu)), mu = 1 / (2 * (1 + nu));

    for (int corners = 0; corners < 64; corners++)
        for (int axes = 0; axes < 9; axes++) {
            int a = corners / 8, b = corners % 8, i = axes / 3, j = axes % 3;
            double k = lambda * slopes_integral(a, i, b, j) + mu * slopes_integral(a, j, b, i);

            for (int axis = 0; axis < 3 && i == j; axis++)
                k += mu * slopes_integral(a, axis, b, axis);
            e->stiffness[a][b][i][j] = k;
        }
}

/* Sums the cubes around a node into its couplings with the 27 nodes nearby. */
static void assemble(const struct element *e, const int32_t at[3], int32_t side,
                     double couplings[27][3][3])
{
    memset(couplings, 0, 27 * sizeof *couplings);
    for (int a = 0; a < 8; a++) {
        bool in_block = true;

        for (int axis = 0; axis < 3; axis++)
            in_block &= a >> axis & 1 ? at[axis] > 0 || axis == 0 : at[axis] < side - 1;
        for (int b = 0; b < 8 && in_block; b++) {
            int near = 13 + (b % 2 - a % 2) + 3 * (b / 2 % 2 - a / 2 % 2) + 9 * (b / 4 - a / 4);

            for (int axes = 0; axes < 9; axes++)
                couplings[near][axes / 3][axes % 3] += e->stiffness[a][b][axes / 3][axes % 3];
        }
    }
}

/* One of the 27 nodes near a node, or -1 if it is not free. */
static int32_t node_near(const int32_t at[3], int near, int32_t side)
{
    int32_t x = at[0] + near % 3 - 1, y = at[1] + near / 3 % 3 - 1, z = at[2] + near / 9 - 1;

    if (x < 0 || y < 0 || z < 0 || x == side || y == side || z == side)
        return -1;
    return (z * side + y) * side + x;
}

void elasticity_stiffness(int32_t side, gpula_array *a)
{
    int32_t *offsets = a->row_index, *columns = a->col_index, count = 0;
    double *values = a->values, couplings[27][3][3];
    struct element e;

    element_init(&e);
    offsets[0] = 0;
    for (int32_t row = 0; row < a->rows; row++) {
        int32_t node = row / 3, at[3] = { node % side, node / side % side, node / side / side };

        if (row % 3 == 0)
            assemble(&e, at, side, couplings);
        for (int near = 0; near < 27; near++) {
            int32_t other = node_near(at, near, side);

            for (int j = 0; j < 3 && other >= 0; j++) {
                columns[count] = 3 * other + j;
                values[count++] = couplings[near][row % 3][j];
            }
        }
        offsets[row + 1] = count;
    }
}

void elasticity_modes(int32_t side, gpula_array *modes)
{
    double *values = modes->values, centre = (side - 1) / 2.0;

    for (int32_t node = 0; node < modes->rows / 3; node++) {
        int32_t at[3] = { node % side, node / side % side, node / side / side };
        double x = at[0] - centre, y = at[1] - centre, z = at[2] - centre;
        double rows[3][RIGID_BODY_MODES] = {
            { 1, 0, 0, 0, z, -y },
            { 0, 1, 0, -z, 0, x },
            { 0, 0, 1, y, -x, 0 },
        };

        memcpy(values + (size_t)node * 3 * RIGID_BODY_MODES, rows, sizeof rows);
    }
}
