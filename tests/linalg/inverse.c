/* inv, det, cond and dense lstsq. */
#include "tests/linalg/oracle.h"

static double norm_1(const gpula_array *a)
{
    double most = 0;

    for (int64_t j = 0; j < a->cols; j++) {
        double sum = 0;

        for (int64_t i = 0; i < a->rows; i++)
            sum += cabs(get(a, i, j));
        most = fmax(most, sum);
    }
    return most;
}

static void assert_inverse(gpula_array a, gpula_array x, double estimate)
{
    gpula_array ax = product(&a, &x), one = identity(a.type, a.rows);
    double condition = norm_1(&a) * norm_1(&x), error = 8 * epsilon_of(a.type) * condition;

    assert_at_most(distance(&ax, &one), error);
    assert_at_most(estimate, condition * (1 + error));
    assert_at_most(condition / 5, estimate);
}

static void inv_inverts_and_cond_estimates_from_below(void)
{
    static const int64_t shapes[][2] = { { 0, 1 }, { 0, 2 },  { 1, 1 }, { 2, 1 },
                                         { 5, 9 }, { 33, 2 }, { 67, 1 } };

    FOR_EACH (type, float_types)
        FOR_EACH (s, shapes)
            FOR_EACH (format, dense_formats) {
                int64_t n = (*s)[0], batch = (*s)[1];
                gpula_array a = random_batch(*type, *format, n, n, batch);
                gpula_array x = poisoned(*type, dense_formats[random_below(2)], n, n, batch, 0);
                gpula_array cond = filled(GPULA_F64, batch, 1, NAN);

                assert_ok(CALL(GPULA_OP_INV, { a }, { &x }));
                assert_ok(CALL(GPULA_OP_COND, { a }, { &cond }));
                for (int64_t k = 0; k < batch; k++)
                    assert_inverse(member(&a, k), member(&x, k), creal(get(&cond, k, 0)));
            }
}

static void inv_tells_singular_from_badly_scaled(void)
{
    gpula_array a = MATRIX(6, 2, 1, 0, 0, 1, 1, 1, 1, 1, 2e200, 2e100, 3e-100, 1e-200);
    gpula_array x = poisoned(GPULA_F64, GPULA_ROW_MAJOR, 2, 2, 3, 0);
    gpula_array statuses = filled(GPULA_I32, 3, 1, -1);

    a.rows = 2;
    a.batch = 3;
    assert_refused(CALL(GPULA_OP_INV, { a }, { &x, &statuses }), GPULA_SINGULAR, "member 1");
    assert_memory_equal(statuses.values, ((int32_t[]){ GPULA_OK, GPULA_SINGULAR, GPULA_OK }), 12);
    assert_true(get(&x, 0, 0) == 1 && isnan(creal(get(&x, 2, 0))));
    assert_at_most(cabs(get(&x, 5, 1) / -5e199 - 1), 1e-14);
    FOR_EACH (type, float_types) {
        x = resident_output();
        assert_status(CALL(GPULA_OP_INV, { random_of_rank(*type, 40, 40, 38) }, { &x }),
                      GPULA_SINGULAR);
    }
}

/* Wilkinson's matrix with a last column of noise: well conditioned, with pivot growth of 2^n. */
static void inv_does_not_pass_off_growth_or_overflow(void)
{
    gpula_array a = identity(GPULA_F64, 50), x = resident_output(), y = resident_output();

    for (int i = 0; i < 50; i++) {
        for (int j = 0; j < i; j++)
            set(&a, i, j, -1);
        set(&a, i, 49, 0.7 + 0.2 * random_number(GPULA_F64));
    }
    assert_status(CALL(GPULA_OP_INV, { a }, { &x }), GPULA_INACCURATE);
    assert_status(CALL(GPULA_OP_INV, { filled(GPULA_F32, 1, 1, 1e-40) }, { &y }), GPULA_INACCURATE);
}

/* By expansion along the first row. */
static number cofactor_det(gpula_array a) /* NOLINT(misc-no-recursion) */
{
    number sum = a.rows == 0;

    for (int64_t out = 0; out < a.cols; out++) {
        gpula_array minor = filled(GPULA_C128, a.rows - 1, a.cols - 1, 0);

        for (int64_t i = 0; i < minor.rows; i++)
            for (int64_t j = 0; j < minor.cols; j++)
                set(&minor, i, j, get(&a, i + 1, j + (j >= out)));
        sum += (out % 2 ? -1 : 1) * get(&a, 0, out) * cofactor_det(minor);
    }
    return sum;
}

static void det_matches_cofactors(void)
{
    FOR_EACH (type, float_types)
        FOR_EACH (format, dense_formats)
            for (int64_t n = 0; n < 6; n++) {
                int64_t batch = 1 + random_below(3);
                gpula_array a = random_batch(*type, *format, n, n, batch);
                gpula_array det = filled(*type, batch, 1, NAN), sign = filled(*type, batch, 1, NAN);
                gpula_array logs =
                    filled(epsilon_of(*type) > 1e-10 ? GPULA_F32 : GPULA_F64, batch, 1, NAN);

                assert_ok(CALL(GPULA_OP_DET, { a }, { &det, &sign, &logs }));
                for (int64_t k = 0; k < batch; k++) {
                    number truth = cofactor_det(member(&a, k));
                    double error = 50 * epsilon_of(*type) * (1 + cabs(truth));

                    assert_at_most(cabs(get(&det, k, 0) - truth), error);
                    assert_at_most(cabs(get(&sign, k, 0) * cexp(get(&logs, k, 0)) - truth), error);
                }
            }
}

static void det_overflows_only_in_its_value(void)
{
    gpula_array a = identity(GPULA_F64, 101), det = VECTOR(NAN), sign = VECTOR(NAN);
    gpula_array logarithm = VECTOR(NAN);

    for (int i = 0; i < 101; i++)
        set(&a, i, i, -1e300);
    assert_ok(CALL(GPULA_OP_DET, { a }, { &det, &sign, &logarithm }));
    assert_true(creal(get(&det, 0, 0)) == -INFINITY && get(&sign, 0, 0) == -1);
    assert_at_most(cabs(get(&logarithm, 0, 0) - 101 * log(1e300)), 1e-10);
    for (int i = 51; i < 101; i++)
        set(&a, i, i, 1e-300);
    assert_ok(CALL(GPULA_OP_DET, { a }, { &det }));
    assert_at_most(cabs(get(&det, 0, 0) / -1e300 - 1), 1e-13);
}

static void det_and_cond_of_a_singular_matrix_are_no_failure(void)
{
    gpula_array a = MATRIX(2, 2, 1, 2, 2, 4), out = VECTOR(NAN), sign = VECTOR(NAN);
    gpula_array logarithm = VECTOR(NAN);

    assert_ok(CALL(GPULA_OP_DET, { a }, { &out, &sign, &logarithm }));
    assert_true(get(&out, 0, 0) == 0 && get(&sign, 0, 0) == 0);
    assert_true(creal(get(&logarithm, 0, 0)) == -INFINITY);
    assert_ok(CALL(GPULA_OP_COND, { a }, { &out }));
    assert_true(creal(get(&out, 0, 0)) == INFINITY);
}

static void inv_det_and_cond_take_a_solver_of_any_method(void)
{
    struct {
        gpula_array a;
        double det;
    } cases[] = { { MATRIX(2, 2, 1, 2, 3, 4), -2 },
                  { MATRIX(2, 2, 400, 2, 2, 3), 1196 },
                  { MATRIX(2, 2, 1, 2, 2, 1), -3 },
                  { MATRIX(2, 2, 5, 7, 0, -3), -15 } };
    gpula_array x = filled(GPULA_F64, 2, 2, NAN), out = VECTOR(NAN), solver;

    FOR_EACH (c, cases) {
        solver = resident_output();
        assert_ok(CALL(GPULA_OP_SOLVER, { c->a }, { &solver }));
        assert_ok(CALL(GPULA_OP_DET, { solver }, { &out }));
        assert_at_most(cabs(get(&out, 0, 0) / c->det - 1), 1e-15);
        assert_ok(CALL(GPULA_OP_INV, { solver }, { &x }));
        assert_ok(CALL(GPULA_OP_COND, { solver }, { &out }));
        assert_inverse(c->a, x, creal(get(&out, 0, 0)));
    }
    solver = resident_output();
    CALL(GPULA_OP_SOLVER, { cases[2].a }, { &solver }, { .method = GPULA_METHOD_CHOLESKY });
    assert_status(CALL(GPULA_OP_DET, { solver }, { &out }), GPULA_NOT_POSITIVE_DEFINITE);
}

/* ---- lstsq ---- */

/* The residual is orthogonal to the range of A, and x lies in that of its adjoint. The second is
 * shown by a z with A^H z = x, wherever it came from. */
static void assert_least_squares(gpula_array a, gpula_array x, gpula_array b)
{
    gpula_array adjoint = op_of(&a, GPULA_ADJOINT), ax = product(&a, &x);
    gpula_array r = combination(1, &b, -1, &ax), gradient = product(&adjoint, &r);
    gpula_array z = filled(a.type, a.rows, b.cols, NAN), back;
    double size = frobenius(&a), epsilon = 30 * epsilon_of(a.type);

    assert_at_most(frobenius(&gradient), epsilon * size * (size * frobenius(&x) + frobenius(&b)));
    assert_ok(CALL(GPULA_OP_LSTSQ, { adjoint, x }, { &z }));
    back = product(&adjoint, &z);
    assert_at_most(distance(&back, &x), epsilon * size * frobenius(&z));
}

static void lstsq_gives_the_shortest_best_fit_at_any_shape_and_rank(void)
{
    /* Rows, columns, rank and right-hand sides. */
    static const int64_t shapes[][4] = { { 0, 0, 0, 1 },    { 0, 3, 0, 2 },    { 3, 0, 0, 2 },
                                         { 1, 1, 1, 1 },    { 5, 3, 3, 0 },    { 9, 2, 2, 5 },
                                         { 7, 7, 7, 7 },    { 4, 9, 4, 2 },    { 6, 4, 0, 1 },
                                         { 9, 5, 2, 1 },    { 5, 9, 3, 6 },    { 71, 37, 37, 3 },
                                         { 71, 37, 20, 2 }, { 37, 71, 37, 1 }, { 40, 45, 9, 1 } };

    FOR_EACH (type, float_types)
        FOR_EACH (s, shapes) {
            gpula_transpose op = (gpula_transpose)random_below(3);
            bool full = (*s)[2] == MIN((*s)[0], (*s)[1]);
            gpula_array a =
                full ? random_dense(*type, dense_formats[random_below(2)], (*s)[0], (*s)[1])
                     : random_of_rank(*type, (*s)[0], (*s)[1], (*s)[2]);
            gpula_array b = random_dense(*type, dense_formats[random_below(2)], a.rows, (*s)[3]);
            gpula_array x = poisoned(*type, dense_formats[random_below(2)], a.cols, b.cols, 1, 1);
            gpula_report report =
                CALL(GPULA_OP_LSTSQ, { op_of(&a, op), b }, { &x }, { .transpose_a = op });

            assert_ok(report);
            assert_int_equal(report.rank, (*s)[2]);
            assert_int_equal(report.method, full ? GPULA_METHOD_QR : GPULA_METHOD_SVD);
            assert_at_most(fabs(report.residual - residual(&a, &x, &b)), 1e-12);
            assert_least_squares(a, x, b);
        }
}

static void lstsq_takes_batches_on_either_side(void)
{
    static const int64_t batches[][2] = { { 3, 3 }, { 3, 1 }, { 1, 3 } }, widths[] = { 1, 4, 9 };

    FOR_EACH (members, batches)
        FOR_EACH (n, widths) {
            gpula_array a = random_batch(GPULA_C128, GPULA_ROW_MAJOR, 6, *n, (*members)[0]);
            gpula_array b = random_batch(GPULA_C128, GPULA_COL_MAJOR, 6, 2, (*members)[1]);
            gpula_array x = poisoned(GPULA_C128, GPULA_ROW_MAJOR, *n, 2, 3, 0);
            gpula_array ranks = filled(GPULA_I32, 3, 1, -1);

            for (int64_t j = 0; a.batch > 1 && j < 6 * *n; j++)
                set(&a, 6 + j % 6, j / 6, 1e100);
            assert_ok(CALL(GPULA_OP_LSTSQ, { a, b }, { &x, NULL, NULL, &ranks }));
            for (int64_t k = 0; k < 3; k++) {
                assert_true(get(&ranks, k, 0) == (a.batch > 1 && k == 1 ? 1 : MIN(*n, 6)));
                assert_least_squares(member(&a, k), member(&x, k), member(&b, k));
            }
        }
}

static void lstsq_obeys_rcond_at_any_scale(void)
{
    gpula_array a = MATRIX(3, 2, 1e200, 0, 0, 1e194, 0, 0), x = filled(GPULA_F64, 2, 2, NAN);
    gpula_array b = MATRIX(3, 2, 1e300, 1e-50, 1e300, 1e-50, 0, 0);
    gpula_report report = CALL(GPULA_OP_LSTSQ, { a, b }, { &x });

    assert_true(report.status == GPULA_OK && report.rank == 2);
    assert_at_most(cabs(get(&x, 1, 0) / 1e106 - 1) + cabs(get(&x, 1, 1) / 1e-244 - 1), 1e-14);
    report = CALL(GPULA_OP_LSTSQ, { a, b }, { &x }, { .rcond = 1e-5 });
    assert_true(report.status == GPULA_OK && report.rank == 1 && get(&x, 1, 0) == 0);
    assert_at_most(fabs(report.residual - sqrt(0.5)), 1e-14);
    assert_status(CALL(GPULA_OP_LSTSQ,
                       { MATRIX(2, 2, 1e-200, 0, 0, 1e-200), filled(GPULA_F64, 2, 2, 1e200) },
                       { &x }),
                  GPULA_INACCURATE);
    set(&b, 2, 1, NAN);
    assert_refused(CALL(GPULA_OP_LSTSQ, { a, b }, { &x }), GPULA_EINVAL,
                   "b has a NaN or Inf at row 2, column 1");
}

const struct test inverse_tests[] = {
    TEST(inv_inverts_and_cond_estimates_from_below),
    TEST(inv_tells_singular_from_badly_scaled),
    TEST(inv_does_not_pass_off_growth_or_overflow),
    TEST(det_matches_cofactors),
    TEST(det_overflows_only_in_its_value),
    TEST(det_and_cond_of_a_singular_matrix_are_no_failure),
    TEST(inv_det_and_cond_take_a_solver_of_any_method),
    TEST(lstsq_gives_the_shortest_best_fit_at_any_shape_and_rank),
    TEST(lstsq_takes_batches_on_either_side),
    TEST(lstsq_obeys_rcond_at_any_scale),
    { 0 },
};
