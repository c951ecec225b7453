/* Multigrid, judged by how many steps it leaves to the iteration. */
#include "tests/linalg/oracle.h"

#define AMG(...) ((gpula_options){ .precond = GPULA_PRECOND_AMG, .max_iter = 200, __VA_ARGS__ })
#define AMG_CG(...) AMG(.method = GPULA_METHOD_CG, __VA_ARGS__)

struct grid {
    int dimensions;
    double across;   /* conductivity along all axes but the first; 0 is 1 */
    double contrast; /* each face's is also times a random number up to this, or its inverse */
    double wind;     /* along every axis, by upwind differences */
    bool insulated;  /* the walls are, so that constants are null vectors */
};

/* In complex types the faces also turn the phase a little. */
static gpula_array diffusion(gpula_type type, struct grid g, int64_t side)
{
    int64_t n = (int64_t)pow((double)side, g.dimensions);
    gpula_array a = triplets(type, n, n, 5 * n * g.dimensions);
    number turn = type_is_complex(type) && !g.insulated ? cexp(I / (double)side) : 1;

    for (int64_t i = 0; i < n; i++)
        for (int64_t step = 1; step < n; step *= side) {
            int64_t at = i / step % side;
            double face = (step > 1 && g.across ? g.across : 1) *
                          (g.contrast ? pow(g.contrast, creal(random_number(GPULA_F64))) : 1);

            if (!g.insulated && (at == 0 || at == side - 1))
                append(&a, i, i, face + (at ? 0 : g.wind));
            if (at == 0)
                continue;
            append(&a, i, i, face + g.wind);
            append(&a, i - step, i - step, face);
            append(&a, i, i - step, -(face + g.wind) * turn);
            append(&a, i - step, i, -face * conj(turn));
        }
    return a;
}

/* Solves for a random x, and checks the answer against the oracle. */
static double steps_to_solve(gpula_array a, gpula_array modes, gpula_options options)
{
    gpula_array wanted = random_dense(a.type, GPULA_COL_MAJOR, a.rows, 1),
                ax = product(&a, &wanted);
    gpula_array b = filled(a.type, a.rows, 1, 0), x = filled(a.type, a.rows, 1, NAN);
    gpula_report report;

    for (int64_t i = 0; i < a.rows; i++)
        set(&b, i, 0, get(&ax, i, 0));
    report = CALL(GPULA_OP_SOLVE, { a, b, { 0 }, modes }, { &x }, options);
    assert_ok(report);
    assert_int_equal(report.precond, GPULA_PRECOND_AMG);
    if (a.rows)
        assert_at_most(residual(&a, &x, &b), epsilon_of(a.type) > 1e-10 ? 1.1e-5 : 1.1e-8);
    return (double)report.iterations;
}

static double steps_of_cg(gpula_array a)
{
    return steps_to_solve(a, (gpula_array){ 0 }, AMG_CG());
}

static void amg_steps_hardly_grow_with_size(void)
{
    static const struct {
        struct grid grid;
        int64_t small, large;
        double most;
    } cases[] = {
        { { 1 }, 1000, 16000, 20 },
        { { 2 }, 30, 120, 16 },
        { { 3 }, 10, 25, 16 },
        { { 2, .across = 1e-3 }, 30, 120, 18 },
        { { 3, .across = 1e-2 }, 10, 25, 18 },
        { { 3, .contrast = 100 }, 10, 22, 22 },
        { { 2, .insulated = true }, 30, 120, 16 },
    };

    FOR_EACH (type, float_types)
        FOR_EACH (c, cases) {
            double few = steps_of_cg(diffusion(*type, c->grid, c->small));
            double more = steps_of_cg(diffusion(*type, c->grid, c->large));

            assert_at_most(more, c->most);
            assert_at_most(more, few + 6);
        }
}

static void amg_takes_a_declared_null_space(void)
{
    FOR_EACH (type, float_types) {
        gpula_array a = diffusion(*type, (struct grid){ 3, .contrast = 10, .insulated = true }, 18);
        gpula_options options = AMG_CG(.null_space = GPULA_NULL_SPACE_CONSTANT);

        assert_at_most(steps_to_solve(a, (gpula_array){ 0 }, options), 20);
    }
}

static void amg_takes_convection(void)
{
    static const struct {
        struct grid grid;
        int64_t side;
        double most; /* of BiCGStab's steps, each of which is two of GMRES's */
    } cases[] = {
        { { 3, .wind = 0.5 }, 10, 12 },   { { 3, .wind = 0.5 }, 24, 12 },
        { { 2, .wind = 0.1 }, 100, 15 },  { { 2, .wind = 3 }, 100, 24 },
        { { 2, .wind = 1000 }, 100, 28 },
    };

    FOR_EACH (type, float_types)
        FOR_EACH (c, cases) {
            gpula_array a = diffusion(*type, c->grid, c->side), none = { 0 };

            assert_at_most(steps_to_solve(a, none, AMG(.method = GPULA_METHOD_BICGSTAB)), c->most);
            assert_at_most(steps_to_solve(a, none, AMG(.method = GPULA_METHOD_GMRES)), 2 * c->most);
        }
}

/* In any order of the unknowns, and with either sign. */
static void amg_takes_a_shuffled_negative_matrix(void)
{
    gpula_array a = diffusion(GPULA_F64, (struct grid){ 2 }, 190), none = { 0 };
    gpula_array b = filled(GPULA_F64, a.rows, 1, 1), x = resident_output();
    int32_t *rows = a.row_index, *cols = a.col_index;
    int32_t *numbers = test_alloc((size_t)a.rows, sizeof *numbers);

    for (int32_t i = 0; i < a.rows; i++) {
        int64_t other = random_below(i + 1);

        numbers[i] = numbers[other];
        numbers[other] = i;
    }
    for (int64_t e = 0; e < a.entries; e++) {
        rows[e] = numbers[rows[e]];
        cols[e] = numbers[cols[e]];
        ((double *)a.values)[e] *= -1;
    }
    assert_at_most(steps_to_solve(a, none, AMG(.method = GPULA_METHOD_GMRES)), 16);
    append(&a, 12345, 12345, 4);
    assert_refused(CALL(GPULA_OP_SOLVE, { a, b }, { &x }, AMG_CG()), GPULA_EINVAL, "row 12345");
}

/* A cantilever of springs along the edges and diagonals of a square mesh. */
static gpula_array truss(gpula_type type, int64_t length, int64_t height, gpula_array *modes)
{
    static const int64_t springs[][2] = { { 1, 0 }, { 0, 1 }, { 1, 1 }, { 1, -1 } };
    int64_t nodes = length * height;
    gpula_array a = triplets(type, 2 * nodes, 2 * nodes, 66 * nodes);

    *modes = filled(type, 2 * nodes, 3, 0);
    for (int64_t i = 0; i < nodes; i++) {
        int64_t x = i / height, y = i % height;

        for (int k = 0; k < 2; k++) {
            set(modes, 2 * i + k, k, type_is_complex(type) ? 1 + 2 * I : 1);
            set(modes, 2 * i + k, 2, (double)(k ? x : -y) * (type_is_complex(type) ? I : 1));
            append(&a, 2 * i + k, 2 * i + k, x == 0);
        }
        FOR_EACH (spring, springs) {
            const int64_t *d = *spring, ends[] = { i, i + d[0] * height + d[1] };

            for (int k = 0; k < 16 && x + d[0] < length && y + d[1] >= 0 && y + d[1] < height; k++)
                append(&a, 2 * ends[k / 8] + k / 2 % 2, 2 * ends[k / 4 % 2] + k % 2,
                       (double)((k / 8 == k / 4 % 2 ? 1 : -1) * d[k / 2 % 2] * d[k % 2]));
        }
    }
    return a;
}

static void amg_takes_rigid_motions_for_elasticity(void)
{
    FOR_EACH (type, float_types)
        for (int64_t height = 6; height <= 24; height *= 4) {
            gpula_array modes, a = truss(*type, 8 * height, height, &modes);
            double with_modes = steps_to_solve(a, modes, AMG_CG(.block_size = 2));
            double without = steps_to_solve(a, (gpula_array){ 0 }, AMG_CG(.block_size = 2));

            assert_at_most(with_modes, 20);
            assert_at_most(without, 100);
            if (epsilon_of(*type) < 1e-10)
                assert_at_most(1.5 * with_modes, without);
        }
}

/* S A S has the smooth vector 1 / S, and entries far outside the range of single precision. */
static void amg_follows_a_mode_through_any_scaling(void)
{
    static const double sizes[] = { 1e-120, 1, 1e120 };

    FOR_EACH (size, sizes) {
        gpula_array a = diffusion(GPULA_F64, (struct grid){ 2 }, 50);
        gpula_array mode = filled(GPULA_F64, a.rows, 1, 0);
        const int32_t *rows = a.row_index, *cols = a.col_index;

        for (int64_t i = 0; i < a.rows; i++)
            set(&mode, i, 0, (i % 3 ? 1 : -1) * pow(10, creal(random_number(GPULA_F64))));
        for (int64_t e = 0; e < a.entries; e++)
            ((double *)a.values)[e] *=
                *size / creal(get(&mode, rows[e], 0) * get(&mode, cols[e], 0));
        assert_at_most(steps_to_solve(a, mode, AMG_CG()), 16);
    }
}

/* Each node is joined to earlier ones, and most often to the earliest. */
static gpula_array graph_with_hubs(gpula_type type, int64_t n)
{
    gpula_array a = triplets(type, n, n, 13 * n);

    for (int64_t i = 0; i < n; i++) {
        append(&a, i, i, 0.01);
        for (int k = 0; i && k < 3; k++) {
            int64_t j = (int64_t)((double)i * pow(creal(random_number(GPULA_F64)), 6));

            append(&a, i, i, 1);
            append(&a, j, j, 1);
            append(&a, i, j, -1);
            append(&a, j, i, -1);
        }
    }
    return a;
}

static void amg_copes_with_hubs(void)
{
    gpula_array real = graph_with_hubs(GPULA_F64, 30000),
                paired = graph_with_hubs(GPULA_C128, 8000);

    assert_at_most(steps_of_cg(real), 25);
    assert_at_most(steps_to_solve(paired, (gpula_array){ 0 }, AMG_CG(.block_size = 2)), 25);
}

static gpula_array band(int64_t n, double diagonal, double beside)
{
    gpula_array a = triplets(GPULA_F64, n, n, 3 * n);

    for (int64_t i = 0; i < n; i++) {
        append(&a, i, i, diagonal);
        if (i && beside) {
            append(&a, i, i - 1, beside);
            append(&a, i - 1, i, beside);
        }
    }
    return a;
}

static void amg_only_smooths_what_will_not_coarsen(void)
{
    static const int64_t sizes[] = { 0, 1, 2, 256, 257, 3000 };

    FOR_EACH (n, sizes) {
        assert_at_most(steps_of_cg(band(*n, 3, 0)), 2);
        assert_at_most(steps_of_cg(band(*n, 10, -1)), 10);
        assert_at_most(steps_of_cg(band(*n, 4, 1)), 10);
    }
}

/* Every pair of nodes floats free, and so does each node that has an empty row. */
static void amg_copes_with_many_null_vectors(void)
{
    FOR_EACH (type, float_types)
        for (int64_t n = 90; n <= 9000; n *= 10) {
            gpula_array a = triplets(*type, n, n, 2 * n);

            for (int64_t i = 0; i < n; i += 3) {
                double weight = 2 + creal(random_number(GPULA_F64));

                for (int k = 0; k < 4; k++)
                    append(&a, i + k / 2, i + k % 2, k % 3 ? -weight : weight);
            }
            assert_at_most(steps_of_cg(a), 4);
        }
}

static void amg_repeats_bit_for_bit(void)
{
    gpula_array matrices[] = { diffusion(GPULA_F64, (struct grid){ 3, .contrast = 100 }, 20),
                               graph_with_hubs(GPULA_F64, 8000) };

    FOR_EACH (a, matrices) {
        gpula_array b = random_dense(GPULA_F64, GPULA_COL_MAJOR, a->rows, 1);
        gpula_array x = filled(GPULA_F64, a->rows, 1, 0), again = filled(GPULA_F64, a->rows, 1, 1);

        assert_ok(CALL(GPULA_OP_SOLVE, { *a, b }, { &x }, AMG_CG()));
        assert_ok(CALL(GPULA_OP_SOLVE, { *a, b }, { &again }, AMG_CG()));
        assert_memory_equal(x.values, again.values, (size_t)a->rows * sizeof(double));
    }
}

static void amg_says_what_it_cannot_take(void)
{
    gpula_array a = band(1000, 2, -1), b = filled(GPULA_F64, 1000, 1, 1), x = resident_output();
    gpula_array none = { 0 }, bad_mode = filled(GPULA_F64, 1000, 1, 1);

    set(&bad_mode, 7, 0, NAN);
    assert_refused(CALL(GPULA_OP_SOLVE, { band(1000, 0, 1), b }, { &x }, AMG_CG()), GPULA_EINVAL,
                   "diagonal, which is 0 in row 0");
    assert_refused(CALL(GPULA_OP_SOLVE, { a, b }, { &x }, AMG_CG(.block_size = 3)), GPULA_EINVAL,
                   "not a multiple of block_size 3");
    assert_refused(CALL(GPULA_OP_SOLVE, { a, b }, { &x }, AMG_CG(.block_size = 500)), GPULA_EINVAL,
                   "from 1 to 32");
    assert_refused(CALL(GPULA_OP_SOLVE, { a, b, none, VECTOR(1, 1) }, { &x }, AMG_CG()),
                   GPULA_EINVAL, "but is 2 x 1");
    assert_refused(CALL(GPULA_OP_SOLVE, { a, b, none, bad_mode }, { &x }, AMG_CG()), GPULA_EINVAL,
                   "modes");
    assert_status(CALL(GPULA_OP_SOLVE, { band(1000, -2, 1), b }, { &x }, AMG_CG()),
                  GPULA_NOT_POSITIVE_DEFINITE);
}

const struct test amg_tests[] = {
    TEST(amg_steps_hardly_grow_with_size),
    TEST(amg_takes_a_declared_null_space),
    TEST(amg_takes_convection),
    TEST(amg_takes_a_shuffled_negative_matrix),
    TEST(amg_takes_rigid_motions_for_elasticity),
    TEST(amg_follows_a_mode_through_any_scaling),
    TEST(amg_copes_with_hubs),
    TEST(amg_only_smooths_what_will_not_coarsen),
    TEST(amg_copes_with_many_null_vectors),
    TEST(amg_repeats_bit_for_bit),
    TEST(amg_says_what_it_cannot_take),
    { 0 },
};
