/* Each limit refuses what is past it, and lets go again. None depends on the device. */
#include "tests/daemon/sharing.h"

#include "daemon/limits.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define START(...) start(ARGUMENTS("--device", "cpu", __VA_ARGS__))

static const double one[] = { 1 };
static struct test_daemon gpulad;
static struct peer peer;

static void start(const char *const *arguments)
{
    test_daemon_start(&gpulad, arguments);
    peer_open(&peer, gpulad.socket);
}

static int stop(void **state)
{
    (void)state;
    peer_close(&peer);
    test_daemon_stop(&gpulad);
    return 0;
}

static void thousand_connections_are_served_and_no_more(void **state)
{
    static struct peer crowd[1000], extra;
    struct rlimit files;

    (void)state;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    START("--connections", "1001", "--user-connections", "100%");
    for (size_t i = 0; i < ARRAY_LEN(crowd); i++) {
        peer_connect(&crowd[i], gpulad.socket);
        peer_put(&crowd[i], object(1), (double[]){ (double)i }, 1);
    }
    peer_connect(&extra, gpulad.socket);
    peer_expect(&extra, 0, GPULA_ELIMIT,
                "connections: 1 more, with 1001 in use; the limit is 1001");
    peer_expect_end(&extra);
    peer_close(&extra);
    for (size_t i = 0; i < ARRAY_LEN(crowd); i++) {
        peer_expect_values(&crowd[i], object(1), (double[]){ (double)i }, 1);
        peer_close(&crowd[i]);
    }
    assert_eventually(peer_figure(&peer, GPULA_OP_STATUS, "connections") == 1);
}

/* A new client gets the number of a descriptor that an old one had, while that one's job ends. */
static void newcomer_is_heard_as_a_busy_client_leaves(void **state)
{
    struct peer leaver, newcomer;

    (void)state;
    START("--drain-time", "0");
    peer_put_slow_system(&peer, 200000, named("a"), named("b"));
    for (int round = 0; round < 20; round++) {
        struct request solve = slow_solve(named("a"), named("b"), object(1));

        peer_open(&leaver, gpulad.socket);
        peer_send(&leaver, &solve, NULL, 0);
        peer_ask(&leaver, REQUEST(STATUS), 0, "");
        peer_close(&leaver);
        peer_open(&newcomer, gpulad.socket);
        assert_eventually(peer_figure(&peer, GPULA_OP_STATUS, "connections") == 2);
        peer_ask(&newcomer, REQUEST(STATUS), 0, "");
        peer_close(&newcomer);
    }
}

static void daemon_out_of_descriptors_recovers(void **state)
{
    struct rlimit few = { 64, 64 };
    struct peer crowd[80];

    (void)state;
    START("--drain-time", "0");
    assert_int_equal(prlimit(gpulad.pid, RLIMIT_NOFILE, &few, NULL), 0);
    for (size_t i = 0; i < ARRAY_LEN(crowd); i++) {
        peer_connect(&crowd[i], gpulad.socket);
        peer_put(&crowd[i], object(1), one, 1);
    }
    assert_at_most(peer_figure(&peer, GPULA_OP_STATUS, "connections"), 64);
    for (size_t i = 0; i < ARRAY_LEN(crowd); i++) {
        peer_expect_values(&crowd[i], object(1), one, 1);
        peer_close(&crowd[i]);
    }
}

static void jobs_are_limited_in_number_and_in_time(void **state)
{
    struct request solves[3];

    (void)state;
    START("--user-jobs", "2", "--max-job-time", "1");
    peer_put_slow_system(&peer, 200000, object(1), object(2));
    for (size_t i = 0; i < ARRAY_LEN(solves); i++) {
        solves[i] = slow_solve(object(1), object(2), object(3 + i));
        solves[i].options.timeout = 1000 * (double)i;
        peer_send(&peer, &solves[i], NULL, 0);
    }
    peer_expect(&peer, solves[2].id, GPULA_ELIMIT, "user-jobs: 1 more, with 2 in use");
    peer_expect(&peer, solves[0].id, GPULA_TIMED_OUT, "");
    peer_expect(&peer, solves[1].id, GPULA_TIMED_OUT, "");
    peer_expect(&peer, peer_put(&peer, object(1), one, 1), 0, "");
}

static void buffers_are_limited_in_number_and_in_bytes(void **state)
{
    int fd = memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    struct peer other;

    (void)state;
    assert_int_equal(ftruncate(fd, 16 * MIB), 0);
    assert_int_equal(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK), 0);
    START("--buffer-memory", "16M", "--user-buffer-memory", "8M", "--user-buffers", "1025");
    peer_expect(&peer, peer_register(&peer, 1, fd, 8 * MIB + 1), GPULA_ELIMIT,
                "user-buffer-memory: 8388609 more, with 0 in use; the limit is 8388608");

    /* Without waiting, so that more descriptors are on their way than the daemon will hold. */
    for (uint64_t id = 1; id <= MAX_BUFFERS; id++) {
        peer_register(&peer, id, fd, 4096);
        if (id % 32 == 0)
            peer_expect(&peer, peer.last_id, 0, "");
    }
    peer_expect(&peer, peer_register(&peer, MAX_BUFFERS + 1, fd, 4096), GPULA_ELIMIT,
                "1025 buffers on one connection");
    assert_eventually(peer_figure(&peer, GPULA_OP_USERS, "buffer_memory") == 4096.0 * MAX_BUFFERS);
    peer_open(&other, gpulad.socket);
    peer_expect(&other, peer_register(&other, 1, fd, 4096), 0, "");
    peer_expect(&other, peer_register(&other, 2, fd, 4096), GPULA_ELIMIT, "user-buffers");
    peer_ask(&peer, REQUEST(UNREGISTER, .target = 1), 0, "");
    peer_expect(&other, peer_register(&other, 2, fd, 4096), 0, "");
    peer_close(&other);
    close(fd);
}

static void names_are_limited(void **state)
{
    enum { BATCH = 256 };
    char name[16];

    (void)state;
    START("--max-lease", "1h");
    peer_put(&peer, object(1), one, 1);
    for (int i = 0; i < MAX_NAMES; i++) {
        snprintf(name, sizeof name, "%d", i);
        peer_send(&peer, REQUEST(PUT, .in = { object(1) }, .out = { named(name) }), NULL, 0);
        for (int k = 0; i % BATCH == BATCH - 1 && k < BATCH; k++)
            assert_int_equal(peer_read(&peer)->reply.report.status, 0);
    }
    assert_int_equal(peer_read(&peer)->reply.report.status, 0);
    peer_expect(&peer, peer_put(&peer, named("more"), one, 1), GPULA_ELIMIT, "the limit is 65536");
    peer_expect(&peer, peer_put(&peer, named("7"), one, 1), 0, "");
    peer_ask(&peer, REQUEST(RM, .in = { named("7") }), 0, "");
    peer_expect(&peer, peer_put(&peer, named("more"), one, 1), 0, "");
    assert_in_range(peer_figure(&peer, GPULA_OP_LIST, "lease"), 1, 3600);
}

static void unfinished_frames_count_against_their_user(void **state)
{
    size_t bytes = 6 * MIB, size;
    char *zeros = calloc(1, bytes), *frame;
    struct peer staller, latecomer;

    (void)state;
    START("--user-request-memory", "8M");
    peer_open(&staller, gpulad.socket);
    peer_open(&latecomer, gpulad.socket);
    frame = peer_frame(&staller, REQUEST(STATUS), zeros, bytes, &size);
    peer_write(&staller, frame, size - 1, NULL, 0);
    assert_eventually(peer_figure(&peer, GPULA_OP_USERS, "request_memory") >= (double)bytes - 1);
    send(latecomer.socket, frame, size - 1, MSG_NOSIGNAL);
    peer_expect(&latecomer, 0, GPULA_ELIMIT, "user-request-memory");
    peer_close(&latecomer);
    peer_close(&staller);
    assert_eventually(peer_figure(&peer, GPULA_OP_USERS, "request_memory") < MIB);
    free(frame);
    free(zeros);
}

/* Each needs over half of the device, so they can only take turns. */
static void jobs_that_do_not_fit_together_all_finish(void **state)
{
    enum { N = 50000, COUNT = 6 };
    struct request solves[COUNT];
    char limit[32];
    double resident;

    START("--drain-time", "0");
    peer_put_slow_system(&peer, N, object(1), object(2));
    resident = peer_figure(&peer, GPULA_OP_DEVICES, "memory_used");
    stop(state);
    snprintf(limit, sizeof limit, "%.0f", resident + 10.0 * N * sizeof(double));
    START("--device-memory", limit);
    peer_put_slow_system(&peer, N, object(1), object(2));
    for (int i = 0; i < COUNT; i++) {
        solves[i] = slow_solve(object(1), object(2), matrix_at(N, 1, 0));
        solves[i].options.max_iter = 50;
        peer_send(&peer, &solves[i], NULL, 0);
    }
    for (int i = 0; i < COUNT; i++)
        assert_memory_equal(peer_expect(&peer, solves[i].id, GPULA_MAX_ITERATIONS, "")->payload,
                            peer_expect(&peer, solves[0].id, GPULA_MAX_ITERATIONS, "")->payload,
                            N * sizeof(double));
}

int limit_tests(void)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(thousand_connections_are_served_and_no_more, stop),
        cmocka_unit_test_teardown(newcomer_is_heard_as_a_busy_client_leaves, stop),
        cmocka_unit_test_teardown(daemon_out_of_descriptors_recovers, stop),
        cmocka_unit_test_teardown(jobs_are_limited_in_number_and_in_time, stop),
        cmocka_unit_test_teardown(buffers_are_limited_in_number_and_in_bytes, stop),
        cmocka_unit_test_teardown(names_are_limited, stop),
        cmocka_unit_test_teardown(unfinished_frames_count_against_their_user, stop),
        cmocka_unit_test_teardown(jobs_that_do_not_fit_together_all_finish, stop),
    };

    return cmocka_run_group_tests_name("limits", tests, NULL, NULL);
}
