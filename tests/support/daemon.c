#include "tests/support/daemon.h"

#include "tests/support/testing.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void read_text(int fd, char *text, size_t size)
{
    size_t length = 0;
    ssize_t n;

    while ((n = read(fd, text + length, size - 1 - length)) > 0)
        length += (size_t)n;
    text[length] = '\0';
}

pid_t test_daemon_spawn(const char *socket, const char *const *arguments, char *said, size_t size)
{
    const char *program = getenv("GPULA_TEST_DAEMON");
    char number[16];
    const char *argv[32] = { program ? program : "gpulad", "--socket", socket, "--ready-fd",
                             number };
    int ready[2];
    pid_t pid;

    for (size_t count = 5; arguments && *arguments; count++) {
        assert_true(count + 1 < ARRAY_LEN(argv));
        argv[count] = *arguments++;
    }
    assert_int_equal(pipe2(ready, O_CLOEXEC), 0);
    snprintf(number, sizeof number, "%d", ready[1]);
    pid = fork();
    assert_true(pid >= 0);
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        fcntl(ready[1], F_SETFD, 0);
        execvp(argv[0], (char *const *)argv);
        dprintf(ready[1], "cannot run %s\n", argv[0]);
        _exit(127);
    }
    close(ready[1]);
    read_text(ready[0], said, size);
    close(ready[0]);
    return pid;
}

int test_daemon_wait(pid_t pid)
{
    int status;

    assert_int_equal(waitpid(pid, &status, 0), pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void test_daemon_start(struct test_daemon *d, const char *const *arguments)
{
    char said[512];

    *d = (struct test_daemon){ .folder = "/tmp/gpula-test-XXXXXX" };
    assert_non_null(mkdtemp(d->folder));
    snprintf(d->socket, sizeof d->socket, "%s/gpula.sock", d->folder);
    d->pid = test_daemon_spawn(d->socket, arguments, said, sizeof said);
    assert_string_equal(said, "ready\n");
}

size_t test_daemon_descriptors(const struct test_daemon *d)
{
    char path[64];
    struct dirent *entry;
    size_t count = 0;
    DIR *folder;

    snprintf(path, sizeof path, "/proc/%d/fd", d->pid);
    folder = opendir(path);
    assert_non_null(folder);
    while ((entry = readdir(folder))) {
        char target[256] = "";

        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) > 0)
            count += strstr(target, "socket:") || strstr(target, "pipe:") ||
                     strstr(target, "memfd:") || strstr(target, d->folder);
    }
    closedir(folder);
    return count;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void test_daemon_stop(struct test_daemon *d)
{
    int status;

    assert_true(d->pid > 0);
    assert_int_equal(kill(d->pid, SIGTERM), 0);
    status = test_daemon_wait(d->pid);
    d->pid = 0;
    assert_int_equal(nftw(d->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    assert_int_equal(status, 0);
}
