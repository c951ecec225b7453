#include "client/launch.h"

#include "proto/base.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define READY_FD 3

/* posix_spawn cannot fork twice, so a shell does: it exits at once, and the program that called us
 * has no child to reap. Paths reach it as arguments, never as script. */
static const char script[] = "command -v \"$1\" || { echo 'there is no such program' >&3; exit; }\n"
                             "\"$1\" --socket \"$2\" --idle-exit 600 --ready-fd 3 &";

/* Returns 0 or an errno value. */
static int spawn_detached(const char *program, const char *socket, int ready)
{
    const char *argv[] = { "sh", "-c", script, "sh", program, socket, NULL };
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t all, none;
    pid_t shell;
    int rc = ENOMEM;

    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&files);
    if (!posix_spawn_file_actions_adddup2(&files, ready, READY_FD) &&
        !posix_spawn_file_actions_addclosefrom_np(&files, READY_FD + 1) &&
        !posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDWR, 0) &&
        !posix_spawn_file_actions_adddup2(&files, STDIN_FILENO, STDOUT_FILENO) &&
        !posix_spawn_file_actions_adddup2(&files, STDIN_FILENO, STDERR_FILENO) &&
        !posix_spawn_file_actions_addchdir_np(&files, "/"))
        rc = posix_spawn(&shell, "/bin/sh", &files, &attributes, (char *const *)argv, environ);
    while (!rc && waitpid(shell, NULL, 0) < 0 && errno == EINTR)
        continue;
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    return rc;
}

/* The daemon's one line, in `line`, or else what became of it. */
static const char *read_verdict(int ready, char *line, size_t size)
{
    double deadline = now_seconds() + LAUNCH_SECONDS;
    struct pollfd watched = { .fd = ready, .events = POLLIN };
    size_t length = 0;

    while (length < size - 1 && !memchr(line, '\n', length)) {
        ssize_t got;

        if (now_seconds() > deadline)
            return "it is still not ready";
        if (poll(&watched, 1, 1000) <= 0)
            continue;
        got = read(ready, line + length, size - 1 - length);
        if (got <= 0)
            break;
        length += (size_t)got;
    }
    line[length] = '\0';
    line[strcspn(line, "\n")] = '\0';
    return *line ? line : "it ended without giving a reason";
}

static int launch_failed(const char *program, const char *reason, struct error *error)
{
    return error_set(error, GPULA_EUNREACHABLE, "cannot start %s: %s", program, reason);
}

int launch_daemon(const char *program, const char *socket, struct error *error)
{
    char path[PATH_MAX], line[GPULA_MESSAGE_SIZE] = "";
    bool is_path = strchr(program, '/');
    const char *verdict;
    int ready[2], rc;

    /* The daemon starts in "/", where a relative path would mean something else. */
    if ((is_path && (!realpath(program, path) || access(path, X_OK))) || pipe2(ready, O_CLOEXEC))
        return launch_failed(program, strerror(errno), error);
    rc = spawn_detached(is_path ? path : program, socket, ready[1]);
    close(ready[1]);
    verdict = rc ? strerror(rc) : read_verdict(ready[0], line, sizeof line);
    close(ready[0]);
    return strcmp(verdict, "ready") ? launch_failed(program, verdict, error) : 0;
}
