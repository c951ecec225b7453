/* A real gpulad for a test, on a socket in a temporary folder of its own. */
#ifndef TESTS_SUPPORT_DAEMON_H
#define TESTS_SUPPORT_DAEMON_H

#include <stddef.h>
#include <sys/types.h>

struct test_daemon {
    pid_t pid;
    char folder[64], socket[108];
};

#define ARGUMENTS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* `arguments` are more options, ending with NULL, or NULL. Returns when the daemon is ready. */
void test_daemon_start(struct test_daemon *d, const char *const *arguments);

/* Sends SIGTERM, asserts exit status 0, and removes the folder with all that is in it. */
void test_daemon_stop(struct test_daemon *d);

/* Runs a daemon on `socket` and leaves what it wrote to --ready-fd in `said`. The daemon is killed
 * if the test program ends first. */
pid_t test_daemon_spawn(const char *socket, const char *const *arguments, char *said, size_t size);

/* Counts the kinds that clients bring; a GPU's driver opens others as it pleases. */
size_t test_daemon_descriptors(const struct test_daemon *d);

/* Waits for a daemon to end. Returns its exit status, or 128 plus the signal that killed it. */
int test_daemon_wait(pid_t pid);

#endif
