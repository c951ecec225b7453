/* Every place and form of an array, small enough to go inline and large enough to be streamed.
 * Values are small integers, so products are exact on any device. */
#include "tests/client/fixture.h"

#include <math.h>

#define GAP (-77.0)

enum place { ORDINARY, STRIDED, BUFFER, STRIDED_BUFFER, RESIDENT, NAMED, ALLOCATED, PLACES };

static double *element(const gpula_array *a, int64_t i, int64_t j)
{
    return (double *)a->values + (a->format == GPULA_ROW_MAJOR ? i * a->ld + j : j * a->ld + i);
}

static int64_t span_of(const gpula_array *a)
{
    return a->ld * (a->format == GPULA_ROW_MAJOR ? a->rows : a->cols);
}

/* A matrix in memory, full of GAP. Any place that is not memory gets ordinary memory. */
static gpula_array blank(gpula *g, enum place place, gpula_format format, int64_t rows,
                         int64_t cols)
{
    gpula_array a = gpula_matrix(GPULA_F64, format, rows, cols, NULL);

    a.ld = (format == GPULA_ROW_MAJOR ? cols : rows) +
           (place == STRIDED || place == STRIDED_BUFFER ? 3 : 0);
    if (place == BUFFER || place == STRIDED_BUFFER) {
        assert_ok(g, gpula_alloc(g, (span_of(&a) + 1) * sizeof(double), &a.values));
        a.values = (double *)a.values + 1;
    } else {
        a.values = scratch(span_of(&a), sizeof(double));
    }
    for (int64_t i = 0; i < span_of(&a); i++)
        ((double *)a.values)[i] = GAP;
    return a;
}

static double entry(int64_t i, int64_t j)
{
    return (double)((i * 31 + j * 17) % 1009);
}

static gpula_array input_in(gpula *g, enum place place, gpula_format format, int64_t rows,
                            int64_t cols)
{
    gpula_array a = blank(g, place, format, rows, cols), allocated = gpula_allocated();
    gpula_array resident = gpula_named(place == NAMED ? "input" : NULL);

    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < cols; j++)
            *element(&a, i, j) = entry(i, j);
    if (place < RESIDENT)
        return a;
    assert_ok(g, gpula_put(g, &a, &resident, &on_device));
    assert_int_equal(resident.rows, rows);
    if (place != ALLOCATED)
        return resident;
    assert_ok(g, gpula_get(g, &resident, &allocated));
    assert_ok(g, gpula_rm(g, &resident));
    return allocated;
}

static void release(gpula *g, enum place place, gpula_array *a)
{
    if (place == BUFFER || place == STRIDED_BUFFER)
        gpula_free(g, (double *)a->values - 1);
    else if (place == RESIDENT || place == NAMED)
        assert_ok(g, gpula_rm(g, a));
    gpula_array_free(a);
}

/* C = A B, where B adds each column of A to the next. */
static void check_product(gpula *g, enum place from, enum place to, gpula_format format,
                          int64_t rows)
{
    static const double band[] = { 1, 1, 0, 0, 1, 1, 0, 0, 1 };
    gpula_array a = input_in(g, from, format, rows, 3), got = blank(g, to, format, rows, 3);
    gpula_array b = gpula_matrix(GPULA_F64, GPULA_ROW_MAJOR, 3, 3, band), c = got;
    int64_t gaps = 0;

    if (to >= RESIDENT)
        c = to == ALLOCATED ? gpula_allocated() : gpula_named(to == NAMED ? "output" : NULL);
    assert_ok(g, gpula_matmul(g, &a, &b, &c, &on_device, NULL));
    assert_true(c.type == GPULA_F64 && c.rows == rows && c.cols == 3);
    if (to == ALLOCATED)
        got = c;
    else if (to >= RESIDENT)
        assert_ok(g, gpula_get(g, &c, &got));
    for (int64_t i = 0; i < rows; i++)
        for (int64_t j = 0; j < 3; j++)
            if (*element(&got, i, j) != entry(i, j) + (j ? entry(i, j - 1) : 0))
                fail_msg("place %d to %d, format %d: wrong at (%ld, %ld)", from, to, format, i, j);
    for (int64_t i = 0; i < span_of(&got); i++)
        gaps += ((double *)got.values)[i] == GAP;
    assert_int_equal(gaps, span_of(&got) - rows * 3);
    release(g, from, &a);
    release(g, to, &c);
}

static void every_place_works_both_ways(void **state)
{
    for (gpula_format format = GPULA_ROW_MAJOR; format <= GPULA_COL_MAJOR; format++)
        for (enum place from = 0; from < PLACES; from++) {
            for (enum place to = 0; to < PLACES; to++)
                check_product(*state, from, to, format, SMALL);
            check_product(*state, from, from, format, 0);
            check_product(*state, from, from, format, LARGE);
        }
    await_objects(*state, 0);
}

/* Enough traffic for the ring to grow, and for its copies to be shared among threads. */
static void every_type_survives_a_long_round_trip(void **state)
{
    static const struct {
        gpula_type type;
        size_t size;
    } types[] = { { GPULA_F32, 4 }, { GPULA_F64, 8 }, { GPULA_C128, 16 }, { GPULA_C128, 16 } };
    enum { ROWS = 1201, COLS = 1003, LD = 1010 };
    float *sent = scratch((size_t)ROWS * LD, 16), *got = scratch((size_t)ROWS * COLS, 16);
    uint64_t seed = 1;
    gpula *g = *state;

    for (size_t i = 0; i < (size_t)ROWS * LD * 4; i++)
        sent[i] = (float)random_real(&seed);
    for (size_t t = 0; t < ARRAY_LEN(types); t++) {
        gpula_array a = gpula_matrix(types[t].type, GPULA_ROW_MAJOR, ROWS, COLS, sent);
        gpula_array back = gpula_matrix(types[t].type, GPULA_ROW_MAJOR, ROWS, COLS, got);
        gpula_array resident = gpula_resident();
        size_t size = types[t].size;

        a.ld = LD;
        memset(got, 0, (size_t)ROWS * COLS * 16);
        assert_ok(g, gpula_put(g, &a, &resident, &on_device));
        assert_ok(g, gpula_get(g, &resident, &back));
        for (size_t i = 0; i < ROWS; i++)
            assert_false(
                memcmp((char *)got + i * COLS * size, (char *)sent + i * LD * size, COLS * size));
    }
    await_objects(g, ARRAY_LEN(types));
}

struct form {
    gpula_format format;
    gpula_type index_type;
    int base;
    gpula_symmetry symmetry;
};

static void index_set(void *indices, const struct form *form, int64_t at, int64_t value)
{
    if (form->index_type == GPULA_I64)
        ((int64_t *)indices)[at] = value + form->base;
    else
        ((int32_t *)indices)[at] = (int32_t)value + form->base;
}

/* tridiagonal(n, 4), with each line backwards and its diagonal given as 1 + 3. */
static gpula_array tridiagonal_as(const struct form *form, int64_t n)
{
    static const struct {
        int step;
        double value;
    } line[] = { { 0, 1 }, { -1, -1 }, { 0, 3 }, { 1, -1 } };
    void *major = scratch(4 * n + 1, 8), *minor = scratch(4 * n, 8);
    double *values = scratch(4 * n, sizeof *values);
    bool by_column = form->format == GPULA_CSC;
    int64_t count = 0;
    gpula_array a;

    index_set(major, form, 0, 0);
    for (int64_t i = 0; i < n; i++) {
        for (int k = form->symmetry ? 2 : 3; k >= 0; k--) {
            if (i + line[k].step < 0 || i + line[k].step >= n)
                continue;
            if (form->format == GPULA_COO)
                index_set(major, form, count, i);
            index_set(minor, form, count, i + line[k].step);
            values[count++] = line[k].value;
        }
        if (form->format != GPULA_COO)
            index_set(major, form, i + 1, count);
    }
    a = gpula_sparse(GPULA_F64, form->format, n, n, count, by_column ? minor : major,
                     by_column ? major : minor, values);
    a.index_type = form->index_type;
    a.index_base = form->base;
    a.symmetry = form->symmetry;
    return a;
}

static void assert_same_csr(const gpula_array *got, const gpula_array *a)
{
    assert_true(got->format == GPULA_CSR && got->rows == a->rows && got->entries == a->entries);
    assert_false(memcmp(got->row_index, a->row_index, (a->rows + 1) * sizeof(int32_t)));
    assert_false(memcmp(got->col_index, a->col_index, a->entries * sizeof(int32_t)));
    assert_false(memcmp(got->values, a->values, a->entries * sizeof(double)));
}

static void every_sparse_form_comes_back_as_csr(void **state)
{
    static const struct form forms[] = {
        { GPULA_CSR, GPULA_I32, 0, GPULA_GENERAL }, { GPULA_CSR, GPULA_I64, 1, GPULA_SYMMETRIC },
        { GPULA_CSC, GPULA_I32, 1, GPULA_GENERAL }, { GPULA_CSC, GPULA_I64, 0, GPULA_SYMMETRIC },
        { GPULA_COO, GPULA_I64, 1, GPULA_GENERAL }, { GPULA_COO, GPULA_I32, 0, GPULA_SYMMETRIC },
    };
    static const int32_t sizes[] = { SMALL, 15000, LARGE }; /* in the middle, only values stream */
    gpula_array resident = gpula_resident(), allocated = gpula_allocated();
    gpula *g = *state;

    for (size_t s = 0; s < ARRAY_LEN(sizes); s++) {
        gpula_array expected = tridiagonal(sizes[s], 4), ours = tridiagonal(sizes[s], 0);

        for (size_t f = 0; f < ARRAY_LEN(forms); f++) {
            gpula_array a = tridiagonal_as(&forms[f], sizes[s]);

            assert_ok(g, gpula_put(g, &a, &resident, &on_device));
            assert_ok(g, gpula_get(g, &resident, &allocated));
            assert_same_csr(&allocated, &expected);
        }
        assert_ok(g, gpula_get(g, &resident, &ours));
        assert_same_csr(&ours, &expected);
    }
    gpula_array_free(&allocated);
    await_objects(g, 1);
}

static void solves_are_reported_and_can_start_from_a_guess(void **state)
{
    gpula *g = *state;

    for (int32_t n = SMALL; n <= LARGE; n += LARGE - SMALL) {
        gpula_array a = tridiagonal(n, 4), answer = ramp(n, 1), b = ramp(n, 0), x = ramp(n, NAN);
        gpula_report report = gpula_empty_report();
        gpula_options options = on_device;
        void *shared;

        assert_ok(g, gpula_alloc(g, a.entries * sizeof(double), &shared));
        a.values = memcpy(shared, a.values, a.entries * sizeof(double));
        options.method = GPULA_METHOD_CG;
        options.rtol = 1e-12;
        assert_ok(g, gpula_matmul(g, &a, &answer, &b, &options, NULL));
        assert_ok(g, gpula_solve(g, &a, &b, &x, &options, &report));
        for (int32_t i = 0; i < n; i++)
            assert_at_most(fabs(((double *)x.values)[i] - (i + 1)), 1e-4);
        assert_string_equal(report.device, on_device.device);
        assert_true(report.method == GPULA_METHOD_CG && report.iterations > 0);
        assert_true(n == SMALL || report.transfer_seconds > 0);
        assert_ok(g, gpula_solve_from(g, &a, &b, &answer, &options, &report));
        assert_true(report.iterations == 0 && is_ramp(&answer, 1, 1));
        assert_ok(g, gpula_solve_shifted(g, &a, 1, &a, &b, &x, &options, NULL));
        assert_at_most(fabs(((double *)x.values)[1] - 1), 1e-4);
    }
}

static void a_solver_takes_new_values_at_each_step(void **state)
{
    gpula *g = *state;

    for (int32_t n = SMALL; n <= LARGE; n += LARGE - SMALL) {
        gpula_array a = tridiagonal(n, 4), answer = ramp(n, 1), b = ramp(n, 0), x = ramp(n, 0);
        gpula_array solver = gpula_resident();

        assert_ok(g, gpula_solver(g, &a, &solver, &on_device, NULL));
        for (int diagonal = 5; diagonal <= 6; diagonal++) {
            gpula_array values;

            a = tridiagonal(n, diagonal);
            values = gpula_vector(GPULA_F64, a.entries, a.values);
            assert_ok(g, gpula_matmul(g, &a, &answer, &b, &on_device, NULL));
            assert_ok(g, gpula_update(g, &solver, &values, NULL));
            assert_ok(g, gpula_solve_from(g, &solver, &b, &x, NULL, NULL));
            for (int32_t i = 0; i < n; i++)
                assert_at_most(fabs(((double *)x.values)[i] - (i + 1)), 1e-8 * n);
        }
        assert_ok(g, gpula_rm(g, &solver));
    }
}

static void gemm_reads_c_only_for_a_beta(void **state)
{
    gpula *g = *state;

    for (int64_t n = SMALL; n <= LARGE; n += LARGE - SMALL) {
        gpula_array a = ramp(n, 1), b = ramp(1, 2), c = ramp(n, NAN);

        assert_ok(g, gpula_gemm(g, 3, &a, &b, 0, &c, &on_device, NULL));
        assert_true(is_ramp(&c, 1, 6));
        assert_ok(g, gpula_gemm(g, -1, &a, &b, 0.5, &c, &on_device, NULL));
        assert_true(is_ramp(&c, 1, 1));
    }
}

static void names_are_shared_and_described(void **state)
{
    gpula *g = *state, *other = connect_to(shared_daemon.socket);
    gpula_array a = tridiagonal(SMALL, 2), ours = gpula_named("Größe"), theirs = ours;
    gpula_table *list;

    assert_ok(g, gpula_put(g, &a, &ours, &on_device));
    assert_ok(other, gpula_describe(other, &theirs));
    assert_true(theirs.format == GPULA_CSR && theirs.rows == SMALL && theirs.entries == a.entries);
    assert_ok(other, gpula_query(other, GPULA_OP_LIST, &list));
    assert_int_equal(gpula_table_rows(list), 1);
    assert_string_equal(gpula_table_column(list, 0), "name");
    assert_string_equal(gpula_table_text(list, 0, "name"), "Größe");
    assert_true(gpula_table_number(list, 0, "rows") == SMALL);
    assert_true(isnan(gpula_table_number(list, 0, "name")) && !gpula_table_text(list, 1, "name"));
    gpula_table_free(list);
    assert_ok(other, gpula_rm(other, &theirs));
    assert_status(g, gpula_describe(g, &ours), GPULA_ENOTFOUND);
    gpula_close(other);
}

static void a_replaced_array_takes_the_new_type_and_format(void **state)
{
    gpula_array single = gpula_vector(GPULA_F32, 1, &(float){ 1 }), sparse = tridiagonal(SMALL, 2);
    gpula_array resident = gpula_resident();
    gpula *g = *state;

    assert_ok(g, gpula_put(g, &single, &resident, &on_device));
    assert_ok(g, gpula_put(g, &sparse, &resident, &on_device));
    assert_true(resident.type == GPULA_F64 && resident.format == GPULA_CSR);
}

int run_array_tests(void)
{
    const struct CMUnitTest tests[] = {
        connected_test(every_place_works_both_ways),
        connected_test(every_type_survives_a_long_round_trip),
        connected_test(every_sparse_form_comes_back_as_csr),
        connected_test(solves_are_reported_and_can_start_from_a_guess),
        connected_test(a_solver_takes_new_values_at_each_step),
        connected_test(gemm_reads_c_only_for_a_beta),
        connected_test(names_are_shared_and_described),
        connected_test(a_replaced_array_takes_the_new_type_and_format),
    };

    return cmocka_run_group_tests_name("arrays", tests, NULL, NULL);
}
