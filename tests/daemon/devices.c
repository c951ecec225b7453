/* Several devices: the one under test twice, and the CPU. */
#include "tests/daemon/sharing.h"

#include <stdio.h>

enum { DEVICE_BYTES = 256 * MIB, SLOW = 200000 };

static struct test_daemon gpulad;
static char names[3][GPULA_DEVICE_SIZE];

static double device_figure(struct peer *peer, size_t device, const char *column)
{
    return peer_figure_at(peer, GPULA_OP_DEVICES, device, column);
}

static int connect_freely(void **state)
{
    struct peer *peer = *state = malloc(sizeof *peer);

    peer_open(peer, gpulad.socket);
    peer->device[0] = '\0';
    return 0;
}

static int disconnect(void **state)
{
    peer_close(*state);
    peer_open(*state, gpulad.socket);
    for (size_t d = 0; d < ARRAY_LEN(names); d++)
        assert_eventually(device_figure(*state, d, "memory_used") == 0);
    peer_close(*state);
    free(*state);
    return 0;
}

static struct request *on(size_t device, struct request *request)
{
    memcpy(request->options.device, names[device], sizeof names[device]);
    return request;
}

/* Every operand in the payload is this number. */
static const char *device_of(struct peer *peer, struct request *request, double number)
{
    return peer_expect(peer, peer_send(peer, request, &number, sizeof number), 0, "")
        ->reply.report.device;
}

static void work_follows_its_operands_or_else_the_load(void **state)
{
    struct request endless = slow_solve(object(1), object(2), object(3));
    struct operand scalar = matrix_at(1, 1, 0);
    struct peer *peer = *state, other;

    peer_put_slow_system(peer, SLOW, object(1), object(2));
    peer_send(peer, &endless, NULL, 0);
    assert_string_equal(device_of(peer, REQUEST(PUT, .in = { scalar }, .out = { object(4) }), 1),
                        names[0]);
    device_of(peer, on(1, REQUEST(PUT, .in = { scalar }, .out = { object(5) })), 1);
    assert_string_equal(
        device_of(peer, REQUEST(MATMUL, .in = { scalar, object(5) }, .out = { object(6) }), 1),
        names[1]);
    assert_string_equal(
        device_of(peer, REQUEST(MATMUL, .in = { scalar, object(4) }, .out = { object(6) }), 1),
        names[0]);

    peer_open(&other, gpulad.socket);
    other.device[0] = '\0';
    assert_string_equal(device_of(&other, REQUEST(PUT, .in = { scalar }, .out = { object(1) }), 1),
                        names[1]);
    peer_close(&other);
}

static void work_goes_where_there_is_room(void **state)
{
    int64_t length = DEVICE_BYTES / sizeof(double) * 3 / 5;

    for (uint64_t i = 0; i < 2; i++)
        assert_string_equal(
            device_of(*state, REQUEST(RESERVE, .out = { reservation(1 + i, length) }), 0),
            names[i]);
}

static void operands_meet_between_any_two_devices(void **state)
{
    static const double solution[] = { 2, 3, 3, 2 }, ones[] = { 1, 1, 1, 1 };
    struct peer *peer = *state;

    for (size_t from = 0; from < ARRAY_LEN(names); from++)
        for (size_t to = 0; to < ARRAY_LEN(names); to++) {
            memcpy(peer->device, names[from], sizeof peer->device);
            peer_put_slow_system(peer, 4, object(1), object(2));
            memcpy(peer->device, names[to], sizeof peer->device);
            peer_put(peer, object(3), solution, 4);
            peer->device[0] = '\0';
            peer_ask(peer, REQUEST(MATMUL, .in = { object(1), object(3) }, .out = { object(4) }), 0,
                     "");
            peer_expect_values(peer, object(4), ones, 4);

            /* An array that lies in part of an object, as a streamed sparse one does. */
            assert_string_equal(
                device_of(peer,
                          on(from, REQUEST(PUT, .in = { vector_in(IN_OBJECT, 3, 2, 16) },
                                           .out = { object(5) })),
                          0),
                names[from]);
            peer_expect_values(peer, object(5), solution + 2, 2);
        }
}

static void copy_is_updated_in_the_order_of_its_original(void **state)
{
    static const struct {
        double values[3];
        int32_t rows[3], columns[3];
    } given = { { 1, 1, 1 }, { 1, 0, 1 }, { 0, 0, 0 } };
    struct operand coo = matrix_at(2, 1, 0);
    struct peer *peer = *state;

    coo.array.format = GPULA_COO;
    coo.array.entries = 3;
    coo.parts[PART_ROW_INDEX].offset = 24;
    coo.parts[PART_COL_INDEX].offset = 36;
    peer_send(peer, on(0, REQUEST(PUT, .in = { coo }, .out = { object(1) })), &given, sizeof given);
    peer_put(peer, object(2), (double[]){ 10, 20, 40 }, 3);
    for (size_t d = 1; d < ARRAY_LEN(names); d++) {
        peer_ask(peer, on(d, REQUEST(UPDATE, .in = { object(1), object(2) }, .out = { object(3) })),
                 0, "");
        peer_expect_values(peer, object(3), (double[]){ 20, 50 }, 2);
    }
}

static void operands_come_to_a_solver(void **state)
{
    struct operand scalar = matrix_at(1, 1, 0);
    struct request solve = *REQUEST(SOLVE, .in = { object(1), object(2) }, .out = { object(3) });
    struct peer *peer = *state;

    device_of(peer, on(1, REQUEST(SOLVER, .in = { scalar }, .out = { object(1) })), 4);
    device_of(peer, on(0, REQUEST(PUT, .in = { scalar }, .out = { object(2) })), 12);
    assert_string_equal(device_of(peer, &solve, 0), names[1]);
    peer_expect_values(peer, object(3), (double[]){ 3 }, 1);
    peer_ask(peer, on(0, &solve), GPULA_EUNSUPPORTED, "cannot be copied");
}

static void name_in_demand_is_copied_until_the_device_is_idle(void **state)
{
    struct request solves[3];
    struct peer *peer = *state;

    peer_put_slow_system(peer, SLOW, named("a"), named("b"));
    for (size_t i = 0; i < ARRAY_LEN(solves); i++) {
        solves[i] = slow_solve(named("a"), named("b"), object(1 + i));
        peer_send(peer, &solves[i], NULL, 0);
    }
    assert_true(device_figure(peer, 0, "jobs") == 2 && device_figure(peer, 1, "jobs") == 1);
    assert_eventually(device_figure(peer, 1, "memory_used") > 36.0 * SLOW);
    for (size_t i = 0; i < ARRAY_LEN(solves); i++) {
        peer_ask(peer, REQUEST(CANCEL, .target = solves[i].id), 0, "");
        peer_expect(peer, solves[i].id, GPULA_CANCELLED, "");
        peer_ask(peer, REQUEST(RM, .in = { object(1 + i) }), 0, "");
    }
    assert_eventually(device_figure(peer, 1, "memory_used") == 0);
    assert_true(device_figure(peer, 0, "memory_used") > 36.0 * SLOW);
    peer_ask(peer, REQUEST(RM, .in = { named("a") }), 0, "");
    peer_ask(peer, REQUEST(RM, .in = { named("b") }), 0, "");
}

static void copy_never_outlives_its_value(void **state)
{
    struct operand scalar = matrix_at(1, 1, 0);
    struct peer *peer = *state;

    for (int round = 1; round < 4; round++) {
        device_of(peer, on(0, REQUEST(PUT, .in = { scalar }, .out = { object(1) })), round);
        device_of(peer,
                  on(1, REQUEST(MATMUL, .in = { object(1), object(1) }, .out = { object(2) })), 0);
        peer_expect_values(peer, object(2), (double[]){ round * round }, 1);
    }
}

static int start(void **state)
{
    struct gpula_table table;

    test_daemon_start(&gpulad, ARGUMENTS("--device", device_under_test, "--device",
                                         device_under_test, "--device", "cpu", "--device-memory",
                                         "256M", "--trim-after", "0.1"));
    connect_freely(state);
    peer_query(*state, GPULA_OP_DEVICES, &table);
    for (size_t d = 0; d < ARRAY_LEN(names); d++)
        snprintf(names[d], sizeof names[d], "%s", table_cell(&table, d, "device")->text);
    table_fini(&table);
    disconnect(state);
    *state = NULL;
    return 0;
}

static int stop(void **state)
{
    (void)state;
    test_daemon_stop(&gpulad);
    return 0;
}

int device_tests(void)
{
#define TEST(test) cmocka_unit_test_setup_teardown(test, connect_freely, disconnect)
    static const struct CMUnitTest tests[] = {
        TEST(work_follows_its_operands_or_else_the_load),
        TEST(work_goes_where_there_is_room),
        TEST(operands_meet_between_any_two_devices),
        TEST(copy_is_updated_in_the_order_of_its_original),
        TEST(operands_come_to_a_solver),
        TEST(name_in_demand_is_copied_until_the_device_is_idle),
        TEST(copy_never_outlives_its_value),
    };

    return cmocka_run_group_tests_name("devices", tests, start, stop);
}
