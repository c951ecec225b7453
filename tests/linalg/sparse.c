/* Sparse input in every form, sound and unsound. */
#include "tests/linalg/oracle.h"

static const gpula_format sparse_formats[] = { GPULA_CSR, GPULA_CSC, GPULA_COO };

static gpula_array expanded(gpula_array a)
{
    gpula_array dense = poisoned(a.type, GPULA_ROW_MAJOR, a.rows, a.cols, 1, 0);

    assert_ok(CALL(GPULA_OP_GET, { put(a) }, { &dense }));
    return dense;
}

/* Entries in random order with duplicates, and the dense matrix that they stand for. */
static gpula_array random_entries(gpula_array *dense, gpula_symmetry symmetry, bool upper)
{
    int64_t count = dense->rows * dense->cols / 3;
    gpula_array coo = triplets(dense->type, dense->rows, dense->cols, count);

    coo.symmetry = symmetry;
    for (int64_t e = 0; e < count; e++) {
        int64_t i = random_below(coo.rows), j = random_below(coo.cols);
        number value = (double)random_below(9) + (type_is_complex(coo.type) ? 2 * I : 0);
        number mirrored = symmetry == GPULA_HERMITIAN        ? conj(value)
                          : symmetry == GPULA_SKEW_SYMMETRIC ? -value
                                                             : value;

        if (symmetry && (upper ? i > j : i < j))
            continue;
        append(&coo, i, j, value);
        set(dense, i, j, get(dense, i, j) + value);
        if (symmetry && i != j)
            set(dense, j, i, get(dense, j, i) + mirrored);
    }
    return coo;
}

static void every_form_gives_the_same_matrix(void)
{
    static const struct {
        int64_t rows, cols;
        gpula_symmetry symmetry;
    } cases[] = {
        { 0, 0, GPULA_GENERAL },     { 4, 0, GPULA_GENERAL },        { 1, 1, GPULA_SYMMETRIC },
        { 70, 33, GPULA_GENERAL },   { 3, 256, GPULA_GENERAL },      { 64, 64, GPULA_SYMMETRIC },
        { 37, 37, GPULA_HERMITIAN }, { 9, 9, GPULA_SKEW_SYMMETRIC },
    };

    FOR_EACH (type, float_types)
        FOR_EACH (c, cases)
            FOR_EACH (format, sparse_formats) {
                gpula_array expected = filled(*type, c->rows, c->cols, 0);
                gpula_array coo = random_entries(&expected, c->symmetry, random_below(2));
                gpula_array got = expanded(reformed(
                    &coo, *format, random_below(2) ? GPULA_I64 : GPULA_I32, (int)random_below(2)));

                assert_at_most(distance(&got, &expected), 0);
            }
}

static gpula_array two_by_two(gpula_format format, int64_t entries, void *rows, void *cols,
                              void *values)
{
    return (gpula_array){
        sizeof(gpula_array), GPULA_MEMORY,      GPULA_F64,        format, 2, 2, values,
        .entries = entries,  .row_index = rows, .col_index = cols
    };
}

static void unsorted_duplicates_come_back_as_sorted_csr(void)
{
    gpula_array a = put(two_by_two(GPULA_CSR, 5, (int32_t[]){ 0, 3, 5 },
                                   (int32_t[]){ 1, 0, 0, 1, 0 }, (double[]){ 1, 3, 1, 3, 1 }));
    int32_t offsets[3], columns[4];
    double values[4];
    gpula_array back = two_by_two(GPULA_CSR, a.entries, offsets, columns, values);
    gpula_array x = filled(GPULA_F64, 2, 1, NAN), expected = VECTOR(1, 2);

    assert_int_equal(a.entries, 4);
    assert_ok(CALL(GPULA_OP_GET, { a }, { &back }));
    assert_memory_equal(offsets, ((int32_t[]){ 0, 2, 4 }), sizeof offsets);
    assert_memory_equal(columns, ((int32_t[]){ 0, 1, 0, 1 }), sizeof columns);
    assert_memory_equal(values, ((double[]){ 4, 1, 1, 3 }), sizeof values);
    assert_ok(CALL(GPULA_OP_SOLVE, { a, VECTOR(6, 7) }, { &x }));
    assert_at_most(distance(&x, &expected), 1e-14);
}

static void csc_is_not_read_as_csr(void)
{
    gpula_array a = two_by_two(GPULA_CSC, 3, (int32_t[]){ 0, 0, 1 }, (int32_t[]){ 0, 1, 3 },
                               (double[]){ 2, 1, 1 });
    gpula_array x = filled(GPULA_F64, 2, 1, NAN), expected = VECTOR(1, 1);

    assert_ok(CALL(GPULA_OP_SOLVE, { a, VECTOR(3, 1) }, { &x }));
    assert_at_most(distance(&x, &expected), 0);
}

static void bad_indices_are_refused_by_position(void)
{
    static const struct {
        gpula_format format;
        int base;
        int64_t rows[3], cols[3];
        const char *cause;
    } cases[] = {
        { GPULA_CSR, 0, { 0, 1, 2 }, { 0, 1000000 }, "column index 1000000 at position 1" },
        { GPULA_CSR, 0, { 0, 1, 2 }, { 4294967297, 1 }, "column index 4294967297 at position 0" },
        { GPULA_COO, 0, { -1, 1 }, { 0, 1 }, "row index -1 at position 0" },
        { GPULA_COO,
          1,
          { 1, 2 },
          { 1, 0 },
          "column index 0 at position 1, outside the range 1 to 2" },
        { GPULA_COO, 1, { INT64_MIN, 2 }, { 1, 1 }, "row index -9223372036854775808" },
        { GPULA_CSR, 0, { 0, 3, 2 }, { 0, 1 }, "row offset 3 at position 1" },
        { GPULA_CSR, 0, { 0, 2, 1 }, { 0, 1 }, "must rise from 0 to 2" },
        { GPULA_CSR, 0, { 1, 1, 2 }, { 0, 1 }, "fail to at position 0" },
        { GPULA_CSC, 0, { 0, 1 }, { 0, 1, 1 }, "column offsets" },
    };
    gpula_array out = resident_output();
    gpula_array wild = two_by_two(GPULA_CSR, 2, (int32_t[]){ 0, 1, 2 }, (int32_t[]){ 1000000, 1 },
                                  (double[]){ 1, 1 });

    FOR_EACH (c, cases) {
        gpula_array a = two_by_two(c->format, 2, (void *)c->rows, (void *)c->cols, wild.values);

        a.index_type = GPULA_I64;
        a.index_base = c->base;
        assert_refused(CALL(GPULA_OP_PUT, { a }, { &out }), GPULA_EINVAL, c->cause);
    }
    assert_refused(CALL(GPULA_OP_SOLVE, { wild, VECTOR(1, 1) }, { &out }), GPULA_EINVAL,
                   "index 1000000");
}

static void both_triangles_are_never_doubled(void)
{
    gpula_array a =
        two_by_two(GPULA_COO, 2, (int32_t[]){ 1, 0 }, (int32_t[]){ 0, 1 }, (double[]){ 1, 1 });
    gpula_array out = resident_output();

    a.symmetry = GPULA_SYMMETRIC;
    assert_refused(CALL(GPULA_OP_PUT, { a }, { &out }), GPULA_EINVAL,
                   "entry 0 is below the diagonal and entry 1");
}

const struct test sparse_tests[] = {
    TEST(every_form_gives_the_same_matrix), TEST(unsorted_duplicates_come_back_as_sorted_csr),
    TEST(csc_is_not_read_as_csr),           TEST(bad_indices_are_refused_by_position),
    TEST(both_triangles_are_never_doubled), { 0 },
};
