/* Starting and stopping. Each test has CPU daemons of its own. */
#include "tests/daemon/peer.h"

#include "proto/socket_path.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define ON_CPU ARGUMENTS("--device", "cpu")

static const double one[] = { 1 };

/* For a daemon that ends by itself. The folder is empty only if it removed all its files. */
static void expect_clean_exit(struct test_daemon *d)
{
    assert_int_equal(test_daemon_wait(d->pid), 0);
    assert_int_equal(rmdir(d->folder), 0);
}

static void expect_no_start(const char *socket, const char *const *arguments, int exit_status,
                            const char *cause)
{
    char said[512];
    pid_t pid = test_daemon_spawn(socket, arguments, said, sizeof said);

    assert_contains(said, cause);
    assert_int_equal(test_daemon_wait(pid), exit_status);
}

static void expect_service(const char *socket)
{
    struct peer peer;

    peer_open(&peer, socket);
    peer_put(&peer, object(1), one, 1);
    peer_expect_values(&peer, object(1), one, 1);
    peer_close(&peer);
}

static void socket_is_private_and_has_one_daemon(void **state)
{
    mode_t mask = umask(0);
    struct test_daemon d;
    struct stat status;

    (void)state;
    test_daemon_start(&d, ON_CPU);
    umask(mask);
    assert_int_equal(stat(d.socket, &status), 0);
    assert_int_equal(status.st_mode, S_IFSOCK | 0600);
    expect_no_start(d.socket, ON_CPU, 1, "another daemon");
    expect_no_start(d.socket, ON_CPU, 1, "another daemon"); /* the loser left the lock alone */
    expect_service(d.socket);
    kill(d.pid, SIGINT);
    expect_clean_exit(&d);
}

static void only_a_stale_socket_is_replaced(void **state)
{
    int live = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address;
    struct test_daemon d;
    struct error error;
    char path[108], said[512];

    (void)state;
    test_daemon_start(&d, ON_CPU);
    kill(d.pid, SIGKILL);
    assert_int_equal(test_daemon_wait(d.pid), 128 + SIGKILL);
    d.pid = test_daemon_spawn(d.socket, ON_CPU, said, sizeof said);
    assert_string_equal(said, "ready\n");
    expect_service(d.socket);

    snprintf(path, sizeof path, "%s/other", d.folder);
    close(creat(path, 0600));
    expect_no_start(path, ON_CPU, 1, "not a socket");
    assert_int_equal(unlink(path), 0);

    assert_int_equal(socket_address(path, &address, &error), 0);
    assert_int_equal(bind(live, (struct sockaddr *)&address, sizeof address), 0);
    assert_int_equal(listen(live, 1), 0);
    expect_no_start(path, ON_CPU, 1, "another program");
    assert_int_equal(unlink(path), 0);
    close(live);
    test_daemon_stop(&d);
}

static void reason_for_not_starting_is_given(void **state)
{
    static const struct {
        const char *option, *value;
        int exit_status;
        const char *cause;
    } cases[] = {
        { "--device", "cuda:999", 1, "cannot open cuda:999" },
        { "--device", "cuda:-1", 2, "needs auto, cpu or cuda:N" },
        { "--device", "abacus", 2, "abacus" },
        { "--idle-exit", "soon", 2, "soon" },
        { "--idle-exit", "-1", 2, "above 0" },
        { "--idle-exit", NULL, 2, "needs a value" },
        { "--shiny", NULL, 2, "--shiny" },
        { "stray", NULL, 2, "stray" },
    };
    char folder[] = "/tmp/gpula-test-XXXXXX", path[256];

    (void)state;
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/s", folder);
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        expect_no_start(path, ARGUMENTS(cases[i].option, cases[i].value), cases[i].exit_status,
                        cases[i].cause);
    snprintf(path, sizeof path, "%s/%0150d", folder, 0);
    expect_no_start(path, ON_CPU, 1, "limit");
    assert_int_equal(rmdir(folder), 0);
}

static void sigterm_finishes_short_jobs_and_cancels_long_ones(void **state)
{
    struct request endless = slow_solve(object(1), named("b"), object(2));
    struct request brief = slow_solve(object(1), named("b"), object(3));
    struct test_daemon d;
    struct peer peer;

    (void)state;
    test_daemon_start(&d, ON_CPU);
    peer_open(&peer, d.socket);
    peer_put_slow_system(&peer, 500000, object(1), named("b"));
    brief.options.timeout = 0.3;
    peer_send(&peer, &endless, NULL, 0);
    peer_send(&peer, &brief, NULL, 0);
    peer_ask(&peer, REQUEST(STATUS), 0, "");
    kill(d.pid, SIGTERM);
    peer_expect(&peer, brief.id, GPULA_TIMED_OUT, "");
    peer_expect(&peer, endless.id, GPULA_CANCELLED, "");
    peer_expect_end(&peer);
    peer_close(&peer);
    expect_clean_exit(&d);
}

static void shutdown_is_answered_and_waits_for_no_deaf_client(void **state)
{
    struct test_daemon d;
    struct peer peer, deaf;

    (void)state;
    test_daemon_start(&d, ON_CPU);
    peer_open(&deaf, d.socket);
    peer_ask(&deaf, REQUEST(RESERVE, .out = { reservation(1, 1000000) }), 0, "");
    peer_send(&deaf, REQUEST(GET, .in = { object(1) }, .out = { matrix_at(1000000, 1, 0) }), NULL,
              0);
    peer_open(&peer, d.socket);
    peer_ask(&peer, REQUEST(SHUTDOWN), 0, "");
    assert_int_equal(access(d.socket, F_OK), -1);
    peer_expect_end(&peer);
    kill(d.pid, SIGTERM); /* skips the wait for jobs */
    expect_clean_exit(&d);
    peer_close(&peer);
    peer_close(&deaf);
}

static void idle_exit_waits_for_connections_and_names(void **state)
{
    struct test_daemon d;
    struct peer peer;

    (void)state;
    test_daemon_start(&d, ARGUMENTS("--device", "cpu", "--idle-exit", "0.5"));
    peer_open(&peer, d.socket);
    usleep(700000);
    peer_expect(&peer, peer_put(&peer, named("kept"), one, 1), 0, "");
    peer_close(&peer);
    usleep(700000);
    peer_open(&peer, d.socket);
    peer_ask(&peer, REQUEST(RM, .in = { named("kept") }), 0, "");
    peer_close(&peer);
    expect_clean_exit(&d);
}

int main(void)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(socket_is_private_and_has_one_daemon),
        cmocka_unit_test(only_a_stale_socket_is_replaced),
        cmocka_unit_test(reason_for_not_starting_is_given),
        cmocka_unit_test(sigterm_finishes_short_jobs_and_cancels_long_ones),
        cmocka_unit_test(shutdown_is_answered_and_waits_for_no_deaf_client),
        cmocka_unit_test(idle_exit_waits_for_connections_and_names),
    };

    return cmocka_run_group_tests_name("lifecycle", tests, NULL, NULL);
}
