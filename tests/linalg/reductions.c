/* dot, norm, sum, min, max, iamax and trace. */
#include "tests/linalg/oracle.h"

enum figure { DOT, SUM, TRACE, NORM_2, NORM_1, NORM_MAX, IAMAX, LEAST, GREATEST, FIGURES };

static gpula_array reduced(enum figure figure, gpula_array a, gpula_array b)
{
    static const gpula_op ops[] = { GPULA_OP_DOT,   GPULA_OP_SUM,  GPULA_OP_TRACE,
                                    GPULA_OP_NORM,  GPULA_OP_NORM, GPULA_OP_NORM,
                                    GPULA_OP_IAMAX, GPULA_OP_MIN,  GPULA_OP_MAX };
    gpula_norm_order ord = ops[figure] == GPULA_OP_NORM ? figure - NORM_2 : 0;
    gpula_array result = resident_output(), out;

    assert_ok(CALL(ops[figure], { a, figure == DOT ? b : (gpula_array){ 0 } }, { &result },
                   .options.ord = ord));
    assert_int_equal(result.type == GPULA_I64, figure == IAMAX);
    assert_int_equal(type_is_complex(result.type), figure <= TRACE && type_is_complex(a.type));
    out = poisoned(result.type, GPULA_COL_MAJOR, result.rows, 1, 1, 0);
    assert_ok(CALL(GPULA_OP_GET, { result }, { &out }));
    return out;
}

static number element(const gpula_array *results, int64_t k)
{
    return results->type == GPULA_I64 ? (double)((int64_t *)results->values)[k]
                                      : get(results, k, 0);
}

static double value(enum figure figure, gpula_array a)
{
    gpula_array result = reduced(figure, a, a);

    return creal(element(&result, 0));
}

static void naive_figures(const gpula_array *a, const gpula_array *b, number *f)
{
    double *column_sums = test_alloc((size_t)a->cols, sizeof *column_sums), peak = -1;

    f[NORM_2] = frobenius(a);
    f[LEAST] = INFINITY;
    f[GREATEST] = -INFINITY;
    for (int64_t i = 0; i < a->rows; i++) {
        double row_sum = 0;

        for (int64_t j = 0; j < a->cols; j++) {
            number x = get(a, i, j);

            f[DOT] += conj(x) * get(b, i, j);
            f[SUM] += x;
            f[TRACE] += i == j ? x : 0;
            f[NORM_1] = fmax(creal(f[NORM_1]), column_sums[j] += cabs(x));
            f[NORM_MAX] = fmax(creal(f[NORM_MAX]), row_sum += cabs(x));
            f[LEAST] = fmin(creal(f[LEAST]), creal(x));
            f[GREATEST] = fmax(creal(f[GREATEST]), creal(x));
            f[IAMAX] = cabs(x) > peak ? (double)(i * a->cols + j) : f[IAMAX];
            peak = fmax(peak, cabs(x));
        }
    }
}

static void check_figures(gpula_array a, gpula_array b)
{
    int count = !a.rows || !a.cols ? IAMAX : type_is_complex(a.type) ? LEAST : FIGURES;
    gpula_array results[FIGURES];

    for (int f = 0; f < count; f++)
        results[f] = reduced(f, a, b);
    for (int64_t k = 0; k < a.batch; k++) {
        gpula_array a_k = member(&a, k), b_k = member(&b, k);
        number expected[FIGURES] = { 0 };

        naive_figures(&a_k, &b_k, expected);
        for (int f = 0; f < count; f++)
            assert_at_most(cabs(element(&results[f], k) - expected[f]),
                           epsilon_of(a.type) * cabs(expected[f]) +
                               1e-13 * (double)(a.rows * a.cols));
    }
}

static void reductions_match_naive_loops_in_every_layout(void)
{
    static const int64_t shapes[][3] = { { 0, 3, 1 },     { 3, 0, 2 },    { 1, 1, 1 },
                                         { 1, 129, 1 },   { 33, 67, 1 },  { 3, 5, 70 },
                                         { 33001, 1, 1 }, { 2500, 2, 2 }, { 1, 9, 3 } };

    FOR_EACH (type, float_types)
        FOR_EACH (s, shapes)
            FOR_EACH (format, dense_formats) {
                check_figures(random_batch(*type, *format, (*s)[0], (*s)[1], (*s)[2]),
                              random_batch(*type, GPULA_ROW_MAJOR, (*s)[0], (*s)[1],
                                           *format == GPULA_ROW_MAJOR ? (*s)[2] : 1));
            }
}

static void reductions_in_single_precision_accumulate_in_double(void)
{
    gpula_array a = filled(GPULA_F32, 30000, 1, 1);

    for (int64_t i = 0; i < a.rows; i += 3) {
        set(&a, i, 0, 1e8);
        set(&a, i + 2, 0, -1e8);
    }
    assert_true(value(SUM, a) == 10000);
}

static void reductions_to_a_norm_neither_overflow_nor_underflow(void)
{
    static const double scales[] = { 0x1p-1070, 0x1p-600, 0x1p600, 0x1p1020 };

    FOR_EACH (s, scales)
        assert_true(value(NORM_2, VECTOR(3 * *s, 4 * *s)) == 5 * *s);
    assert_true(value(NORM_2, filled(GPULA_F32, 4, 1, 0x1p120)) == 0x1p121);
    assert_true(value(NORM_2, filled(GPULA_C64, 4, 1, 0x1p-140 * I)) == 0x1p-139);
    assert_true(value(NORM_2, VECTOR(1, -INFINITY)) == INFINITY);
}

static void reductions_pass_a_nan_on_from_any_position(void)
{
    for (int64_t at = 0; at < 70; at += 23) {
        gpula_array a = filled(GPULA_F64, 70, 70, 1);

        set(&a, 5, 5, INFINITY);
        set(&a, at, at, NAN);
        for (int f = 0; f < FIGURES; f++)
            assert_true(f == IAMAX ? value(f, a) == (double)at * 71 : isnan(value(f, a)));
    }
}

static void reductions_choose_the_first_of_ties_and_never_from_nothing(void)
{
    static const gpula_op choices[] = { GPULA_OP_MIN, GPULA_OP_MAX, GPULA_OP_IAMAX };

    assert_true(value(IAMAX, filled(GPULA_F32, 9000, 1, 0)) == 0);
    FOR_EACH (format, dense_formats) {
        gpula_array a = random_dense(GPULA_F64, *format, 3, 4);

        set(&a, 2, 0, 9);
        set(&a, 1, 3, -9);
        assert_true(value(IAMAX, a) == 7);
    }
    FOR_EACH (op, choices)
        assert_refused(CALL(*op, { filled(GPULA_F64, 0, 1, 0) }), GPULA_EINVAL, "no element");
    assert_refused(CALL(GPULA_OP_MIN, { filled(GPULA_C64, 1, 1, 0) }), GPULA_EINVAL, "no order");
    assert_refused(CALL(GPULA_OP_DOT, { VECTOR(1, 2), VECTOR(1) }), GPULA_EINVAL, "b is 1 x 1");
}

static void reductions_take_a_sparse_matrix(void)
{
    gpula_array dense = MATRIX(2, 3, 0, -4, 1, 2, 2, 0), a = sparse_of(&dense);
    static const double expected[] = { [SUM] = 1, 2, 5, 6, 5 };

    for (int f = SUM; f <= NORM_MAX; f++) {
        assert_true(value(f, a) == expected[f]);
        assert_true(value(f, triplets(GPULA_F32, 3, 2, 0)) == 0);
    }
}

const struct test reduction_tests[] = {
    TEST(reductions_match_naive_loops_in_every_layout),
    TEST(reductions_in_single_precision_accumulate_in_double),
    TEST(reductions_to_a_norm_neither_overflow_nor_underflow),
    TEST(reductions_pass_a_nan_on_from_any_position),
    TEST(reductions_choose_the_first_of_ties_and_never_from_nothing),
    TEST(reductions_take_a_sparse_matrix),
    { 0 },
};
