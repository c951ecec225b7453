/* The user's own daemon, in a runtime folder of the test's. */
#include "proto/socket_path.h"
#include "tests/cli/scratch.h"

#include <unistd.h>

static void a_daemon_starts_when_needed(void **state)
{
    const struct run *run;
    double pid;

    (void)state;
    if (!access(SYSTEM_SOCKET, F_OK)) /* clients would use the system's daemon instead */
        skip();
    unsetenv("GPULA_SOCKET");
    setenv("GPULA_DAEMON", "./absent", 1);
    assert_exit(run = client("status"), 3);
    assert_contains(run->err, "absent");

    write_text("cpu-daemon",
               "#!/bin/sh\nexec \"${GPULA_TEST_DAEMON:-gpulad}\" --device cpu \"$@\"\n");
    assert_int_equal(chmod("cpu-daemon", 0700), 0);
    setenv("GPULA_DAEMON", realpath("cpu-daemon", (char[PATH_MAX]){ 0 }), 1);
    assert_exit(client("shutdown"), 3);
    assert_exit(client("generate poisson2d-9 -o a.mtx"), 0);
    assert_exit(client("info a.mtx"), 0);
    assert_exit(client("status --no-start"), 3);

    assert_exit(client("solve a.mtx"), 0);
    pid = number_of(client("status --no-start --json"), "pid");
    assert_true(number_of(client("status --json"), "pid") == pid);
    assert_exit(client("shutdown"), 0);
    for (int tries = 0; tries < 500 && !access("gpula/gpula.sock", F_OK); tries++)
        usleep(10000);
    assert_exit(client("status --no-start"), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = { cmocka_unit_test(a_daemon_starts_when_needed) };

    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
