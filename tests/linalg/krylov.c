/* The methods besides plain CG, their preconditioners, and what they all must get right. */
#include "tests/linalg/oracle.h"

#define BY(name, ...) ((gpula_options){ .method = GPULA_METHOD_##name, __VA_ARGS__ })

static const gpula_method methods[] = { GPULA_METHOD_CG, GPULA_METHOD_BICGSTAB, GPULA_METHOD_GMRES,
                                        GPULA_METHOD_MINRES };
static const gpula_precond preconds[] = { GPULA_PRECOND_NONE, GPULA_PRECOND_JACOBI,
                                          GPULA_PRECOND_CHEBYSHEV, GPULA_PRECOND_AMG };

enum grid_kind { DEFINITE, INDEFINITE, NONSYMMETRIC, NEUMANN };

/* Random weights on a grid's edges; a hub is joined to every node. */
static gpula_array grid(gpula_type type, int64_t side, enum grid_kind kind, bool hub)
{
    int64_t n = side * side;
    gpula_array a = triplets(type, n, n, 13 * n);

    for (int64_t i = 0; i < n; i++) {
        int64_t neighbours[] = { i % side ? i - 1 : -1, i - side, hub && i ? 0 : -1 };

        append(&a, i, i, kind == NEUMANN ? 0 : kind == INDEFINITE && i % 3 == 1 ? -9 : 0.2);
        FOR_EACH (j, neighbours) {
            number weight = kind == NEUMANN ? (double)-(1 + random_below(4))
                                            : random_number(type) / (*j ? 1 : (double)side);

            if (*j < 0)
                continue;
            append(&a, i, *j, weight);
            append(&a, *j, i, kind == NONSYMMETRIC ? -0.5 * weight : conj(weight));
            append(&a, i, i, cabs(weight));
            append(&a, *j, *j, cabs(weight));
        }
    }
    return a;
}

static enum grid_kind hardest_for(gpula_method method, gpula_precond precond)
{
    if (method == GPULA_METHOD_MINRES && precond <= GPULA_PRECOND_JACOBI)
        return INDEFINITE;
    return method == GPULA_METHOD_CG || method == GPULA_METHOD_MINRES ? DEFINITE : NONSYMMETRIC;
}

static void every_method_reaches_the_default_goal(void)
{
    static const struct {
        int64_t side, columns;
        bool hub;
    } cases[] = {
        { 0, 1, false }, { 1, 1, false }, { 5, 19, false }, { 25, 1, false }, { 23, 2, true }
    };

    FOR_EACH (type, float_types)
        FOR_EACH (method, methods)
            FOR_EACH (precond, preconds)
                FOR_EACH (c, cases) {
                    gpula_array a = grid(*type, c->side, hardest_for(*method, *precond), c->hub);
                    gpula_array b =
                        random_dense(*type, dense_formats[random_below(2)], a.rows, c->columns);
                    gpula_array x =
                        poisoned(*type, dense_formats[random_below(2)], a.rows, c->columns, 1, 1);
                    gpula_report report = CALL(GPULA_OP_SOLVE, { a, b }, { &x },
                                               { .method = *method, .precond = *precond });

                    assert_ok(report);
                    assert_int_equal(report.method, *method);
                    assert_int_equal(report.precond, *precond);
                    assert_at_most(residual(&a, &x, &b), epsilon_of(*type) > 1e-10 ? 1.2e-5 : 1e-8);
                    assert_at_most((double)report.iterations,
                                   *precond == GPULA_PRECOND_CHEBYSHEV ? 60 : 200);
                }
}

/* A mistake in a recurrence can hide behind restarts, but not from this. */
static void the_history_is_that_of_the_true_residual(void)
{
    static const int64_t limits[] = { 1, 2, 3, 4, 5 };

    FOR_EACH (method, methods)
        FOR_EACH (precond, preconds)
            FOR_EACH (limit, limits) {
                if (*precond == GPULA_PRECOND_AMG) /* which solves so small a system at once */
                    continue;
                gpula_array a = grid(GPULA_C128, 9, hardest_for(*method, *precond), false);
                gpula_array b = random_dense(GPULA_C128, GPULA_COL_MAJOR, a.rows, 1),
                            x = filled(GPULA_C128, a.rows, 1, NAN),
                            history = filled(GPULA_F64, 8, 1, 0);
                gpula_report report = CALL(GPULA_OP_SOLVE, { a, b }, { &x, NULL, NULL, &history },
                                           { .method = *method,
                                             .precond = *precond,
                                             .rtol = 1e-17,
                                             .max_iter = *limit,
                                             .restart = 2 });

                assert_status(report, GPULA_MAX_ITERATIONS);
                assert_int_equal(report.iterations, *limit);
                assert_at_most(cabs(get(&history, *limit, 0) - residual(&a, &x, &b)), 1e-13);
            }
}

/* Without a restart, n steps suffice only if the basis stays orthogonal. */
static void gmres_ends_within_n_steps(void)
{
    enum { N = 90 };

    FOR_EACH (type, float_types) {
        gpula_array a = triplets(*type, N, N, 2 * (int64_t)N), x = filled(*type, N, 1, NAN);
        gpula_array b = random_dense(*type, GPULA_COL_MAJOR, N, 1);
        bool single = epsilon_of(*type) > 1e-10;
        gpula_report report;

        for (int i = 0; i < N; i++) {
            append(&a, i, (i + 1) % N, pow(single ? 1e2 : 1e6, (double)i / N));
            append(&a, i, i, 0.3 * random_number(*type));
        }
        report = CALL(GPULA_OP_SOLVE, { a, b }, { &x },
                      BY(GMRES, .restart = 1000, .rtol = single ? 1e-3 : 1e-8));
        assert_ok(report);
        assert_in_range(report.iterations, 33, N);
    }
}

static void the_last_iterate_is_kept(void)
{
    gpula_array a = second_difference(GPULA_F64, 10), b = filled(GPULA_F64, 10, 1, 1),
                x = filled(GPULA_F64, 10, 1, NAN);

    assert_status(CALL(GPULA_OP_SOLVE, { a, b }, { &x }, BY(GMRES, .restart = 20, .max_iter = 3)),
                  GPULA_MAX_ITERATIONS);
    assert_at_most(fabs(residual(&a, &x, &b) - sqrt(0.4)), 1e-12);
}

static gpula_report solve_small(gpula_array dense, gpula_array b, gpula_options options,
                                gpula_array expected)
{
    gpula_array x = filled(GPULA_F64, b.rows, b.cols, NAN);
    gpula_report report = CALL(GPULA_OP_SOLVE, { sparse_of(&dense), b }, { &x }, options);

    assert_at_most(distance(&x, &expected), 1e-14);
    return report;
}

static void bicgstab_may_be_exact_at_the_half_step(void)
{
    assert_ok(solve_small(MATRIX(2, 2, 4, 0, 0, 8), VECTOR(4, 16),
                          BY(BICGSTAB, .precond = GPULA_PRECOND_JACOBI), VECTOR(1, 2)));
}

static void a_breakdown_ends_the_solve_at_once(void)
{
    gpula_array a = MATRIX(2, 2, 0, 1, -1, 0);
    gpula_report report = solve_small(a, VECTOR(1, 0), BY(BICGSTAB), VECTOR(0, 0));

    assert_status(report, GPULA_BREAKDOWN);
    assert_int_equal(report.iterations, 0);
    assert_ok(solve_small(a, VECTOR(1, 0), BY(GMRES), VECTOR(0, 1)));
}

/* After one step the residual is orthogonal to the first one. */
static void bicgstab_starts_afresh_after_a_later_breakdown(void)
{
    assert_ok(solve_small(MATRIX(3, 3, 1, 0, 0, 1, 2, 0, 0, 1, 4), VECTOR(1, 0, 0), BY(BICGSTAB),
                          VECTOR(1, -0.5, 0.125)));
}

static void minres_solves_what_cg_cannot(void)
{
    gpula_array a = MATRIX(2, 2, 1, 0, 0, -1);

    assert_status(solve_small(a, VECTOR(1, 1), BY(CG), VECTOR(0, 0)), GPULA_NOT_POSITIVE_DEFINITE);
    assert_ok(solve_small(a, VECTOR(1, 1), BY(MINRES), VECTOR(1, -1)));
    assert_ok(
        solve_small(a, VECTOR(1, 1), BY(MINRES, .precond = GPULA_PRECOND_JACOBI), VECTOR(1, -1)));
}

static void a_pure_neumann_problem_has_the_solution_of_mean_zero(void)
{
    gpula_array a = MATRIX(3, 3, 1, -1, 0, -1, 2, -1, 0, -1, 1);

    FOR_EACH (method, methods)
        FOR_EACH (precond, preconds) {
            gpula_options options = { .method = *method,
                                      .precond = *precond,
                                      .rtol = 5e-15,
                                      .null_space = GPULA_NULL_SPACE_CONSTANT };

            assert_ok(solve_small(a, VECTOR(1, 0, -1), options, VECTOR(1, 0, -1)));
            assert_refused(
                solve_small(a, VECTOR(1, 0, 0), options, VECTOR(5. / 9, -1. / 9, -4. / 9)),
                GPULA_INCONSISTENT, "0.577 of b");
            assert_refused(solve_small(a, VECTOR(2, 2, 2), options, VECTOR(0, 0, 0)),
                           GPULA_INCONSISTENT, "1 of b");
        }
}

static void a_larger_neumann_problem_is_solved_in_every_type(void)
{
    FOR_EACH (type, float_types)
        FOR_EACH (method, methods) {
            gpula_array a = grid(*type, 12, NEUMANN, false), x = filled(*type, a.rows, 2, NAN);
            gpula_array b = random_dense(*type, GPULA_COL_MAJOR, a.rows, 2);
            gpula_array statuses = filled(GPULA_I32, 2, 1, -1), ones = filled(*type, 1, a.rows, 1),
                        sums;

            for (int64_t i = 0; i < a.rows / 2; i++)
                set(&b, i, 0, -get(&b, a.rows - 1 - i, 0));
            CALL(GPULA_OP_SOLVE, { a, b }, { &x, &statuses },
                 { .method = *method,
                   .precond = GPULA_PRECOND_JACOBI,
                   .null_space = GPULA_NULL_SPACE_CONSTANT });
            assert_memory_equal(statuses.values, ((int32_t[]){ GPULA_OK, GPULA_INCONSISTENT }), 8);
            sums = product(&ones, &x);
            assert_at_most(largest(&sums), 1000 * epsilon_of(*type));
        }
}

static void a_false_null_space_is_refused(void)
{
    gpula_array x = resident_output();

    assert_refused(CALL(GPULA_OP_SOLVE, { second_difference(GPULA_F64, 3), VECTOR(1, 0, -1) },
                        { &x }, BY(CG, .null_space = GPULA_NULL_SPACE_CONSTANT)),
                   GPULA_EINVAL, "row 0 does not sum to 0");
}

static void hopeless_solves_end_soon(void)
{
    gpula_array singular = put(grid(GPULA_F64, 40, NEUMANN, false)),
                cycle = triplets(GPULA_F64, 1600, 1600, 3200);
    gpula_array b = filled(GPULA_F64, 1600, 1, 0), x = filled(GPULA_F64, 1600, 1, NAN);

    set(&b, 0, 0, 1);
    for (int i = 0; i < 1600; i++) {
        append(&cycle, i, (i + 1) % 1600, 1);
        append(&cycle, i, i, 0.5);
    }
    FOR_EACH (method, methods) {
        gpula_array matrices[] = { singular, cycle };

        FOR_EACH (a, matrices) {
            gpula_report report =
                CALL(GPULA_OP_SOLVE, { *a, b }, { &x }, { .method = *method, .restart = 5 });

            assert_at_most((double)report.iterations, 5 * 1600); /* half the default limit */
            assert_in_range(report.status, GPULA_STAGNATED, GPULA_NOT_POSITIVE_DEFINITE);
            assert_true(isfinite(largest(&x)));
        }
    }
}

static void a_long_plateau_is_not_taken_for_failure(void)
{
    gpula_array a = second_difference(GPULA_F64, 6000), x = resident_output();

    assert_ok(
        CALL(GPULA_OP_SOLVE, { a, filled(GPULA_F64, 6000, 1, 1) }, { &x }, BY(CG, .rtol = 1e-6)));
}

static void columns_that_share_passes_keep_their_own_course(void)
{
    FOR_EACH (method, methods)
        FOR_EACH (precond, preconds) {
            gpula_array a = put(grid(GPULA_F64, 40, DEFINITE, false));
            gpula_array b = random_dense(GPULA_F64, GPULA_COL_MAJOR, 1600, 3),
                        last = filled(GPULA_F64, 1600, 1, 0);
            gpula_array x = filled(GPULA_F64, 1600, 3, NAN),
                        alone = filled(GPULA_F64, 1600, 1, NAN);
            gpula_options options = {
                .method = *method, .precond = *precond, .max_iter = 2, .restart = 1
            };
            gpula_array statuses = filled(GPULA_I32, 3, 1, -1);

            for (int i = 0; i < 1600; i++) {
                set(&b, i, 0, 0);
                set(&b, i, 1, 1e100 * get(&b, i, 1));
                set(&last, i, 0, get(&b, i, 2));
            }
            CALL(GPULA_OP_SOLVE, { a, b }, { &x, &statuses }, options);
            CALL(GPULA_OP_SOLVE, { a, last }, { &alone }, options);
            assert_memory_equal(
                statuses.values,
                ((int32_t[]){ GPULA_OK, GPULA_MAX_ITERATIONS, GPULA_MAX_ITERATIONS }), 12);
            for (int i = 0; i < 1600; i++) {
                assert_at_most(cabs(get(&x, i, 0)), 0);
                assert_at_most(cabs(get(&x, i, 2) - get(&alone, i, 0)), 1e-5);
            }
        }
}

const struct test krylov_tests[] = {
    TEST(every_method_reaches_the_default_goal),
    TEST(the_history_is_that_of_the_true_residual),
    TEST(gmres_ends_within_n_steps),
    TEST(the_last_iterate_is_kept),
    TEST(bicgstab_may_be_exact_at_the_half_step),
    TEST(a_breakdown_ends_the_solve_at_once),
    TEST(bicgstab_starts_afresh_after_a_later_breakdown),
    TEST(minres_solves_what_cg_cannot),
    TEST(a_pure_neumann_problem_has_the_solution_of_mean_zero),
    TEST(a_larger_neumann_problem_is_solved_in_every_type),
    TEST(a_false_null_space_is_refused),
    TEST(hopeless_solves_end_soon),
    TEST(a_long_plateau_is_not_taken_for_failure),
    TEST(columns_that_share_passes_keep_their_own_course),
    { 0 },
};
