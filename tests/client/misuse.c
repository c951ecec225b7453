/* Mistakes get an error that names them and cost nothing; programs of other ages just work. */
#include "tests/client/fixture.h"

#include <stdio.h>

#define assert_refused(g, call, status, part)    \
    do {                                         \
        assert_status(g, call, status);          \
        assert_contains(gpula_message(g), part); \
    } while (0)

static void bad_arrays_are_refused(void **state)
{
    gpula_array huge = gpula_matrix(GPULA_F64, GPULA_ROW_MAJOR, 65536, 65536, NULL);
    gpula_array a = ramp(SMALL, 1), sparse = tridiagonal(SMALL, 2), r = gpula_resident();
    gpula_array hollow = gpula_vector(GPULA_F64, SMALL, NULL), unnamed = gpula_named("");
    gpula_array wordy = gpula_named(memset(scratch(200, 1), 'n', 116));
    gpula_array overrun = gpula_vector(GPULA_F64, LARGE, NULL);
    gpula *g = *state;
    void *memory;

    assert_refused(g, gpula_put(g, &huge, &r, NULL), GPULA_EINVAL, "34359738368 bytes");
    assert_refused(g, gpula_matmul(g, &sparse, &a, &hollow, NULL, NULL), GPULA_EINVAL, "NULL");
    assert_refused(g, gpula_solve(g, &a, NULL, &r, NULL, NULL), GPULA_EINVAL, "input b");
    assert_refused(g, gpula_get(g, &r, &a), GPULA_EINVAL, "no name or object");
    assert_refused(g, gpula_put(g, &a, &a, NULL), GPULA_EINVAL, "must be resident");
    assert_refused(g, gpula_put(g, &a, &unnamed, NULL), GPULA_EINVAL, "empty");
    assert_refused(g, gpula_put(g, &a, &wordy, NULL), GPULA_EINVAL, "115");
    assert_ok(g, gpula_alloc(g, 100, &overrun.values));
    assert_refused(g, gpula_put(g, &overrun, &r, NULL), GPULA_EINVAL, "buffer ends");
    sparse.col_index = NULL;
    assert_refused(g, gpula_put(g, &sparse, &r, NULL), GPULA_EINVAL, "col_index");
    assert_refused(g, gpula_alloc(g, SIZE_MAX, &memory), GPULA_ELIMIT, "limit");
    assert_refused(g, gpula_call(g, &(gpula_request){ .op = GPULA_OP_WRITE }), GPULA_EINVAL,
                   "write");
    assert_int_equal(r.object, 0);
    await_objects(g, 0);
}

static void a_failed_call_touches_no_output(void **state)
{
    gpula_options nowhere = gpula_default_options();
    gpula *g = *state;

    snprintf(nowhere.device, sizeof nowhere.device, "cuda:999");
    for (int64_t n = SMALL; n <= LARGE; n += LARGE - SMALL) {
        gpula_array a = ramp(n, 1), two = ramp(1, 2), out = ramp(n, 5), longer = ramp(n + 1, 5);
        gpula_array allocated = gpula_allocated();
        gpula_report report = gpula_empty_report();

        assert_status(g, gpula_matmul(g, &a, &a, &out, &on_device, &report), GPULA_EINVAL);
        assert_int_equal(report.status, GPULA_EINVAL);
        assert_string_equal(report.message, gpula_message(g));
        assert_status(g, gpula_matmul(g, &a, &a, &allocated, &on_device, NULL), GPULA_EINVAL);
        assert_status(g, gpula_matmul(g, &a, &two, &longer, &on_device, NULL), GPULA_EINVAL);
        assert_refused(g, gpula_matmul(g, &a, &two, &out, &nowhere, NULL), GPULA_ENOTFOUND,
                       "cuda:999");
        assert_true(is_ramp(&out, 5, 1) && is_ramp(&longer, 5, 1) && !allocated.values);
    }
    await_objects(g, 0);
}

static void structs_must_be_initialised(void **state)
{
    gpula_array a = ramp(1, 1), raw = a;
    gpula *g = *state, *other;

    raw.size = 0;
    assert_refused(g, gpula_solve(g, &raw, &a, &a, NULL, NULL), GPULA_EINVAL, "gpula_matrix()");
    assert_refused(g, gpula_solve(g, &a, &a, &a, &(gpula_options){ 0 }, NULL), GPULA_EINVAL,
                   "gpula_default_options()");
    assert_refused(g, gpula_solve(g, &a, &a, &a, NULL, &(gpula_report){ 0 }), GPULA_EINVAL,
                   "gpula_empty_report()");
    assert_refused(
        other, gpula_connect(&(gpula_connect_options){ .socket = shared_daemon.socket }, &other),
        GPULA_EINVAL, "sizeof");
    assert_status(other, gpula_solve(other, &a, &a, &a, NULL, NULL), GPULA_EUNREACHABLE);
    gpula_close(other);
}

static void older_structs_are_not_read_or_written_past_their_end(void **state)
{
    gpula_array a = ramp(1, 2), b = ramp(1, 6), x = ramp(1, 0);
    gpula_report report = gpula_empty_report();
    gpula_options options = on_device;
    gpula *g = *state;

    a.size = offsetof(gpula_array, ld);
    a.ld = -1;
    options.size = offsetof(gpula_options, rtol);
    options.rtol = -1;
    report.size = offsetof(gpula_report, iterations);
    report.iterations = -1;
    assert_ok(g, gpula_solve(g, &a, &b, &x, &options, &report));
    assert_true(is_ramp(&x, 3, 1));
    assert_string_equal(report.device, on_device.device);
    assert_true(report.size == offsetof(gpula_report, iterations) && report.iterations == -1);
}

static void newer_structs_work_until_a_new_member_is_set(void **state)
{
    struct {
        gpula_options known;
        int64_t added;
    } options = { on_device, 0 };
    struct {
        gpula_report known;
        int64_t added;
    } report = { gpula_empty_report(), -1 };
    gpula_array a = ramp(1, 2), b = ramp(1, 6), x = ramp(1, 0);
    gpula *g = *state;

    options.known.size = sizeof options;
    report.known.size = sizeof report;
    assert_ok(g, gpula_solve(g, &a, &b, &x, &options.known, &report.known));
    assert_true(is_ramp(&x, 3, 1) && report.known.size == sizeof report && report.added == 0);
    options.added = 1;
    assert_refused(g, gpula_solve(g, &a, &b, &x, &options.known, NULL), GPULA_EUNSUPPORTED,
                   "newer");
}

int run_misuse_tests(void)
{
    const struct CMUnitTest tests[] = {
        connected_test(bad_arrays_are_refused),
        connected_test(a_failed_call_touches_no_output),
        connected_test(structs_must_be_initialised),
        connected_test(older_structs_are_not_read_or_written_past_their_end),
        connected_test(newer_structs_work_until_a_new_member_is_set),
    };

    return cmocka_run_group_tests_name("misuse", tests, NULL, NULL);
}
