/* Delimited text, and Matrix Market files that are long enough to be read in blocks. */
#include "tests/cli/scratch.h"

#include <stdio.h>

static void assert_matrix(const char *text, struct reading how, int rows, int cols,
                          const double complex *by_rows)
{
    struct error error;
    struct matrix m;

    write_text("input", text);
    if (file_read_as("input", how, &m, &error))
        fail_msg("%s: %s", text, error.message);
    if (m.array.rows != rows || m.array.cols != cols)
        fail_msg("%s is %d x %d", text, (int)m.array.rows, (int)m.array.cols);
    for (struct entry e = { 0 }; entry_next(&m.array, &e);)
        if (e.value != by_rows[e.row * cols + e.col])
            fail_msg("%s has %g at %d, %d", text, creal(e.value), (int)e.row, (int)e.col);
    assert_int_equal(m.dimensions, cols == 1 ? 1 : 2);
    matrix_fini(&m);
}

static const struct reading by_content = { GIB, .skip_lines = -1 };

static void one_matrix_reads_the_same_however_it_was_saved(void **state)
{
    static const char *const texts[] = {
        "1234.5,-2\n0.25,4\n",
        "1234.5, -2\n0.25,\t4",
        "# savetxt\n1.234500000000000000e+03 -2.000000000000000000e+00\n2.5e-01 4e+00\n",
        "   1.2345000e+03\t  -2.0000000e+00\t\n   2.5000000e-01\t   4.0000000e+00\t\n",
        "% MATLAB\n 1.2345D+03   -2 % first\n\n .25 \t +4 # second\n",
        "\xef\xbb\xbfsep=;\r\nA;B\r\n1.234,5;-2\r\n;\r\n0,25;4\r\n",
        "1\u00a0234,5\t\u22122\r0,25\t4\r",
        "1234,5 -2\n0,25 4\n",
        "1'234.5|-2\n0.25|4\n",
        "Stiffness, 2 by 2,,\n,,,\n,x,y,\n,1234.5,-2,\n,0.25,4,\n,,,\n",
        "\"1,234.5\",\"-2\"\n\"0.25\",\"4\"\n",
        "\"1234,5\",-2\n\"0,25\",4\n",
        ",0,1\n0,1234.5,-2.0\n1,0.25,4.0\n",
        "\"\",\"V1\",\"V2\"\n\"a, b\",1234.5,-2\n\"c\",0.25,4\n",
        "\"V1\" \"V2\"\n\"1\" 1234.5 -2\n\"2\" 0.25 4\n",
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(texts); i++)
        assert_matrix(texts[i], by_content, 2, 2, (double complex[]){ 1234.5, -2, 0.25, 4 });
}

static void columns_and_complex_numbers_are_read(void **state)
{
    const double complex z[] = { 1 + 2 * I, 3 - 4 * I, -5 * I, 6 };

    (void)state;
    assert_matrix("Case 3\nb\n1\n2.5\n", by_content, 2, 1, (double complex[]){ 1, 2.5 });
    assert_matrix(" (1e+00+2e+00j)  (3e+00+-4e+00j)\n (0-5j) (6+0j)\n", by_content, 2, 2, z);
    assert_matrix("1+2i,3-4i,-5i,6\n", by_content, 1, 4, z);
}

static void options_settle_what_is_ambiguous(void **state)
{
    struct reading how = by_content;

    (void)state;
    assert_matrix("1,5\n2,25\n", how, 2, 2, (double complex[]){ 1, 5, 2, 25 });
    how.decimal = DECIMAL_COMMA;
    assert_matrix("1,5\n2,25\n", how, 2, 1, (double complex[]){ 1.5, 2.25 });
    assert_matrix("1.234;5\n", how, 1, 2, (double complex[]){ 1234, 5 });
    how.decimal = DECIMAL_POINT;
    assert_matrix("1.234;5\n", how, 1, 2, (double complex[]){ 1.234, 5 });
    how.skip_lines = 1;
    assert_matrix("2 2\n7 8\n", how, 1, 2, (double complex[]){ 7, 8 });
}

static void what_is_unclear_is_refused_with_its_line(void **state)
{
    static const struct {
        const char *text, *cause;
    } cases[] = {
        { "1,2\n3\n", "line 2: there are 1 numbers, but line 1 has 2" },
        { "1,2,3\n4,,6\n", "line 2: column 2 is empty" },
        { ",2,3\n4,5,6\n", "line 2: column 1 is filled here" },
        { "x,2,3\n4,5,6\n", "line 1: expected a number, but found 'x'" },
        { "a,1\nb,2\n", "line 1: expected a number, but found 'a'" },
        { "NA\n1\n", "line 1: expected a number" },
        { "about 1.5\n2\n", "line 1: expected a number" },
        { "1,2\n#N/A,4\n", "line 2: expected a number, but found '#N/A'" },
        { "5 %;6 %\n", "line 1: expected a number, but found '5 %'" },
        { "1,(2.5)\n", "found '(2.5)'" },
        { "1;2\n1.234;5\n", "line 2: '1.234' can be read in two ways" },
        { "1,234\t5\n", "line 1: '1,234' can be read in two ways" },
        { "1,5\n2,05\n", "line 2: '2,05' can be read in two ways" },
        { "3\n1,2\n3,4\n", "line 2: '1,2' can be read in two ways" },
        { "0,5;1\n0.5;1\n", "line 2: expected a number, but found '0.5'; the decimal mark" },
        { "0,1\n1.0,2.0\n3.0,4.0\n", "line 1: 0, 1... may be a heading" },
        { "# type: sparse matrix\n1 1 5\n", "line 1: 'type: sparse'" },
        { "x,y\n", "no row of numbers" },
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        write_text("input", cases[i].text);
        assert_refused("input", GIB, cases[i].cause);
    }
    write_bytes("input",
                "\xff\xfe"
                "1\0\n\0",
                6);
    assert_refused("input", GIB, "UTF-16");
}

enum { LONG = 120000 }; /* entries, which make some ten blocks */

/* Entry i is i + 0.5 at (i + 2, 1), except that `odd` stands in for the last but one. */
static void write_long(const char *symmetry, int declared, const char *ending, const char *odd)
{
    FILE *file = fopen("input", "w");

    assert_non_null(file);
    fprintf(file, "%%%%MatrixMarket matrix coordinate real %s\n%d %d %d\n", symmetry, LONG + 1,
            LONG + 1, declared);
    for (int i = 0; i < LONG; i++)
        if (odd && i == LONG - 2)
            fprintf(file, "%s%s", odd, ending);
        else
            fprintf(file, "%d 1 %d.500000%s", i + 2, i, ending);
    assert_int_equal(fclose(file), 0);
}

static void a_long_file_keeps_its_order(void **state)
{
    static const char *const endings[] = { "\n", "\r\n% note\r\n\r\n", "\r" };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(endings); i++) {
        struct matrix m;

        write_long("symmetric", LONG, endings[i], NULL);
        m = load("input");
        assert_int_equal(m.array.entries, LONG);
        for (struct entry e = { 0 }; entry_next(&m.array, &e);)
            assert_true(e.row == e.seen && e.col == 0 && e.value == (double)e.seen - 0.5);
        matrix_fini(&m);
    }
}

static void a_long_array_is_read_down_its_columns(void **state)
{
    static const char *const symmetries[] = { "general", "symmetric", "skew-symmetric" };
    enum { N = 500 };

    (void)state;
    for (int kind = 0; kind < 3; kind++) {
        FILE *file = fopen("input", "w");
        struct matrix m;

        assert_non_null(file);
        fprintf(file, "%%%%MatrixMarket matrix array real %s\n%d %d\n", symmetries[kind], N, N);
        for (int col = 0; col < N; col++)
            for (int row = kind ? col + kind - 1 : 0; row < N; row++)
                fprintf(file, "%9d\n", 1000 * row + col);
        assert_int_equal(fclose(file), 0);
        m = load("input");
        for (struct entry e = { 0 }; entry_next(&m.array, &e);) {
            int64_t given = 1000 * e.row + e.col, mirrored = 1000 * e.col + e.row;

            assert_true(e.value == (!kind || e.row > e.col ? given
                                    : kind == 1            ? mirrored
                                                           : -mirrored * (e.row < e.col)));
        }
        matrix_fini(&m);
    }
}

static void a_fault_in_a_long_file_has_its_line(void **state)
{
    (void)state;
    write_long("general", LONG, "\n", "1 1 2,5");
    assert_refused("input", GIB, "line 120001: expected a number");
    write_long("symmetric", LONG, "\n", "1 2 2.5");
    assert_refused("input", GIB, "line 120001: this entry and that of line 120000");
    write_long("general", LONG - 1, "\n", NULL);
    assert_refused("input", GIB, "line 120002: there is more");
    write_long("general", LONG + 1, "\n", NULL);
    assert_refused("input", GIB, "ends after 120000 of its 120001");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_matrix_reads_the_same_however_it_was_saved),
        cmocka_unit_test(columns_and_complex_numbers_are_read),
        cmocka_unit_test(options_settle_what_is_ambiguous),
        cmocka_unit_test(what_is_unclear_is_refused_with_its_line),
        cmocka_unit_test(a_long_file_keeps_its_order),
        cmocka_unit_test(a_long_array_is_read_down_its_columns),
        cmocka_unit_test(a_fault_in_a_long_file_has_its_line),
    };

    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
