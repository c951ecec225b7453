/* Two real users on one device. Only root can connect as others, so for anyone else these skip. */
#include "tests/daemon/sharing.h"

#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ALICE = 61001, BOB, SLOW = 20000 };

#define MEBIBYTES(n) ((int64_t)((n)*MIB / sizeof(double)))

static const double secret[] = { 4, 2 };
static struct test_daemon gpulad;
static struct peer alice, bob, root;

static void open_as(struct peer *peer, uid_t uid)
{
    assert_int_equal(seteuid(uid), 0);
    peer_open(peer, gpulad.socket);
    assert_int_equal(seteuid(0), 0);
    prctl(PR_SET_DUMPABLE, 1); /* as it was, for the leak checker */
}

static void meet(void)
{
    if (geteuid() != 0)
        skip();
    open_as(&alice, ALICE);
    open_as(&bob, BOB);
}

static int part(void **state)
{
    (void)state;
    if (geteuid() != 0)
        return 0;
    peer_close(&alice);
    peer_close(&bob);
    assert_eventually(peer_figure(&root, GPULA_OP_DEVICES, "memory_used") == 0);
    assert_eventually(peer_figure(&root, GPULA_OP_STATUS, "jobs") == 0);
    return 0;
}

static size_t count_rows(struct peer *peer, gpula_op op, const char *column, const char *text)
{
    struct gpula_table table;
    size_t count = 0;

    peer_query(peer, op, &table);
    for (size_t row = 0; row + 1 < table.count / table.columns; row++)
        count += strcmp(table_cell(&table, row, column)->text, text) == 0;
    table_fini(&table);
    return count;
}

static void publish(const char *name, gpula_options options)
{
    struct request put =
        *REQUEST(PUT, .in = { matrix_at(2, 1, 0) }, .out = { named(name) }, .options = options);

    peer_expect(&alice, peer_send(&alice, &put, secret, sizeof secret), 0, "");
}

static struct request *fetch(struct request *request, struct operand what)
{
    *request = *REQUEST(GET, .in = { what }, .out = { matrix_at(2, 1, 0) });
    return request;
}

static void objects_are_private(void **state)
{
    struct request get;

    (void)state;
    meet();
    publish("x", (gpula_options){ 0 });
    peer_expect(&alice, peer_put(&alice, object(1), secret, 2), 0, "");
    peer_ask(&bob, fetch(&get, named("x")), GPULA_ENOTFOUND, "");
    peer_ask(&bob, fetch(&get, named("~61001/x")), GPULA_ENOTFOUND, "");
    peer_ask(&bob, fetch(&get, object(1)), GPULA_ENOTFOUND, "");
    assert_int_equal(count_rows(&bob, GPULA_OP_LIST, "type", "f64"), 0);
    peer_ask(&bob, REQUEST(RM, .in = { named("~61001/x") }), GPULA_EDENIED, "another user's");
    peer_ask(&bob, REQUEST(RM, .in = { named("x") }), GPULA_ENOTFOUND, "");
    peer_ask(&bob, REQUEST(SHUTDOWN), GPULA_EDENIED, "may stop");
    peer_expect_values(&alice, named("~61001/x"), secret, 2);

    assert_int_equal(count_rows(&root, GPULA_OP_LIST, "name", "~61001/x"), 1);
    peer_ask(&root, REQUEST(RM, .in = { named("~61001/x") }), 0, "");
    peer_ask(&alice, fetch(&get, named("x")), GPULA_ENOTFOUND, "");
}

static void shared_object_is_read_only(void **state)
{
    struct request get;

    (void)state;
    meet();
    publish("x", (gpula_options){ .share = GPULA_SHARE_READ });
    assert_int_equal(count_rows(&bob, GPULA_OP_LIST, "name", "~61001/x"), 1);
    peer_expect_values(&bob, named("~61001/x"), secret, 2);
    peer_ask(&bob, fetch(&get, named("~4295028297/x")), GPULA_ENOTFOUND, ""); /* 2^32 more */
    peer_ask(&bob, REQUEST(PUT, .in = { named("~61001/x") }, .out = { object(1) }), 0, "");
    peer_expect(&bob, peer_put(&bob, named("~61001/x"), (double[]){ 0, 0 }, 2), GPULA_EDENIED, "");
    peer_ask(&bob, REQUEST(RM, .in = { named("~61001/x") }), GPULA_EDENIED, "");
    peer_ask(&bob, REQUEST(UPDATE, .in = { named("~61001/x"), object(1) }, .out = { object(2) }),
             GPULA_EDENIED, "");
    peer_expect_values(&alice, named("x"), secret, 2);

    publish("x", (gpula_options){ 0 });
    peer_ask(&bob, fetch(&get, named("~61001/x")), GPULA_ENOTFOUND, "");
    peer_ask(&alice, REQUEST(RM, .in = { named("x") }), 0, "");

    /* What Bob kept is his to pay for. Users are listed in the order in which they first came. */
    assert_eventually(peer_figure_at(&root, GPULA_OP_USERS, 1, "device_memory") == 0);
    assert_true(peer_figure_at(&root, GPULA_OP_USERS, 2, "device_memory") == sizeof secret);
    peer_expect_values(&bob, object(1), secret, 2);
}

static void a_cast_to_the_same_type_is_paid_for_by_its_keeper(void **state)
{
    (void)state;
    meet();
    publish("x", (gpula_options){ .share = GPULA_SHARE_READ });
    peer_ask(&bob,
             REQUEST(CAST, .in = { named("~61001/x") }, .out = { object(1) },
                     .options.result_type = GPULA_F64),
             0, "");
    peer_ask(&alice, REQUEST(RM, .in = { named("x") }), 0, "");
    assert_eventually(peer_figure_at(&root, GPULA_OP_USERS, 1, "device_memory") == 0);
    peer_expect_values(&bob, object(1), secret, 2);
}

static void update_keeps_a_name_shared(void **state)
{
    (void)state;
    meet();
    publish("x", (gpula_options){ .share = GPULA_SHARE_READ, .lease = 1000 });
    peer_expect(&alice, peer_put(&alice, object(1), (double[]){ 8, 9 }, 2), 0, "");
    peer_ask(&alice, REQUEST(UPDATE, .in = { named("x"), object(1) }, .out = { named("x") }), 0,
             "");
    peer_expect_values(&bob, named("~61001/x"), (double[]){ 8, 9 }, 2);
    assert_at_most(900, peer_figure(&bob, GPULA_OP_LIST, "lease"));
    peer_ask(&alice, REQUEST(RM, .in = { named("x") }), 0, "");
}

static void lease_ends_with_nobody_asking(void **state)
{
    struct request get;

    (void)state;
    meet();
    publish("kept", (gpula_options){ .lease = 0.01 });
    publish("kept", (gpula_options){ .lease = 1000 });
    publish("brief", (gpula_options){ .lease = 0.05 });
    assert_eventually(peer_figure(&root, GPULA_OP_STATUS, "objects") == 1);
    peer_ask(&alice, fetch(&get, named("brief")), GPULA_ENOTFOUND, "");
    assert_at_most(peer_figure(&alice, GPULA_OP_LIST, "lease"), 1000);
    peer_ask(&alice, REQUEST(RM, .in = { named("kept") }), 0, "");
}

static uint64_t start_endless(struct peer *peer, uint64_t x)
{
    struct request request = slow_solve(object(1), object(2), object(x));

    return peer_send(peer, &request, NULL, 0);
}

static void only_the_owner_and_the_operator_stop_a_job(void **state)
{
    struct peer alice_again;

    (void)state;
    meet();
    open_as(&alice_again, ALICE);
    peer_put_slow_system(&alice, 10 * SLOW, object(1), object(2));
    for (int i = 0; i < 2; i++) {
        uint64_t id = start_endless(&alice, 3);
        uint64_t job = (uint64_t)peer_figure(&alice, GPULA_OP_QUEUE, "job");

        assert_true(peer_figure(&bob, GPULA_OP_QUEUE, "uid") == ALICE);
        peer_ask(&bob, REQUEST(CANCEL, .target = id), 0, "");
        peer_ask(&bob, REQUEST(ABORT, .target = job), GPULA_EDENIED, "another user's");
        assert_true(peer_figure(&alice, GPULA_OP_STATUS, "jobs") == 1);
        peer_ask(i ? &root : &alice_again, REQUEST(ABORT, .target = job), 0, "");
        peer_expect(&alice, id, GPULA_CANCELLED, "");
        peer_ask(&root, REQUEST(ABORT, .target = job), GPULA_ENOTFOUND, "no job");
    }
    peer_close(&alice_again);
}

static void user_who_fills_every_worker_starves_nobody(void **state)
{
    struct request solve = slow_solve(object(1), object(2), object(3));

    (void)state;
    meet();
    peer_put_slow_system(&alice, 5 * SLOW, object(1), object(2));
    for (uint64_t i = 0; i < 100; i++)
        start_endless(&alice, 3 + i);
    assert_true(peer_figure(&alice, GPULA_OP_STATUS, "jobs") == 100);
    peer_put_slow_system(&bob, 300, object(1), object(2));
    for (int i = 0; i < 3; i++)
        peer_ask(&bob, &solve, 0, "");
    assert_true(peer_figure(&bob, GPULA_OP_STATUS, "jobs") == 100);
}

static uint64_t reserve(struct peer *peer, uint64_t id, double mebibytes, double timeout)
{
    return peer_send(peer,
                     REQUEST(RESERVE, .out = { reservation(id, MEBIBYTES(mebibytes)) },
                             .options.timeout = timeout),
                     NULL, 0);
}

static void quota_refuses_and_scarcity_waits(void **state)
{
    uint64_t id;

    (void)state;
    meet();
    peer_expect(&alice, reserve(&alice, 1, 97, 0), GPULA_ELIMIT, "user's limit is 100663296");
    peer_expect(&alice, reserve(&alice, 1, 90, 0), 0, "");
    peer_expect(&alice, reserve(&alice, 2, 7, 0), GPULA_ELIMIT, "user's limit");
    peer_expect(&bob, reserve(&bob, 1, 40, 0.05), GPULA_TIMED_OUT, "");

    id = reserve(&bob, 1, 40, 0);
    assert_eventually(count_rows(&bob, GPULA_OP_QUEUE, "state", "waiting") == 1);
    peer_ask(&bob, REQUEST(CANCEL, .target = id), 0, "");
    peer_expect(&bob, id, GPULA_CANCELLED, "wait for device memory");

    id = reserve(&bob, 1, 40, 0);
    peer_expect(&bob, reserve(&bob, 2, 1, 0), 0, "");
    assert_eventually(count_rows(&bob, GPULA_OP_QUEUE, "state", "waiting") == 1);
    peer_ask(&alice, REQUEST(RM, .in = { object(1) }), 0, "");
    peer_expect(&bob, id, 0, "");

    reserve(&alice, 1, 90, 0); /* still waiting when she leaves */
    assert_eventually(count_rows(&bob, GPULA_OP_QUEUE, "state", "waiting") == 1);
}

static void one_users_connections_leave_room_for_another(void **state)
{
    struct peer more[3], extra;

    (void)state;
    meet();
    for (size_t i = 0; i < ARRAY_LEN(more); i++)
        open_as(&more[i], ALICE);
    assert_int_equal(seteuid(ALICE), 0);
    peer_connect(&extra, gpulad.socket);
    assert_int_equal(seteuid(0), 0);
    peer_expect(&extra, 0, GPULA_ELIMIT, "user-connections: 1 more, with 4 in use; the limit is 4");
    peer_close(&extra);
    open_as(&extra, BOB);
    peer_close(&extra);
    for (size_t i = 0; i < ARRAY_LEN(more); i++)
        peer_close(&more[i]);
}

static int start(void **state)
{
    (void)state;
    test_daemon_start(&gpulad, ARGUMENTS("--device", device_under_test, "--socket-mode", "666",
                                         "--device-memory", "128M", "--user-device-memory", "75%",
                                         "--user-connections", "4", "--trim-after", "0.2"));
    assert_int_equal(chmod(gpulad.folder, 0711), 0);
    peer_open(&root, gpulad.socket);
    return 0;
}

static int stop(void **state)
{
    (void)state;
    peer_close(&root);
    test_daemon_stop(&gpulad);
    return 0;
}

int user_tests(void)
{
    static const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(objects_are_private, part),
        cmocka_unit_test_teardown(shared_object_is_read_only, part),
        cmocka_unit_test_teardown(a_cast_to_the_same_type_is_paid_for_by_its_keeper, part),
        cmocka_unit_test_teardown(update_keeps_a_name_shared, part),
        cmocka_unit_test_teardown(lease_ends_with_nobody_asking, part),
        cmocka_unit_test_teardown(only_the_owner_and_the_operator_stop_a_job, part),
        cmocka_unit_test_teardown(user_who_fills_every_worker_starves_nobody, part),
        cmocka_unit_test_teardown(quota_refuses_and_scarcity_waits, part),
        cmocka_unit_test_teardown(one_users_connections_leave_room_for_another, part),
    };

    return cmocka_run_group_tests_name("users", tests, start, stop);
}
