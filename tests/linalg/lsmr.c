/* Sparse least squares. */
#include "tests/linalg/oracle.h"

#define LSMR(...) ((gpula_options){ .method = GPULA_METHOD_LSMR, __VA_ARGS__ })

/* Each column is `growth` times as large as the one before. */
static gpula_array scattered(gpula_type type, int64_t rows, int64_t cols, double growth)
{
    gpula_array a = triplets(type, rows, cols, 6 * MAX(rows, cols));

    for (int64_t e = 0; rows && cols && e < 5 * MAX(rows, cols); e++) {
        int64_t j = e % cols;

        append(&a, random_below(rows), j, pow(growth, (double)j) * random_number(type));
    }
    return a;
}

static void lsmr_agrees_with_the_svd_in_every_shape(void)
{
    static const int64_t shapes[][2] = { { 0, 3 },   { 3, 0 },   { 1, 1 },
                                         { 60, 20 }, { 20, 60 }, { 700, 2 } };

    FOR_EACH (type, float_types)
        FOR_EACH (shape, shapes) {
            gpula_transpose op = (gpula_transpose)random_below(3);
            int64_t m = (*shape)[0], n = (*shape)[1];
            gpula_array a = scattered(*type, op ? n : m, op ? m : n, 1);
            gpula_array b = random_dense(*type, dense_formats[random_below(2)], m, 2);
            gpula_array x = filled(*type, n, 2, NAN), expected = filled(*type, n, 2, NAN);

            assert_ok(CALL(GPULA_OP_LSTSQ, { a, b }, { &expected },
                           { .transpose_a = op, .method = GPULA_METHOD_SVD }));
            assert_ok(CALL(GPULA_OP_LSTSQ, { a, b }, { &x }, LSMR(.transpose_a = op)));
            assert_at_most(distance(&x, &expected), 2000 * epsilon_of(*type));
        }
}

static void of_many_solutions_the_shortest_is_found(void)
{
    gpula_array a = MATRIX(3, 3, 1, 2, 0, 1, 2, 0, 1, 2, 0), x = filled(GPULA_F64, 3, 1, NAN);
    gpula_array expected = VECTOR(0.4, 0.8, 0), zero = VECTOR(0, 0, 0),
                forms[] = { a, sparse_of(&a) };

    FOR_EACH (form, forms) {
        assert_ok(CALL(GPULA_OP_LSTSQ, { *form, VECTOR(1, 2, 3) }, { &x }, LSMR()));
        assert_at_most(distance(&x, &expected), 1e-14);
        assert_ok(CALL(GPULA_OP_LSTSQ, { *form, VECTOR(1, 0, -1) }, { &x }, LSMR()));
        assert_at_most(distance(&x, &zero), 0);
    }
}

/* Rows with one entry each, as regularisation adds, prove that there is only one solution. */
static void columns_are_scaled_where_that_changes_nothing(void)
{
    gpula_array a = scattered(GPULA_F64, 150, 50, 1.2),
                b = random_dense(GPULA_F64, GPULA_COL_MAJOR, 200, 1);
    gpula_array x = filled(GPULA_F64, 50, 1, NAN), expected = filled(GPULA_F64, 50, 1, NAN);
    gpula_report report;

    a.rows = 200;
    for (int j = 0; j < 50; j++)
        append(&a, 150 + j, j, 0.1);
    report = CALL(GPULA_OP_LSTSQ, { a, b }, { &x }, LSMR());
    assert_ok(report);
    assert_int_equal(report.precond, GPULA_PRECOND_JACOBI);
    assert_at_most((double)report.iterations, 80);
    assert_ok(CALL(GPULA_OP_LSTSQ, { a, b }, { &expected }, { .method = GPULA_METHOD_SVD }));
    assert_at_most(distance(&x, &expected), 1e-10);
}

/* Differences between unknowns: the constants are a null space, and b is far from the range. */
static void a_large_sparse_matrix_is_not_made_dense(void)
{
    enum { N = 20000 };
    gpula_array a = triplets(GPULA_F64, 3 * (int64_t)N, N, 6 * (int64_t)N),
                x = filled(GPULA_F64, N, 1, NAN);
    gpula_array b = random_dense(GPULA_F64, GPULA_COL_MAJOR, a.rows, 1);
    number sum = 0, *slope = test_alloc(N, sizeof *slope);
    int64_t *ends = test_alloc((size_t)a.rows, sizeof *ends);
    gpula_report report;

    for (int64_t i = 0; i < a.rows; i++) {
        append(&a, i, i % N, 1);
        append(&a, i, ends[i] = random_below(N), -1);
    }
    report = CALL(GPULA_OP_LSTSQ, { a, b }, { &x });
    assert_ok(report);
    assert_int_equal(report.method, GPULA_METHOD_LSMR);
    for (int64_t i = 0; i < a.rows; i++) {
        number r = get(&b, i, 0) - get(&x, i % N, 0) + get(&x, ends[i], 0);

        slope[i % N] += r;
        slope[ends[i]] -= r;
    }
    for (int64_t j = 0; j < N; j++) {
        assert_at_most(cabs(slope[j]), 1e-10);
        sum += get(&x, j, 0);
    }
    assert_at_most(cabs(sum), 1e-10);
}

static void a_tolerance_or_a_limit_stops_it_sooner(void)
{
    gpula_array a = scattered(GPULA_F64, 300, 100, 1),
                b = random_dense(GPULA_F64, GPULA_COL_MAJOR, 300, 1);
    gpula_array x = resident_output();
    gpula_report fine = CALL(GPULA_OP_LSTSQ, { a, b }, { &x }, LSMR());
    gpula_report rough = CALL(GPULA_OP_LSTSQ, { a, b }, { &x }, LSMR(.rtol = 1e-4));

    assert_ok(rough);
    assert_in_range(rough.iterations, 3, fine.iterations / 2);
    assert_status(CALL(GPULA_OP_LSTSQ, { a, b }, { &x }, LSMR(.max_iter = 2)),
                  GPULA_MAX_ITERATIONS);
}

/* Beside a residual whose norm overflows, any slope is 0. */
static void lsmr_is_not_ok_with_zero_for_a_huge_b(void)
{
    gpula_array dense = VECTOR(1, 1, 1), b = filled(GPULA_F64, 3, 1, 1.5e308);
    gpula_array x = filled(GPULA_F64, 1, 1, NAN);
    gpula_report report =
        CALL(GPULA_OP_LSTSQ, { sparse_of(&dense), b }, { &x }, { .method = GPULA_METHOD_LSMR });

    assert_true(report.status > 0 || cabs(get(&x, 0, 0) / 1.5e308 - 1) < 1e-7);
}

/* The error goes with the square of the condition number, here about 4000. */
static void single_precision_goes_on_until_it_stalls(void)
{
    gpula_array a = second_difference(GPULA_F32, 100), expected = filled(GPULA_F32, 100, 1, 1);
    gpula_array b = filled(GPULA_F32, 100, 1, 0), x = filled(GPULA_F32, 100, 1, NAN);

    set(&b, 0, 0, 1);
    set(&b, 99, 0, 1);
    assert_ok(CALL(GPULA_OP_LSTSQ, { a, b }, { &x }, { .method = GPULA_METHOD_LSMR }));
    assert_at_most(distance(&x, &expected), 1e-3);
}

const struct test lsmr_tests[] = {
    TEST(single_precision_goes_on_until_it_stalls),
    TEST(lsmr_is_not_ok_with_zero_for_a_huge_b),
    TEST(lsmr_agrees_with_the_svd_in_every_shape),
    TEST(of_many_solutions_the_shortest_is_found),
    TEST(columns_are_scaled_where_that_changes_nothing),
    TEST(a_large_sparse_matrix_is_not_made_dense),
    TEST(a_tolerance_or_a_limit_stops_it_sooner),
    { 0 },
};
