#include "tests/daemon/peer.h"

#include "proto/signatures.h"
#include "proto/socket_path.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

void pause_before(double until, const char *condition)
{
    if (now_seconds() > until)
        fail_msg("gave up waiting for %s", condition);
    usleep(2000);
}

void peer_connect(struct peer *peer, const char *path)
{
    struct timeval patience = { .tv_sec = PATIENCE_SECONDS };
    struct sockaddr_un address;
    struct error error;

    *peer = (struct peer){ .socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) };
    assert_int_equal(socket_address(path, &address, &error), 0);
    assert_int_equal(connect(peer->socket, (struct sockaddr *)&address, sizeof address), 0);
    setsockopt(peer->socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(peer->socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
}

void peer_open(struct peer *peer, const char *path)
{
    struct gpula_table devices;

    peer_connect(peer, path);
    peer_query(peer, GPULA_OP_DEVICES, &devices);
    snprintf(peer->device, sizeof peer->device, "%s", table_cell(&devices, 0, "device")->text);
    table_fini(&devices);
}

void peer_close(struct peer *peer)
{
    close(peer->socket);
    while (peer->answers) {
        struct answer *answer = peer->answers;

        peer->answers = answer->next;
        free(answer->payload);
        free(answer);
    }
}

/* ---- Operands ---- */

struct operand matrix_at(int64_t rows, int64_t cols, uint64_t offset)
{
    return (struct operand){
        .given = true,
        .array = { .type = GPULA_F64, .format = GPULA_COL_MAJOR, .rows = rows, .cols = cols },
        .parts = { { .offset = offset } },
    };
}

struct operand vector_in(int kind, uint64_t id, int64_t length, uint64_t offset)
{
    struct operand operand = matrix_at(length, 1, offset);

    operand.parts[0].kind = kind;
    operand.parts[0].id = id;
    return operand;
}

struct operand object(uint64_t id)
{
    return (struct operand){ .given = true, .array = { .place = GPULA_RESIDENT, .object = id } };
}

struct operand named(const char *name)
{
    struct operand operand = object(0);

    snprintf(operand.name, sizeof operand.name, "%s", name);
    return operand;
}

struct operand reservation(uint64_t id, int64_t length)
{
    struct operand operand = matrix_at(length, 1, 0);

    operand.array.place = GPULA_RESIDENT;
    operand.array.object = id;
    return operand;
}

/* ---- Sending ---- */

char *peer_frame(struct peer *peer, struct request *request, const void *payload, size_t bytes,
                 size_t *size)
{
    enum op_kind kind = signatures[request->op].kind;
    struct frame_head head;
    char *frame;

    request->id = ++peer->last_id;
    if (!*request->options.device && (kind == KIND_COMPUTE || kind == KIND_TRANSFER))
        memcpy(request->options.device, peer->device, sizeof peer->device);
    assert_int_equal(request_encode(request, bytes, &head), 0);
    *size = head.size + bytes;
    frame = realloc(head.bytes, *size);
    assert_non_null(frame);
    if (bytes)
        memcpy(frame + head.size, payload, bytes);
    return frame;
}

void peer_write(struct peer *peer, const void *bytes, size_t size, const int *fds, size_t fd_count)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(64 * sizeof(int))] = { 0 };
    struct iovec all = { (void *)bytes, size };
    struct msghdr message = { .msg_iov = &all, .msg_iovlen = 1 };

    if (fd_count) {
        *(struct cmsghdr *)control = (struct cmsghdr){ .cmsg_len = CMSG_LEN(fd_count * sizeof *fds),
                                                       .cmsg_level = SOL_SOCKET,
                                                       .cmsg_type = SCM_RIGHTS };
        memcpy(control + CMSG_LEN(0), fds, fd_count * sizeof *fds);
        message.msg_control = control;
        message.msg_controllen = CMSG_SPACE(fd_count * sizeof *fds);
    }
    assert_int_equal(sendmsg(peer->socket, &message, MSG_NOSIGNAL), size);
}

uint64_t peer_send(struct peer *peer, struct request *request, const void *payload, size_t bytes)
{
    size_t size;
    char *frame = peer_frame(peer, request, payload, bytes, &size);

    peer_write(peer, frame, size, NULL, 0);
    free(frame);
    return request->id;
}

uint64_t peer_put(struct peer *peer, struct operand to, const double *values, int64_t length)
{
    return peer_send(peer, REQUEST(PUT, .in = { matrix_at(length, 1, 0) }, .out = { to }), values,
                     (size_t)length * sizeof *values);
}

uint64_t peer_register(struct peer *peer, uint64_t buffer, int fd, size_t bytes)
{
    size_t size;
    char *frame =
        peer_frame(peer, REQUEST(REGISTER, .target = buffer, .bytes = bytes), NULL, 0, &size);

    peer_write(peer, frame, size, &fd, 1);
    free(frame);
    return peer->last_id;
}

void peer_put_slow_system(struct peer *peer, int32_t n, struct operand a, struct operand b)
{
    size_t entries = 3 * (size_t)n - 2, bytes = entries * 12 + ((size_t)n + 1) * 4;
    double *values = malloc(bytes);
    int32_t *columns = (int32_t *)(values + entries), *offsets = columns + entries, k = 0;
    struct operand csr = matrix_at(n, n, 0);

    for (int32_t i = 0; i < n; i++) {
        offsets[i] = k;
        for (int32_t j = MAX(i - 1, 0); j <= MIN(i + 1, n - 1); j++, k++) {
            columns[k] = j;
            values[k] = i == j ? 2 : -1;
        }
    }
    offsets[n] = k;
    csr.array.format = GPULA_CSR;
    csr.array.entries = k;
    csr.parts[PART_COL_INDEX].offset = entries * 8;
    csr.parts[PART_ROW_INDEX].offset = entries * 12;
    peer_expect(peer, peer_send(peer, REQUEST(PUT, .in = { csr }, .out = { a }), values, bytes), 0,
                "");
    for (int32_t i = 0; i < n; i++)
        values[i] = 1;
    peer_expect(peer, peer_put(peer, b, values, n), 0, "");
    free(values);
}

struct request slow_solve(struct operand a, struct operand b, struct operand x)
{
    return *REQUEST(SOLVE, .in = { a, b }, .out = { x },
                    .options = { .method = GPULA_METHOD_CG, .max_iter = INT32_MAX });
}

/* ---- Receiving ---- */

static char *receive(struct peer *peer, size_t size)
{
    char *bytes = malloc(size + 1);

    if (size)
        assert_int_equal(recv(peer->socket, bytes, size, MSG_WAITALL), size);
    return bytes;
}

const struct answer *peer_read(struct peer *peer)
{
    struct answer *answer = calloc(1, sizeof *answer);
    struct frame_prefix *prefix = (struct frame_prefix *)receive(peer, sizeof *prefix);
    struct error error;
    char *header;

    assert_int_equal(frame_check(prefix, &error), 0);
    header = receive(peer, frame_payload_offset(prefix) - sizeof *prefix);
    if (reply_decode(header, prefix->header_bytes, &answer->reply, &error))
        fail_msg("%s", error.message);
    answer->bytes = prefix->payload_bytes;
    answer->payload = receive(peer, answer->bytes);
    answer->next = peer->answers;
    peer->answers = answer;
    free(header);
    free(prefix);
    return answer;
}

/* Id 0 is shared by all unreadable requests, so it means the next of them. */
static const struct answer *answer_to(const struct peer *peer, uint64_t id)
{
    const struct answer *answer = id ? peer->answers : NULL;

    while (answer && answer->reply.id != id)
        answer = answer->next;
    return answer;
}

bool peer_was_answered(const struct peer *peer, uint64_t id)
{
    return answer_to(peer, id) != NULL;
}

const struct answer *peer_expect(struct peer *peer, uint64_t id, int status, const char *cause)
{
    const struct answer *answer = answer_to(peer, id);
    const gpula_report *report;

    while (!answer || answer->reply.id != id)
        answer = peer_read(peer);
    report = &answer->reply.report;
    if (report->status != status)
        fail_msg("request %d has status %d, not %d: %s", (int)id, report->status, status,
                 report->message);
    assert_contains(report->message, cause);
    return answer;
}

const struct answer *peer_ask(struct peer *peer, struct request *request, int status,
                              const char *cause)
{
    return peer_expect(peer, peer_send(peer, request, NULL, 0), status, cause);
}

void peer_expect_values(struct peer *peer, struct operand of, const double *values, int64_t length)
{
    const struct answer *answer =
        peer_ask(peer, REQUEST(GET, .in = { of }, .out = { matrix_at(length, 1, 0) }), 0, "");

    assert_int_equal(answer->bytes, (size_t)length * sizeof *values);
    assert_memory_equal(answer->payload, values, answer->bytes);
}

/* A socket that is closed with bytes unread resets its peer. */
void peer_expect_end(struct peer *peer)
{
    char byte;
    ssize_t n = recv(peer->socket, &byte, 1, 0);

    assert_true(n == 0 || (n < 0 && errno == ECONNRESET));
}

void peer_query(struct peer *peer, gpula_op op, struct gpula_table *table)
{
    const struct answer *answer = peer_ask(peer, &(struct request){ .op = op }, 0, "");
    struct error error;

    *table = (struct gpula_table){ 0 };
    assert_int_equal(table_decode(answer->payload, answer->bytes, table, &error), 0);
}

const struct cell *table_cell(const struct gpula_table *table, size_t row, const char *column)
{
    size_t i = 0;

    while (i < table->columns && strcmp(table->cells[i].text, column) != 0)
        i++;
    assert_true(i < table->columns && (row + 2) * table->columns <= table->count);
    return &table->cells[(row + 1) * table->columns + i];
}

double peer_figure_at(struct peer *peer, gpula_op op, size_t row, const char *column)
{
    struct gpula_table table;
    double figure;

    peer_query(peer, op, &table);
    figure = table_cell(&table, row, column)->number;
    table_fini(&table);
    return figure;
}

double peer_figure(struct peer *peer, gpula_op op, const char *column)
{
    return peer_figure_at(peer, op, 0, column);
}
