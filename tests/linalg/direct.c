/* Dense solves. */
#include "tests/linalg/oracle.h"

static void dense_solves_leave_a_small_and_true_residual(void)
{
    static const int64_t shapes[][2] = { { 0, 1 },  { 1, 1 },  { 4, 0 },  { 2, 3 },
                                         { 33, 1 }, { 65, 7 }, { 301, 2 } };

    FOR_EACH (type, float_types)
        FOR_EACH (s, shapes)
            FOR_EACH (format, dense_formats) {
                gpula_transpose op = (gpula_transpose)random_below(3);
                gpula_array a = random_dense(*type, *format, (*s)[0], (*s)[0]),
                            op_a = op_of(&a, op);
                gpula_array b =
                    random_dense(*type, dense_formats[random_below(2)], a.rows, (*s)[1]);
                gpula_array x =
                    poisoned(*type, dense_formats[random_below(2)], b.rows, b.cols, 1, 2);
                gpula_report report = CALL(GPULA_OP_SOLVE, { a, b }, { &x }, { .transpose_a = op });
                double truth = residual(&op_a, &x, &b);

                assert_ok(report);
                assert_int_equal(report.method,
                                 a.rows > 1 ? GPULA_METHOD_LU : GPULA_METHOD_TRIANGULAR);
                assert_at_most(truth, 20 * epsilon_of(*type) * (double)a.rows * (1 + largest(&x)));
                assert_at_most(fabs(report.residual - truth),
                               1e-6 * truth + 1e-14 * (double)a.rows * largest(&x));
                assert_at_most(report.backward_error, 100 * epsilon_of(*type));
            }
}

static void badly_scaled_is_not_singular(void)
{
    gpula_array a = MATRIX(2, 2, 1e200, 2e100, 3e-100, 1e-200), b = VECTOR(3e200, 4e-100);
    gpula_array x = filled(GPULA_F64, 2, 1, NAN);

    assert_ok(CALL(GPULA_OP_SOLVE, { a, b }, { &x }));
    assert_at_most(cabs(get(&x, 0, 0) - 1), 1e-14);
    assert_at_most(cabs(get(&x, 1, 0) / 1e100 - 1), 1e-14);
}

static void a_zero_pivot_is_named(void)
{
    gpula_array x = resident_output();

    assert_refused(CALL(GPULA_OP_SOLVE, { MATRIX(2, 2, 1, 2, 2, 4), VECTOR(1, 2) }, { &x }),
                   GPULA_SINGULAR, "pivot 1");
}

static void rank_deficiency_hidden_by_rounding_is_singular(void)
{
    FOR_EACH (type, float_types) {
        gpula_array left = random_dense(*type, GPULA_COL_MAJOR, 40, 39),
                    right = random_dense(*type, GPULA_COL_MAJOR, 39, 40);
        gpula_array exact = product(&left, &right), x = resident_output();
        gpula_array a = literal(*type, 40, 40, exact.values);

        assert_status(CALL(GPULA_OP_SOLVE, { a, filled(*type, 40, 1, 1) }, { &x }), GPULA_SINGULAR);
    }
}

/* Every pivot is 1, but the condition number is about 2^n. */
static void a_poor_residual_prompts_the_condition_estimate(void)
{
    gpula_array a = filled(GPULA_F64, 80, 80, 0), x = resident_output();

    for (int i = 0; i < 80; i++)
        for (int j = i; j < 80; j++)
            set(&a, i, j, i == j ? 1 : -1);
    assert_refused(
        CALL(GPULA_OP_SOLVE, { a, random_dense(GPULA_F64, GPULA_COL_MAJOR, 80, 1) }, { &x }),
        GPULA_SINGULAR, "condition number is at least");
}

/* Wilkinson's matrix is well conditioned, but its last column grows to 2^n under elimination. */
static void refinement_repairs_pivot_growth(void)
{
    gpula_array a = filled(GPULA_F64, 50, 50, 0),
                b = random_dense(GPULA_F64, GPULA_COL_MAJOR, 50, 1);
    gpula_array x = filled(GPULA_F64, 50, 1, NAN);
    gpula_report report;

    for (int i = 0; i < 50; i++)
        for (int j = 0; j < 50; j++)
            set(&a, i, j, i == j || j == 49 ? 1 : i > j ? -1 : 0);
    report = CALL(GPULA_OP_SOLVE, { a, b }, { &x });
    assert_ok(report);
    assert_true(report.iterations > 0);
    assert_at_most(residual(&a, &x, &b), 1e-8);
}

static void a_tolerance_out_of_reach_is_inaccurate(void)
{
    gpula_array a = random_dense(GPULA_F32, GPULA_ROW_MAJOR, 30, 30),
                b = random_dense(GPULA_F32, GPULA_ROW_MAJOR, 30, 1);
    gpula_array x = filled(GPULA_F32, 30, 1, NAN);

    assert_status(CALL(GPULA_OP_SOLVE, { a, b }, { &x }, { .rtol = 1e-12 }), GPULA_INACCURATE);
    assert_at_most(residual(&a, &x, &b), 1e-4);
}

static void one_member_does_not_spoil_a_batch(void)
{
    gpula_array a = MATRIX(6, 2, 1, 0, 0, 1, 1, 1, 1, 1, 2, 0, 0, 2);
    gpula_array x = poisoned(GPULA_F64, GPULA_COL_MAJOR, 2, 1, 3, 0),
                statuses = filled(GPULA_I32, 3, 1, -1);

    a.rows = 2;
    a.batch = 3;
    assert_refused(CALL(GPULA_OP_SOLVE, { a, VECTOR(2, 4) }, { &x, &statuses }), GPULA_SINGULAR,
                   "member 1");
    assert_memory_equal(statuses.values, ((int32_t[]){ GPULA_OK, GPULA_SINGULAR, GPULA_OK }), 12);
    assert_true(get(&x, 0, 0) == 2 && get(&x, 1, 0) == 4 && get(&x, 4, 0) == 1 &&
                get(&x, 5, 0) == 2);
}

static void batches_solve_member_by_member(void)
{
    static const int64_t shapes[][4] = { { 7, 2, 50, 50 }, { 32, 1, 9, 9 }, { 20, 1, 40, 40 },
                                         { 5, 6, 1, 4 },   { 6, 1, 3, 1 },  { 140, 1, 2, 2 } };

    FOR_EACH (type, float_types)
        FOR_EACH (s, shapes) {
            gpula_array a =
                random_batch(*type, dense_formats[random_below(2)], (*s)[0], (*s)[0], (*s)[2]);
            gpula_array b =
                random_batch(*type, dense_formats[random_below(2)], a.rows, (*s)[1], (*s)[3]);
            gpula_array x = poisoned(*type, b.format, b.rows, b.cols, MAX(a.batch, b.batch), 0);

            gpula_transpose op = (gpula_transpose)random_below(3);

            assert_ok(CALL(GPULA_OP_SOLVE, { a, b }, { &x }, { .transpose_a = op }));
            for (int64_t k = 0; k < x.batch; k++) {
                gpula_array stored = member(&a, k), a_k = op_of(&stored, op), b_k = member(&b, k),
                            x_k = member(&x, k);

                assert_at_most(residual(&a_k, &x_k, &b_k),
                               20 * epsilon_of(*type) * (double)a.rows * (1 + largest(&x_k)));
            }
        }
}

static void nan_and_inf_are_refused_by_position(void)
{
    gpula_array x = resident_output(), sound = MATRIX(2, 2, 2, 0, 0, 2),
                unsound = MATRIX(2, 2, 2, 0, INFINITY, 2);
    gpula_array forms[] = { unsound, sparse_of(&unsound) },
                batch = MATRIX(4, 2, 1, 0, 0, 1, 1, NAN, 0, 1);

    FOR_EACH (a, forms)
        assert_refused(CALL(GPULA_OP_SOLVE, { *a, VECTOR(1, 1) }, { &x }), GPULA_EINVAL,
                       "a has a NaN or Inf at row 1, column 0");
    assert_refused(
        CALL(GPULA_OP_SOLVE, { unsound, VECTOR(1, 1) }, { &x }, { .transpose_a = GPULA_TRANSPOSE }),
        GPULA_EINVAL, "row 1, column 0");
    batch.rows = batch.batch = 2;
    assert_refused(CALL(GPULA_OP_SOLVE, { batch, VECTOR(1, 1) }, { &x }), GPULA_EINVAL,
                   "member 1 of a has a NaN or Inf at row 0, column 1");
    assert_refused(CALL(GPULA_OP_SOLVE, { sound, MATRIX(2, 2, 1, NAN, 1, 1) }, { &x }),
                   GPULA_EINVAL, "b has a NaN or Inf at row 0, column 1");
    assert_refused(
        CALL(GPULA_OP_SOLVE, { sparse_of(&sound), VECTOR(1, 1), VECTOR(1, NAN) }, { &x }),
        GPULA_EINVAL, "x0 has a NaN or Inf at row 1");
}

static void unsolvable_shapes_are_named(void)
{
    gpula_array x = resident_output();

    assert_refused(CALL(GPULA_OP_SOLVE, { MATRIX(1, 2, 1, 1), VECTOR(1) }, { &x }), GPULA_EINVAL,
                   "must be square");
    assert_refused(CALL(GPULA_OP_SOLVE, { VECTOR(1), VECTOR(1, 1) }, { &x }), GPULA_EINVAL,
                   "1 rows, but b has 2");
}

enum structure { GENERAL, LOWER, UPPER, DEFINITE, INDEFINITE };

static gpula_array structured(gpula_type type, int64_t n, enum structure structure)
{
    gpula_array a = random_dense(type, dense_formats[random_below(2)], n, n);

    for (int64_t i = 0; i < n && structure != GENERAL; i++) {
        set(&a, i, i, structure == INDEFINITE ? 0.1 : (double)n);
        for (int64_t j = 0; j < i; j++) {
            if (structure == UPPER)
                set(&a, i, j, 0);
            else
                set(&a, j, i, structure == LOWER ? 0 : conj(get(&a, i, j)));
        }
    }
    return a;
}

static void structure_is_noticed_and_a_solver_keeps_the_factors(void)
{
    static const gpula_method methods[] = { GPULA_METHOD_LU, GPULA_METHOD_TRIANGULAR,
                                            GPULA_METHOD_TRIANGULAR, GPULA_METHOD_CHOLESKY,
                                            GPULA_METHOD_LU };
    static const int64_t sizes[] = { 9, 64, 333 };

    FOR_EACH (type, float_types)
        FOR_EACH (n, sizes)
            FOR_EACH (method, methods) {
                gpula_array a = structured(*type, *n, (enum structure)(method - methods)),
                            solver = resident_output();
                gpula_report report = CALL(GPULA_OP_SOLVER, { a }, { &solver });

                assert_ok(report);
                assert_int_equal(report.method, *method);
                for (gpula_transpose op = GPULA_AS_IS; op <= GPULA_ADJOINT; op++) {
                    gpula_array b = random_dense(*type, GPULA_ROW_MAJOR, *n,
                                                 1 + 2 * random_below(2)),
                                op_a = op_of(&a, op);
                    gpula_array x = filled(*type, *n, b.cols, NAN);

                    report = CALL(GPULA_OP_SOLVE, { solver, b }, { &x }, { .transpose_a = op });
                    assert_ok(report);
                    assert_int_equal(report.method, *method);
                    assert_true(report.setup_seconds == 0);
                    assert_at_most(residual(&op_a, &x, &b),
                                   20 * epsilon_of(*type) * (double)*n * (1 + largest(&x)));
                }
            }
}

static void a_large_solver_substitutes_by_blocks(void)
{
    static const enum structure structures[] = { GENERAL, DEFINITE };

    FOR_EACH (structure, structures) {
        gpula_array a = structured(GPULA_F64, 2100, *structure), solver = resident_output();
        gpula_array b = random_dense(GPULA_F64, GPULA_COL_MAJOR, a.rows, 1),
                    x = filled(GPULA_F64, a.rows, 1, NAN);

        assert_ok(CALL(GPULA_OP_SOLVER, { a }, { &solver }));
        for (gpula_transpose op = GPULA_AS_IS; op <= GPULA_TRANSPOSE; op++) {
            gpula_report report =
                CALL(GPULA_OP_SOLVE, { solver, b }, { &x }, { .transpose_a = op });
            gpula_array op_a = op_of(&a, op);

            assert_ok(report);
            assert_int_equal(report.iterations, 0);
            assert_at_most(residual(&op_a, &x, &b), 1e-9);
        }
    }
}

static void a_named_method_must_suit_the_matrix(void)
{
    gpula_array x = resident_output(), b = VECTOR(1, 1), general = MATRIX(2, 2, 2, 1, 3, 4);

    assert_refused(CALL(GPULA_OP_SOLVE, { MATRIX(2, 2, 1, 2, 2, 1), b }, { &x },
                        { .method = GPULA_METHOD_CHOLESKY }),
                   GPULA_NOT_POSITIVE_DEFINITE, "pivot 1");
    assert_refused(
        CALL(GPULA_OP_SOLVE, { general, b }, { &x }, { .method = GPULA_METHOD_CHOLESKY }),
        GPULA_EINVAL, "symmetric");
    assert_refused(
        CALL(GPULA_OP_SOLVE, { general, b }, { &x }, { .method = GPULA_METHOD_TRIANGULAR }),
        GPULA_EINVAL, "both sides");
}

/* Its Cholesky factor has an Inf, and then a NaN for a pivot. */
static void an_overflow_does_not_pass_for_definite(void)
{
    gpula_array a = MATRIX(3, 3, 1e-300, 0, 1e300, 0, 1, 0, 1e300, 0, 1), out = resident_output();
    gpula_array b = VECTOR(1e300, 1, 1e300), x = filled(GPULA_F64, 3, 1, NAN),
                ones = VECTOR(1, 1, 1);

    assert_ok(CALL(GPULA_OP_SOLVE, { a, b }, { &x }));
    assert_at_most(distance(&x, &ones), 1e-15);
    assert_refused(CALL(GPULA_OP_CHOLESKY, { a }, { &out }), GPULA_NOT_POSITIVE_DEFINITE,
                   "pivot 2");
}

static void an_answer_out_of_range_is_named(void)
{
    gpula_array x = resident_output();

    assert_refused(
        CALL(GPULA_OP_SOLVE, { MATRIX(2, 2, 1e-300, 0, 0, 1), VECTOR(1e300, 1) }, { &x }),
        GPULA_INACCURATE, "overflows");
}

static void a_solver_is_also_its_matrix_and_knows_when_it_is_singular(void)
{
    gpula_array solver = resident_output(), x = filled(GPULA_F64, 2, 1, NAN),
                expected = VECTOR(3, 6), out = resident_output();

    assert_refused(CALL(GPULA_OP_SOLVER, { MATRIX(2, 2, 1, 2, 2, 4) }, { &solver }), GPULA_SINGULAR,
                   "pivot 1");
    assert_ok(CALL(GPULA_OP_MATMUL, { solver, VECTOR(1, 1) }, { &x }));
    assert_at_most(distance(&x, &expected), 0);
    assert_status(CALL(GPULA_OP_SOLVE, { put(solver), expected }, { &x }), GPULA_SINGULAR);
    assert_refused(CALL(GPULA_OP_SOLVE, { solver, filled(GPULA_C128, 2, 1, 1) }, { &out }),
                   GPULA_EINVAL, "made in c128");
}

const struct test direct_tests[] = {
    TEST(dense_solves_leave_a_small_and_true_residual),
    TEST(structure_is_noticed_and_a_solver_keeps_the_factors),
    TEST(a_large_solver_substitutes_by_blocks),
    TEST(a_named_method_must_suit_the_matrix),
    TEST(a_solver_is_also_its_matrix_and_knows_when_it_is_singular),
    TEST(an_overflow_does_not_pass_for_definite),
    TEST(an_answer_out_of_range_is_named),
    TEST(badly_scaled_is_not_singular),
    TEST(a_zero_pivot_is_named),
    TEST(rank_deficiency_hidden_by_rounding_is_singular),
    TEST(a_poor_residual_prompts_the_condition_estimate),
    TEST(refinement_repairs_pivot_growth),
    TEST(a_tolerance_out_of_reach_is_inaccurate),
    TEST(one_member_does_not_spoil_a_batch),
    TEST(batches_solve_member_by_member),
    TEST(nan_and_inf_are_refused_by_position),
    TEST(unsolvable_shapes_are_named),
    { 0 },
};
