/* The 16- and 8-bit types, and the lower precisions of f32. */
#include "tests/linalg/oracle.h"

static const struct format {
    gpula_type type;
    int mantissa_bits, bias, finite_codes;
    bool has_infinity;
} formats[] = {
    { GPULA_F16, 10, 15, 0x7c00, true },
    { GPULA_BF16, 7, 127, 0x7f80, true },
    { GPULA_F8E4M3, 3, 7, 0x7f, false },
    { GPULA_F8E5M2, 2, 15, 0x7c, true },
};

static double value_of(const struct format *f, int code)
{
    int exponent = code >> f->mantissa_bits, fraction = code % (1 << f->mantissa_bits);

    return ldexp(fraction + (exponent ? 1 << f->mantissa_bits : 0),
                 MAX(exponent, 1) - f->bias - f->mantissa_bits);
}

static int code_at(const gpula_array *a, int64_t i)
{
    return type_size(a->type) == 2 ? ((uint16_t *)a->values)[i] : ((uint8_t *)a->values)[i];
}

static gpula_array cast(gpula_array a, gpula_type type, gpula_format format)
{
    gpula_array out = poisoned(type, format, a.rows, a.cols, a.batch, 0);

    assert_ok(CALL(GPULA_OP_CAST, { a }, { &out }));
    return out;
}

static void casts_round_once_to_the_nearest_even_code(void)
{
    FOR_EACH (f, formats) {
        int n = f->finite_codes, sign = 1 << (8 * type_size(f->type) - 1);
        gpula_array a = poisoned(GPULA_F64, GPULA_ROW_MAJOR, n, 5, 1, 0), codes, back;

        for (int code = 0; code < n; code++) {
            double value = value_of(f, code), tie = (value + value_of(f, code + 1)) / 2;
            const double row[] = { value, -value, nextafter(tie, 0), tie,
                                   nextafter(tie, INFINITY) };

            for (int j = 0; j < 5; j++)
                set(&a, code, j, row[j]);
        }
        codes = cast(a, f->type, GPULA_ROW_MAJOR);
        back = cast(codes, GPULA_F32, GPULA_COL_MAJOR);
        for (int code = 0; code < n; code++) {
            const int expected[] = { code, code | sign, code, code + code % 2, code + 1 };

            for (int j = 0; j < 5; j++)
                assert_int_equal(code_at(&codes, 5 * code + j), expected[j]);
            assert_true(get(&back, code, 0) == value_of(f, code) &&
                        get(&back, code, 1) == -value_of(f, code));
        }
    }
}

static void what_is_not_finite_stays_so(void)
{
    FOR_EACH (f, formats) {
        gpula_array a = cast(cast(VECTOR(NAN, -INFINITY, 1e300), f->type, GPULA_COL_MAJOR),
                             GPULA_F64, GPULA_COL_MAJOR);

        assert_true(isnan(creal(get(&a, 0, 0))));
        for (int i = 1; i < 3; i++)
            assert_true(f->has_infinity ? get(&a, i, 0) == (i == 1 ? -INFINITY : INFINITY)
                                        : isnan(creal(get(&a, i, 0))));
    }
}

static void a_cast_never_drops_an_imaginary_part(void)
{
    gpula_array out = resident_output(), a = filled(GPULA_C128, 1, 1, I);

    assert_refused(CALL(GPULA_OP_CAST, { a }, { &out }, { .result_type = GPULA_F64 }), GPULA_EINVAL,
                   "cannot be cast");
    assert_refused(CALL(GPULA_OP_CAST, { a }, { &out }), GPULA_EINVAL, "needs a result type");
}

/* Every type holds these, and their products' sums are exact in f32. */
static gpula_array small_integers(int64_t rows, int64_t cols)
{
    gpula_array a = poisoned(GPULA_F32, dense_formats[random_below(2)], rows, cols, 1, 0);

    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < cols; j++)
            set(&a, i, j, (double)random_below(9) - 4);
    return a;
}

static void narrow_products_are_summed_in_f32(void)
{
    static const int64_t shapes[][3] = { { 0, 4, 4 },   { 4, 0, 4 },    { 1, 1, 1 },
                                         { 7, 130, 5 }, { 32, 64, 48 }, { 16, 16, 16 } };

    FOR_EACH (f, formats)
        FOR_EACH (g, formats)
            FOR_EACH (s, shapes) {
                gpula_transpose op = (gpula_transpose)random_below(2);
                gpula_array a = small_integers((*s)[0], (*s)[1]), stored = op_of(&a, op),
                            b = small_integers((*s)[1], (*s)[2]);
                gpula_array c = small_integers(a.rows, b.cols), ab = product(&a, &b),
                            expected = combination(2, &ab, 3, &c);
                gpula_array narrow_a = cast(stored, f->type, a.format),
                            narrow_b = cast(b, g->type, b.format);
                gpula_array out = poisoned(GPULA_F32, c.format, c.rows, c.cols, 1, 0);
                gpula_type result = formats[random_below(4)].type;
                gpula_array rounded = poisoned(result, c.format, c.rows, c.cols, 1, 0);
                gpula_array exact =
                    cast(literal(GPULA_F32, ab.cols, ab.rows, ab.values), result, GPULA_ROW_MAJOR);

                assert_ok(CALL(GPULA_OP_MATMUL, { narrow_a, narrow_b, c, VECTOR(2), VECTOR(3) },
                               { &out }, { .transpose_a = op }));
                assert_at_most(distance(&out, &expected), 0);
                assert_ok(CALL(GPULA_OP_MATMUL, { narrow_a, narrow_b }, { &rounded },
                               { .transpose_a = op }));
                rounded = cast(rounded, result, GPULA_COL_MAJOR);
                for (int64_t i = 0; i < c.rows * c.cols; i++) /* 0 may have either sign */
                    if (code_at(&exact, i))
                        assert_int_equal(code_at(&rounded, i), code_at(&exact, i));
            }
}

static void sparse_matrices_can_be_narrow(void)
{
    gpula_array dense = small_integers(40, 30), b = small_integers(30, 2),
                expected = product(&dense, &b);

    FOR_EACH (f, formats) {
        gpula_array a = resident_output(), out = filled(GPULA_F32, 40, 2, NAN), back;

        assert_ok(CALL(GPULA_OP_CAST, { sparse_of(&dense) }, { &a }, { .result_type = f->type }));
        assert_true(a.type == f->type && a.format == GPULA_CSR);
        assert_ok(CALL(GPULA_OP_MATMUL, { a, cast(b, f->type, GPULA_ROW_MAJOR) }, { &out }));
        assert_at_most(distance(&out, &expected), 0);
        back = cast(a, GPULA_F64, GPULA_ROW_MAJOR);
        assert_at_most(distance(&back, &dense), 0);
    }
}

static void sparse_values_are_rounded_once(void)
{
    gpula_array past_a_tie = VECTOR(1 + 0x1p-11 + 0x1p-40), expected = VECTOR(1 + 0x1p-10);
    gpula_array a = resident_output(), updated = resident_output(), back;

    assert_ok(
        CALL(GPULA_OP_CAST, { sparse_of(&past_a_tie) }, { &a }, { .result_type = GPULA_F16 }));
    back = cast(a, GPULA_F64, GPULA_ROW_MAJOR);
    assert_at_most(distance(&back, &expected), 0);
    assert_ok(CALL(GPULA_OP_UPDATE, { a, past_a_tie }, { &updated }));
    back = cast(updated, GPULA_F64, GPULA_ROW_MAJOR);
    assert_at_most(distance(&back, &expected), 0);
}

static void each_precision_is_as_accurate_as_the_reply_says(void)
{
    static const double bounds[] = { 2e-6, 4e-6, 2e-3 };
    static const gpula_type types[] = { GPULA_F32, GPULA_C64 };

    FOR_EACH (type, types) {
        gpula_array a = random_dense(*type, GPULA_ROW_MAJOR, 260, 1100),
                    b = random_dense(*type, GPULA_ROW_MAJOR, 1100, 300);
        gpula_array probe = random_dense(*type, GPULA_COL_MAJOR, 300, 1),
                    b_probe = product(&b, &probe), expected = product(&a, &b_probe);

        for (gpula_precision asked = GPULA_PRECISION_FULL; asked <= GPULA_PRECISION_TF32; asked++) {
            gpula_array out = poisoned(*type, GPULA_ROW_MAJOR, 260, 300, 1, 0);
            gpula_report report = CALL(GPULA_OP_MATMUL, { a, b }, { &out }, { .precision = asked });

            assert_ok(report);
            assert_int_equal(report.precision,
                             queue->backend->tensor_gemm ? asked : GPULA_PRECISION_FULL);
            assert_at_most(residual(&out, &probe, &expected), bounds[report.precision]);
        }
    }
}

const struct test narrow_tests[] = {
    TEST(casts_round_once_to_the_nearest_even_code),
    TEST(what_is_not_finite_stays_so),
    TEST(a_cast_never_drops_an_imaginary_part),
    TEST(narrow_products_are_summed_in_f32),
    TEST(sparse_matrices_can_be_narrow),
    TEST(sparse_values_are_rounded_once),
    TEST(each_precision_is_as_accurate_as_the_reply_says),
    { 0 },
};
