/* What the library's tests share: one daemon, a fresh connection each, and arrays to send. */
#ifndef TESTS_CLIENT_FIXTURE_H
#define TESTS_CLIENT_FIXTURE_H

#include "tests/support/daemon.h"
#include "tests/support/testing.h"

#include "client/gpula.h"

#define SMALL 7      /* rows whose vectors and matrices go inline, */
#define LARGE 100003 /* and rows whose vectors go in pieces, the last of them short */

extern struct test_daemon shared_daemon;
extern gpula_options on_device; /* names the daemon's first device */

/* These give a test its connection as *state. Afterwards, no object or job may be left. */
int connection_setup(void **state);
int connection_teardown(void **state);
#define connected_test(test) \
    cmocka_unit_test_setup_teardown(test, connection_setup, connection_teardown)

#define assert_status(g, call, expected)                                                     \
    do {                                                                                     \
        int status_ = (call);                                                                \
        if (status_ != (expected))                                                           \
            fail_msg("%s gave %s: %s", #call, gpula_status_name(status_), gpula_message(g)); \
    } while (0)
#define assert_ok(g, call) assert_status(g, call, GPULA_OK)

gpula *connect_to(const char *socket);

/* Waits until the daemon holds this many objects and no job, or fails. */
void await_objects(gpula *g, int count);

/* Memory that the teardown frees. */
void *scratch(size_t count, size_t size);

/* An f64 vector in scratch memory: first, first + 1, ... */
gpula_array ramp(int64_t length, double first);
bool is_ramp(const gpula_array *vector, double first, double scale);

/* The CSR matrix with `diagonal` on its diagonal and -1 beside it. */
gpula_array tridiagonal(int32_t n, double diagonal);

int run_array_tests(void);
int run_async_tests(void);
int run_misuse_tests(void);
int run_operation_tests(void);
int run_process_tests(void);
int run_tray_tests(void);

#endif
