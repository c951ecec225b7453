/* Numbers and file formats, without the program. */
#include "client/cli/numbers.h"
#include "tests/cli/scratch.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#define COORDINATE "%%MatrixMarket matrix coordinate "
#define ARRAY "%%MatrixMarket matrix array "
#define BYTES(text) text, sizeof(text) - 1

static void assert_parses_as_libc(const char *text)
{
    double ours = 0, theirs = strtod(text, NULL);

    assert_ptr_equal(real_parse(text, text + strlen(text), &ours), text + strlen(text));
    if (ours != theirs || signbit(ours) != signbit(theirs))
        fail_msg("%s is %a, not %a", text, ours, theirs);
}

static void reals_parse_exactly(void **state)
{
    static const char *const edges[] = {
        "-0",
        "9007199254740993",
        "9007199254740993.01",
        "1e23",
        "4.9e-324",
        "1e-400",
        "0e99999999999",
        "1.7976931348623157e308",
        "18446744073709551615",
        "18446744073709551616",
        ".5",
        "5.",
        "-Infinity",
        "0.00000000000000000000000000000000001",
        "1.00000000000000011102230246251565404236316680908203126",
    };
    uint64_t seed = 1;
    char text[64];

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(edges); i++)
        assert_parses_as_libc(edges[i]);
    for (int i = 0; i < 200000; i++) {
        double x = random_real(&seed) * pow(10, (i % 4 < 2 ? 30 : 308) * random_real(&seed));

        /* Halfway to the next double is where rounding twice would go wrong. */
        snprintf(text, sizeof text, "%.*Le", i % 2 ? 18 : i % 21,
                 ((long double)x + nextafter(x, 0)) / 2);
        assert_parses_as_libc(text);
    }
}

static void matrix_market_is_read(void **state)
{
    static const struct {
        const char *text;
        int count;
        double complex values[9];
    } cases[] = {
        { ARRAY "real general\n2 2\n2.5D+02\n+2.5\n.5\n-3.\n", 4, { 250, 2.5, 0.5, -3 } },
        { ARRAY "integer symmetric\n2 2\n1\n2\n3\n", 4, { 1, 2, 2, 3 } },
        { ARRAY "real skew-symmetric\n3 3\n1\n2\n3\n", 9, { 0, 1, 2, -1, 0, 3, -2, -3, 0 } },
        { ARRAY "complex hermitian\n2 2\n1 0\n2 3\n4 0\n", 4, { 1, 2 + 3 * I, 2 - 3 * I, 4 } },
        { ARRAY "real general\n3 0\n", 0, { 0 } },
        { COORDINATE "real general\n2 2 3\n2 1 1\n1 2 5\n2 1 2", 4, { 0, 3, 5, 0 } },
        { COORDINATE "pattern symmetric\n2 2 2\n1 1\n2 1", 4, { 1, 1, 1, 0 } },
        { COORDINATE "real skew-symmetric\n2 2 1\n1 2 7\n", 4, { 0, -7, 7, 0 } },
        { COORDINATE "complex symmetric\n2 2 1\n2 1 1 2\n", 4, { 0, 1 + 2 * I, 1 + 2 * I, 0 } },
        { "%%MatrixMarket vector coordinate real general\n3 1\n2 8\n", 3, { 0, 8, 0 } },
        { "\xef\xbb\xbf\r\n%matrixmarket\tMATRIX Coordinate REAL General\r\n% c\r\n\r\n"
          " 1\t2 1 \r\n\r\n1 2 4E0 % four\r\n% end",
          2,
          { 0, 4 } },
        { ARRAY "real\xc2\xa0general\n1 1\n\xc2\xa0+6\n", 1, { 6 } },
        { ARRAY "real general\r1 1\r6\r", 1, { 6 } },
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        write_text("input", cases[i].text);
        assert_values("input", cases[i].values, cases[i].count, 0);
    }
}

static void bad_matrix_market_is_refused_with_its_line(void **state)
{
    static const struct {
        const char *text, *cause;
    } cases[] = {
        { "", "empty" },
        { "title\n" COORDINATE "real general\n1 1 1\n1 1 1\n", "line 2: 'MatrixMarket'" },
        { ARRAY "real general\n1 1\n2,5\n",
          "line 3: expected a number that fits f64, but found '2,5'" },
        { ARRAY "real general\n1 1\n1e\n", "line 3" },
        { ARRAY "real general\n1 1\n1e999\n", "line 3" },
        { ARRAY "real general\n1 1\n0x10\n", "line 3" },
        { ARRAY "real general\n1 1\n.\n", "line 3" },
        { ARRAY "real general\n2 2\n1 2\n3 4\n", "line 3: expected the end of the line" },
        { ARRAY "real general\r\n1 1\r\n1\r\n\r\n2\r\n", "line 5: there is more" },
        { ARRAY "real general\n65536 65536\n", "line 2: the file ends after 0 of its 4294967296" },
        { ARRAY "real general\n4294967297 1\n1\n", "line 2: a size of 4294967297" },
        { ARRAY "real general\n-1 1\n", "line 2" },
        { ARRAY "pattern general\n1 1\n", "line 1" },
        { ARRAY "real lopsided\n1 1\n1\n", "line 1: expected one of general," },
        { ARRAY "real symmetric\n2 3\n", "line 2: a 2 x 3 matrix cannot be symmetric" },
        { COORDINATE "real general\n2 2 2000000000\n1 1 1\n", "line 3: the file ends after 1" },
        { COORDINATE "real general\n2 2 1\n1 4294967297 1\n",
          "line 3: expected a column from 1 to 2" },
        { COORDINATE "real general\n2 2 1\n0 1 1\n", "line 3: expected a row from 1 to 2" },
        { COORDINATE "real general\n2 2 1\n1.5 1 1\n", "line 3" },
        { COORDINATE "real general\n2 2 1\n1 1 1 2\n", "line 3: expected the end" },
        { COORDINATE "complex general\n2 2 1\n1 1 1\n2\n", "line 3: expected an imaginary part" },
        { COORDINATE "real symmetric\n2 2 2\n2 1 5\n1 2 5\n",
          "line 4: this entry and that of line 3" },
        { COORDINATE "real skew-symmetric\n2 2 1\n1 1 5\n", "line 3: the diagonal" },
        { COORDINATE "complex hermitian\n2 2 1\n1 1 5 1\n", "line 3: the diagonal" },
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        write_text("input", cases[i].text);
        assert_refused("input", GIB, cases[i].cause);
    }
}

static void write_npy(int version, const char *dict, const char *data, size_t size)
{
    char bytes[256] = "\x93NUMPY";
    char *end = stpcpy(bytes + (version == 1 ? 10 : 12), dict);

    bytes[6] = (char)version;
    bytes[8] = (char)strlen(dict);
    write_bytes("input", bytes, (size_t)((char *)mempcpy(end, data, size) - bytes));
}

#define DICT(descr, order, shape) \
    "{'descr': '" descr "', 'fortran_order': " #order ", 'shape': " shape ", }\n"

static void npy_is_read(void **state)
{
    static const struct {
        const char *dict, *data;
        size_t size;
        gpula_type type;
        int dimensions, count;
        double complex values[8];
    } cases[] = {
        { DICT("|i1", False, "(2, 2)"), BYTES("\1\2\3\xff"), GPULA_F64, 2, 4, { 1, 3, 2, -1 } },
        { DICT("|u1", True, "(2L, 2L)"), BYTES("\1\2\3\xff"), GPULA_F64, 2, 4, { 1, 2, 3, 255 } },
        { DICT("|b1", False, "(2,)"), BYTES("\1\0"), GPULA_F64, 1, 2, { 1, 0 } },
        { DICT(">i2", False, "()"), BYTES("\xff\xfe"), GPULA_F64, 0, 1, { -2 } },
        { DICT("<u4", False, "(1,)"), BYTES("\0\1\0\0"), GPULA_F64, 1, 1, { 256 } },
        { DICT("<f2", False, "(2,)"), BYTES("\0\xc1\1\0"), GPULA_F32, 1, 2, { -2.5, 0x1p-24 } },
        { DICT("<f4", False, "(1,)"), BYTES("\0\0\xc0\x3f"), GPULA_F32, 1, 1, { 1.5 } },
        { DICT(">f8", False, "(1,)"), BYTES("\x40\4\0\0\0\0\0\0"), GPULA_F64, 1, 1, { 2.5 } },
        { DICT(">c8", False, "(1,)"),
          BYTES("\x3f\x80\0\0\x40\0\0\0"),
          GPULA_C64,
          1,
          1,
          { 1 + 2 * I } },
        { DICT("<f8", False, "(0, 3)"), BYTES(""), GPULA_F64, 2, 0, { 0 } },
        { DICT("|u1", False, "(2, 2, 2)"),
          BYTES("\0\1\2\3\4\5\6\7"),
          GPULA_F64,
          3,
          8,
          { 0, 2, 1, 3, 4, 6, 5, 7 } },
        { DICT("|u1", True, "(2, 2, 2)"),
          BYTES("\0\1\2\3\4\5\6\7"),
          GPULA_F64,
          3,
          8,
          { 0, 2, 4, 6, 1, 3, 5, 7 } },
        { "{\"shape\":(1,),\"fortran_order\":False,\"descr\":\"|u1\"}",
          BYTES("\7"),
          GPULA_F64,
          1,
          1,
          { 7 } },
    };

    (void)state;
    for (size_t i = 0; i < 3 * ARRAY_LEN(cases); i++) {
        struct matrix m;

        write_npy((int)(i % 3) + 1, cases[i / 3].dict, cases[i / 3].data, cases[i / 3].size);
        assert_values("input", cases[i / 3].values, cases[i / 3].count, 0);
        m = load("input");
        assert_int_equal(m.array.type, cases[i / 3].type);
        assert_int_equal(m.dimensions, cases[i / 3].dimensions);
        save("copy.npy", &m);
        assert_values("copy.npy", cases[i / 3].values, cases[i / 3].count, 0);
        matrix_fini(&m);
    }
}

static void bad_npy_is_refused(void **state)
{
    static const struct {
        int version;
        const char *dict, *cause;
    } cases[] = {
        { 4, DICT("<f8", False, "(1,)"), "version 4" },
        { 1, DICT("<f8", False, "(65536, 65536)"),
          "describes 34359738368 bytes of data, but it holds 8" },
        { 1, DICT("<f4", False, "(1,)"), "describes 4 bytes" },
        { 1, DICT("<f8", False, "(4294967297, 4294967297)"), "the limit is" },
        { 1, DICT("<f8", False, "(1, 1, 1, 1)"), "more than 3 dimensions" },
        { 1, DICT("<f8", False, "(0, 1, 1)"), "no matrices" },
        { 1, DICT("<f8", False, "(-1,)"), "malformed" },
        { 1, DICT("<f8", Maybe, "(1,)"), "malformed" },
        { 1, DICT("|O", False, "(1,)"), "|O, is not a type of number" },
        { 1, DICT("<M8[s]", False, "(1,)"), "not a type of number" },
        { 1, "{'descr': [('a', '<f8')], 'shape': (1,)}", "not a type of number" },
        { 1, "{'descr': '<f8', 'shape': (1,)}", "lacks" },
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        write_npy(cases[i].version, cases[i].dict, BYTES("12345678"));
        assert_refused("input", GIB, cases[i].cause);
    }
}

static struct matrix random_matrix(gpula_type type, int64_t rows, int64_t cols)
{
    static const double edges[] = {
        -0.0, INFINITY, -INFINITY, NAN, DBL_TRUE_MIN, DBL_MAX, 0.1, -1e9
    };
    int range = type_is_double(type) ? 300 : 35;
    uint64_t seed = 2;
    struct error error;
    struct matrix m;

    assert_int_equal(
        matrix_init(&m, gpula_matrix(type, GPULA_COL_MAJOR, rows, cols, NULL), GIB, &error), 0);
    for (size_t i = 0; i < (size_t)(rows * cols); i++) {
        double real = random_real(&seed) * pow(10, range * random_real(&seed));

        value_set(&m.array, (int64_t)i,
                  CMPLX(i < ARRAY_LEN(edges) ? edges[i] : real, random_real(&seed)));
    }
    return m;
}

static void written_numbers_read_back_to_the_same_bits(void **state)
{
    static const char *const paths[] = { "a.mtx", "a.MTX.GZ", "a.npy", "a.npy.gz",
                                         "a.npz", "a.csv",    "a.tsv", "a.txt.gz" };
    struct error error;

    (void)state;
    for (gpula_type type = GPULA_F64; type <= GPULA_C64; type++)
        for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
            struct matrix m = random_matrix(type, 90, 70), back;

            save(paths[i], &m);
            back = load(paths[i]);
            assert_int_equal(back.source.mapped, !strcmp(paths[i], "a.npy"));
            assert_int_equal(matrix_convert(&back, type, &error), 0);
            assert_int_equal(back.array.rows, 90);
            assert_int_equal(matrix_order_by_rows(&back, &error), 0);
            assert_int_equal(matrix_order_by_rows(&m, &error), 0);
            assert_memory_equal(back.array.values, m.array.values, type_size(type) * 90 * 70);
            matrix_fini(&back);
            matrix_fini(&m);
        }
}

static void a_triangle_is_written_as_the_lower_one(void **state)
{
    struct matrix m;

    (void)state;
    write_text("input", COORDINATE "complex hermitian\n2 2 1\n1 2 1 2\n");
    m = load("input");
    save("copy.mtx", &m);
    matrix_fini(&m);
    m = load("copy.mtx");
    assert_int_equal(*(int32_t *)m.array.row_index, 1);
    assert_values("copy.mtx", (double complex[]){ 0, 1 - 2 * I, 1 + 2 * I, 0 }, 4, 0);
    matrix_fini(&m);
}

static void every_truncation_is_refused(void **state)
{
    static const char *const paths[] = { "cut.npy", "cut.npz", "cut.mtx.gz" };
    struct matrix m = random_matrix(GPULA_F64, 3, 3);
    struct stat status;

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(paths); i++) {
        save(paths[i], &m);
        assert_int_equal(stat(paths[i], &status), 0);
        while (status.st_size--) {
            assert_int_equal(truncate(paths[i], status.st_size), 0);
            assert_refused(paths[i], GIB, ": ");
        }
    }
    matrix_fini(&m);
}

static void inflated_size_is_limited(void **state)
{
    struct matrix m = random_matrix(GPULA_F64, 100, 10);
    struct error error;

    (void)state;
    save("big.npy.gz", &m);
    matrix_fini(&m);
    assert_refused("big.npy.gz", 8127, "the limit of 8127 bytes");
    assert_int_equal(file_read("big.npy.gz", 8128, &m, &error), 0);
    matrix_fini(&m);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reals_parse_exactly),
        cmocka_unit_test(matrix_market_is_read),
        cmocka_unit_test(bad_matrix_market_is_refused_with_its_line),
        cmocka_unit_test(npy_is_read),
        cmocka_unit_test(bad_npy_is_refused),
        cmocka_unit_test(written_numbers_read_back_to_the_same_bits),
        cmocka_unit_test(a_triangle_is_written_as_the_lower_one),
        cmocka_unit_test(every_truncation_is_refused),
        cmocka_unit_test(inflated_size_is_limited),
    };

    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
