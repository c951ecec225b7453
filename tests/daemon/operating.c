/* What an operator meets: the settings file, the figures, and systemd's protocols. */
#include "tests/daemon/faults.h"
#include "tests/daemon/peer.h"

#include "proto/socket_path.h"

#include <poll.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#define ACTIVATOR "/usr/bin/systemd-socket-activate"

static const double one[] = { 1 };
static char folder[] = "/tmp/gpula-test-XXXXXX", config[64], socket_path[64];

static void write_config(const char *text)
{
    FILE *file = fopen(config, "w");

    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}

static void mistakes_in_the_file_are_given_their_line(void **state)
{
    static const struct {
        const char *text, *cause;
    } cases[] = {
        { "# first\n\ndrain-tim = 3\n", "conf:3: there is no setting \"drain-tim\"" },
        { "device = cpu\ndevice-memory = 8 furlongs\n", "conf:2: device-memory needs an amount" },
        { "user-jobs = 150%\n", "conf:1: user-jobs needs" },
        { "jobs = 50%\n", "conf:1: jobs needs a number" },
        { "device-memory = 1,5G\n", "not \"1,5G\"" },
        { "device-memory = nan\n", "not \"nan\"" },
        { "trim-after = 0\n", "above 0" },
        { "socket-mode = 680\n", "octal" },
        { "device = gpu\n", "auto, cpu or cuda:N" },
        { "jobs = 5\ndevice cpu\nbad = 1\n", "conf:2: expected" },
        { "[limits]\njobs = 5\n", "conf:2: jobs is in [limits]" },
    };
    char said[512], long_line[400];

    (void)state;
    snprintf(long_line, sizeof long_line, "\njobs = %0300d\n", 1);
    for (size_t i = 0; i <= ARRAY_LEN(cases); i++) {
        pid_t pid;

        write_config(i < ARRAY_LEN(cases) ? cases[i].text : long_line);
        pid = test_daemon_spawn(socket_path, ARGUMENTS("--config", config), said, sizeof said);
        assert_contains(said, i < ARRAY_LEN(cases) ? cases[i].cause : "conf:2: the line is over");
        assert_int_equal(test_daemon_wait(pid), 2);
    }
    unlink(config);
    assert_int_equal(test_daemon_wait(test_daemon_spawn(socket_path, ARGUMENTS("--config", config),
                                                        said, sizeof said)),
                     2);
    assert_contains(said, "cannot read");
}

static void file_is_read_as_people_write_it_and_flags_win(void **state)
{
    struct test_daemon d;
    struct peer peer;

    (void)state;
    write_config("\xef\xbb\xbf[gpulad]\r\n  Device_Memory: 1.5 MiB  # enough\r\n\r\n"
                 "\tdevice=cuda:99\r\n; done\r\nmax-lease = 1d\r\nmax-lease = 2h");
    test_daemon_start(&d, ARGUMENTS("--max-lease", "5min", "--config", config, "--device", "cpu"));
    peer_open(&peer, d.socket);
    assert_true(peer_figure(&peer, GPULA_OP_DEVICES, "memory_limit") == 1.5 * MIB);
    peer_expect(&peer, peer_put(&peer, named("x"), one, 1), 0, "");
    assert_in_range(peer_figure(&peer, GPULA_OP_LIST, "lease"), 200, 300);
    peer_close(&peer);
    test_daemon_stop(&d);
    unlink(config);
}

static void metrics_are_prometheus_text(void **state)
{
    static const char *const wanted[] = {
        "gpula_requests_total{op=\"put\",status=\"ok\"} 2",
        "gpula_requests_total{op=\"rm\",status=\"not_found\"} 1",
        "gpula_device_memory_bytes{device=\"cpu\"} 16",
        "# TYPE gpula_requests_total counter",
    };
    struct gpula_table table;
    struct test_daemon d;
    struct peer peer;
    size_t found = 0;
    regex_t line;

    (void)state;
    regcomp(&line,
            "^(# (HELP|TYPE) gpula_[a-z_]+ .+|gpula_[a-z_]+([{]([a-z]+=\"[^\"]*\",?)+[}])? "
            "[-+.e0-9]+)$",
            REG_EXTENDED | REG_NOSUB);
    test_daemon_start(&d, ARGUMENTS("--device", "cpu"));
    peer_open(&peer, d.socket);
    peer_expect(&peer, peer_put(&peer, named("\"} 1"), one, 1), 0, "");
    peer_expect(&peer, peer_put(&peer, object(1), one, 1), 0, "");
    peer_ask(&peer, REQUEST(RM, .in = { object(2) }), GPULA_ENOTFOUND, "");
    peer_query(&peer, GPULA_OP_METRICS, &table);
    for (size_t i = 1; i < table.count; i++) {
        if (regexec(&line, table.cells[i].text, 0, NULL, 0))
            fail_msg("bad line: %s", table.cells[i].text);
        for (size_t k = 0; k < ARRAY_LEN(wanted); k++)
            found += strcmp(table.cells[i].text, wanted[k]) == 0;
    }
    assert_int_equal(found, ARRAY_LEN(wanted));
    table_fini(&table);
    regfree(&line);
    peer_close(&peer);
    test_daemon_stop(&d);
}

/* ---- With this program in the place of systemd's manager ---- */

struct manager {
    char notices_path[64], faults_path[64];
    struct faults *faults;
    int notices;
    pid_t pid;
};

static void activate(struct manager *m, struct peer *peer)
{
    const char *program = getenv("GPULA_TEST_FAULTY_DAEMON");
    struct sockaddr_un address;
    struct error error;

    if (!program || access(ACTIVATOR, X_OK))
        skip();
    snprintf(m->notices_path, sizeof m->notices_path, "%s/notices", folder);
    snprintf(m->faults_path, sizeof m->faults_path, "%s/faults", folder);
    m->faults = faults_map(m->faults_path);
    m->notices = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    socket_address(m->notices_path, &address, &error);
    assert_int_equal(bind(m->notices, (struct sockaddr *)&address, sizeof address), 0);
    m->pid = fork();
    if (m->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setenv("NOTIFY_SOCKET", m->notices_path, true);
        setenv("GPULA_FAULTS", m->faults_path, true);
        execl(ACTIVATOR, ACTIVATOR, "--listen", socket_path, "-ENOTIFY_SOCKET", "-EGPULA_FAULTS",
              "-EWATCHDOG_USEC=100000", program, "--device=cpu", "--hang-after=0.2", "--socket",
              config, NULL);
        _exit(127);
    }
    assert_eventually(access(socket_path, F_OK) == 0);
    usleep(100000); /* from its bind to its listen */
    peer_open(peer, socket_path);
}

/* Passes over other notices. Returns false once there has been none for that long. */
static bool await_notice(const struct manager *m, const char *wanted, double seconds)
{
    char notice[256] = "";

    while (strcmp(notice, wanted) != 0) {
        if (poll(&(struct pollfd){ m->notices, POLLIN, 0 }, 1, (int)(1e3 * seconds)) < 1)
            return false;
        memset(notice, 0, sizeof notice);
        recv(m->notices, notice, sizeof notice - 1, 0);
    }
    return true;
}

static void dismiss(struct manager *m, struct peer *peer)
{
    peer_close(peer);
    close(m->notices);
    unlink(m->notices_path);
    unlink(m->faults_path);
    assert_int_equal(unlink(socket_path), 0); /* which was not the daemon's to remove */
}

static void socket_activation_readiness_and_stopping(void **state)
{
    struct manager m;
    struct peer peer;

    (void)state;
    activate(&m, &peer);
    assert_true(await_notice(&m, "READY=1", PATIENCE_SECONDS));
    peer_expect(&peer, peer_put(&peer, object(1), one, 1), 0, "");
    assert_int_equal(access(config, F_OK), -1); /* the socket that it was passed wins */
    kill(m.pid, SIGTERM);
    assert_true(await_notice(&m, "STOPPING=1", PATIENCE_SECONDS));
    close(m.notices);
    m.notices = -1;
    assert_int_equal(test_daemon_wait(m.pid), 0);
    dismiss(&m, &peer);
}

static void watchdog_tells_a_hung_worker_from_a_long_job(void **state)
{
    struct request solve = slow_solve(object(1), object(2), object(3));
    struct manager m;
    struct peer peer;

    (void)state;
    activate(&m, &peer);
    peer_put_slow_system(&peer, 200000, object(1), object(2));
    peer_send(&peer, &solve, NULL, 0);
    for (int i = 0; i < 30; i++)
        assert_true(await_notice(&m, "WATCHDOG=1", PATIENCE_SECONDS));

    m.faults->kind = FAULT_HANG;
    m.faults->countdown = 1;
    peer_put(&peer, object(4), one, 1);
    assert_eventually(!await_notice(&m, "WATCHDOG=1", 0.5));
    peer_ask(&peer, REQUEST(STATUS), 0, ""); /* so it is not the loop that has stopped */
    kill(m.pid, SIGKILL);
    test_daemon_wait(m.pid);
    dismiss(&m, &peer);
}

int main(void)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_in_the_file_are_given_their_line),
        cmocka_unit_test(file_is_read_as_people_write_it_and_flags_win),
        cmocka_unit_test(metrics_are_prometheus_text),
        cmocka_unit_test(socket_activation_readiness_and_stopping),
        cmocka_unit_test(watchdog_tells_a_hung_worker_from_a_long_job),
    };
    int failures;

    if (!mkdtemp(folder))
        return 1;
    snprintf(config, sizeof config, "%s/conf", folder);
    snprintf(socket_path, sizeof socket_path, "%s/socket", folder);
    failures = cmocka_run_group_tests_name("operating", tests, NULL, NULL);
    rmdir(folder);
    return failures;
}
