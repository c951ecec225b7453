/* Long jobs: stopping them, and working beside them. */
#include "tests/daemon/requests.h"

#include "daemon/limits.h"

#include <signal.h>
#include <unistd.h>

enum { A = 1, B, X, SLOW = 500000, CROWD = MAX(GPU_WORKERS, CPU_WORKERS) + 1 };

static uint64_t start_solve(struct peer *peer, uint64_t b, uint64_t x, double timeout)
{
    struct request request = slow_solve(object(A), object(b), object(x));

    request.options.timeout = timeout;
    return peer_send(peer, &request, NULL, 0);
}

static const struct answer *cancel(struct peer *peer, uint64_t id)
{
    peer_ask(peer, REQUEST(CANCEL, .target = id), 0, "");
    return peer_expect(peer, id, GPULA_CANCELLED, "");
}

static void running_job_is_cancelled_or_times_out(void **state)
{
    struct peer *peer = *state;
    uint64_t id;

    peer_put_slow_system(peer, SLOW, object(A), object(B));
    id = start_solve(peer, B, X, 0);
    peer_expect(peer, start_solve(peer, B, X + 1, 0.2), GPULA_TIMED_OUT, "");
    assert_int_equal(cancel(peer, id)->reply.out[0].rows, SLOW); /* it has its last iterate */
    peer_ask(peer, REQUEST(GET, .in = { object(X) }, .out = { object(X + 2) }), 0, "");
    peer_ask(peer, REQUEST(CANCEL, .target = id), 0, "");
}

static void job_that_waits_for_an_operand_is_stopped_at_once(void **state)
{
    struct peer *peer = *state;
    uint64_t first, second, third, dependant;

    peer_put_slow_system(peer, SLOW, object(A), object(B));
    first = start_solve(peer, B, X, 0);
    second = start_solve(peer, X, X + 1, 0);
    third = start_solve(peer, X, X + 2, 0.01);
    dependant = start_solve(peer, X + 1, X + 3, 0);
    cancel(peer, second);
    peer_expect(peer, third, GPULA_TIMED_OUT, "before the work began");
    assert_false(peer_was_answered(peer, first));
    cancel(peer, first);
    peer_expect(peer, dependant, GPULA_EDEPENDENCY, "cancelled");
}

static void busy_device_takes_short_work_and_gives_up_queued_work(void **state)
{
    static const double values[] = { 1, 2, 3 };
    struct peer *peer = *state;
    uint64_t crowd[CROWD];

    peer_put_slow_system(peer, SLOW, object(A), object(B));
    for (uint64_t i = 0; i < CROWD; i++)
        crowd[i] = start_solve(peer, B, X + i, 0);
    peer_put(peer, object(100), values, 3);
    peer_expect_values(peer, object(100), values, 3);
    peer_expect(peer, start_solve(peer, B, 101, 0.01), GPULA_TIMED_OUT, "before the work began");
    assert_contains(cancel(peer, crowd[CROWD - 1])->reply.report.message, "before the work began");
    peer_ask(peer, REQUEST(GET, .in = { object(X + CROWD - 1) }, .out = { object(102) }),
             GPULA_EDEPENDENCY, "cancelled");
    assert_true(peer_figure(peer, GPULA_OP_DEVICES, "jobs") == CROWD - 1);
}

static void job_keeps_a_name_that_another_client_removes(void **state)
{
    struct peer *peer = *state, other;
    struct request request = slow_solve(named("a"), object(B), object(X));

    peer_put_slow_system(peer, SLOW, named("a"), object(B));
    peer_send(peer, &request, NULL, 0);
    assert_true(peer_figure(peer, GPULA_OP_DEVICES, "jobs") == 1);
    peer_open(&other, shared_daemon.socket);
    peer_ask(&other, REQUEST(RM, .in = { named("a") }), 0, "");
    peer_close(&other);
    peer_expect(peer, start_solve(peer, B, X + 1, 0), GPULA_ENOTFOUND, "object 1");
    cancel(peer, request.id);
}

static void tiny_call_goes_to_the_cpu_unless_it_makes_an_object(void **state)
{
    static const double two[] = { 2 };
    struct peer *peer = *state;
    char first[GPULA_DEVICE_SIZE];
    struct operand scalar = matrix_at(1, 1, 0);
    uint64_t product, put;

    memcpy(first, peer->device, sizeof first);
    peer->device[0] = '\0';
    product = peer_send(peer, REQUEST(MATMUL, .in = { scalar, scalar }, .out = { scalar }), two,
                        sizeof two);
    assert_string_equal(peer_expect(peer, product, 0, "")->reply.report.device, "cpu");
    put = peer_put(peer, object(A), two, 1);
    assert_string_equal(peer_expect(peer, put, 0, "")->reply.report.device, first);
}

/* The teardown checks that the job stops and the memory returns. */
static void killed_client_leaves_nothing(void **state)
{
    struct peer *peer = *state, victim;
    struct request request = slow_solve(object(A), object(B), named("orphan"));
    pid_t holder;

    peer_open(&victim, shared_daemon.socket);
    peer_put_slow_system(&victim, 2100000, object(A), object(B));
    peer_send(&victim, &request, NULL, 0);
    start_solve(&victim, B, X, 0);
    start_solve(&victim, X, X, 0);
    assert_true(peer_figure(&victim, GPULA_OP_STATUS, "jobs") == 3);
    assert_true(peer_figure(peer, GPULA_OP_DEVICES, "memory_used") > 100e6);

    holder = fork();
    assert_true(holder >= 0);
    if (holder == 0) {
        sleep(PATIENCE_SECONDS);
        _exit(0);
    }
    peer_close(&victim);
    assert_int_equal(kill(holder, SIGKILL), 0);
    assert_int_equal(test_daemon_wait(holder), 128 + SIGKILL);
}

int job_tests(void)
{
    static const struct CMUnitTest tests[] = {
        PEER_TEST(running_job_is_cancelled_or_times_out),
        PEER_TEST(job_that_waits_for_an_operand_is_stopped_at_once),
        PEER_TEST(busy_device_takes_short_work_and_gives_up_queued_work),
        PEER_TEST(job_keeps_a_name_that_another_client_removes),
        PEER_TEST(tiny_call_goes_to_the_cpu_unless_it_makes_an_object),
        PEER_TEST(killed_client_leaves_nothing),
    };

    return cmocka_run_group_tests_name("jobs", tests, NULL, NULL);
}
