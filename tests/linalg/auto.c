/* Sparse solves with no options. */
#include "tests/linalg/samples.h"

/* A times ones, in the type of A. */
static gpula_array row_sums(const gpula_array *a)
{
    gpula_array ones = filled(a->type, a->cols, 1, 1), wide = product(a, &ones);
    gpula_array b = filled(a->type, a->rows, 1, 0);

    for (int64_t i = 0; i < a->rows; i++)
        set(&b, i, 0, get(&wide, i, 0));
    return b;
}

static gpula_report solve_for_ones(const char *name, gpula_array a)
{
    gpula_array ones = filled(a.type, a.rows, 1, 1), x = filled(a.type, a.rows, 1, NAN);
    gpula_report report = CALL(GPULA_OP_SOLVE, { a, row_sums(&a) }, { &x });
    gpula_array error = combination(1, &x, -1, &ones);

    if (report.status || !(largest(&error) <= 1e-4))
        fail_msg("%s is off by %g (%s): %s", name, largest(&error), report.strategy,
                 report.message);
    return report;
}

static void must_solve(const char *name, gpula_array a)
{
    solve_for_ones(name, a);
}

static void auto_solves_every_nonsingular_public_matrix(void)
{
    each_public_matrix("spd", must_solve);
    each_public_matrix("symmetric-indefinite", must_solve);
    each_public_matrix("nonsymmetric", must_solve);
}

static void must_be_honest(const char *name, gpula_array a)
{
    gpula_array b = row_sums(&a), x = filled(a.type, a.rows, 1, NAN);
    gpula_report report = CALL(GPULA_OP_SOLVE, { a, b }, { &x });

    if (report.status != GPULA_SINGULAR && (report.status || !(residual(&a, &x, &b) <= 1e-8)))
        fail_msg("%s (%s): %s", name, report.strategy, report.message);
}

static void auto_is_honest_about_singular_public_matrices(void)
{
    each_public_matrix("singular", must_be_honest);
}

static void auto_solves_small_systems_that_defeat_an_iteration(void)
{
    gpula_array cases[] = {
        MATRIX(2, 2, 1, 0, 0, -1),
        MATRIX(2, 2, 0, 1, -1, 0),
        MATRIX(2, 2, 1, 3, 3, 1),
    };
    gpula_array nothing = resident_output();

    FOR_EACH (dense, cases)
        assert_int_equal(solve_for_ones("a 2 x 2 matrix", sparse_of(dense)).method,
                         GPULA_METHOD_DIRECT);
    assert_ok(CALL(GPULA_OP_SOLVE, { triplets(GPULA_F64, 0, 0, 0), filled(GPULA_F64, 0, 1, 0) },
                   { &nothing }));
    assert_status(CALL(GPULA_OP_SOLVE,
                       { triplets(GPULA_F64, 3000, 3000, 0), filled(GPULA_F64, 3000, 1, 1) },
                       { &nothing }),
                  GPULA_SINGULAR);
}

/* Adds to the diagonal. */
static gpula_array shifted(gpula_array a, double shift)
{
    for (int64_t e = 0; e < a.entries; e++)
        if (((int32_t *)a.row_index)[e] == ((int32_t *)a.col_index)[e])
            ((double *)a.values)[e] += shift;
    return a;
}

static void auto_starts_with_what_suits_the_matrix_and_says_so(void)
{
    const struct {
        gpula_array a;
        const char *diagnosis;
        gpula_method method;
    } cases[] = {
        { shifted(generated("poisson3d-16"), 6),
          "symmetric, dominant positive diagonal; cg with jacobi", GPULA_METHOD_CG },
        { shifted(generated("convection-16"), 6),
          "not symmetric, dominant positive diagonal; bicgstab with jacobi",
          GPULA_METHOD_BICGSTAB },
        { second_difference(GPULA_F64, 2000), "symmetric, dominant positive diagonal; direct",
          GPULA_METHOD_DIRECT },
        { shifted(second_difference(GPULA_F64, 5000), -2),
          "symmetric, 5000 zeros on the diagonal; direct, ordered by COLAMD", GPULA_METHOD_DIRECT },
    };

    FOR_EACH (c, cases) {
        gpula_report report = solve_for_ones(c->diagnosis, c->a),
                     foreseen = CALL(GPULA_OP_DIAGNOSE, { c->a });

        assert_int_equal(report.method, c->method);
        assert_contains(report.strategy, c->diagnosis);
        assert_ok(foreseen);
        assert_int_equal(foreseen.method, c->method);
        assert_contains(foreseen.strategy, c->diagnosis);
    }
}

static void auto_moves_on_from_a_method_that_fails(void)
{
    gpula_report report =
        solve_for_ones("a Helmholtz matrix", shifted(generated("poisson2d-70"), -1.1));

    assert_contains(report.strategy, "cg with jacobi: not_positive_definite");
    assert_int_equal(report.method, GPULA_METHOD_DIRECT);
}

static void auto_solves_what_is_negative_definite_or_has_a_dense_row(void)
{
    enum { N = 4000 };
    gpula_array negative = generated("poisson3d-14"),
                arrow = triplets(GPULA_F64, N, N, 3 * (int64_t)N);

    for (int64_t e = 0; e < negative.entries; e++)
        ((double *)negative.values)[e] *= -1;
    solve_for_ones("a negative Laplacian", negative);
    for (int64_t i = 1; i < N; i++) {
        append(&arrow, 0, i, 1);
        append(&arrow, i, 0, 1);
        append(&arrow, i, i % (N - 1) + 1, 2 + random_number(GPULA_F64));
    }
    assert_contains(solve_for_ones("a bordered matrix", arrow).strategy, "by COLAMD");
}

static void auto_solves_the_generated_families(void)
{
    static const char *const names[] = { "anisotropic-14", "elasticity-8", "powerlaw-5k",
                                         "diffusion-14",   "mesh-4k",      "heat-14" };

    FOR_EACH (name, names)
        solve_for_ones(*name, generated(*name));
}

static void auto_answers_a_semidefinite_system_if_it_can(void)
{
    gpula_array dense = MATRIX(3, 3, 1, -1, 0, -1, 2, -1, 0, -1, 1), b = VECTOR(1, 0, -1),
                x = filled(GPULA_F64, 3, 1, NAN);

    assert_ok(CALL(GPULA_OP_SOLVE, { sparse_of(&dense), b }, { &x }));
    assert_at_most(residual(&dense, &x, &b), 1e-14);
    assert_status(CALL(GPULA_OP_SOLVE, { sparse_of(&dense), VECTOR(1, 0, 0) }, { &x }),
                  GPULA_SINGULAR);
}

static void auto_keeps_to_a_given_preconditioner_and_limit(void)
{
    gpula_array a = second_difference(GPULA_F64, 100), x = filled(GPULA_F64, 100, 1, NAN);
    gpula_report report = CALL(GPULA_OP_SOLVE, { a, filled(GPULA_F64, 100, 1, 1) }, { &x },
                               { .precond = GPULA_PRECOND_JACOBI, .max_iter = 3 });

    assert_status(report, GPULA_MAX_ITERATIONS);
    assert_true(report.method == GPULA_METHOD_CG && report.iterations == 3);
}

const struct test auto_tests[] = {
    TEST(auto_solves_every_nonsingular_public_matrix),
    TEST(auto_is_honest_about_singular_public_matrices),
    TEST(auto_solves_small_systems_that_defeat_an_iteration),
    TEST(auto_starts_with_what_suits_the_matrix_and_says_so),
    TEST(auto_moves_on_from_a_method_that_fails),
    TEST(auto_solves_what_is_negative_definite_or_has_a_dense_row),
    TEST(auto_solves_the_generated_families),
    TEST(auto_answers_a_semidefinite_system_if_it_can),
    TEST(auto_keeps_to_a_given_preconditioner_and_limit),
    { 0 },
};
