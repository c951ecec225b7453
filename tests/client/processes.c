/* Processes come and go: fork, a daemon that dies, and a daemon that is not there yet. A child
 * cannot use cmocka, so it tells its verdict by its exit status. */
#include "tests/client/fixture.h"

#include "proto/socket_path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const on_cpu[] = { "--device", "cpu", NULL };

static void assert_child_passed(pid_t child)
{
    int status;

    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static bool doubles(gpula *g, const gpula_array *a, gpula_array *out)
{
    gpula_array two = ramp(1, 2);

    memset(out->values, 0, out->rows * sizeof(double));
    return !gpula_matmul(g, a, &two, out, NULL, NULL) && is_ramp(out, 1, 2);
}

static bool solves(gpula *g)
{
    gpula_array a = ramp(1, 2), b = ramp(1, 6), x = ramp(1, 0);

    return !gpula_solve(g, &a, &b, &x, NULL, NULL) && is_ramp(&x, 3, 1);
}

static gpula_array ramp_in_buffer(gpula *g, int64_t length)
{
    gpula_array a = ramp(length, 1);
    void *memory;

    assert_ok(g, gpula_alloc(g, length * sizeof(double), &memory));
    a.values = memcpy(memory, a.values, length * sizeof(double));
    return a;
}

static void children_of_a_fork_go_their_own_way(void **state)
{
    enum { N = 50 * LARGE }; /* enough for the parent to have threads that copy */
    gpula *g = *state;
    gpula_array a = ramp(N, 1), out = ramp(N, 0), shared = ramp_in_buffer(g, SMALL);
    gpula_array unnamed = gpula_resident(), named = gpula_named("family"), small = ramp(SMALL, 0);
    gpula_ticket ticket;
    pid_t children[4];

    assert_true(solves(g) && doubles(g, &a, &out) && gpula_fd(g) >= 0);
    assert_ok(g, gpula_put(g, &shared, &named, NULL));
    assert_ok(
        g, gpula_start(g, &(gpula_request){ GPULA_OP_PUT, { &a }, .out = { &unnamed } }, &ticket));
    for (size_t i = 0; i < ARRAY_LEN(children); i++)
        if (!(children[i] = fork())) {
            bool passed = solves(g) && gpula_wait(g, ticket) == GPULA_ESTALE &&
                          gpula_get(g, &unnamed, &out) == GPULA_ESTALE && doubles(g, &a, &out) &&
                          doubles(g, &shared, &small) && doubles(g, &named, &shared) &&
                          !gpula_put(g, &shared, &unnamed, NULL) && gpula_fd(g) >= 0;

            gpula_close(g);
            _exit(!passed);
        }
    assert_true(solves(g));
    for (size_t i = 0; i < ARRAY_LEN(children); i++)
        assert_child_passed(children[i]);
    assert_true(is_ramp(&shared, 1, 1));
    assert_ok(g, gpula_wait(g, ticket));
    assert_true(doubles(g, &unnamed, &out) && doubles(g, &shared, &small));
    assert_ok(g, gpula_rm(g, &named));
}

static void an_idle_child_keeps_nothing_alive(void **state)
{
    gpula *parent = connect_to(shared_daemon.socket);
    gpula_array a = ramp(SMALL, 1), r = gpula_resident(), theirs;
    int gate[2];
    pid_t child;

    assert_ok(parent, gpula_put(parent, &a, &r, NULL));
    theirs = r;
    assert_status(*state, gpula_describe(*state, &theirs), GPULA_ESTALE);
    assert_int_equal(pipe(gate), 0);
    child = fork();
    if (!child) {
        close(gate[1]);
        _exit((int)read(gate[0], &(char){ 0 }, 1));
    }
    gpula_close(parent);
    await_objects(*state, 0);
    close(gate[0]);
    close(gate[1]);
    assert_child_passed(child);
}

static void daemon_kill(const struct test_daemon *d)
{
    assert_int_equal(kill(d->pid, SIGKILL), 0);
    assert_int_equal(test_daemon_wait(d->pid), 128 + SIGKILL);
}

static void daemon_revive(struct test_daemon *d)
{
    char said[256];

    d->pid = test_daemon_spawn(d->socket, on_cpu, said, sizeof said);
    assert_string_equal(said, "ready\n");
}

static void a_connection_outlives_its_daemon(void **state)
{
    gpula_array a = ramp(10 * LARGE, 1), out = ramp(10 * LARGE, 0), r = gpula_resident(), shared;
    gpula_array small = ramp(SMALL, 0);
    struct test_daemon d;
    gpula_ticket ticket;
    gpula *g;
    int fd;

    (void)state;
    test_daemon_start(&d, on_cpu);
    g = connect_to(d.socket);
    fd = gpula_fd(g);
    shared = ramp_in_buffer(g, SMALL);
    assert_ok(g, gpula_put(g, &a, &r, NULL));

    daemon_kill(&d); /* between calls, so none fails */
    daemon_revive(&d);
    assert_true(doubles(g, &shared, &small) && doubles(g, &a, &out));
    assert_status(g, gpula_get(g, &r, &out), GPULA_ESTALE);

    assert_ok(g, gpula_start(g, &(gpula_request){ GPULA_OP_PUT, { &a }, .out = { &r } }, &ticket));
    daemon_kill(&d);
    assert_status(g, gpula_wait(g, ticket), GPULA_EUNREACHABLE);
    assert_status(g, gpula_put(g, &a, &r, NULL), GPULA_EUNREACHABLE);
    assert_contains(gpula_message(g), d.socket);
    daemon_revive(&d);
    assert_ok(g, gpula_put(g, &a, &r, NULL));
    assert_true(doubles(g, &r, &out) && gpula_fd(g) == fd);
    gpula_close(g);
    test_daemon_stop(&d);
}

/* ---- Starting the user's daemon ---- */

static const char *in_folder(const char *name)
{
    char *path = scratch(128, 1);

    snprintf(path, 128, "%s/%s", shared_daemon.folder, name);
    return path;
}

/* Points the library at a user's socket of the test's own, and at a script as its daemon. */
static void use_own_daemon(const char *script)
{
    const char *path = in_folder("a daemon; $x");
    FILE *file;

    if (!access(SYSTEM_SOCKET, F_OK))
        skip(); /* the library would rightly choose that */
    file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "#!/bin/sh\n%s\n", script);
    assert_int_equal(fclose(file) || chmod(path, 0700), 0);
    unsetenv("GPULA_SOCKET");
    setenv("XDG_RUNTIME_DIR", shared_daemon.folder, 1);
    setenv("GPULA_DAEMON", path, 1);
}

static void racing_processes_start_one_daemon(void **state)
{
    pid_t children[16];
    struct stat starts;
    int leaked[2], lock;
    gpula *g;

    (void)state;
    use_own_daemon("echo >>\"$XDG_RUNTIME_DIR/starts\"\n"
                   "exec \"${GPULA_TEST_DAEMON:-gpulad}\" --device cpu \"$@\"");
    assert_int_equal(pipe2(leaked, O_NONBLOCK), 0);
    for (size_t i = 0; i < ARRAY_LEN(children); i++)
        if (!(children[i] = fork()))
            _exit(gpula_connect(NULL, &g) || !solves(g) || wait(NULL) != -1 || errno != ECHILD);
    for (size_t i = 0; i < ARRAY_LEN(children); i++)
        assert_child_passed(children[i]);
    close(leaked[1]);
    assert_int_equal(read(leaked[0], &(char){ 0 }, 1), 0);
    close(leaked[0]);

    assert_ok(g, gpula_connect(NULL, &g));
    assert_ok(g, gpula_shutdown(g));
    assert_true(solves(g)); /* on a second one */
    assert_ok(g, gpula_shutdown(g));
    gpula_close(g);
    lock = open(in_folder("gpula/gpula.sock.lock"), O_RDONLY);
    assert_true(lock < 0 || !(flock(lock, LOCK_EX) || close(lock))); /* waits for it to exit */
    assert_int_equal(stat(in_folder("starts"), &starts), 0);
    assert_int_equal(starts.st_size, 2);
}

static void assert_unreachable(gpula_connect_options options, const char *message)
{
    gpula *g;

    options.size = sizeof options;
    assert_status(g, gpula_connect(&options, &g), GPULA_EUNREACHABLE);
    assert_contains(gpula_message(g), message);
    gpula_close(g);
}

static void a_daemon_that_cannot_start_says_why(void **state)
{
    (void)state;
    use_own_daemon("exec \"${GPULA_TEST_DAEMON:-gpulad}\" --device cuda:999 \"$@\"");
    assert_unreachable((gpula_connect_options){ 0 }, "cuda:999");
    assert_unreachable((gpula_connect_options){ .no_start = 1 }, "no gpulad answers");
    assert_unreachable((gpula_connect_options){ .socket = in_folder("none") }, "no gpulad answers");
    assert_unreachable((gpula_connect_options){ .daemon = in_folder("none") }, "No such file");
    assert_unreachable((gpula_connect_options){ .daemon = "gpulad-none" }, "no such program");
    use_own_daemon("exit 1");
    assert_unreachable((gpula_connect_options){ 0 }, "without giving a reason");
}

int run_process_tests(void)
{
    const struct CMUnitTest tests[] = {
        connected_test(children_of_a_fork_go_their_own_way),
        connected_test(an_idle_child_keeps_nothing_alive),
        connected_test(a_connection_outlives_its_daemon),
        connected_test(racing_processes_start_one_daemon),
        connected_test(a_daemon_that_cannot_start_says_why),
    };

    return cmocka_run_group_tests_name("processes", tests, NULL, NULL);
}
