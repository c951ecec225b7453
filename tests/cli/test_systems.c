/* The generated systems, against what their definitions imply. */
#include "client/cli/matrix.h"
#include "client/cli/systems.h"
#include "tests/support/testing.h"

#include <math.h>

static void generate(const char *name, gpula_array *a, gpula_array *b)
{
    struct error error;

    if (system_generate(name, a, b, &error))
        fail_msg("%s", error.message);
}

static double at(const gpula_array *a, int64_t row, int64_t col)
{
    const int32_t *offsets = a->row_index, *columns = a->col_index;

    for (int32_t i = offsets[row]; i < offsets[row + 1]; i++)
        if (columns[i] == col)
            return creal(value_get(a, i));
    return 0;
}

/* Sums and counts of entries follow from the number of neighbouring pairs in the grid. */
static void stencils_have_their_weights(void **state)
{
    static const struct {
        const char *name;
        int64_t rows, entries;
        double before, centre, after;
    } cases[] = {
        { "poisson2d-5", 25, 25 + 4 * 20, -1, 4, -1 },
        { "poisson3d-1", 1, 1, -1, 6, -1 },
        { "poisson3d-2", 8, 8 + 6 * 4, -1, 6, -1 },
        { "poisson3d-7", 343, 343 + 6 * 294, -1, 6, -1 },
        { "stencil27-4", 64, 10 * 10 * 10, -1, 26, -1 },
        { "convection-3", 27, 27 + 6 * 18, -1.5, 7.5, -1 },
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        gpula_array a, b;

        generate(cases[i].name, &a, &b);
        assert_int_equal(a.rows, cases[i].rows);
        assert_int_equal(b.rows, cases[i].rows);
        assert_int_equal(a.entries, cases[i].entries);
        for (struct entry e = { 0 }; entry_next(&a, &e);) {
            assert_true(e.value == (e.col < e.row   ? cases[i].before
                                    : e.col > e.row ? cases[i].after
                                                    : cases[i].centre));
            assert_true(at(&a, e.col, e.row) != 0);
        }
        system_free(&a, &b);
    }
}

/* In a Laplacian, only the rows beside a wall do not sum to 0; a mesh has no positive coupling
 * exactly when it is Delaunay. */
static void laplacians_are_symmetric_m_matrices(void **state)
{
    static const struct {
        const char *name;
        int64_t rows, least_at_walls, most_at_walls;
    } cases[] = {
        { "diffusion-6", 216, 216 - 64, 216 - 64 },
        { "mesh-9", 1, 1, 1 },
        { "mesh-5k", 68 * 68, 4 * 67, 4 * 67 + 10 },
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        int64_t at_walls = 0, previous = -1;
        gpula_array a, b;
        double sum = 0;

        generate(cases[i].name, &a, &b);
        assert_int_equal(a.rows, cases[i].rows);
        for (struct entry e = { 0 }; entry_next(&a, &e); previous = e.row * a.cols + e.col) {
            assert_true(e.row * a.cols + e.col > previous);
            assert_true(e.value == at(&a, e.col, e.row));
            assert_true(e.row == e.col ? creal(e.value) > 0 : creal(e.value) < 0);
            sum += creal(e.value);
            if (e.seen == ((int32_t *)a.row_index)[e.row + 1]) {
                assert_at_most(-sum, 1e-9);
                at_walls += sum > 1e-9;
                sum = 0;
            }
        }
        assert_in_range(at_walls, cases[i].least_at_walls, cases[i].most_at_walls);
        system_free(&a, &b);
    }
}

static void tridiagonal_is_single_and_dominant(void **state)
{
    gpula_array a, b;

    (void)state;
    generate("tridiag-2k", &a, &b);
    assert_int_equal(a.type, GPULA_F32);
    assert_int_equal(a.entries, 3 * 2048 - 2);
    for (struct entry e = { 0 }; entry_next(&a, &e);) {
        assert_at_most(fabs(creal(e.value) - (e.row == e.col ? 10.5 : 0.5)), 0.5);
        assert_true(e.value == at(&a, e.col, e.row));
        assert_true(value_get(&b, e.row) == 1);
    }
    system_free(&a, &b);
}

static void a_name_always_gives_the_same_system(void **state)
{
    gpula_array a[2], b[2];

    (void)state;
    generate("dense-50", &a[0], &b[0]);
    generate("dense-50", &a[1], &b[1]);
    assert_memory_equal(a[0].values, a[1].values, sizeof(double[50][50]));
    assert_memory_equal(b[0].values, b[1].values, sizeof(double[50]));
    system_free(&a[0], &b[0]);
    system_free(&a[1], &b[1]);
}

/* Moving the block as a whole strains only the cubes at the clamped face. */
static void rigid_motion_needs_no_force(void **state)
{
    gpula_array a, b, modes, unused;
    double forces[81][6] = { { 0 } };

    (void)state;
    generate("elasticity-3", &a, &b);
    generate("modes-3", &modes, &unused);
    assert_true(a.rows == 81 && modes.rows == 81 && modes.cols == 6);
    for (struct entry e = { 0 }; entry_next(&a, &e);) {
        assert_true(cabs(e.value - at(&a, e.col, e.row)) < 1e-15);
        for (int mode = 0; mode < 6; mode++)
            forces[e.row][mode] += creal(e.value * value_get(&modes, 6 * e.col + mode));
    }
    for (int row = 0; row < 81; row++)
        for (int mode = 0; mode < 6; mode++)
            assert_true(row / 3 % 3 == 0 ? forces[row][row % 3] > 0.01
                                         : fabs(forces[row][mode]) < 1e-14);
    system_free(&a, &b);
    system_free(&modes, &unused);
}

static void the_harder_laplacians_are_symmetric_and_dominant(void **state)
{
    static const char *const names[] = { "anisotropic-1", "anisotropic-4", "heat-5:30",
                                         "powerlaw-1",    "powerlaw-3",    "powerlaw-200" };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        double sums[200] = { 0 }, total = 0;
        gpula_array a, b;

        generate(names[i], &a, &b);
        for (struct entry e = { 0 }; entry_next(&a, &e);) {
            assert_true(e.value == at(&a, e.col, e.row) &&
                        (creal(e.value) > 0) == (e.row == e.col));
            sums[e.row] += creal(e.value);
            total += creal(e.value);
        }
        for (int row = 0; row < a.rows; row++)
            assert_true(sums[row] > -1e-12);
        assert_true(total >= 1);
        system_free(&a, &b);
    }
}

static void time_changes_the_values_but_not_the_pattern(void **state)
{
    gpula_array a[2], b[2];

    (void)state;
    generate("heat-4", &a[0], &b[0]);
    generate("heat-4:1", &a[1], &b[1]);
    assert_memory_equal(a[0].col_index, a[1].col_index, (size_t)a[0].entries * sizeof(int32_t));
    assert_true(at(&a[0], 22, 22) != at(&a[1], 22, 22));
    system_free(&a[0], &b[0]);
    system_free(&a[1], &b[1]);
}

static void bad_names_are_refused(void **state)
{
    static const char *const names[] = { "",
                                         "mesh",
                                         "mesh-",
                                         "mesh-8",
                                         "mesh-1g",
                                         "poisson-4",
                                         "dense-0",
                                         "dense--1",
                                         "poisson3d-1k",
                                         "dense-1m",
                                         "tridiag-99999999999999999999999" };
    struct error error;
    gpula_array a, b;

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        assert_true(system_generate(names[i], &a, &b, &error) < 0);
        assert_contains(error.message, names[i]);
        assert_null(a.values);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stencils_have_their_weights),
        cmocka_unit_test(laplacians_are_symmetric_m_matrices),
        cmocka_unit_test(tridiagonal_is_single_and_dominant),
        cmocka_unit_test(a_name_always_gives_the_same_system),
        cmocka_unit_test(rigid_motion_needs_no_force),
        cmocka_unit_test(the_harder_laplacians_are_symmetric_and_dominant),
        cmocka_unit_test(time_changes_the_values_but_not_the_pattern),
        cmocka_unit_test(bad_names_are_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
