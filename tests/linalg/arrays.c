/* Dense arrays on their way to a device and back. */
#include "tests/linalg/oracle.h"

static void arrays_return_as_they_went_in_either_order(void)
{
    static const int64_t shapes[][3] = { { 0, 0, 1 },   { 0, 5, 1 },    { 1, 1, 1 },
                                         { 1, 300, 1 }, { 1025, 1, 1 }, { 33, 257, 1 },
                                         { 3, 5, 700 }, { 2, 5000, 1 } };

    FOR_EACH (type, float_types)
        FOR_EACH (shape, shapes)
            FOR_EACH (from, dense_formats)
                FOR_EACH (to, dense_formats) {
                    gpula_array a =
                        random_batch(*type, *from, (*shape)[0], (*shape)[1], (*shape)[2]);
                    gpula_array back = poisoned(*type, *to, a.rows, a.cols, a.batch, 1);

                    assert_ok(CALL(GPULA_OP_GET, { put(a) }, { &back }));
                    assert_at_most(distance(&a, &back), 0);
                }
}

static void gaps_in_an_output_are_left_alone(void)
{
    gpula_array back = poisoned(GPULA_F64, GPULA_ROW_MAJOR, 2, 2, 1, 1);

    assert_ok(CALL(GPULA_OP_GET, { put(MATRIX(2, 2, 1, 2, 3, 4)) }, { &back }));
    assert_true(isnan(((double *)back.values)[2]) && isnan(((double *)back.values)[5]));
}

static void pieces_fill_a_reserved_array_that_starts_as_zeros(void)
{
    gpula_array a = resident_output(), piece = filled(GPULA_F64, 4, 1, NAN);
    gpula_array expected = VECTOR(0, 7, 8, 0);

    a.type = GPULA_F64;
    a.format = GPULA_ROW_MAJOR;
    a.rows = 2;
    a.cols = 3;
    assert_ok(CALL(GPULA_OP_RESERVE, .out = { &a }));
    assert_ok(CALL(GPULA_OP_WRITE, { a, VECTOR(7, 8) }, .first = 3));
    assert_ok(CALL(GPULA_OP_READ, { a }, { &piece }, .first = 2));
    assert_at_most(distance(&piece, &expected), 0);

    assert_refused(CALL(GPULA_OP_WRITE, { a, piece }, .first = 3), GPULA_EINVAL, "ends past");
    assert_refused(CALL(GPULA_OP_READ, { a }, { &piece }, .first = UINT64_MAX), GPULA_EINVAL,
                   "ends past");
    assert_refused(CALL(GPULA_OP_READ, { a }, { &piece }, .part = PART_ROW_INDEX), GPULA_EINVAL,
                   "no row_index");
    assert_refused(CALL(GPULA_OP_WRITE, { a, filled(GPULA_F32, 1, 1, 0) }), GPULA_EINVAL, "is f32");
}

static void an_array_past_the_memory_limit_is_refused_with_its_size(void)
{
    gpula_array a = resident_output();

    a.type = GPULA_F64;
    a.format = GPULA_COL_MAJOR;
    a.rows = a.cols = 1 << 20;
    assert_refused(CALL(GPULA_OP_RESERVE, .out = { &a }), GPULA_ELIMIT, "8796093022208 more bytes");
}

static void an_output_must_fit_the_result(void)
{
    gpula_array a = put(MATRIX(1, 2, 1, 2));
    gpula_array tall = filled(GPULA_F64, 2, 1, 0), narrow = filled(GPULA_F32, 1, 2, 0);

    assert_refused(CALL(GPULA_OP_GET, { a }, { &tall }), GPULA_EINVAL, "2 x 1, but must be 1 x 2");
    assert_refused(CALL(GPULA_OP_GET, { a }, { &narrow }), GPULA_EINVAL, "the result is f64");
}

const struct test array_tests[] = {
    TEST(arrays_return_as_they_went_in_either_order),
    TEST(gaps_in_an_output_are_left_alone),
    TEST(pieces_fill_a_reserved_array_that_starts_as_zeros),
    TEST(an_array_past_the_memory_limit_is_refused_with_its_size),
    TEST(an_output_must_fit_the_result),
    { 0 },
};
