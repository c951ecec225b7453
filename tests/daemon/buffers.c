/* Shared memory, the descriptors that bring it, and the locations that point into it. */
#include "tests/daemon/requests.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { BYTES = 4096 };

static const double counting[] = { 1, 2, 3, 4 };

static int memfd(size_t bytes, int seals)
{
    int fd = memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    assert_int_equal(ftruncate(fd, (off_t)bytes), 0);
    assert_int_equal(pwrite(fd, counting, sizeof counting, 0), sizeof counting);
    assert_int_equal(fcntl(fd, F_ADD_SEALS, seals), 0);
    return fd;
}

static uint64_t put_from_buffer(struct peer *peer, uint64_t buffer)
{
    return peer_send(
        peer, REQUEST(PUT, .in = { vector_in(IN_BUFFER, buffer, 4, 0) }, .out = { object(1) }),
        NULL, 0);
}

static void buffer_is_used_without_waiting_for_replies(void **state)
{
    struct peer *peer = *state;
    int fd = memfd(BYTES, F_SEAL_SHRINK);
    double copy[4];

    peer_register(peer, 7, fd, BYTES);
    put_from_buffer(peer, 7);
    peer_send(peer,
              REQUEST(GET, .in = { object(1) },
                      .out = { vector_in(IN_BUFFER, 7, 4, BYTES - sizeof copy) }),
              NULL, 0);
    peer_ask(peer, REQUEST(UNREGISTER, .target = 7), 0, "");
    assert_int_equal(pread(fd, copy, sizeof copy, BYTES - sizeof copy), sizeof copy);
    assert_memory_equal(copy, counting, sizeof copy);

    peer_expect(peer, put_from_buffer(peer, 7), GPULA_ENOTFOUND, "buffer 7");
    peer_ask(peer, REQUEST(UNREGISTER, .target = 7), GPULA_ENOTFOUND, "buffer 7");
    close(fd);
}

/* More at once than the daemon holds descriptors for. */
static void each_descriptor_stays_with_its_frame(void **state)
{
    struct peer *peer = *state;

    for (uint64_t id = 1; id <= 20; id++) {
        int fd = memfd(BYTES, F_SEAL_SHRINK);
        double mark = (double)id;

        assert_int_equal(pwrite(fd, &mark, sizeof mark, 0), sizeof mark);
        peer_register(peer, id, fd, BYTES);
        peer_send(peer,
                  REQUEST(PUT, .in = { vector_in(IN_BUFFER, id, 1, 0) }, .out = { object(id) }),
                  NULL, 0);
        close(fd);
    }
    for (uint64_t id = 1; id <= 20; id++)
        peer_expect_values(peer, object(id), &(double){ (double)id }, 1);
}

static int disk_file(void)
{
    char path[128];
    int fd;

    snprintf(path, sizeof path, "%s/plain", shared_daemon.folder);
    fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    assert_int_equal(ftruncate(fd, BYTES), 0);
    return fd;
}

static int pipe_end(void)
{
    int ends[2];

    assert_int_equal(pipe(ends), 0);
    close(ends[1]);
    return ends[0];
}

static void unsafe_buffers_are_refused(void **state)
{
    const struct {
        int fd;
        size_t bytes;
        int status;
        const char *cause;
    } cases[] = {
        { memfd(BYTES, F_SEAL_GROW), BYTES, GPULA_EINVAL, "F_SEAL_SHRINK" },
        { memfd(BYTES, F_SEAL_SHRINK), BYTES + 1, GPULA_EINVAL, "has 4096 bytes" },
        { memfd(BYTES, F_SEAL_SHRINK | F_SEAL_WRITE), BYTES, GPULA_EINVAL, "writing" },
        { memfd(BYTES, F_SEAL_SHRINK), SIZE_MAX, GPULA_ELIMIT, "limit" },
        { disk_file(), BYTES, GPULA_EINVAL, "not a memfd" },
        { pipe_end(), BYTES, GPULA_EINVAL, "not a memfd" },
    };
    struct peer *peer = *state;

    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        uint64_t id = peer_register(peer, 1, cases[i].fd, cases[i].bytes);

        peer_expect(peer, put_from_buffer(peer, 1), GPULA_EDEPENDENCY, cases[i].cause);
        peer_expect(peer, id, cases[i].status, cases[i].cause);
        close(cases[i].fd);
    }
}

static void descriptors_must_match_the_frame(void **state)
{
    static const struct {
        gpula_op op;
        uint16_t declared;
        size_t sent;
        int status;
    } cases[] = {
        { GPULA_OP_STATUS, 1, 1, GPULA_EINVAL },      { GPULA_OP_REGISTER, 0, 0, GPULA_EINVAL },
        { GPULA_OP_STATUS, 0, 1, GPULA_EPROTOCOL },   { GPULA_OP_REGISTER, 1, 0, GPULA_EPROTOCOL },
        { GPULA_OP_REGISTER, 1, 2, GPULA_EPROTOCOL }, { GPULA_OP_REGISTER, 1, 64, GPULA_EPROTOCOL },
    };
    int fds[64];

    (void)state;
    fds[0] = memfd(BYTES, F_SEAL_SHRINK);
    for (size_t i = 1; i < ARRAY_LEN(fds); i++)
        fds[i] = fds[0];
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        bool registers = cases[i].op == GPULA_OP_REGISTER;
        struct request request = { .op = cases[i].op, .target = registers, .bytes = registers };
        bool fatal = cases[i].status == GPULA_EPROTOCOL;
        struct peer bad;
        size_t size;
        char *frame;

        peer_open(&bad, shared_daemon.socket);
        frame = peer_frame(&bad, &request, NULL, 0, &size);
        ((struct frame_prefix *)frame)->descriptors = cases[i].declared;
        peer_write(&bad, frame, size, fds, cases[i].sent);
        peer_expect(&bad, fatal ? 0 : request.id, cases[i].status, "descriptor");
        if (fatal)
            peer_expect_end(&bad);
        else
            peer_ask(&bad, REQUEST(STATUS), 0, "");
        peer_close(&bad);
        free(frame);
    }
    close(fds[0]);
}

static void locations_must_fit(void **state)
{
    static const struct {
        int kind;
        uint64_t id, room;
        const char *place;
    } places[] = {
        { IN_PAYLOAD, 0, sizeof counting, "payload" },
        { IN_BUFFER, 1, BYTES, "buffer" },
        { IN_OBJECT, 1, sizeof counting, "object" },
    };
    struct peer *peer = *state;
    int fd = memfd(2 * BYTES, F_SEAL_SHRINK);

    peer_register(peer, 1, fd, BYTES);
    peer_put(peer, object(1), counting, 4);
    for (size_t p = 0; p < ARRAY_LEN(places); p++) {
        const uint64_t room = places[p].room;
        const uint64_t offsets[] = { room - 16, room - 8, room, room + 8, -(uint64_t)8 };

        for (size_t i = 0; i < ARRAY_LEN(offsets); i++) {
            struct operand in = vector_in(places[p].kind, places[p].id, 2, offsets[i]);
            uint64_t id = peer_send(peer, REQUEST(PUT, .in = { in }, .out = { object(2) }),
                                    counting, sizeof counting);

            peer_expect(peer, id, i ? GPULA_EINVAL : 0, i ? places[p].place : "");
        }
    }
    peer_ask(peer,
             REQUEST(GET, .in = { object(1) }, .out = { vector_in(IN_BUFFER, 1, 4, BYTES - 24) }),
             GPULA_EINVAL, "buffer");
    peer_ask(peer, REQUEST(GET, .in = { object(1) }, .out = { matrix_at(4, 1, -(uint64_t)8) }),
             GPULA_ELIMIT, "limit");

    peer_put_slow_system(peer, 10, object(3), object(4));
    peer_ask(peer, REQUEST(PUT, .in = { vector_in(IN_OBJECT, 3, 1, 0) }, .out = { object(2) }),
             GPULA_EINVAL, "not dense");
    close(fd);
}

int buffer_tests(void)
{
    static const struct CMUnitTest tests[] = {
        PEER_TEST(buffer_is_used_without_waiting_for_replies),
        PEER_TEST(each_descriptor_stays_with_its_frame),
        PEER_TEST(unsafe_buffers_are_refused),
        PEER_TEST(descriptors_must_match_the_frame),
        PEER_TEST(locations_must_fit),
    };

    return cmocka_run_group_tests_name("buffers", tests, NULL, NULL);
}
