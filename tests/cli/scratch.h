/* Files for a test, in a temporary working folder, and the real gpula-client to run on them. */
#ifndef TESTS_CLI_SCRATCH_H
#define TESTS_CLI_SCRATCH_H

#include "client/cli/files.h"
#include "tests/support/testing.h"

#include <jansson.h>

struct run {
    int code; /* the exit status, or 128 plus the signal */
    char out[8192], err[1024];
    json_t *json; /* standard output, if all of it is one object; valid until the next run */
};

/* Group fixtures. The second pair adds a daemon, which runs use on its first device. */
int scratch_enter(void **state);
int scratch_leave(void **state);
int scratch_enter_with_daemon(void **state);
int scratch_leave_with_daemon(void **state);

void write_bytes(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);

/* Fails the test if the file cannot be read. */
struct matrix load_dense(const char *path);
struct matrix load(const char *path);
void save(const char *path, struct matrix *m);

void assert_refused(const char *path, size_t max_bytes, const char *cause);

/* The values of a file, column by column. */
void assert_values(const char *path, const double complex *values, int64_t count, double tolerance);

/* The entries of the working folder whose names start so. */
int count_files(const char *prefix);

/* Runs gpula-client with arguments in the shell's syntax, which may redirect it. */
const struct run *client(const char *format, ...) __attribute__((format(printf, 1, 2)));
pid_t client_start(const char *arguments);
const struct run *client_finish(pid_t pid);

#define assert_exit(result, wanted)                                                        \
    do {                                                                                   \
        const struct run *run_ = (result);                                                 \
        if (run_->code != (wanted))                                                        \
            fail_msg("exit %d, not %d: %s%s", run_->code, (wanted), run_->out, run_->err); \
    } while (0)

/* Members of the JSON, which must be there. */
const char *text_of(const struct run *run, const char *key);
double number_of(const struct run *run, const char *key);

/* The device that runs name, or "" without a daemon. */
const char *first_device(void);

#endif
