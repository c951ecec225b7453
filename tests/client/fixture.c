#include "tests/client/fixture.h"

#include <stdio.h>
#include <unistd.h>

struct test_daemon shared_daemon;
gpula_options on_device;

static void **blocks;
static size_t block_count;

gpula *connect_to(const char *socket)
{
    gpula_connect_options options = { .size = sizeof options, .socket = socket };
    gpula *g;

    assert_ok(g, gpula_connect(&options, &g));
    return g;
}

void await_objects(gpula *g, int count)
{
    double deadline = now_seconds() + 30, objects, jobs;

    do {
        gpula_table *status;

        assert_ok(g, gpula_query(g, GPULA_OP_STATUS, &status));
        objects = gpula_table_number(status, 0, "objects");
        jobs = gpula_table_number(status, 0, "jobs");
        gpula_table_free(status);
        if (objects == count && jobs == 0)
            return;
    } while (!usleep(1000) && now_seconds() < deadline);
    fail_msg("the daemon has %g jobs and %g objects, not %d", jobs, objects, count);
}

int connection_setup(void **state)
{
    *state = connect_to(shared_daemon.socket);
    return 0;
}

int connection_teardown(void **state)
{
    gpula *observer = connect_to(shared_daemon.socket);

    gpula_close(*state);
    await_objects(observer, 0);
    gpula_close(observer);
    while (block_count)
        free(blocks[--block_count]);
    return 0;
}

void *scratch(size_t count, size_t size)
{
    blocks = reallocarray(blocks, block_count + 1, sizeof *blocks);
    assert_non_null(blocks);
    blocks[block_count] = calloc(MAX(count, 1), size);
    assert_non_null(blocks[block_count]);
    return blocks[block_count++];
}

gpula_array ramp(int64_t length, double first)
{
    double *values = scratch(length, sizeof *values);

    for (int64_t i = 0; i < length; i++)
        values[i] = first + (double)i;
    return gpula_vector(GPULA_F64, length, values);
}

bool is_ramp(const gpula_array *vector, double first, double scale)
{
    for (int64_t i = 0; i < vector->rows; i++)
        if (((const double *)vector->values)[i] != scale * (first + (double)i))
            return false;
    return vector->rows > 0;
}

gpula_array tridiagonal(int32_t n, double diagonal)
{
    int32_t *offsets = scratch(n + 1, sizeof *offsets), *columns = scratch(3 * n, sizeof *columns);
    double *values = scratch(3 * n, sizeof *values);
    int32_t count = 0;

    for (int32_t i = 0; i < n; i++) {
        for (int32_t j = MAX(i - 1, 0); j < MIN(i + 2, n); j++) {
            columns[count] = j;
            values[count++] = i == j ? diagonal : -1;
        }
        offsets[i + 1] = count;
    }
    return gpula_csr(GPULA_F64, n, n, offsets, columns, values);
}

int main(void)
{
    gpula_table *devices;
    int failures;
    gpula *g;

    alarm(600); /* a deadlock is a failure, not a wait for ever */
    test_daemon_start(&shared_daemon, NULL);
    g = connect_to(shared_daemon.socket);
    assert_ok(g, gpula_query(g, GPULA_OP_DEVICES, &devices));
    on_device = gpula_default_options();
    snprintf(on_device.device, sizeof on_device.device, "%s",
             gpula_table_text(devices, 0, "device"));
    gpula_table_free(devices);
    gpula_close(g);

    failures = run_array_tests() + run_async_tests() + run_misuse_tests() + run_operation_tests() +
               run_process_tests() + run_tray_tests();
    test_daemon_stop(&shared_daemon);
    return failures != 0;
}
