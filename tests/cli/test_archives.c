/* .npz files, and SciPy's sparse layouts in them. */
#include "client/cli/scipy.h"
#include "tests/cli/scratch.h"

#define COORDINATE "%%MatrixMarket matrix coordinate "

static struct matrix matrix_of(int dimensions, int64_t batch, int64_t rows, int64_t cols,
                               const double *values)
{
    struct matrix m = { gpula_matrix(GPULA_F64, GPULA_ROW_MAJOR, rows, cols, values),
                        .dimensions = dimensions };

    m.array.batch = batch;
    return m;
}

#define LIST(...) \
    matrix_of(1, 1, ARRAY_LEN(((double[]){ __VA_ARGS__ })), 1, (double[]){ __VA_ARGS__ })
#define BLOCK(dimensions, batch, rows, cols, ...) \
    matrix_of(dimensions, batch, rows, cols, (double[]){ __VA_ARGS__ })

/* Each is [[1, 2, 0, 0], [0, 3, 0, 4]]. */
static void every_sparse_layout_gives_the_same_matrix(void **state)
{
    struct scipy_parts cases[] = {
        { "csr", { [SCIPY_DATA] = LIST(2, 1, 3, 1, 3), LIST(0, 2, 5), LIST(1, 0, 1, 3, 3) } },
        { "csc", { [SCIPY_DATA] = LIST(1, 2, 3, 4), LIST(0, 1, 3, 3, 4), LIST(0, 0, 1, 1) } },
        { "bsr",
          { [SCIPY_DATA] = BLOCK(3, 2, 2, 2, 1, 2, 0, 3, 0, 0, 0, 4), LIST(0, 2), LIST(0, 1) } },
        { "coo",
          { [SCIPY_DATA] = LIST(1, 2, 3, 4), [SCIPY_ROW] = LIST(0, 0, 1, 1), LIST(0, 1, 1, 3) } },
        { "coo",
          { [SCIPY_DATA] = LIST(1, 2, 3, 4),
            [SCIPY_COORDS] = BLOCK(2, 1, 2, 4, 0, 0, 1, 1, 0, 1, 1, 3) } },
        { "dia",
          { [SCIPY_DATA] = BLOCK(2, 1, 3, 4, 1, 3, 9, 9, 9, 2, 0, 9, 9, 9, 0, 4),
            [SCIPY_OFFSETS] = LIST(0, 1, 2) } },
    };
    struct matrix shape = LIST(2, 4);

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct matrix m = { 0 };
        struct error error;

        cases[i].part[SCIPY_SHAPE] = shape;
        if (scipy_assemble(&cases[i], &m, &error))
            fail_msg("%s: %s", cases[i].format, error.message);
        save("a.npz", &m);
        assert_values("a.npz", (double complex[]){ 1, 0, 2, 3, 0, 0, 0, 4 }, 8, 0);
        matrix_fini(&m);
    }
}

static void bad_indices_are_refused(void **state)
{
    const struct {
        struct scipy_parts parts;
        const char *cause;
    } cases[] = {
        { { "csr", { LIST(1, 2), LIST(7), LIST(0, 1), LIST(2) } }, "indices[0] is 2" },
        { { "csr", { LIST(1, 2), LIST(7), LIST(0, 1), LIST(4294967297) } }, "is 4294967297" },
        { { "csr", { LIST(2, 2), LIST(7), LIST(0, 1, 0), LIST(0) } }, "indptr[2] is 0" },
        { { "csr", { LIST(1, 2), LIST(7), LIST(0, 2), LIST(0) } }, "indptr[1] is 2" },
        { { "csc", { LIST(1, 2), LIST(7), LIST(0, 1), LIST(0) } }, "has 2 elements, not 3" },
        { { "coo", { LIST(1, 2), LIST(7) } }, "has no 'row'" },
        { { "lil", { LIST(1, 2), LIST(7) } }, "format is 'lil'" },
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct matrix m = { 0 };
        struct error error;

        assert_int_equal(scipy_assemble(&cases[i].parts, &m, &error), GPULA_EINVAL);
        assert_contains(error.message, cases[i].cause);
        matrix_fini(&m);
    }
}

static void a_symmetry_is_written_out(void **state)
{
    struct matrix m;

    (void)state;
    write_text("input", COORDINATE "complex hermitian\n2 2 2\n1 1 5 0\n2 1 1 2\n");
    m = load("input");
    save("a.npz", &m);
    matrix_fini(&m);
    assert_values("a.npz", (double complex[]){ 5, 1 + 2 * I, 1 - 2 * I, 0 }, 4, 0);
    assert_values("a.npz:shape", (double complex[]){ 2, 2 }, 2, 0);
}

static void one_array_of_several_is_named(void **state)
{
    struct matrix u = LIST(1, 2), s = LIST(3);
    struct output_file out;
    struct error error;

    (void)state;
    assert_int_equal(file_prepare(&out, "a.npz", NULL, &error), 0);
    assert_int_equal(
        file_write_all(&out, (struct named[]){ { "u", &u }, { "s", &s } }, 2, GIB, &error), 0);
    assert_values("a.npz:u", (double complex[]){ 1, 2 }, 2, 0);
    assert_values("a.npz:s", (double complex[]){ 3 }, 1, 0);
    assert_refused("a.npz", GIB, "name one array, as in FILE:NAME; it holds u, s");
    assert_refused("a.npz:v", GIB, "no array 'v'; it holds u, s");
    write_text("a.npz:u", "9\n");
    assert_values("a.npz:u", (double complex[]){ 9 }, 1, 0);
}

static void types_that_numpy_lacks_keep_their_values(void **state)
{
    static const gpula_type types[] = { GPULA_F16, GPULA_BF16, GPULA_F8E4M3, GPULA_F8E5M2 };

    (void)state;
    write_text("input", "1.5\n-3\n");
    for (size_t i = 0; i < 2 * ARRAY_LEN(types); i++) {
        const char *path = i % 2 ? "a.npz" : "a.npy";
        struct matrix m = load("input");
        struct error error;

        assert_int_equal(matrix_convert(&m, types[i / 2], &error), 0);
        save(path, &m);
        assert_values(path, (double complex[]){ 1.5, -3 }, 2, 0);
        matrix_fini(&m);
    }
}

static void a_changed_byte_is_noticed(void **state)
{
    struct matrix m = LIST(1, 2);
    struct source source;
    struct error error;
    char copy[KIB], *value;

    (void)state;
    save("a.npz", &m);
    assert_int_equal(source_open(&source, "a.npz", GIB, &error), 0);
    memcpy(copy, source.bytes, MIN(source.size, sizeof copy));
    assert_non_null(value = memmem(copy, source.size, m.array.values, 2 * sizeof(double)));
    *value ^= 1;
    write_bytes("changed.npz", copy, source.size);
    assert_refused("changed.npz", GIB, "CRC");
    source_close(&source);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_sparse_layout_gives_the_same_matrix),
        cmocka_unit_test(bad_indices_are_refused),
        cmocka_unit_test(a_symmetry_is_written_out),
        cmocka_unit_test(one_array_of_several_is_named),
        cmocka_unit_test(types_that_numpy_lacks_keep_their_values),
        cmocka_unit_test(a_changed_byte_is_noticed),
    };

    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
