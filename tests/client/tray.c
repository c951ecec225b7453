/* Many calls of middling size from ordinary memory, whose payloads come to travel by the tray. */
#include "tests/client/fixture.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIDDLE = 1001, CALLS = 40 };

/* A tray is the only shared memory that these tests give rise to. */
static int count_trays(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512];
    int count = 0;

    while (maps && fgets(line, sizeof line, maps))
        count += strstr(line, "memfd:gpula") != NULL;
    return maps && !fclose(maps) ? count : -1;
}

/* Each call has its own size and values, so that what an earlier one left behind would show. */
static bool doubles_many_times(gpula *g, double first)
{
    gpula_array two = ramp(1, 2);

    for (int i = 0; i < CALLS; i++) {
        gpula_array a = ramp(MIDDLE + i, first + i), out = ramp(MIDDLE + i, 0);

        if (gpula_matmul(g, &a, &two, &out, &on_device, NULL) || !is_ramp(&out, first + i, 2))
            return false;
    }
    return true;
}

static void only_many_calls_earn_a_tray(void **state)
{
    gpula_array a = ramp(MIDDLE, 1), out = ramp(MIDDLE, 0);

    assert_ok(*state, gpula_scale(*state, 2, &a, &out, &on_device, NULL));
    assert_int_equal(count_trays(), 0);
    assert_true(doubles_many_times(*state, 1));
    assert_int_equal(count_trays(), 1);
}

static void gaps_are_left_alone_and_an_output_may_be_an_input(void **state)
{
    enum { ROWS = 30, COLS = 21, LD = 33 };
    gpula *g = *state;

    for (int i = 0; i < CALLS; i++) {
        double *values = ramp(LD * COLS, i).values;
        gpula_array a = gpula_matrix(GPULA_F64, GPULA_COL_MAJOR, ROWS, COLS, values);

        a.ld = LD;
        assert_ok(g, gpula_add(g, 1, &a, 2, &a, &a, &on_device, NULL));
        for (int at = 0; at < LD * COLS; at++)
            assert_true(values[at] == (at % LD < ROWS ? 3 : 1) * (i + at));
    }
}

static void every_part_of_a_sparse_matrix_travels(void **state)
{
    gpula *g = *state;
    gpula_array x = ramp(MIDDLE, 1), out = ramp(MIDDLE, 0);

    for (int i = 0; i < CALLS; i++) {
        gpula_array a = tridiagonal(MIDDLE, 3 + i), inner = out;

        assert_ok(g, gpula_matmul(g, &a, &x, &out, &on_device, NULL));
        inner.rows--;
        assert_true(is_ramp(&inner, 1, 1 + i));
    }
}

/* The second round finds the tray made, and has more calls in flight than it can carry. */
static void overlapping_calls_keep_their_own_results(void **state)
{
    gpula *g = *state;
    gpula_array two = ramp(1, 2), outs[CALLS];
    gpula_ticket tickets[CALLS];

    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < CALLS; i++) {
            gpula_array a = ramp(MIDDLE + i, round + i);
            gpula_request request = {
                GPULA_OP_MATMUL, { &a, &two }, { &outs[i] }, .options = &on_device
            };

            outs[i] = ramp(a.rows, 0);
            assert_ok(g, gpula_start(g, &request, &tickets[i]));
            if (i % 3 == 2)
                assert_ok(g, gpula_wait(g, tickets[i]));
        }
        for (int i = CALLS - 1; i >= 0; i--) {
            if (i % 3 != 2)
                assert_ok(g, gpula_wait(g, tickets[i]));
            assert_true(is_ramp(&outs[i], round + i, 2));
        }
        assert_true(doubles_many_times(g, 1));
    }
}

static void a_failed_call_changes_no_output(void **state)
{
    gpula *g = *state;
    gpula_array a = ramp(MIDDLE, 1), out = ramp(MIDDLE, 7);

    for (int i = 0; i < CALLS; i++) /* one of these has the tray made */
        assert_status(g, gpula_matmul(g, &a, &a, &out, &on_device, NULL), GPULA_EINVAL);
    assert_true(doubles_many_times(g, 1));
    assert_status(g, gpula_matmul(g, &a, &a, &out, &on_device, NULL), GPULA_EINVAL);
    assert_true(is_ramp(&out, 7, 1));
    assert_true(doubles_many_times(g, 2));
}

static void a_child_gets_a_tray_of_its_own(void **state)
{
    gpula *g = *state;
    gpula_array a = ramp(MIDDLE, 5), two = ramp(1, 2), out = ramp(MIDDLE, 0);
    gpula_request request = { GPULA_OP_MATMUL, { &a, &two }, { &out }, .options = &on_device };
    gpula_ticket ticket;
    pid_t child;
    int status;

    assert_true(doubles_many_times(g, 1));
    assert_ok(g, gpula_start(g, &request, &ticket));
    child = fork();
    if (!child)
        _exit(!doubles_many_times(g, 1000) || count_trays() != 1);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(g, gpula_wait(g, ticket));
    assert_true(is_ramp(&out, 5, 2) && doubles_many_times(g, 1));
}

int run_tray_tests(void)
{
    const struct CMUnitTest tests[] = {
        connected_test(only_many_calls_earn_a_tray),
        connected_test(gaps_are_left_alone_and_an_output_may_be_an_input),
        connected_test(every_part_of_a_sparse_matrix_travels),
        connected_test(overlapping_calls_keep_their_own_results),
        connected_test(a_failed_call_changes_no_output),
        connected_test(a_child_gets_a_tray_of_its_own),
    };

    return cmocka_run_group_tests_name("tray", tests, NULL, NULL);
}
