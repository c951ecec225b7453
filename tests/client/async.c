/* Calls that overlap: chains, pipelines, failures in the middle, cancelling and polling. */
#include "tests/client/fixture.h"

#include <poll.h>

static gpula_ticket start(gpula *g, gpula_op op, const gpula_array *a, const gpula_array *b,
                          gpula_array *out)
{
    gpula_request request = { op, { a, b }, { out }, .options = &on_device };
    gpula_ticket ticket;

    assert_ok(g, gpula_start(g, &request, &ticket));
    return ticket;
}

static void a_chain_needs_no_waiting(void **state)
{
    gpula *g = *state;

    for (int64_t n = SMALL; n <= LARGE; n += LARGE - SMALL) {
        gpula_array a = ramp(n, 1), two = ramp(1, 2), r = gpula_resident(), out = ramp(n, 0);
        gpula_ticket tickets[12];

        tickets[0] = start(g, GPULA_OP_PUT, &a, NULL, &r);
        for (int i = 1; i <= 10; i++)
            tickets[i] = start(g, GPULA_OP_MATMUL, &r, &two, &r);
        tickets[11] = start(g, GPULA_OP_GET, &r, NULL, &out);
        for (int i = 11; i >= 0; i--)
            assert_ok(g, gpula_wait(g, tickets[i]));
        assert_true(is_ramp(&out, 1, 1024));
        assert_status(g, gpula_wait(g, tickets[0]), GPULA_EINVAL);
    }
}

/* More requests than the daemon holds, and more bytes than the socket does, in both directions. */
static void a_deep_pipeline_does_not_deadlock(void **state)
{
    enum { CALLS = 2500 };
    gpula_array *outs = scratch(CALLS, sizeof *outs);
    gpula_ticket *tickets = scratch(CALLS, sizeof *tickets);
    gpula_array small = ramp(500, 1), large = ramp(LARGE, 1);
    gpula *g = *state;

    for (int i = 0; i < CALLS; i++) {
        const gpula_array *a = i % 250 ? &small : &large;
        gpula_array factor = ramp(1, i);

        outs[i] = ramp(a->rows, 0);
        tickets[i] = start(g, GPULA_OP_MATMUL, a, &factor, &outs[i]);
    }
    for (int i = 0; i < CALLS; i++) {
        assert_ok(g, gpula_wait(g, tickets[i]));
        assert_true(is_ramp(&outs[i], 1, i));
    }
    await_objects(g, 0);
}

static void a_failed_replacement_keeps_the_old_value(void **state)
{
    gpula_array a = ramp(SMALL, 1), out = ramp(SMALL, 100);
    gpula *g = *state;

    for (int named = 0; named <= 1; named++) {
        gpula_array r = gpula_named(named ? "kept" : NULL);
        gpula_ticket first, second, reader;

        assert_ok(g, gpula_put(g, &a, &r, &on_device));
        first = start(g, GPULA_OP_MATMUL, &a, &a, &r);
        second = start(g, GPULA_OP_MATMUL, &a, &a, &r);
        reader = start(g, GPULA_OP_GET, &r, NULL, &out);
        assert_status(g, gpula_wait(g, first), GPULA_EINVAL);
        assert_status(g, gpula_wait(g, reader), GPULA_EDEPENDENCY);
        assert_status(g, gpula_get(g, &r, &out), GPULA_EDEPENDENCY);
        assert_status(g, gpula_wait(g, second), GPULA_EINVAL);
        assert_ok(g, gpula_get(g, &r, &out));
        assert_true(is_ramp(&out, 1, 1));
        assert_ok(g, gpula_rm(g, &r));
    }
}

static void a_cancelled_upload_fails_what_depends_on_it(void **state)
{
    gpula_array old = ramp(SMALL, 1), large = ramp(20 * LARGE, 1), out = ramp(SMALL, 100);
    gpula_array r = gpula_resident(), other = gpula_resident();
    gpula_ticket moving, waiting, reader;
    gpula *g = *state;

    assert_ok(g, gpula_put(g, &old, &r, &on_device));
    moving = start(g, GPULA_OP_PUT, &large, NULL, &other);
    waiting = start(g, GPULA_OP_PUT, &large, NULL, &r);
    reader = start(g, GPULA_OP_GET, &r, NULL, &out);
    assert_ok(g, gpula_cancel(g, waiting));
    assert_ok(g, gpula_cancel(g, moving));
    assert_status(g, gpula_wait(g, waiting), GPULA_CANCELLED);
    assert_status(g, gpula_wait(g, moving), GPULA_CANCELLED);
    assert_status(g, gpula_wait(g, reader), GPULA_EDEPENDENCY);
    assert_ok(g, gpula_get(g, &r, &out));
    assert_true(is_ramp(&out, 1, 1));
    assert_status(g, gpula_describe(g, &other), GPULA_ENOTFOUND);
    await_objects(g, 1);
}

static void a_running_solve_can_be_followed_and_cancelled(void **state)
{
    enum { N = 1000000 }; /* CG needs about as many steps */
    gpula_array a = tridiagonal(N, 2), b = ramp(N, 1), x = gpula_resident();
    gpula_array resident_a = gpula_resident(), resident_b = gpula_resident();
    gpula_options options = on_device;
    gpula_request request = {
        GPULA_OP_SOLVE, { &resident_a, &resident_b }, { &x }, .options = &options
    };
    gpula_ticket ticket;
    gpula *g = *state;
    double residual = 0;

    options.method = GPULA_METHOD_CG;
    options.progress = 1;
    options.max_iter = 10 * N;
    assert_ok(g, gpula_put(g, &a, &resident_a, &options));
    assert_ok(g, gpula_put(g, &b, &resident_b, &options));
    assert_ok(g, gpula_start(g, &request, &ticket));
    for (int64_t steps = 0; steps < 2; poll(NULL, 0, 5)) {
        assert_false(gpula_ready(g, ticket));
        assert_ok(g, gpula_progress(g, ticket, &steps, &residual));
    }
    assert_true(residual > 0);
    assert_ok(g, gpula_cancel(g, ticket));
    assert_status(g, gpula_wait(g, ticket), GPULA_CANCELLED);
    assert_ok(g, gpula_start(g, &request, &ticket)); /* closing must stop this one */
}

static bool is_readable(gpula *g, int milliseconds)
{
    return poll(&(struct pollfd){ .fd = gpula_fd(g), .events = POLLIN }, 1, milliseconds) == 1;
}

static void a_poll_loop_drives_calls_to_their_end(void **state)
{
    static const int64_t lengths[] = { 10 * LARGE, SMALL, 30000, 30000, 30000, 30000, LARGE };
    gpula_array outs[ARRAY_LEN(lengths)], two = ramp(1, 2);
    gpula_ticket tickets[ARRAY_LEN(lengths)];
    gpula *g = *state;
    struct pollfd watched = { .fd = gpula_fd(g), .events = POLLIN };

    assert_false(is_readable(g, 0));
    for (size_t i = 0; i < ARRAY_LEN(lengths); i++) {
        gpula_array a = ramp(lengths[i], 1);

        outs[i] = gpula_allocated();
        tickets[i] = start(g, GPULA_OP_MATMUL, &a, &two, &outs[i]);
    }
    for (size_t left = ARRAY_LEN(lengths); left;) {
        assert_int_equal(poll(&watched, 1, 30000), 1);
        for (size_t i = 0; i < ARRAY_LEN(lengths); i++)
            if (tickets[i] && gpula_ready(g, tickets[i])) {
                assert_ok(g, gpula_wait(g, tickets[i]));
                assert_true(outs[i].rows == lengths[i] && is_ramp(&outs[i], 1, 2));
                gpula_array_free(&outs[i]);
                tickets[i] = 0;
                left--;
            }
    }
}

static void a_call_that_ends_during_another_still_wakes_the_poll(void **state)
{
    gpula_array a = ramp(SMALL, 1), r = gpula_resident();
    gpula *g = *state;
    gpula_ticket ticket = start(g, GPULA_OP_PUT, &a, NULL, &r);

    assert_ok(g, gpula_get(g, &r, &a));
    assert_true(is_readable(g, 0));
    assert_true(gpula_ready(g, ticket));
    assert_false(is_readable(g, 0));
    assert_ok(g, gpula_wait(g, ticket));
}

int run_async_tests(void)
{
    const struct CMUnitTest tests[] = {
        connected_test(a_chain_needs_no_waiting),
        connected_test(a_deep_pipeline_does_not_deadlock),
        connected_test(a_failed_replacement_keeps_the_old_value),
        connected_test(a_cancelled_upload_fails_what_depends_on_it),
        connected_test(a_running_solve_can_be_followed_and_cancelled),
        connected_test(a_poll_loop_drives_calls_to_their_end),
        connected_test(a_call_that_ends_during_another_still_wakes_the_poll),
    };

    return cmocka_run_group_tests_name("async", tests, NULL, NULL);
}
