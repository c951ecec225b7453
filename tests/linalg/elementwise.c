/* add, scale, transpose, adjoint and remap. */
#include "tests/linalg/oracle.h"

#include <float.h>

static const int64_t shapes[][3] = { { 0, 3, 1 },   { 1, 1, 1 },  { 1, 70, 1 }, { 1025, 1, 1 },
                                     { 33, 67, 1 }, { 3, 5, 70 }, { 4, 0, 2 } };

static void check_add(gpula_array a, gpula_array b, gpula_format format)
{
    number alpha = random_number(a.type), beta = random_number(GPULA_F32);
    gpula_array out = poisoned(a.type, format, a.rows, a.cols, MAX(a.batch, b.batch), 1);

    assert_ok(CALL(GPULA_OP_ADD, { a, b, filled(a.type, 1, 1, alpha), VECTOR(beta) }, { &out }));
    for (int64_t k = 0; k < out.batch; k++) {
        gpula_array a_k = member(&a, k), b_k = member(&b, k), out_k = member(&out, k);
        gpula_array expected = combination(alpha, &a_k, beta, &b_k);

        assert_at_most(distance(&out_k, &expected), 8 * epsilon_of(a.type) * frobenius(&expected));
    }
}

static void check_scale_and_transposes(gpula_array a, gpula_format format)
{
    number alpha = random_number(a.type);
    gpula_array scaled = poisoned(a.type, format, a.rows, a.cols, a.batch, 1);
    gpula_array turned = poisoned(a.type, format, a.cols, a.rows, a.batch, 1);
    gpula_array adjoint = poisoned(a.type, format, a.cols, a.rows, a.batch, 0);

    assert_ok(CALL(GPULA_OP_SCALE, { a, filled(a.type, 1, 1, alpha) }, { &scaled }));
    assert_ok(CALL(GPULA_OP_TRANSPOSE, { a }, { &turned }));
    assert_ok(CALL(GPULA_OP_ADJOINT, { a }, { &adjoint }));
    for (int64_t i = 0; i < a.rows * a.batch; i++) {
        for (int64_t j = 0; j < a.cols; j++) {
            int64_t row = i / a.rows * a.cols + j;
            number x = get(&a, i, j);

            assert_at_most(cabs(get(&scaled, i, j) - alpha * x), 8 * epsilon_of(a.type));
            assert_true(get(&turned, row, i % a.rows) == x);
            assert_true(get(&adjoint, row, i % a.rows) == conj(x));
        }
    }
}

static void elementwise_results_match_naive_loops_in_every_layout(void)
{
    FOR_EACH (type, float_types)
        FOR_EACH (s, shapes)
            FOR_EACH (from, dense_formats)
                FOR_EACH (to, dense_formats) {
                    gpula_array a = random_batch(*type, *from, (*s)[0], (*s)[1], (*s)[2]);

                    check_add(a, random_batch(*type, *from, a.rows, a.cols, a.batch), *to);
                    check_add(random_dense(*type, *to, a.rows, a.cols), a, *to);
                    check_scale_and_transposes(a, *to);
                }
}

static void assert_gives(struct test_call call, gpula_array expected)
{
    gpula_array out = poisoned(expected.type, GPULA_ROW_MAJOR, expected.rows, expected.cols, 1, 0);

    call.out[0] = &out;
    assert_ok(run_call(call));
    for (int64_t i = 0; i < out.rows; i++)
        for (int64_t j = 0; j < out.cols; j++)
            assert_true(get(&out, i, j) == get(&expected, i, j));
}
#define GIVES(expected, ...) assert_gives((struct test_call){ .op = __VA_ARGS__ }, expected)

static void elementwise_factors_default_to_one_and_may_make_the_result_complex(void)
{
    gpula_array infinite = filled(GPULA_C128, 1, 1, INFINITY);

    GIVES(VECTOR(4, 6), GPULA_OP_ADD, { VECTOR(1, 2), VECTOR(3, 4) });
    GIVES(filled(GPULA_C64, 2, 1, 3 * I), GPULA_OP_SCALE,
          { filled(GPULA_F32, 2, 1, 3), filled(GPULA_C128, 1, 1, I) });
    GIVES(infinite, GPULA_OP_SCALE, { infinite, VECTOR(2) });
    assert_refused(CALL(GPULA_OP_ADD, { VECTOR(1, 2), VECTOR(1) }), GPULA_EINVAL, "b is 1 x 1");
}

static void elementwise_operations_keep_a_sparse_matrix_sparse(void)
{
    gpula_array a = triplets(GPULA_F64, 2, 3, 3), result = resident_output(), roomy;

    append(&a, 0, 2, 1);
    append(&a, 1, 0, 2);
    append(&a, 0, 2, 4);
    GIVES(MATRIX(2, 3, 0, 0, -10, -4, 0, 0), GPULA_OP_SCALE, { a, VECTOR(-2) });
    assert_ok(CALL(GPULA_OP_TRANSPOSE, { a }, { &result }));
    assert_true(result.format == GPULA_CSR && result.entries == 2);
    GIVES(MATRIX(3, 2, 0, 2, 0, 0, 5, 0), GPULA_OP_GET, { result });

    roomy = reformed(&a, GPULA_CSR, GPULA_I32, 0);
    assert_refused(CALL(GPULA_OP_SCALE, { a, VECTOR(2) }, { &roomy }), GPULA_EINVAL,
                   "3 entries, but the result has 2");
}

static void elementwise_remap_hits_both_ends_of_any_range(void)
{
    gpula_array zero = VECTOR(0), one = VECTOR(1), none = { 0 }, out = VECTOR(0, 0);

    GIVES(VECTOR(10, 15, 30), GPULA_OP_REMAP, { VECTOR(1, 2, 5), VECTOR(10), VECTOR(30) });
    GIVES(VECTOR(0.7, 0.1), GPULA_OP_REMAP, { VECTOR(0.3, 49), VECTOR(0.7), VECTOR(0.1) });
    GIVES(VECTOR(-0.25, 2), GPULA_OP_REMAP, { VECTOR(-1, 8), zero, one, zero, VECTOR(4) });
    GIVES(VECTOR(0, 0.5), GPULA_OP_REMAP, { VECTOR(2, 3), zero, one, none, VECTOR(4) });
    GIVES(VECTOR(0, 0.5, 1), GPULA_OP_REMAP, { VECTOR(-DBL_MAX, 0, DBL_MAX), zero, one });
    GIVES(VECTOR(0, 1), GPULA_OP_REMAP, { VECTOR(0, DBL_TRUE_MIN), zero, one });
    GIVES(VECTOR(1, 1), GPULA_OP_REMAP, { VECTOR(7, 7), one, VECTOR(2) });
    GIVES(filled(GPULA_F32, 0, 2, 0), GPULA_OP_REMAP, { filled(GPULA_F32, 0, 2, 0), zero, one });

    assert_ok(CALL(GPULA_OP_REMAP, { VECTOR(1, NAN), zero, one }, { &out }));
    assert_true(isnan(creal(get(&out, 0, 0))));
    assert_refused(CALL(GPULA_OP_REMAP, { one, zero, one, one, one }), GPULA_EINVAL, "must differ");
    assert_refused(CALL(GPULA_OP_REMAP, { filled(GPULA_C64, 1, 1, 0), zero, one }), GPULA_EINVAL,
                   "real array");
}

static void elementwise_remap_finds_the_range_of_each_member(void)
{
    FOR_EACH (format, dense_formats) {
        gpula_array a = random_batch(GPULA_F32, GPULA_ROW_MAJOR, 2, 2, 5);
        gpula_array out = poisoned(GPULA_F32, *format, 2, 2, 5, 0);

        for (int64_t i = 0; i < 20; i++)
            set(&a, i / 2, i % 2, (double)(i * (1 + (i >> 2))));
        assert_ok(CALL(GPULA_OP_REMAP, { a, VECTOR(0), VECTOR(3) }, { &out }));
        for (int64_t i = 0; i < 20; i++)
            assert_at_most(cabs(get(&out, i / 2, i % 2) - (double)(i % 4)), 0);
    }
}

const struct test elementwise_tests[] = {
    TEST(elementwise_results_match_naive_loops_in_every_layout),
    TEST(elementwise_factors_default_to_one_and_may_make_the_result_complex),
    TEST(elementwise_operations_keep_a_sparse_matrix_sparse),
    TEST(elementwise_remap_hits_both_ends_of_any_range),
    TEST(elementwise_remap_finds_the_range_of_each_member),
    { 0 },
};
