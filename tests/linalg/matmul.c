#include "linalg/dense/product.h"
#include "tests/linalg/oracle.h"

static const gpula_transpose transposes[] = { GPULA_AS_IS, GPULA_TRANSPOSE, GPULA_ADJOINT };

static gpula_format random_format(void)
{
    return dense_formats[random_below(2)];
}

/* op(result) is rows x cols. */
static gpula_array random_operand(gpula_type type, gpula_transpose op, int64_t rows, int64_t cols,
                                  int64_t batch)
{
    return random_batch(type, random_format(), op ? cols : rows, op ? rows : cols, batch);
}

/* Multiplies a dense or COO matrix by random ones with `cols` columns, in random orders. */
static void check_product(gpula_array a, gpula_transpose op_a, gpula_transpose op_b, int64_t cols,
                          int64_t batch)
{
    gpula_type type = a.type;
    int64_t rows = op_a ? a.cols : a.rows, inner = op_a ? a.rows : a.cols;
    gpula_array b = random_operand(type, op_b, inner, cols, batch);
    gpula_array c = random_batch(type, random_format(), rows, cols, batch);
    gpula_array out = poisoned(type, random_format(), rows, cols, batch, 1);
    gpula_array alpha = random_dense(type, GPULA_COL_MAJOR, 1, 1),
                beta = random_dense(type, GPULA_COL_MAJOR, 1, 1);

    assert_ok(CALL(GPULA_OP_MATMUL, { a, b, c, alpha, put(beta) }, { &out },
                   { .transpose_a = op_a, .transpose_b = op_b }));
    for (int64_t k = 0; k < batch; k++) {
        gpula_array a_k = a.format == GPULA_COO ? a : member(&a, k), b_k = member(&b, k),
                    c_k = member(&c, k);
        gpula_array left = op_of(&a_k, op_a), right = op_of(&b_k, op_b),
                    ab = product(&left, &right);
        gpula_array expected = combination(get(&alpha, 0, 0), &ab, get(&beta, 0, 0), &c_k),
                    got = member(&out, k);

        assert_at_most(distance(&got, &expected),
                       8 * epsilon_of(type) * (sqrt((double)inner) + 1) * (largest(&ab) + 1));
    }
}

static void dense_products_match_the_oracle(void)
{
    static const int64_t shapes[][3] = { { 0, 3, 2 },   { 3, 0, 2 },  { 3, 2, 0 },
                                         { 1, 1, 1 },   { 1, 65, 7 }, { 67, 33, 1 },
                                         { 1, 129, 1 }, { 9, 1, 8 },  { 35, 17, 41 } };

    FOR_EACH (type, float_types)
        FOR_EACH (s, shapes)
            FOR_EACH (op_a, transposes)
                FOR_EACH (op_b, transposes)
                    check_product(random_operand(*type, *op_a, (*s)[0], (*s)[1], 1), *op_a, *op_b,
                                  (*s)[2], 1);
}

static void batches_multiply_member_by_member(void)
{
    FOR_EACH (type, float_types)
        FOR_EACH (op, transposes) {
            check_product(random_operand(*type, *op, 5, 4, 70), *op, *op, 3, 70);
            check_product(random_operand(*type, *op, 5, 4, 1), *op, GPULA_AS_IS, 1, 6);
        }
}

enum pattern { STENCIL, BANDED, SCATTERED, MIXED, ONE_LONG_ROW, EMPTY, PATTERN_COUNT };

/* Between them these reach every form of slice, and the path for uneven rows. */
static gpula_array patterned(gpula_type type, int64_t rows, int64_t cols, enum pattern whole)
{
    static const int64_t offsets[] = { -40, -7, -1, 0, 1, 7, 40 };
    gpula_array a = triplets(type, rows, cols, 9 * rows + cols);

    for (int64_t i = 0; i < rows && whole != EMPTY; i++) {
        enum pattern pattern = whole == MIXED ? (enum pattern)(i / 50 % 3) : whole;

        if (pattern > BANDED) {
            for (int64_t n = random_below(10); n > 0; n--)
                append(&a, i, random_below(cols), random_number(type));
            continue;
        }
        FOR_EACH (offset, offsets)
            if (i + *offset >= 0 && i + *offset < cols && (i % 11 || *offset != 1))
                append(&a, i, i + *offset,
                       pattern == BANDED ? random_number(type) : 0.25 + (double)*offset / 64);
    }
    for (int64_t j = 0; j < cols && whole == ONE_LONG_ROW; j++)
        append(&a, rows / 2, j, random_number(type));
    return a;
}

static void sparse_products_match_the_oracle(void)
{
    static const int64_t shapes[][3] = {
        { 1, 1, 1 }, { 33, 70, 3 }, { 1025, 900, 1 }, { 300, 310, 9 }
    };

    FOR_EACH (type, float_types)
        FOR_EACH (s, shapes)
            for (enum pattern pattern = 0; pattern < PATTERN_COUNT; pattern++)
                check_product(patterned(*type, (*s)[0], (*s)[1], pattern),
                              transposes[random_below(3)], transposes[random_below(3)], (*s)[2], 1);
    check_product(patterned(GPULA_F64, 300001, 300001, MIXED), GPULA_AS_IS, GPULA_AS_IS, 1, 1);
    check_product(patterned(GPULA_F64, 40, 30, MIXED), GPULA_AS_IS, GPULA_AS_IS, 2, 3);
    check_product(patterned(GPULA_F64, 40, 30, MIXED), GPULA_AS_IS, GPULA_AS_IS, 7, 3);
}

static void with_beta_zero_old_output_is_not_read(void)
{
    gpula_array dense = MATRIX(2, 2, 1, 2, 3, 4), forms[] = { dense, sparse_of(&dense) };
    gpula_array expected = VECTOR(3, 7);

    FOR_EACH (a, forms) {
        gpula_array c = filled(GPULA_F64, 2, 1, NAN);

        assert_ok(CALL(GPULA_OP_MATMUL, { *a, VECTOR(1, 1), c, VECTOR(1), VECTOR(0) }, { &c }));
        assert_at_most(distance(&c, &expected), 0);
    }
}

static void infinities_reach_only_the_rows_that_use_them(void)
{
    gpula_array a = second_difference(GPULA_F64, 40), b = filled(GPULA_F64, 40, 1, 1), out = b;

    b = filled(GPULA_F64, 40, 1, 1);
    set(&b, 0, 0, INFINITY);
    assert_ok(CALL(GPULA_OP_MATMUL, { a, b }, { &out }));
    for (int i = 0; i < 40; i++)
        assert_int_equal(isfinite(creal(get(&out, i, 0))) != 0, i > 1);
}

static void precision_is_not_lowered_unasked(void)
{
    gpula_array a = filled(GPULA_F32, 256, 256, 1 + 0x1p-12),
                identity = filled(GPULA_F32, 256, 256, 0);
    gpula_array out = filled(GPULA_F32, 256, 256, NAN);

    for (int i = 0; i < 256; i++)
        set(&identity, i, i, 1);
    assert_ok(CALL(GPULA_OP_MATMUL, { a, identity }, { &out }));
    assert_at_most(distance(&out, &a), 0);
}

static void products_repeat_bit_for_bit(void)
{
    static const double cycle[] = { 1e8, 1, -1e8 };
    gpula_array row = filled(GPULA_F32, 1, 100000, 0), ones = put(filled(GPULA_F32, 100000, 1, 1));
    gpula_array first = filled(GPULA_F32, 1, 1, NAN), again = filled(GPULA_F32, 1, 1, NAN);

    for (int j = 0; j < row.cols; j++)
        set(&row, 0, j, cycle[j % 3]);
    for (int sparse = 0; sparse < 2; sparse++) {
        gpula_array a = put(sparse ? sparse_of(&row) : row);

        for (int run = 0; run < 50; run++) {
            assert_ok(CALL(GPULA_OP_MATMUL, { a, ones }, { run ? &again : &first }));
            if (run)
                assert_memory_equal(first.values, again.values, sizeof(float));
        }
    }
}

static void mixed_types_meet_in_the_wider(void)
{
    gpula_array single = random_dense(GPULA_F32, GPULA_ROW_MAJOR, 5, 4),
                forms[] = { single, sparse_of(&single) };
    gpula_array b = random_dense(GPULA_C128, GPULA_COL_MAJOR, 4, 2),
                expected = product(&single, &b);

    FOR_EACH (a, forms) {
        gpula_array out = filled(GPULA_C128, 5, 2, NAN);

        assert_ok(CALL(GPULA_OP_MATMUL, { *a, b }, { &out }));
        assert_at_most(distance(&out, &expected), 1e-14);
    }
}

static void an_output_may_be_an_input(void)
{
    gpula_array a = random_dense(GPULA_F64, GPULA_ROW_MAJOR, 70, 70), expected = product(&a, &a);

    assert_ok(CALL(GPULA_OP_MATMUL, { a, a }, { &a }));
    assert_at_most(distance(&a, &expected), 1e-13);
}

static void products_stream_through_less_memory_than_they_fill(void)
{
    static const int64_t shapes[][3] = {
        { 520, 300, 1030 }, { 257, 2100, 513 }, { 2500, 600, 1 }, { 1, 700, 1800 }
    };
    size_t limit = queue->device->memory_limit;

    FOR_EACH (s, shapes)
        FOR_EACH (format, dense_formats) {
            gpula_array a = random_dense(GPULA_F64, random_format(), (*s)[0], (*s)[1]);
            gpula_array b = random_dense(GPULA_F64, random_format(), (*s)[1], (*s)[2]);
            gpula_array c = random_dense(GPULA_F64, *format, a.rows, b.cols);
            gpula_array probe = random_dense(GPULA_F64, GPULA_COL_MAJOR, b.cols, 1),
                        b_probe = product(&b, &probe);
            gpula_array ab_probe = product(&a, &b_probe), c_probe = product(&c, &probe);
            gpula_array expected = combination(2, &ab_probe, 3, &c_probe);
            struct la_product p = { { 2 },
                                    { 3 },
                                    view_of_array(&a),
                                    view_of_array(&b),
                                    view_of_array(&c),
                                    view_of_array(&c) };

            queue->device->memory_limit = 7 * MIB;
            la_multiply_streamed(queue, &p);
            la_wait(queue);
            queue->device->memory_limit = limit;
            assert_int_equal(la_status(queue), 0);
            assert_at_most(residual(&c, &probe, &expected), 1e-12);
        }
}

static void mismatched_shapes_are_named(void)
{
    gpula_array a = filled(GPULA_F64, 2, 3, 1), b = filled(GPULA_F64, 3, 1, 1),
                out = resident_output();

    assert_refused(CALL(GPULA_OP_MATMUL, { a, a }, { &out }), GPULA_EINVAL, "2 x 3 by 2 x 3");
    assert_refused(CALL(GPULA_OP_MATMUL, { a, b, b }, { &out }), GPULA_EINVAL,
                   "c is 3 x 1, but must be 2 x 1");
    assert_refused(CALL(GPULA_OP_MATMUL, { a, b, [3] = b }, { &out }), GPULA_EINVAL,
                   "alpha must be one number");
    assert_refused(CALL(GPULA_OP_MATMUL, { a, put(sparse_of(&b)) }, { &out }), GPULA_EINVAL,
                   "b must be dense");
}

const struct test matmul_tests[] = {
    TEST(dense_products_match_the_oracle),
    TEST(batches_multiply_member_by_member),
    TEST(sparse_products_match_the_oracle),
    TEST(with_beta_zero_old_output_is_not_read),
    TEST(infinities_reach_only_the_rows_that_use_them),
    TEST(precision_is_not_lowered_unasked),
    TEST(products_repeat_bit_for_bit),
    TEST(mixed_types_meet_in_the_wider),
    TEST(an_output_may_be_an_input),
    TEST(products_stream_through_less_memory_than_they_fill),
    TEST(mismatched_shapes_are_named),
    { 0 },
};
