/* Public Matrix Market files in $GPULA_TEST_DATA, against the figures that are listed with them. */
#include "tests/cli/scratch.h"

#include <math.h>
#include <stdio.h>

#define MAX_COLUMNS 24

static char data[PATH_MAX];

struct listing {
    FILE *file;
    const char *folder;
    char lines[2][1024], *keys[MAX_COLUMNS], *cells[MAX_COLUMNS];
    char path[2 * PATH_MAX]; /* of the file that the row is about */
};

static bool read_cells(FILE *file, char *line, char **cells)
{
    if (!fgets(line, 1024, file))
        return false;
    for (int i = 0; i < MAX_COLUMNS; i++)
        cells[i] = strsep(&line, "\t\n");
    return true;
}

static void listing_open(struct listing *l, const char *folder, const char *name)
{
    snprintf(l->path, sizeof l->path, "%s/%s/%s", data, folder, name);
    l->folder = folder;
    assert_non_null(l->file = fopen(l->path, "r"));
    assert_true(read_cells(l->file, l->lines[0], l->keys));
}

static bool listing_next(struct listing *l, const char *ending)
{
    if (!read_cells(l->file, l->lines[1], l->cells)) {
        fclose(l->file);
        return false;
    }
    snprintf(l->path, sizeof l->path, "%s/%s/%s%s", data, l->folder, l->cells[0], ending);
    return true;
}

static const char *cell(const struct listing *l, const char *key)
{
    for (int i = 0; i < MAX_COLUMNS && l->keys[i]; i++)
        if (!strcmp(l->keys[i], key))
            return l->cells[i];
    fail_msg("no column %s", key);
    return "";
}

/* Where the listed figure is not finite, ours must not be either. */
static void assert_cell(const struct listing *l, const char *key, double complex got, double slack)
{
    char *rest;
    double real = strtod(cell(l, key), &rest);
    double complex wanted = CMPLX(real, strtod(rest, NULL));

    if (isfinite(real) ? !(cabs(got - wanted) <= slack) : isfinite(cabs(got)))
        fail_msg("%s: %s is %.17g%+gj, not %s", l->path, key, creal(got), cimag(got), cell(l, key));
}

static double complex json_complex(const json_t *value)
{
    if (json_is_array(value))
        return CMPLX(json_number_value(json_array_get(value, 0)),
                     json_number_value(json_array_get(value, 1)));
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static const struct run *assert_info(const struct listing *l)
{
    const struct run *run = client("info '%s' --json", l->path);
    double slack = 1e-11 * strtod(cell(l, "frobenius"), NULL);

    assert_exit(run, 0);
    assert_cell(l, "rows", number_of(run, "rows"), 0);
    assert_cell(l, "cols", number_of(run, "cols"), 0);
    assert_cell(l, "sum", json_complex(json_object_get(run->json, "sum")), slack);
    assert_cell(l, "frobenius", json_complex(json_object_get(run->json, "frobenius")), slack);
    return run;
}

static void format_samples_read_as_listed(void **state)
{
    struct listing l;

    (void)state;
    for (listing_open(&l, "formats", "expected.tsv"); listing_next(&l, "");) {
        double complex weighted = 0;
        const struct run *run;
        struct matrix m;

        if (!strncmp(cell(&l, "particular"), "refuse", 6)) {
            assert_exit(run = client("info '%s'", l.path), 2);
            assert_contains(run->err, ": line ");
            continue;
        }
        assert_info(&l);
        m = load_dense(l.path);
        for (struct entry e = { 0 }; entry_next(&m.array, &e);)
            weighted += (double)(e.row + 1) * e.value;
        assert_cell(&l, "row_weighted_sum", weighted, 1e-13 * cabs(weighted));
        matrix_fini(&m);
    }
}

static void matrices_read_as_listed(void **state)
{
    struct listing l;

    (void)state;
    for (listing_open(&l, "matrices", "index.tsv"); listing_next(&l, ".mtx.gz");)
        assert_cell(&l, "nnz", number_of(assert_info(&l), "entries"), 0);
}

/* Returns A x, from malloc; no x stands for ones. */
static double complex *product(const gpula_array *a, const gpula_array *x)
{
    long double complex *sums = test_calloc((size_t)a->rows, sizeof *sums);
    double complex *y = calloc((size_t)a->rows, sizeof *y);

    for (struct entry e = { 0 }; entry_next(a, &e);) {
        sums[e.row] += (long double complex)e.value * (x ? value_get(x, e.col) : 1);
        if (a->symmetry != GPULA_GENERAL && e.row != e.col)
            sums[e.col] += (long double complex)value_mirror(a->symmetry, e.value) *
                           (x ? value_get(x, e.row) : 1);
    }
    for (int64_t i = 0; y && i < a->rows; i++)
        y[i] = (double complex)sums[i];
    test_free(sums);
    return y;
}

static void check_solve(const struct listing *l)
{
    struct matrix a = load(l->path), x, ax;
    struct matrix b = { gpula_vector(GPULA_C128, a.array.rows, product(&a.array, NULL)),
                        .dimensions = 1 };
    double residual = 0, norm = 0, error = 0;
    const struct run *run;
    struct error failure;

    assert_int_equal(matrix_convert(&b, a.array.type, &failure), 0);
    save("b.npy", &b);
    run = client("solve '%s' b.npy --method cg --precond jacobi -o x.npy --json", l->path);
    assert_exit(run, strcmp(text_of(run, "status"), "ok") ? 1 : 0);
    x = load("x.npy");
    ax = (struct matrix){ .array =
                              gpula_vector(GPULA_C128, a.array.rows, product(&a.array, &x.array)) };
    for (int64_t i = 0; i < a.array.rows; i++) {
        residual = hypot(residual, cabs(value_get(&b.array, i) - value_get(&ax.array, i)));
        norm = hypot(norm, cabs(value_get(&b.array, i)));
        error = fmax(error, cabs(value_get(&x.array, i) - 1));
    }
    residual /= norm;
    print_message("%-10s %-7s %-15s %6.0f steps  residual %.1e  error %.1e\n", l->cells[0],
                  text_of(run, "device"), text_of(run, "status"), number_of(run, "iterations"),
                  residual, error);

    /* Ours is summed in long double, so the two differ by the daemon's rounding. */
    assert_at_most(fabs(number_of(run, "residual") - residual), 0.5 * residual + 1e-14);
    if (run->code) {
        assert_string_equal(cell(l, "iterations"), "fails"); /* as it does for other solvers */
    } else {
        assert_at_most(residual, 1.01e-8);
        assert_at_most(error, 1e-2);
    }
    matrix_fini(&ax);
    matrix_fini(&x);
    matrix_fini(&b);
    matrix_fini(&a);
}

static void positive_definite_matrices_are_solved(void **state)
{
    struct listing l;
    int count = 0;

    (void)state;
    for (listing_open(&l, "matrices", "index.tsv"); listing_next(&l, ".mtx.gz");)
        if (!strcmp(cell(&l, "class"), "spd")) {
            check_solve(&l);
            count++;
        }
    assert_true(count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(format_samples_read_as_listed),
        cmocka_unit_test(matrices_read_as_listed),
        cmocka_unit_test(positive_definite_matrices_are_solved),
    };
    const char *folder = getenv("GPULA_TEST_DATA");

    if (!folder || !*folder) {
        puts("skipped: GPULA_TEST_DATA is not set");
        return 77;
    }
    if (!realpath(folder, data)) {
        perror(folder);
        return 1;
    }
    return cmocka_run_group_tests(tests, scratch_enter_with_daemon, scratch_leave_with_daemon);
}
