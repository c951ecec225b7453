#include "tests/cli/scratch.h"

#include "tests/support/daemon.h"

#include <dirent.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static char folder[] = "/tmp/gpula-cli-XXXXXX", device[GPULA_DEVICE_SIZE];
static struct test_daemon shared;
static struct run last;

int scratch_enter(void **state)
{
    (void)state;
    return !mkdtemp(folder) || chdir(folder) || setenv("XDG_RUNTIME_DIR", folder, 1) ||
           setenv("GPULA_SOCKET", "nobody.sock", 1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int scratch_leave(void **state)
{
    (void)state;
    json_decref(last.json);
    return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int scratch_enter_with_daemon(void **state)
{
    const char *name = NULL;

    test_daemon_start(&shared, NULL);
    if (scratch_enter(state) || setenv("GPULA_SOCKET", shared.socket, 1))
        return -1;
    assert_exit(client("devices --json"), 0);
    assert_int_equal(json_unpack(last.json, "{s[{ss}]}", "devices", "device", &name), 0);
    snprintf(device, sizeof device, "%s", name);
    return 0;
}

int scratch_leave_with_daemon(void **state)
{
    test_daemon_stop(&shared);
    return scratch_leave(state);
}

const char *first_device(void)
{
    return device;
}

void write_bytes(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "w");

    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *text)
{
    write_bytes(path, text, strlen(text));
}

struct matrix load(const char *path)
{
    struct matrix m;
    struct error error;

    if (file_read(path, GIB, &m, &error))
        fail_msg("%s", error.message);
    return m;
}

struct matrix load_dense(const char *path)
{
    struct matrix m = load(path);
    struct error error;

    assert_int_equal(matrix_densify(&m, GIB, &error), 0);
    return m;
}

void save(const char *path, struct matrix *m)
{
    struct output_file out;
    struct error error;

    if (file_prepare(&out, path, NULL, &error) || file_write(&out, m, GIB, &error))
        fail_msg("%s", error.message);
}

void assert_values(const char *path, const double complex *values, int64_t count, double tolerance)
{
    struct matrix m = load_dense(path);

    assert_int_equal(value_count(&m.array), count);
    for (struct entry e = { 0 }; entry_next(&m.array, &e);)
        assert_at_most(cabs(e.value - values[e.seen - 1]), tolerance);
    matrix_fini(&m);
}

int count_files(const char *prefix)
{
    DIR *here = opendir(".");
    int count = 0;

    if (!here)
        return -1;
    for (const struct dirent *entry; (entry = readdir(here));)
        count += !strncmp(entry->d_name, prefix, strlen(prefix));
    closedir(here);
    return count;
}

pid_t client_start(const char *arguments)
{
    char line[2048];
    pid_t pid;

    snprintf(line, sizeof line,
             "exec \"${GPULA_TEST_CLIENT:-gpula-client}\" </dev/null >stdout 2>stderr %s%s %s",
             *device ? "--device " : "", device, arguments);
    assert_true((pid = fork()) >= 0);
    if (pid)
        return pid;
    signal(SIGINT, SIG_DFL);
    execl("/bin/sh", "sh", "-c", line, NULL);
    _exit(127);
}

static void read_text(const char *path, char *text, size_t size)
{
    FILE *file = fopen(path, "r");

    assert_non_null(file);
    text[fread(text, 1, size - 1, file)] = '\0';
    fclose(file);
}

const struct run *client_finish(pid_t pid)
{
    int status;

    assert_int_equal(waitpid(pid, &status, 0), pid);
    last.code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    read_text("stdout", last.out, sizeof last.out);
    read_text("stderr", last.err, sizeof last.err);
    json_decref(last.json);
    last.json = json_loads(last.out, JSON_REJECT_DUPLICATES, NULL);
    return &last;
}

const struct run *client(const char *format, ...)
{
    char arguments[1024];
    va_list list;

    va_start(list, format);
    vsnprintf(arguments, sizeof arguments, format, list);
    va_end(list);
    return client_finish(client_start(arguments));
}

const char *text_of(const struct run *run, const char *key)
{
    const char *text = json_string_value(json_object_get(run->json, key));

    if (!text)
        fail_msg("no text \"%s\" in %s%s", key, run->out, run->err);
    return text ? text : "";
}

double number_of(const struct run *run, const char *key)
{
    const json_t *number = json_object_get(run->json, key);

    if (!json_is_number(number))
        fail_msg("no number \"%s\" in %s%s", key, run->out, run->err);
    return json_number_value(number);
}

void assert_refused(const char *path, size_t max_bytes, const char *cause)
{
    struct matrix m;
    struct error error;

    assert_true(file_read(path, max_bytes, &m, &error) < 0);
    assert_contains(error.message, path);
    assert_contains(error.message, cause);
}
