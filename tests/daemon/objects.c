/* Resident objects: order, failure, names, and transfer in pieces. */
#include "tests/daemon/requests.h"

#include "daemon/limits.h"

#include <stdio.h>

static const double one[] = { 1 }, two[] = { 2 }, counting[] = { 1, 2, 3, 4, 5, 6 };

static uint64_t multiply(struct peer *peer, struct operand a, struct operand b, struct operand out)
{
    return peer_send(peer, REQUEST(MATMUL, .in = { a, b }, .out = { out }), NULL, 0);
}

static void expect_failed(struct peer *peer, struct operand of, int status, const char *cause)
{
    peer_ask(peer, REQUEST(GET, .in = { of }, .out = { matrix_at(1, 1, 0) }), status, cause);
}

static void requests_on_one_object_take_effect_in_order(void **state)
{
    struct peer *peer = *state;
    struct operand targets[] = { object(1), named("x") };

    peer_put(peer, object(2), two, 1);
    for (size_t t = 0; t < ARRAY_LEN(targets); t++) {
        uint64_t reads[50], removal;
        double expected = 1;

        peer_put(peer, targets[t], one, 1);
        for (size_t i = 0; i < ARRAY_LEN(reads); i++) {
            multiply(peer, targets[t], object(2), targets[t]);
            reads[i] = peer_send(
                peer, REQUEST(GET, .in = { targets[t] }, .out = { matrix_at(1, 1, 0) }), NULL, 0);
        }
        removal = peer_send(peer, REQUEST(RM, .in = { targets[t] }), NULL, 0);
        expect_failed(peer, targets[t], GPULA_ENOTFOUND, "no object");
        peer_expect(peer, removal, 0, "");
        for (size_t i = 0; i < ARRAY_LEN(reads); i++) {
            expected *= 2;
            assert_memory_equal(peer_expect(peer, reads[i], 0, "")->payload, &expected, 8);
        }
    }
}

static void failure_reaches_what_depends_on_it(void **state)
{
    struct peer *peer = *state;
    uint64_t first, second, third;
    char cause[64];

    peer_put(peer, object(1), two, 1);
    first = multiply(peer, object(1), object(99), object(2));
    second = multiply(peer, object(2), object(1), object(3));
    third = multiply(peer, object(1), object(3), object(4));
    snprintf(cause, sizeof cause, "matmul (request %d) failed: there is no object 99", (int)first);
    peer_expect(peer, first, GPULA_ENOTFOUND, "object 99");
    peer_expect(peer, second, GPULA_EDEPENDENCY, cause);
    peer_expect(peer, third, GPULA_EDEPENDENCY, cause);
    peer_expect_values(peer, object(1), two, 1);

    peer_put(peer, object(2), one, 1);
    peer_expect_values(peer, object(2), one, 1);
    peer_ask(peer, REQUEST(RM, .in = { object(3) }), 0, "");
    expect_failed(peer, object(3), GPULA_ENOTFOUND, "object 3");
    peer_ask(peer, REQUEST(RESTORE, .in = { object(4) }), 0, "");
    expect_failed(peer, object(4), GPULA_ENOTFOUND, "object 4");
}

/* However early or late the request fails, its output must not pass for a new value. */
static void restore_brings_back_the_last_good_value(void **state)
{
    struct peer *peer = *state;
    struct request failures[] = {
        *REQUEST(PUT, .in = { matrix_at(1, 1, 3) }, .out = { object(1) }),
        *REQUEST(PUT, .in = { matrix_at(1, 1, 8) }, .out = { object(1) }),
        *REQUEST(GET, .in = { object(99) }, .out = { object(1) }),
        *REQUEST(MATMUL, .in = { object(2), object(2) }, .out = { object(1) }),
    };

    peer_put(peer, object(1), two, 1);
    peer_put(peer, object(2), counting, 6);
    for (size_t i = 0; i < ARRAY_LEN(failures); i++) {
        peer_send(peer, &failures[i], one, sizeof one);
        expect_failed(peer, object(1), GPULA_EDEPENDENCY, "failed");
        peer_send(peer, REQUEST(RESTORE, .in = { object(1) }), NULL, 0);
        peer_expect_values(peer, object(1), two, 1);
    }
}

static void names_are_shared_and_ids_are_not(void **state)
{
    struct peer *peer = *state, maker;

    peer_open(&maker, shared_daemon.socket);
    peer_expect(&maker, peer_put(&maker, object(1), one, 1), 0, "");
    peer_expect(&maker, peer_put(&maker, named("größe"), counting, 6), 0, "");
    expect_failed(peer, object(1), GPULA_ENOTFOUND, "object 1");

    peer_expect(&maker, multiply(&maker, object(1), object(99), named("größe")), GPULA_ENOTFOUND,
                "object 99");
    peer_expect_values(peer, named("größe"), counting, 6);
    peer_close(&maker);
    assert_eventually(peer_figure(peer, GPULA_OP_STATUS, "objects") == 1);
    peer_expect_values(peer, named("größe"), counting, 6);

    peer_ask(peer, REQUEST(RM, .in = { named("größe") }), 0, "");
    peer_ask(peer, REQUEST(RM, .in = { named("größe") }), GPULA_ENOTFOUND, "\"größe\"");
    expect_failed(peer, named("größe"), GPULA_ENOTFOUND, "\"größe\"");
}

static void list_describes_objects_and_rm_frees_them(void **state)
{
    struct peer *peer = *state;
    double before = peer_figure(peer, GPULA_OP_DEVICES, "memory_used");
    struct gpula_table list;

    peer_put(peer, object(UINT64_MAX), counting, 6);
    peer_ask(peer, REQUEST(GET, .in = { object(UINT64_MAX) }, .out = { named("v") }), 0, "");
    peer_query(peer, GPULA_OP_LIST, &list);
    assert_int_equal(list.count, 3 * list.columns);
    assert_string_equal(table_cell(&list, 0, "name")->text, "v");
    assert_string_equal(table_cell(&list, 0, "type")->text, "f64");
    assert_string_equal(table_cell(&list, 0, "device")->text, peer->device);
    assert_string_equal(table_cell(&list, 1, "name")->text, "");
    assert_string_equal(table_cell(&list, 1, "object")->text, "18446744073709551615");
    assert_true(table_cell(&list, 1, "rows")->number == 6);
    table_fini(&list);

    peer_ask(peer, REQUEST(RM, .in = { object(UINT64_MAX) }), 0, "");
    peer_expect_values(peer, named("v"), counting, 6);
    peer_ask(peer, REQUEST(RM, .in = { named("v") }), 0, "");
    assert_true(peer_figure(peer, GPULA_OP_DEVICES, "memory_used") == before);
}

static uint64_t write_piece(struct peer *peer, struct operand to, uint64_t first, int64_t length)
{
    return peer_send(peer, REQUEST(WRITE, .in = { to, matrix_at(length, 1, 0) }, .first = first),
                     counting, (size_t)length * sizeof *counting);
}

static void reserved_object_is_filled_and_read_in_pieces(void **state)
{
    static const double expected[] = { 1, 2, 1, 2, 0, 1 };
    struct peer *peer = *state;
    const struct answer *piece;

    peer_send(peer, REQUEST(RESERVE, .out = { reservation(1, 6) }), NULL, 0);
    write_piece(peer, object(1), 0, 3);
    write_piece(peer, object(1), 2, 2);
    write_piece(peer, object(1), 5, 1);
    peer_expect_values(peer, object(1), expected, 6);
    piece = peer_ask(
        peer, REQUEST(READ, .in = { object(1) }, .out = { matrix_at(3, 1, 0) }, .first = 3), 0, "");
    assert_memory_equal(piece->payload, expected + 3, 3 * sizeof *expected);

    peer_send(peer, REQUEST(PUT, .in = { vector_in(IN_OBJECT, 1, 4, 16) }, .out = { object(2) }),
              NULL, 0);
    peer_expect_values(peer, object(2), expected + 2, 4);
}

static void write_cannot_change_a_value_in_use(void **state)
{
    static const double zeros[2];
    struct peer *peer = *state;

    peer_send(peer, REQUEST(RESERVE, .out = { reservation(1, 2) }), NULL, 0);
    peer_send(peer, REQUEST(GET, .in = { object(1) }, .out = { object(2) }), NULL, 0);
    peer_put(peer, object(3), zeros, 2);
    for (uint64_t id = 1; id <= 3; id++) {
        peer_expect(peer, write_piece(peer, object(id), 0, 2), GPULA_EINVAL, "reserve");
        peer_send(peer, REQUEST(RESTORE, .in = { object(id) }), NULL, 0);
        peer_expect_values(peer, object(id), zeros, 2);
    }
    peer_send(peer, REQUEST(RESERVE, .out = { reservation(4, 2) }), NULL, 0);
    peer_ask(peer, REQUEST(WRITE, .in = { object(4), object(4) }), GPULA_EINVAL, "reserve");
}

static void failed_write_fails_the_object(void **state)
{
    struct peer *peer = *state;

    peer_send(peer, REQUEST(RESERVE, .out = { reservation(1, 1) }), NULL, 0);
    write_piece(peer, object(1), 1, 2);
    peer_expect(peer, write_piece(peer, object(1), 0, 1), GPULA_EDEPENDENCY, "write");
    expect_failed(peer, object(1), GPULA_EDEPENDENCY, "write");
}

static void unknown_device_is_named(void **state)
{
    struct peer *peer = *state;
    struct request *request =
        REQUEST(RESERVE, .out = { reservation(1, 1) }, .options.device = "abacus");

    assert_contains(peer_ask(peer, request, GPULA_ENOTFOUND, "abacus")->reply.report.message,
                    peer->device);
}

/* Ids that hold only a failure are the quickest to make, and count like any other. */
static void objects_are_limited(void **state)
{
    struct peer *peer = *state;

    for (uint64_t id = 1; id <= MAX_OBJECTS; id += 4) {
        struct request request = *REQUEST(SOLVE);

        for (uint64_t o = 0; o < 3; o++)
            request.out[o] = object(id + o);
        peer_send(peer, &request, NULL, 0);
        peer_send(peer, REQUEST(PUT, .out = { object(id + 3) }), NULL, 0);
        if (id % 256 == 1)
            while (peer_read(peer)->reply.id != peer->last_id)
                continue;
    }
    peer_expect(peer, peer_put(peer, object(MAX_OBJECTS + 1), one, 1), GPULA_ELIMIT, "65536");
    peer_ask(peer, REQUEST(RM, .in = { object(1) }), 0, "");
    peer_expect(peer, peer_put(peer, object(MAX_OBJECTS + 1), one, 1), 0, "");
}

int object_tests(void)
{
    static const struct CMUnitTest tests[] = {
        PEER_TEST(requests_on_one_object_take_effect_in_order),
        PEER_TEST(failure_reaches_what_depends_on_it),
        PEER_TEST(restore_brings_back_the_last_good_value),
        PEER_TEST(names_are_shared_and_ids_are_not),
        PEER_TEST(list_describes_objects_and_rm_frees_them),
        PEER_TEST(reserved_object_is_filled_and_read_in_pieces),
        PEER_TEST(write_cannot_change_a_value_in_use),
        PEER_TEST(failed_write_fails_the_object),
        PEER_TEST(unknown_device_is_named),
        PEER_TEST(objects_are_limited),
    };

    return cmocka_run_group_tests_name("objects", tests, NULL, NULL);
}
