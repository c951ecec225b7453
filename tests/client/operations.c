/* The element-wise operations and reductions as a program calls them, and the self-test. */
#include "tests/client/fixture.h"

#include "proto/names.h"
#include "proto/signatures.h"

#include <math.h>

static void wrappers_pass_their_numbers_in_order(void **state)
{
    gpula_array a = ramp(SMALL, 1), out = ramp(SMALL, 0);
    gpula *g = *state;
    int64_t position;
    gpula_array where = gpula_vector(GPULA_I64, 1, &position);

    assert_ok(g, gpula_scale(g, -2, &a, &out, &on_device, NULL));
    assert_true(is_ramp(&out, 1, -2));
    assert_ok(g, gpula_add(g, 5, &a, 1, &out, &out, &on_device, NULL));
    assert_true(is_ramp(&out, 1, 3));
    assert_ok(g, gpula_remap(g, &a, (double[]){ 0, 8 }, 0, 32, &out, &on_device, NULL));
    assert_true(is_ramp(&out, 1, 4));
    assert_ok(g, gpula_remap(g, &a, NULL, 3, 4, &out, &on_device, NULL));
    assert_true(((double *)out.values)[0] == 3 && ((double *)out.values)[SMALL - 1] == 4);
    assert_ok(g, gpula_iamax(g, &a, &where, &on_device, NULL));
    assert_int_equal(position, SMALL - 1);
}

/* out = max(a) a + min(a) (sum(a) a), with no wait until all of it has been started. */
static void resident_results_serve_as_factors_without_waiting(void **state)
{
    gpula *g = *state;

    for (int64_t n = SMALL; n <= LARGE; n += LARGE - SMALL) {
        gpula_array host = ramp(n, 2), out = ramp(n, 0), a = gpula_resident();
        gpula_array least = a, most = a, sum = a, scaled = a;
        gpula_request chain[] = {
            { GPULA_OP_PUT, { &host }, .out = { &a } },
            { GPULA_OP_MIN, { &a }, .out = { &least } },
            { GPULA_OP_MAX, { &a }, .out = { &most } },
            { GPULA_OP_SUM, { &a }, .out = { &sum } },
            { GPULA_OP_SCALE, { &a, &sum }, .out = { &scaled } },
            { GPULA_OP_ADD, { &a, &scaled, &most, &least }, .out = { &out } },
        };
        gpula_ticket tickets[sizeof chain / sizeof *chain];

        for (size_t i = 0; i < sizeof chain / sizeof *chain; i++) {
            chain[i].options = &on_device;
            assert_ok(g, gpula_start(g, &chain[i], &tickets[i]));
        }
        for (size_t i = sizeof chain / sizeof *chain; i-- > 0;)
            assert_ok(g, gpula_wait(g, tickets[i]));
        assert_true(is_ramp(&out, 2, (double)(n + 1 + n * (n + 3))));
    }
}

static void a_solve_that_never_ran_claims_no_residual(void **state)
{
    gpula_array a = tridiagonal(20 * LARGE, 4), b = ramp(a.rows, 1), x = gpula_resident();
    gpula_array small = ramp(1, 1);
    gpula_options hurried = on_device;
    gpula_report reports[4];
    gpula_request request = { GPULA_OP_SOLVE, { &a, &b }, { &x }, .report = &reports[0] };
    gpula_ticket ticket;
    gpula *g = *state;

    for (int i = 0; i < 4; i++)
        reports[i] = gpula_empty_report();
    hurried.timeout = 1e-9;
    assert_ok(g, gpula_start(g, &request, &ticket));
    assert_ok(g, gpula_cancel(g, ticket));
    assert_status(g, gpula_wait(g, ticket), GPULA_CANCELLED);
    assert_status(g, gpula_solve(g, &small, &small, &x, &hurried, &reports[1]), GPULA_TIMED_OUT);
    assert_status(g, gpula_solve(g, &small, NULL, &x, NULL, &reports[2]), GPULA_EINVAL);
    *(double *)small.values = NAN;
    assert_status(g, gpula_solve(g, &small, &small, &x, NULL, &reports[3]), GPULA_EINVAL);
    for (int i = 0; i < 4; i++)
        assert_true(isnan(reports[i].residual) && isnan(reports[i].backward_error));
}

static void the_selftest_passes_and_leaves_nothing_behind(void **state)
{
    gpula_options elsewhere = gpula_default_options();
    gpula_table *table;
    gpula *g = *state;

    assert_ok(g, gpula_selftest(g, NULL, &table));
    assert_string_equal(gpula_table_text(table, 0, "device"), on_device.device);
    assert_contains(gpula_table_text(table, 0, "libraries"), "BLAS");
    for (size_t row = 0; row < gpula_table_rows(table); row++)
        assert_string_equal(gpula_table_text(table, row, "result"), "ok");
    gpula_table_free(table);
    await_objects(g, 0);

    strcpy(elsewhere.device, "cuda:99");
    assert_status(g, gpula_selftest(g, &elsewhere, &table), GPULA_ENOTFOUND);
}

static void every_operation_has_a_known_answer(void **state)
{
    gpula_table *table;
    size_t row = 0;
    gpula *g = *state;

    assert_ok(g, gpula_selftest(g, &on_device, &table));
    for (int op = 0; op < OP_COUNT; op++) {
        const char *tested = gpula_table_text(table, row, "operation");

        if (signatures[op].kind != KIND_COMPUTE)
            continue;
        if (!tested || strcmp(tested, name_of(op_names, op)) != 0)
            fail_msg("%s needs a row in client/known_answers.c", name_of(op_names, op));
        row++;
    }
    gpula_table_free(table);
}

int run_operation_tests(void)
{
    const struct CMUnitTest tests[] = {
        connected_test(wrappers_pass_their_numbers_in_order),
        connected_test(resident_results_serve_as_factors_without_waiting),
        connected_test(a_solve_that_never_ran_claims_no_residual),
        connected_test(the_selftest_passes_and_leaves_nothing_behind),
        connected_test(every_operation_has_a_known_answer),
    };

    return cmocka_run_group_tests_name("operations", tests, NULL, NULL);
}
