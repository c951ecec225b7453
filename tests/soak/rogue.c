/* A client that does what it should not. It may be refused or cut off, but must harm nobody. */
#include "tests/soak/soak.h"

#include "proto/message.h"
#include "proto/socket_path.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

enum { ROWS = 50000 };

static int dial(const struct client *c)
{
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    struct sockaddr_un address;
    struct error error;

    if (socket_address(c->socket, &address, &error) ||
        connect(fd, (struct sockaddr *)&address, sizeof address))
        _exit(1);
    return fd;
}

static struct frame_head frame_of(gpula_op op, size_t payload_bytes)
{
    struct frame_head head;

    if (request_encode(&(struct request){ .id = 1, .op = op }, payload_bytes, &head))
        _exit(1);
    return head;
}

static void never_read(struct client *c)
{
    struct frame_head head = frame_of(GPULA_OP_DEVICES, 0);
    int fd = dial(c);

    while (send(fd, head.bytes, head.size, MSG_NOSIGNAL) > 0)
        continue;
}

static void stall_in_a_frame(struct client *c)
{
    static char payload[MIB];
    struct frame_head head = frame_of(GPULA_OP_STATUS, sizeof payload);
    int fd = dial(c);

    if (pick(c, 2)) {
        send(fd, head.bytes, (size_t)pick(c, (int)head.size), MSG_NOSIGNAL);
    } else {
        send(fd, head.bytes, head.size, MSG_NOSIGNAL);
        send(fd, payload, (size_t)pick(c, sizeof payload), MSG_NOSIGNAL);
    }
}

static void send_too_many_descriptors(struct client *c)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(32 * sizeof(int))] = { 0 };
    struct frame_head head = frame_of(GPULA_OP_STATUS, 0);
    size_t count = 1 + (size_t)pick(c, 32);
    int memfd = memfd_create("test", 0);

    *(struct cmsghdr *)control =
        (struct cmsghdr){ CMSG_LEN(count * sizeof memfd), SOL_SOCKET, SCM_RIGHTS };
    for (size_t i = 0; i < count; i++)
        memcpy(control + CMSG_LEN(i * sizeof memfd), &memfd, sizeof memfd);
    sendmsg(dial(c),
            &(struct msghdr){ .msg_iov = &(struct iovec){ head.bytes, head.size },
                              .msg_iovlen = 1,
                              .msg_control = control,
                              .msg_controllen = CMSG_SPACE(count * sizeof memfd) },
            MSG_NOSIGNAL);
}

static gpula_ticket start_solve(struct client *c, const gpula_array *a, const gpula_array *b)
{
    static gpula_array x;
    gpula_ticket ticket = 0;

    x = gpula_resident();
    c->options.method = GPULA_METHOD_CG;
    gpula_start(c->g, &(gpula_request){ GPULA_OP_SOLVE, { a, b }, { &x }, .options = &c->options },
                &ticket);
    return ticket;
}

/* An index goes back and forth between right and wild while the daemon reads it. */
static void rewrite_a_buffer(struct client *c)
{
    enum { N = 2000 };
    gpula_array a, b;
    double *values;

    client_connect(c);
    if (gpula_alloc(c->g, sizeof(double[6 * N]), (void **)&values))
        _exit(1);
    a = tridiagonal(N, 6, values, (int32_t *)(values + (size_t)3 * N));
    b = gpula_vector(GPULA_F64, N, values);
    for (;;) {
        volatile int32_t *index = (int32_t *)a.row_index + pick(c, 4 * N - 2);
        gpula_ticket ticket = start_solve(c, &a, &b);
        int32_t right = *index;

        for (int turn = 0; !gpula_ready(c->g, ticket); turn++) {
            *index = turn % 2 ? right : 1 << 30;
            usleep(50);
        }
        *index = right;
        gpula_wait(c->g, ticket);
        usleep(5000);
    }
}

/* It is killed in the upload, or in the solve. */
static void begin_long_work(struct client *c)
{
    static double values[3 * ROWS];
    static int32_t indices[4 * ROWS + 1];
    gpula_array a = tridiagonal(ROWS, 2, values, indices),
                b = gpula_vector(GPULA_F64, ROWS, values);

    client_connect(c);
    gpula_wait(c->g, start_solve(c, &a, &b));
}

void rogue_run(struct client *c)
{
    static void (*const ways[])(struct client *) = {
        never_read, stall_in_a_frame, send_too_many_descriptors, rewrite_a_buffer, begin_long_work,
    };

    ways[c->seed % ARRAY_LEN(ways)](c);
    for (;;)
        pause();
}
