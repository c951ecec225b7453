/* failures [DEVICE [PATTERN]]: fails each allocation and each back-end call of every operation in
 * turn. The answer must be right or a clean error, and nothing may be left behind; host memory is
 * checked when the daemon exits, in a build with AddressSanitizer. */
#include "tests/daemon/faults.h"
#include "tests/support/daemon.h"
#include "tests/support/testing.h"

#include "client/gpula.h"
#include "proto/array.h"
#include "proto/names.h"
#include "proto/signatures.h"

#include <math.h>
#include <stdio.h>

enum { N = 3, LONG = 40000 };

/* One way of using the daemon. Its result is the first of its outputs. */
struct trial {
    gpula_op op;
    bool sparse;
    int (*run)(gpula *g, const struct trial *trial, gpula_array *result);
};

static const char *device = "cpu";
static gpula_options on_device;
static struct test_daemon gpulad;
static struct faults *faults;
static gpula *observer;

static gpula *connect_anew(void)
{
    gpula *g;

    gpula_connect(
        &(gpula_connect_options){ sizeof(gpula_connect_options), .socket = gpulad.socket }, &g);
    return g;
}

static double figure(gpula_op op, size_t row, const char *column)
{
    gpula_table *table = NULL;
    double number;

    assert_int_equal(gpula_query(observer, op, &table), 0);
    number = gpula_table_number(table, row, column);
    gpula_table_free(table);
    return number;
}

static gpula_array example(const struct parameter *parameter, bool sparse)
{
    static const double dense[] = { 4, -1, 0, -1, 5, -1, 0, -1, 6 };
    static const double entries[] = { -1, 4, -1, 5, -1, -1, 6 };
    static const int32_t offsets[] = { 0, 2, 5, 7 }, columns[] = { 1, 0, 0, 1, 2, 1, 2 };
    int64_t n = parameter->flags & SCALAR ? 1 : N;

    if (sparse)
        return gpula_csr(GPULA_F64, N, N, offsets, columns, entries);
    return gpula_matrix(GPULA_F64, GPULA_COL_MAJOR, n, n, dense);
}

/* With its first operand resident, and every other that it needs inline. */
static int run_operation(gpula *g, const struct trial *trial, gpula_array *result)
{
    const struct signature *s = &signatures[trial->op];
    gpula_array in[GPULA_MAX_INPUTS], out[GPULA_MAX_OUTPUTS], first = gpula_resident();
    gpula_request request = { trial->op, .options = &on_device };
    int rc;

    for (int i = 0; i < GPULA_MAX_INPUTS && s->in[i].name; i++) {
        in[i] = example(&s->in[i], trial->sparse && i == 0);
        request.in[i] = s->in[i].flags & OPTIONAL ? NULL : i ? &in[i] : &first;
    }
    for (int o = 0; o < GPULA_MAX_OUTPUTS && s->out[o].name; o++) {
        out[o] = gpula_resident();
        request.out[o] = o && s->out[o].flags & OPTIONAL ? NULL : &out[o];
    }
    if ((rc = gpula_put(g, &in[0], &first, &on_device)) || (rc = gpula_call(g, &request)))
        return rc;
    return gpula_get(g, &out[0], result);
}

/* Takes in what belongs to no one operation: buffers, pieces, a copy between devices, names. */
static int run_plumbing(gpula *g, const struct trial *trial, gpula_array *result)
{
    static double values[LONG] = { 1, 2, 3, [LONG - 1] = 4 };
    gpula_array big = gpula_vector(GPULA_F64, LONG, values), named = gpula_named("kept");
    gpula_array moved = gpula_resident();
    gpula_options elsewhere = on_device;
    gpula_table *table = NULL;
    int rc;

    (void)trial;
    snprintf(elsewhere.device, sizeof elsewhere.device, "%s",
             strcmp(device, "cpu") ? "cpu" : "cpu#2");
    if ((rc = gpula_put(g, &big, &named, &on_device)) ||
        (rc = gpula_put(g, &named, &moved, &elsewhere)) ||
        (rc = gpula_query(g, GPULA_OP_LIST, &table)))
        return rc;
    gpula_table_free(table);
    return gpula_get(g, &moved, result);
}

static void expect_same(const gpula_array *found, const gpula_array *expected)
{
    size_t bytes = extent_bytes(array_extent(expected, PART_VALUES));

    assert_int_equal(extent_bytes(array_extent(found, PART_VALUES)), bytes);
    if (expected->type != GPULA_F64)
        assert_memory_equal(found->values, expected->values, bytes);
    else
        for (size_t i = 0; i < bytes / sizeof(double); i++)
            assert_at_most(fabs(((double *)found->values)[i] - ((double *)expected->values)[i]),
                           1e-7);
}

static void await_rest(size_t descriptors)
{
    gpula_array named = gpula_named("kept");
    double until = now_seconds() + 60;

    while (figure(GPULA_OP_STATUS, 0, "connections") > 1 ||
           (gpula_rm(observer, &named), figure(GPULA_OP_USERS, 0, "device_memory")) ||
           figure(GPULA_OP_USERS, 0, "buffers") ||
           test_daemon_descriptors(&gpulad) != descriptors) {
        assert_true(now_seconds() < until);
        usleep(100);
    }
}

/* Returns the number of chances to fail that the trial has; 0 if it is no valid call. */
static long sweep(const struct trial *trial, enum fault kind)
{
    size_t descriptors = test_daemon_descriptors(&gpulad);
    gpula_array expected = gpula_allocated();
    bool valid = true, struck = true;
    long chance;

    faults->kind = kind;
    for (chance = 0; valid && struck; chance++) {
        gpula_array found = gpula_allocated();
        gpula *g;
        int status;

        faults->countdown = chance;
        g = connect_anew();
        status = trial->run(g, trial, chance ? &found : &expected);
        struck = atomic_exchange(&faults->countdown, 0) <= 0;
        if (!chance)
            valid = !status;
        else if (!status)
            expect_same(&found, &expected);
        else if (!struck ||
                 (status != GPULA_ENOMEM && status != GPULA_EDEVICE &&
                  status != GPULA_EUNREACHABLE && status != GPULA_EDEPENDENCY &&
                  status != GPULA_ESTALE)) /* the connection was lost between two calls */
            fail_msg("%s, failing chance %ld, gave %s: %s", name_of(op_names, trial->op), chance,
                     gpula_status_name(status), gpula_message(g));
        gpula_array_free(&found);
        gpula_close(g);
        await_rest(descriptors);
    }
    gpula_array_free(&expected);
    return chance - 1;
}

static void sweep_everything(enum fault kind)
{
    long chances = sweep(&(struct trial){ GPULA_OP_PUT, .run = run_plumbing }, kind);

    assert_true(chances > 5);
    for (int op = 0; op < OP_COUNT; op++)
        for (int sparse = 0; signatures[op].kind == KIND_COMPUTE && sparse < 2; sparse++) {
            long count = sweep(&(struct trial){ op, sparse, run_operation }, kind);

            assert_true(count > 5 || (op != GPULA_OP_SOLVE && op != GPULA_OP_MATMUL));
            chances += count;
        }
    print_message("%ld failures\n", chances);
}

static void each_allocation_fails_cleanly(void **state)
{
    (void)state;
    sweep_everything(FAULT_ALLOCATION);
}

static void each_back_end_call_fails_cleanly(void **state)
{
    (void)state;
    sweep_everything(FAULT_BACK_END);
}

#define DEVICES ARGUMENTS("--device", device, "--device", "cpu")

static void lost_device_ends_the_daemon_and_clients_carry_on(void **state)
{
    gpula_array a = example(&signatures[GPULA_OP_PUT].in[0], false), kept = gpula_resident();
    gpula_array found = gpula_allocated(), product = gpula_allocated();
    gpula *bystander = connect_anew();
    char said[512];

    (void)state;
    assert_int_equal(gpula_put(bystander, &a, &kept, &on_device), 0);
    faults->kind = FAULT_LOSS;
    faults->countdown = 1;
    assert_int_equal(gpula_matmul(observer, &a, &a, &product, &on_device, NULL),
                     GPULA_EDEVICE_LOST);
    assert_contains(gpula_message(observer), "illegal");
    assert_int_equal(test_daemon_wait(gpulad.pid), 1);

    gpulad.pid = test_daemon_spawn(gpulad.socket, DEVICES, said, sizeof said);
    assert_string_equal(said, "ready\n");
    assert_int_equal(gpula_get(bystander, &kept, &found), GPULA_ESTALE);
    assert_int_equal(gpula_matmul(observer, &a, &a, &product, &on_device, NULL), 0);
    assert_true(((double *)product.values)[0] == 17);
    gpula_array_free(&product);
    gpula_close(bystander);
}

static int start(void **state)
{
    const char *program = getenv("GPULA_TEST_FAULTY_DAEMON");
    char path[] = "/tmp/gpula-test-XXXXXX";

    close(mkstemp(path));
    faults = faults_map(path);
    *state = strdup(path);
    setenv("GPULA_FAULTS", path, true);
    setenv("GPULA_TEST_DAEMON", program ? program : "gpulad-faulty", true);
    test_daemon_start(&gpulad, DEVICES);
    observer = connect_anew();
    return !faults || figure(GPULA_OP_STATUS, 0, "connections") != 1;
}

static int stop(void **state)
{
    unlink(*state);
    free(*state);
    gpula_close(observer);
    test_daemon_stop(&gpulad);
    return 0;
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(each_allocation_fails_cleanly, start, stop),
        cmocka_unit_test_setup_teardown(each_back_end_call_fails_cleanly, start, stop),
        cmocka_unit_test_setup_teardown(lost_device_ends_the_daemon_and_clients_carry_on, start,
                                        stop),
    };

    if (argc > 1)
        device = argv[1];
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    on_device = gpula_default_options();
    snprintf(on_device.device, sizeof on_device.device, "%s", device);
    return cmocka_run_group_tests_name("failures", tests, NULL, NULL);
}
