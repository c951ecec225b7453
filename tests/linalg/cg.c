/* Conjugate gradients, and the check that stands behind every iteration. */
#include "linalg/array.h"
#include "tests/linalg/oracle.h"

#define CG(...) ((gpula_options){ .method = GPULA_METHOD_CG, __VA_ARGS__ })

/* A Hermitian positive definite grid with random weights; a hub is joined to every node. */
static gpula_array weighted_grid(gpula_type type, int64_t side, bool hub)
{
    int64_t n = side * side;
    gpula_array a = triplets(type, n, n, 13 * n);

    for (int64_t i = 0; i < n; i++) {
        int64_t neighbours[] = { i % side ? i - 1 : -1, i - side, hub && i ? 0 : -1 };

        append(&a, i, i, 0.05);
        FOR_EACH (j, neighbours) {
            number weight = random_number(type) / (*j ? 1 : (double)side);

            if (*j < 0)
                continue;
            append(&a, i, *j, weight);
            append(&a, *j, i, conj(weight));
            append(&a, i, i, cabs(weight));
            append(&a, *j, *j, cabs(weight));
        }
    }
    return a;
}

static void cg_reaches_the_default_goal_and_reports_the_truth(void)
{
    static const struct {
        int64_t side, columns;
        bool hub;
    } cases[] = {
        { 0, 1, false }, { 1, 1, false }, { 7, 3, false }, { 45, 1, false }, { 25, 2, true }
    };

    FOR_EACH (type, float_types)
        FOR_EACH (c, cases)
            for (gpula_precond precond = GPULA_PRECOND_NONE; precond <= GPULA_PRECOND_JACOBI;
                 precond++) {
                gpula_array a = weighted_grid(*type, c->side, c->hub);
                gpula_array b =
                    random_dense(*type, dense_formats[random_below(2)], a.rows, c->columns);
                gpula_array x =
                    poisoned(*type, dense_formats[random_below(2)], a.rows, c->columns, 1, 1);
                gpula_report report =
                    CALL(GPULA_OP_SOLVE, { a, b }, { &x }, CG(.precond = precond));
                bool single = epsilon_of(*type) > 1e-10;

                assert_ok(report);
                assert_int_equal(report.precond, precond);
                assert_at_most(report.residual, single ? 1e-5 : 1e-8);
                assert_at_most(report.backward_error, single ? 1e-5 : 1e-9);
                /* Summing duplicates rounds A. */
                assert_at_most(fabs(report.residual - residual(&a, &x, &b)),
                               20 * epsilon_of(*type));
                assert_at_most((double)report.iterations, 150);
            }
}

static void success_is_checked(void)
{
    gpula_array a = second_difference(GPULA_F64, 10), b = filled(GPULA_F64, 10, 1, 1),
                x = filled(GPULA_F64, 10, 1, NAN);
    gpula_array early = VECTOR(5, 9, 9, 9, 9, 9, 9, 9, 9, 5),
                solved = VECTOR(5, 9, 12, 14, 15, 15, 14, 12, 9, 5);
    gpula_report report = CALL(GPULA_OP_SOLVE, { a, b }, { &x }, CG(.max_iter = 2));

    assert_status(report, GPULA_MAX_ITERATIONS);
    assert_int_equal(report.iterations, 2);
    assert_at_most(fabs(report.residual - 1.549), 1e-3);
    assert_at_most(distance(&x, &early), 1e-13);
    assert_ok(CALL(GPULA_OP_SOLVE, { a, b }, { &x }, CG()));
    assert_at_most(distance(&x, &solved), 1e-12);
}

static void the_limit_on_steps_is_exact(void)
{
    static const int64_t limits[] = { 1, 7, 8, 9, 16, 17, 53, 200 };
    gpula_array a = put(second_difference(GPULA_F64, 3000)), b = filled(GPULA_F64, 3000, 1, 1),
                x = resident_output();

    FOR_EACH (limit, limits) {
        gpula_report report = CALL(GPULA_OP_SOLVE, { a, b }, { &x }, CG(.max_iter = *limit));

        assert_status(report, GPULA_MAX_ITERATIONS);
        assert_int_equal(report.iterations, *limit);
    }
}

static void a_drifting_recurrence_stagnates(void)
{
    gpula_array a = second_difference(GPULA_F32, 200), b = filled(GPULA_F32, 200, 1, 0),
                x = filled(GPULA_F32, 200, 1, NAN);

    for (int i = 0; i < 200; i++)
        set(&b, i, 0, 1.0 / (i + 1));
    assert_status(CALL(GPULA_OP_SOLVE, { a, b }, { &x }, CG(.rtol = 1e-7)), GPULA_STAGNATED);
    assert_at_most(residual(&a, &x, &b), 1e-3);

    /* With no tolerance, the best that single precision can do is accepted. */
    assert_ok(CALL(GPULA_OP_SOLVE, { a, b }, { &x }, CG()));
}

static void a_perfect_guess_takes_no_steps(void)
{
    gpula_array ones = VECTOR(1, 1, 1), x = filled(GPULA_F64, 3, 1, NAN);
    gpula_report report = CALL(
        GPULA_OP_SOLVE, { second_difference(GPULA_F64, 3), VECTOR(1, 0, 1), ones }, { &x }, CG());

    assert_ok(report);
    assert_int_equal(report.iterations, 0);
    assert_at_most(distance(&x, &ones), 0);
}

static void a_good_guess_saves_steps(void)
{
    gpula_array a = weighted_grid(GPULA_F64, 20, false),
                b = random_dense(GPULA_F64, GPULA_ROW_MAJOR, 400, 2);
    gpula_array x = poisoned(GPULA_F64, GPULA_ROW_MAJOR, 400, 2, 1, 0);
    gpula_report cold = CALL(GPULA_OP_SOLVE, { a, b }, { &x }, CG(.rtol = 1e-8));
    gpula_report warm = CALL(GPULA_OP_SOLVE, { a, b, x }, { &x }, CG(.rtol = 1e-10));

    assert_ok(warm);
    assert_in_range(warm.iterations, 1, cold.iterations / 2);
    assert_at_most(residual(&a, &x, &b), 1e-10);
}

static void a_zero_column_gives_zero_and_harms_no_other(void)
{
    gpula_array b = MATRIX(3, 3, 0, 1, 0, 0, 0, 0, 0, 1, 0),
                expected = MATRIX(3, 3, 0, 1, 0, 0, 1, 0, 0, 1, 0);
    gpula_array guesses[] = { { 0 }, filled(GPULA_F64, 3, 3, 5) };

    FOR_EACH (x0, guesses) {
        gpula_array x = filled(GPULA_F64, 3, 3, NAN);

        assert_ok(CALL(GPULA_OP_SOLVE, { second_difference(GPULA_F64, 3), b, *x0 }, { &x }, CG()));
        assert_at_most(distance(&x, &expected), 1e-14);
    }
}

static void each_column_has_its_own_status(void)
{
    gpula_array dense = MATRIX(2, 2, 1, 0, 0, -1), x = resident_output();
    gpula_array statuses = filled(GPULA_I32, 2, 1, -1), residuals = filled(GPULA_F64, 2, 1, NAN),
                expected = VECTOR(0, 1);

    assert_refused(CALL(GPULA_OP_SOLVE, { sparse_of(&dense), MATRIX(2, 2, 1, 1, 0, 1) },
                        { &x, &statuses, &residuals }, CG()),
                   GPULA_NOT_POSITIVE_DEFINITE, "column 1");
    assert_memory_equal(statuses.values, ((int32_t[]){ GPULA_OK, GPULA_NOT_POSITIVE_DEFINITE }), 8);
    assert_at_most(distance(&residuals, &expected), 0);
}

static void the_size_of_b_does_not_matter(void)
{
    static const struct {
        gpula_type type;
        double size;
    } cases[] = {
        { GPULA_F64, 1e-250 }, { GPULA_F64, 1e250 }, { GPULA_F32, 1e-30 }, { GPULA_F32, 1e30 }
    };

    FOR_EACH (c, cases) {
        gpula_array a = second_difference(c->type, 10), b = filled(c->type, 10, 1, c->size),
                    x = filled(c->type, 10, 1, NAN);

        assert_ok(CALL(GPULA_OP_SOLVE, { a, b }, { &x }, CG()));
        assert_at_most(cabs(get(&x, 4, 0) / c->size - 15), 1e-4);
    }
}

/* The residual of the second block is far below 1e-8 of b from the start. */
static void small_rows_are_solved_too(void)
{
    gpula_array a = triplets(GPULA_F64, 60, 60, 180), b = filled(GPULA_F64, 60, 1, 0),
                x = filled(GPULA_F64, 60, 1, NAN);
    gpula_array ones = filled(GPULA_F64, 60, 1, 1);

    for (int i = 0; i < 60; i++) {
        double size = i < 4 ? 1e12 : 1;

        for (int j = i - 1; j <= i + 1; j++) {
            if (j >= 0 && j < 60 && (i < 4) == (j < 4)) {
                append(&a, i, j, i == j ? 2 * size : -size);
                set(&b, i, 0, get(&b, i, 0) + (i == j ? 2 * size : -size));
            }
        }
    }
    assert_ok(CALL(GPULA_OP_SOLVE, { a, b }, { &x }, CG(.precond = GPULA_PRECOND_JACOBI)));
    assert_at_most(distance(&x, &ones), 1e-6);
}

static void atol_alone_is_a_tolerance(void)
{
    gpula_array a = weighted_grid(GPULA_F64, 20, false), b = filled(GPULA_F64, 400, 1, 1),
                x = filled(GPULA_F64, 400, 1, NAN);

    assert_ok(CALL(GPULA_OP_SOLVE, { a, b }, { &x }, CG(.atol = 0.02)));
    assert_at_most(residual(&a, &x, &b), 1e-3);
    assert_at_most(1e-5, residual(&a, &x, &b));
}

static void solves_repeat_bit_for_bit(void)
{
    gpula_array a = put(weighted_grid(GPULA_F64, 560, false)),
                b = put(random_dense(GPULA_F64, GPULA_COL_MAJOR, a.rows, 1));
    gpula_array first = filled(GPULA_F64, a.rows, 1, NAN),
                again = filled(GPULA_F64, a.rows, 1, NAN);

    assert_ok(CALL(GPULA_OP_SOLVE, { a, b }, { &first }, CG(.rtol = 1e-3)));
    assert_ok(CALL(GPULA_OP_SOLVE, { a, b }, { &again }, CG(.rtol = 1e-3)));
    assert_at_most(distance(&first, &again), 0);
}

static void check_scattered(gpula_type type)
{
    enum { N = 40001 };
    gpula_array a = triplets(type, N, N, 3 * (int64_t)N),
                x = poisoned(type, GPULA_ROW_MAJOR, N, 2, 1, 0);
    gpula_array b = random_dense(type, GPULA_ROW_MAJOR, N, 2), resident;
    gpula_report report;

    for (int64_t i = 0; i < N; i++) {
        int64_t j = random_below(N);

        append(&a, i, i, 20 + (double)(i % 7));
        append(&a, i, j, -1);
        append(&a, j, i, -1);
    }
    resident = put(a);
    assert_ok(CALL(GPULA_OP_SOLVE, { resident, b }, { &x }, CG(.precond = GPULA_PRECOND_JACOBI)));
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    assert_non_null(((struct la_array *)(uintptr_t)resident.object)->sparse.renumbered);
    assert_at_most(residual(&a, &x, &b), epsilon_of(type) > 1e-10 ? 1e-5 : 1e-8);
    report = CALL(GPULA_OP_SOLVE, { resident, b, x }, { &x }, CG());
    assert_ok(report);
    assert_int_equal(report.iterations, 0);
}

static void a_scattered_matrix_is_solved_in_the_callers_numbering(void)
{
    FOR_EACH (type, float_types)
        check_scattered(*type);
}

static int cancel_after(void *looks_left)
{
    return --*(int *)looks_left < 0 ? GPULA_CANCELLED : 0;
}

static void a_cancelled_solve_returns_its_last_x(void)
{
    gpula_array a = second_difference(GPULA_F64, 5000), b = filled(GPULA_F64, 5000, 1, 1),
                x = filled(GPULA_F64, 5000, 1, NAN);
    int looks = 3;
    gpula_report report;

    queue->interrupted = cancel_after;
    queue->context = &looks;
    report = CALL(GPULA_OP_SOLVE, { a, b }, { &x }, CG());
    assert_status(report, GPULA_CANCELLED);
    assert_in_range(report.iterations, 1, 200);
    assert_at_most(fabs(report.residual - residual(&a, &x, &b)), 1e-9);
}

static void the_history_has_the_residual_of_each_step(void)
{
    gpula_array a = second_difference(GPULA_F64, 10), b = filled(GPULA_F64, 10, 2, 3),
                x = resident_output();

    FOR_EACH (format, dense_formats) {
        gpula_array history = poisoned(GPULA_F64, *format, 8, 2, 1, 0);

        assert_ok(CALL(GPULA_OP_SOLVE, { a, b }, { &x, NULL, NULL, &history }, CG()));
        for (int j = 0; j < 2; j++) {
            assert_at_most(cabs(get(&history, 0, j) - 1), 0);
            assert_at_most(cabs(get(&history, 2, j) - 1.549), 1e-3);
            assert_at_most(cabs(get(&history, 5, j)), 1e-12);
            assert_true(isnan(creal(get(&history, 6, j))));
        }
    }
}

static void note_progress(void *latest, int64_t steps, double relative)
{
    *(number *)latest = CMPLX((double)steps, relative);
}

static void progress_agrees_with_the_history(void)
{
    gpula_array a = second_difference(GPULA_F64, 600), b = filled(GPULA_F64, 600, 1, 1),
                x = resident_output(), history = filled(GPULA_F64, 201, 1, 0);
    number latest = 0;
    int64_t steps;

    queue->progress = note_progress;
    queue->context = &latest;
    CALL(GPULA_OP_SOLVE, { a, b }, { &x, NULL, NULL, &history }, CG(.max_iter = 200));
    queue->progress = NULL;
    steps = (int64_t)creal(latest);
    assert_in_range(steps, 1, 200);
    assert_at_most(cabs(cimag(latest) / get(&history, steps, 0) - 1), 0.1);
}

static void a_b_whose_norm_overflows_does_not_lower_the_bar(void)
{
    gpula_array dense = MATRIX(3, 3, 4, -0.1, 0, -0.1, 5, -0.1, 0, -0.1, 6), a = sparse_of(&dense);
    gpula_array b = filled(GPULA_F64, 3, 1, 1.5e308), x = filled(GPULA_F64, 3, 1, NAN), ax;

    assert_ok(CALL(GPULA_OP_SOLVE, { a, b }, { &x }, CG(.rtol = 1e-12)));
    ax = product(&a, &x);
    assert_at_most(distance(&ax, &b) / 1.5e308, 1e-11);
}

const struct test cg_tests[] = {
    TEST(the_history_has_the_residual_of_each_step),
    TEST(progress_agrees_with_the_history),
    TEST(cg_reaches_the_default_goal_and_reports_the_truth),
    TEST(success_is_checked),
    TEST(the_limit_on_steps_is_exact),
    TEST(a_drifting_recurrence_stagnates),
    TEST(a_perfect_guess_takes_no_steps),
    TEST(a_good_guess_saves_steps),
    TEST(a_zero_column_gives_zero_and_harms_no_other),
    TEST(each_column_has_its_own_status),
    TEST(the_size_of_b_does_not_matter),
    TEST(a_b_whose_norm_overflows_does_not_lower_the_bar),
    TEST(small_rows_are_solved_too),
    TEST(atol_alone_is_a_tolerance),
    TEST(solves_repeat_bit_for_bit),
    TEST(a_scattered_matrix_is_solved_in_the_callers_numbering),
    TEST(a_cancelled_solve_returns_its_last_x),
    { 0 },
};
