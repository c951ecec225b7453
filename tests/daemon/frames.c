/* The stream of bytes: frames in pieces, frames in floods, and frames that are wrong. */
#include "tests/daemon/requests.h"

#include "daemon/limits.h"

#include <errno.h>
#include <math.h>
#include <sys/socket.h>

static const double system_2x2[] = { 2, 0, 1, 4, /* b */ 4, 8 };

static char *solve_frame(struct peer *peer, size_t *size)
{
    return peer_frame(peer,
                      REQUEST(SOLVE, .in = { matrix_at(2, 2, 0), matrix_at(2, 1, 32) },
                              .out = { matrix_at(2, 1, 0) }),
                      system_2x2, sizeof system_2x2, size);
}

static void expect_solution(struct peer *peer, uint64_t id)
{
    const struct answer *answer = peer_expect(peer, id, 0, "");
    const double *x = (const double *)answer->payload;

    assert_int_equal(answer->bytes, 2 * sizeof *x);
    assert_at_most(fabs(x[0] - 1) + fabs(x[1] - 2), 1e-14);
    assert_string_equal(answer->reply.report.device, peer->device);
}

static void expect_service(struct peer *peer)
{
    size_t size;
    char *frame = solve_frame(peer, &size);

    peer_write(peer, frame, size, NULL, 0);
    expect_solution(peer, peer->last_id);
    free(frame);
}

static void frame_may_be_split_at_any_byte(void **state)
{
    struct peer *peer = *state, other;
    size_t size = 2;

    peer_open(&other, shared_daemon.socket);
    for (size_t cut = 1; cut < size; cut++) {
        char *frame = solve_frame(peer, &size);

        peer_write(peer, frame, cut, NULL, 0);
        peer_figure(&other, GPULA_OP_STATUS, "pid"); /* by now the daemon has read the first part */
        peer_write(peer, frame + cut, size - cut, NULL, 0);
        expect_solution(peer, peer->last_id);
        free(frame);
    }
    peer_close(&other);
}

/* Sizes on both sides of what the daemon reads at once, in a single stream. */
static void pipelined_payloads_keep_their_bytes(void **state)
{
    static const int64_t lengths[] = { 1, 0, 3, 2000, 2033, 2050, 5, 40000, 1, 300000, 7 };
    struct peer *peer = *state;
    double *values = malloc(300016 * sizeof *values);
    uint64_t seed = 1;

    for (size_t i = 0; i < 300016; i++)
        values[i] = random_real(&seed);
    for (size_t i = 0; i < ARRAY_LEN(lengths); i++)
        peer_put(peer, object(i + 1), values + i, lengths[i]);
    for (size_t i = 0; i < ARRAY_LEN(lengths); i++)
        peer_expect_values(peer, object(i + 1), values + i, lengths[i]);
    free(values);
}

static void gaps_in_a_reply_are_zeros(void **state)
{
    static const double values[] = { 1, 2, 3, 4, 5, 6 }, expected[] = { 0, 0, 0, 0, 1, 2 };
    struct peer *peer = *state;
    const struct answer *answer;

    peer_put(peer, object(1), values, 6);
    peer_put(peer, object(2), values, 2);
    peer_expect_values(peer, object(1), values, 6); /* leaves its bytes in freed memory */
    answer =
        peer_ask(peer, REQUEST(GET, .in = { object(2) }, .out = { matrix_at(2, 1, 32) }), 0, "");
    assert_int_equal(answer->bytes, sizeof expected);
    assert_memory_equal(answer->payload, expected, sizeof expected);
}

static void bad_header_is_answered_and_passed_over(void **state)
{
    static const struct {
        const char *header;
        uint64_t id;
        const char *cause;
    } cases[] = {
        { "", 0, "header" },
        { "\xc1", 0, "header" },
        { "\xdf\xff\xff\xff\xff", 0, "header" },
        { "\x82\xa2id\x65\xa2op\xa5sweep", 101, "sweep" },
        { "\x83\xa2id\x66\xa2op\xa4list\xa5shiny\x01", 102, "shiny" },
        { "\x82\xa2id\x67\xa2op\xa5solve", 103, "needs" },
    };
    struct peer *peer = *state;

    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct frame_prefix prefix = { .magic = FRAME_MAGIC,
                                       .version = FRAME_VERSION,
                                       .header_bytes = (uint32_t)strlen(cases[i].header),
                                       .payload_bytes = 40 };
        char frame[128] = "";
        const struct reply *reply;

        memcpy(frame, &prefix, sizeof prefix);
        memcpy(frame + sizeof prefix, cases[i].header, prefix.header_bytes);
        peer_write(peer, frame, frame_payload_offset(&prefix) + prefix.payload_bytes, NULL, 0);
        reply = &peer_read(peer)->reply;
        assert_int_equal(reply->id, cases[i].id);
        assert_true(reply->report.status < 0);
        assert_contains(reply->report.message, cases[i].cause);
        expect_service(peer);
    }
}

static void bad_prefix_is_answered_and_ends_the_connection(void **state)
{
    static const struct {
        struct frame_prefix prefix;
        int status;
    } cases[] = {
        { { "HTTP", FRAME_VERSION, 0, 1, 0 }, GPULA_EPROTOCOL },
        { { FRAME_MAGIC, FRAME_VERSION + 1, 0, 1, 0 }, GPULA_EPROTOCOL },
        { { FRAME_MAGIC, FRAME_VERSION, FRAME_MAX_DESCRIPTORS + 1, 1, 0 }, GPULA_ELIMIT },
        { { FRAME_MAGIC, FRAME_VERSION, 0, FRAME_MAX_HEADER + 1, 0 }, GPULA_ELIMIT },
        { { FRAME_MAGIC, FRAME_VERSION, 0, 1, FRAME_MAX_PAYLOAD + 1 }, GPULA_ELIMIT },
    };

    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct peer bad;
        uint64_t earlier;

        peer_open(&bad, shared_daemon.socket);
        earlier = peer_put(&bad, object(1), system_2x2, 6);
        peer_write(&bad, &cases[i].prefix, sizeof cases[i].prefix, NULL, 0);
        peer_expect(&bad, 0, cases[i].status, "");
        peer_expect(&bad, earlier, 0, "");
        peer_expect_end(&bad);
        peer_close(&bad);
    }
    expect_service(*state);
}

static void client_may_leave_at_any_byte(void **state)
{
    size_t size = 2;

    for (size_t cut = 1; cut <= size; cut += 7) {
        struct peer leaver;
        char *frame;

        peer_open(&leaver, shared_daemon.socket);
        frame = solve_frame(&leaver, &size);
        peer_write(&leaver, frame, cut, NULL, 0);
        peer_close(&leaver);
        free(frame);
    }
    expect_service(*state);
}

/* Sends until the daemon has stopped reading, and returns how many requests went. */
static size_t flood(struct peer *deaf, struct peer *other, struct request *request)
{
    size_t count = 0, size;

    for (int refusals = 0; refusals < 20;) {
        char *frame = peer_frame(deaf, request, NULL, 0, &size);

        if (send(deaf->socket, frame, size, MSG_DONTWAIT | MSG_NOSIGNAL) > 0) {
            refusals = 0;
            assert_true(++count < 20 * MAX_REQUESTS);
        } else {
            assert_int_equal(errno, EAGAIN);
            deaf->last_id--;
            refusals++;
            expect_service(other);
        }
        free(frame);
    }
    return count;
}

static void client_that_does_not_read_is_paused_and_loses_nothing(void **state)
{
    struct peer deaf;
    size_t count;

    peer_open(&deaf, shared_daemon.socket);
    count = flood(&deaf, *state, REQUEST(STATUS));
    assert_true(count >= MAX_REQUESTS);
    for (uint64_t id = deaf.last_id - count + 1; id <= deaf.last_id; id++)
        assert_int_equal(peer_read(&deaf)->reply.id, id);
    expect_service(&deaf);
    peer_close(&deaf);
}

/* The teardown checks that the daemon notices the end of a client that it was not reading. */
static void unread_replies_are_bounded(void **state)
{
    enum { PIECE = 4 * MIB };
    int64_t length = PIECE / sizeof(double);
    double before = peer_figure(*state, GPULA_OP_STATUS, "requests"), taken;
    struct peer deaf;

    peer_open(&deaf, shared_daemon.socket);
    peer_ask(&deaf, REQUEST(RESERVE, .out = { reservation(1, length) }), 0, "");
    flood(&deaf, *state, REQUEST(GET, .in = { object(1) }, .out = { matrix_at(length, 1, 0) }));
    taken = peer_figure(*state, GPULA_OP_STATUS, "requests") - before;
    taken -= (double)((struct peer *)*state)->last_id;
    assert_at_most(taken * PIECE, MAX_INLINE_BYTES + 2.0 * PIECE);
    peer_close(&deaf);
}

int frame_tests(void)
{
    static const struct CMUnitTest tests[] = {
        PEER_TEST(frame_may_be_split_at_any_byte),
        PEER_TEST(pipelined_payloads_keep_their_bytes),
        PEER_TEST(gaps_in_a_reply_are_zeros),
        PEER_TEST(bad_header_is_answered_and_passed_over),
        PEER_TEST(bad_prefix_is_answered_and_ends_the_connection),
        PEER_TEST(client_may_leave_at_any_byte),
        PEER_TEST(client_that_does_not_read_is_paused_and_loses_nothing),
        PEER_TEST(unread_replies_are_bounded),
    };

    return cmocka_run_group_tests_name("frames", tests, NULL, NULL);
}
