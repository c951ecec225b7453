/* The wire format: what is encoded decodes to itself, and nothing else gets past the decoder. */
#include "tests/support/testing.h"

#include "proto/message.h"
#include "proto/socket_path.h"
#include "proto/table.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTES(text) text, sizeof(text) - 1

/* clang-format off */
#define MEMORY(...) { true, { .size = sizeof(gpula_array), __VA_ARGS__ }, "", { { 0 } } }
#define OBJECT(id)  MEMORY(.place = GPULA_RESIDENT, .object = (id))
#define VECTOR(n)   MEMORY(.type = GPULA_F64, .format = GPULA_COL_MAJOR, .rows = (n), .cols = 1)

static const struct request requests[] = {
    { .id = 1, .op = GPULA_OP_STATUS },
    { .id = UINT64_MAX, .op = GPULA_OP_CANCEL, .target = UINT64_MAX - 1 },
    { .id = 2, .op = GPULA_OP_REGISTER, .target = 7, .bytes = 5 * GIB },
    { .id = 3, .op = GPULA_OP_READ, .in = { OBJECT(9) }, .out = { VECTOR(100) },
      .first = 1ULL << 33, .part = PART_COL_INDEX },
    { .id = 4, .op = GPULA_OP_RESERVE, .options = { .device = "cuda:1" },
      .out = { MEMORY(.place = GPULA_RESIDENT, .object = 5, .type = GPULA_C64,
                      .format = GPULA_ROW_MAJOR, .rows = 3, .cols = 4, .batch = 2) } },
    { .id = 5, .op = GPULA_OP_MATMUL, .options = { .transpose_b = GPULA_ADJOINT },
      .in = { MEMORY(.type = GPULA_F32, .format = GPULA_ROW_MAJOR, .rows = 2, .cols = 3, .ld = 8),
              OBJECT(1), { 0 }, VECTOR(1) },
      .out = { { true, { .size = sizeof(gpula_array), .place = GPULA_RESIDENT }, "Größe", {{0}} } } },
    { .id = 6, .op = GPULA_OP_SOLVE,
      .in = { { true, { .size = sizeof(gpula_array), .type = GPULA_C128, .format = GPULA_CSC,
                        .rows = 70000, .cols = 70000, .entries = 3, .index_type = GPULA_I64,
                        .index_base = 1, .symmetry = GPULA_HERMITIAN }, "",
                { { IN_OBJECT, 8, 0 }, { IN_BUFFER, 2, 1ULL << 40 }, { IN_PAYLOAD, 0, 64 } } },
              VECTOR(70000) },
      .out = { VECTOR(70000), { 0 }, OBJECT(3) },
      .options = { .timeout = 0.25, .method = GPULA_METHOD_CG, .precond = GPULA_PRECOND_JACOBI,
                   .rtol = 1e-300, .max_iter = 1LL << 40 } },
};
/* clang-format on */

static const struct reply solved = {
    .id = 6,
    .op = GPULA_OP_SOLVE,
    .report = { .size = sizeof(gpula_report),
                .status = GPULA_STAGNATED,
                .message = "no progress",
                .device = "cpu",
                .method = GPULA_METHOD_CG,
                .iterations = 12,
                .residual = INFINITY,
                .solve_seconds = 0.5 },
    .out = { { .size = sizeof(gpula_array),
               .type = GPULA_F32,
               .format = GPULA_COL_MAJOR,
               .rows = 9,
               .cols = 2,
               .ld = 9,
               .batch = 1 } },
};

static struct frame_prefix prefix_of(struct frame_head head)
{
    struct frame_prefix prefix;
    struct error error;

    memcpy(&prefix, head.bytes, sizeof prefix);
    assert_int_equal(frame_check(&prefix, &error), 0);
    assert_int_equal(frame_payload_offset(&prefix), head.size);
    return prefix;
}

static void requests_survive_the_trip(void **state)
{
    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(requests); i++) {
        struct request sent, got;
        struct frame_prefix prefix;
        struct frame_head head;
        struct error error;

        memcpy(&sent, &requests[i], sizeof sent);
        sent.options.size = sizeof sent.options;
        assert_int_equal(request_check(&sent, &error), 0);
        assert_int_equal(request_encode(&sent, 48, &head), 0);
        prefix = prefix_of(head);
        assert_int_equal(prefix.payload_bytes, 48);
        assert_int_equal(prefix.descriptors, sent.op == GPULA_OP_REGISTER);
        assert_int_equal(
            request_decode(head.bytes + sizeof prefix, prefix.header_bytes, &got, &error), 0);
        assert_memory_equal(&got, &sent, sizeof sent);
        for (size_t cut = 0; cut < prefix.header_bytes; cut++)
            assert_int_equal(request_decode(head.bytes + sizeof prefix, cut, &got, &error),
                             GPULA_EPROTOCOL);
        free(head.bytes);
    }
}

static void replies_survive_the_trip(void **state)
{
    struct frame_head head;
    struct error error;
    struct reply got;

    (void)state;
    assert_int_equal(reply_encode(&solved, 0, &head), 0);
    assert_int_equal(
        reply_decode(head.bytes + FRAME_ALIGN, prefix_of(head).header_bytes, &got, &error), 0);
    assert_memory_equal(&got, &solved, sizeof got);
    free(head.bytes);
}

/* Raw msgpack, in octal: \200 + n starts a map of n pairs, \220 + n an array, \240 + n a string. */
#define ID "\242id\7"
#define OP(length, name) "\242op" length name
#define STATUS ID OP("\246", "status")
#define SOLVE ID OP("\245", "solve")
#define RM_A "\203" ID OP("\242", "rm") "\242in\201\241a"

static void bad_headers_are_refused_by_name(void **state)
{
    static const struct {
        const char *header;
        size_t size;
        int status;
        uint64_t id;
        const char *message;
    } cases[] = {
        { BYTES("\337\377\377\377\377"), GPULA_EPROTOCOL, 0, "claims more" },
        { BYTES("\335\100\0\0\0\300"), GPULA_EPROTOCOL, 0, "claims more" },
        { BYTES("\221\221\221\221\221\221\221\221\221\0"), GPULA_EPROTOCOL, 0, "too deeply" },
        { BYTES("\202" STATUS "\0"), GPULA_EPROTOCOL, 0, "trailing" },
        { BYTES("\301"), GPULA_EPROTOCOL, 0, "not valid" },
        { BYTES("\220"), GPULA_EPROTOCOL, 0, "must be a map" },
        { BYTES("\203" STATUS "\1\1"), GPULA_EPROTOCOL, 7, "not a string" },
        { BYTES("\203" STATUS ID), GPULA_EPROTOCOL, 7, "duplicate key \"id\"" },
        { BYTES("\201" ID), GPULA_EINVAL, 7, "no op" },
        { BYTES("\202\242id\0" OP("\244", "list")), GPULA_EINVAL, 0, "cannot be 0" },
        { BYTES("\202" ID OP("\244", "s\nlv")), GPULA_EINVAL, 7, "operation \"s?lv\"" },
        { BYTES("\203" STATUS "\243foo\1"), GPULA_EINVAL, 7, "key \"foo\"" },
        { BYTES("\203" STATUS "\245first\1"), GPULA_EINVAL, 7, "takes no first" },
        { BYTES("\202" SOLVE), GPULA_EINVAL, 7, "needs the input a" },
        { BYTES("\203" SOLVE "\242in\201\241q\200"), GPULA_EINVAL, 7, "no input \"q\"" },
        { BYTES("\203" SOLVE "\247options\201\243tol\1"), GPULA_EINVAL, 7, "no option \"tol\"" },
        { BYTES("\203" STATUS "\247options\201\244rtol\1"), GPULA_EINVAL, 7, "option \"rtol\"" },
        { BYTES("\203" SOLVE "\247options\201\246method\241z"), GPULA_EINVAL, 7, "are auto, cg" },
        { BYTES("\203" SOLVE "\247options\201\244rtol\240"), GPULA_EINVAL, 7, "be a number" },
        { BYTES("\203" STATUS "\247options\201\247timeout\377"), GPULA_EINVAL, 7, "negative" },
        { BYTES(RM_A "\201\244name\243a\0b"), GPULA_EINVAL, 7, "NUL" },
        { BYTES(RM_A "\201\244name\242a\377"), GPULA_EINVAL, 7, "UTF-8" },
        { BYTES(RM_A "\201\246object\0"), GPULA_EINVAL, 7, "no name or object" },
        { BYTES(RM_A "\202\246object\1\244name\241n"), GPULA_EINVAL, 7, "both" },
        { BYTES(RM_A "\202\246object\1\246values\200"), GPULA_EINVAL, 7, "no location" },
        { BYTES(RM_A "\201\252index_base\317\0\0\0\1\0\0\0\1"), GPULA_EINVAL, 7, "out of range" },
        { BYTES(RM_A "\201\245shape\1"), GPULA_EINVAL, 7, "key \"shape\"" },
        { BYTES(RM_A "\200"), GPULA_EINVAL, 7, "must be resident" },
    };

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        struct request request;
        struct error error = { 0 };
        int status = request_decode(cases[i].header, cases[i].size, &request, &error);

        assert_contains(error.message, cases[i].message);
        assert_int_equal(status, cases[i].status);
        assert_int_equal(request.id, cases[i].id);
    }
}

static void readers_are_lenient_where_they_should_be(void **state)
{
    struct request request;
    struct error error;
    struct reply reply;

    (void)state;
    assert_int_equal(
        request_decode(BYTES("\203" STATUS "\247options\201\247timeout\3"), &request, &error), 0);
    assert_true(request.options.timeout == 3);
    assert_int_equal(reply_decode(BYTES("\205" SOLVE "\246status\242ok\243new\221\300"
                                        "\246method\245novel"),
                                  &reply, &error),
                     0);
    assert_int_equal(reply.id, 7);
    assert_int_equal(reply_decode(BYTES("\203" SOLVE "\246status\245novel"), &reply, &error),
                     GPULA_EPROTOCOL);
    assert_int_equal(reply_decode(BYTES("\202" SOLVE), &reply, &error), GPULA_EPROTOCOL);
}

static void assert_refused(struct request *request, int status, const char *message)
{
    struct error error;

    assert_int_equal(request_check(request, &error), status);
    assert_contains(error.message, message);
    *request = requests[ARRAY_LEN(requests) - 1];
}

static void requests_are_checked_against_their_signature(void **state)
{
    struct request r = requests[ARRAY_LEN(requests) - 1];

    (void)state;
    r.in[1] = r.in[0];
    assert_refused(&r, GPULA_EINVAL, "b must be dense");
    r.in[GPULA_MAX_INPUTS - 1] = r.in[1];
    assert_refused(&r, GPULA_EINVAL, "no input at index 7");
    r.in[1].parts[0].offset = 4;
    assert_refused(&r, GPULA_EINVAL, "not a multiple of 8");
    r.out[0].parts[0] = (struct location){ IN_OBJECT, 1, 0 };
    assert_refused(&r, GPULA_EINVAL, "x is an output");
    r.in[1].array.rows = 1LL << 32;
    assert_refused(&r, GPULA_ELIMIT, "4294967296 rows");
    r.options.rtol = NAN;
    assert_refused(&r, GPULA_EINVAL, "rtol");
    r.options.method = 99;
    assert_refused(&r, GPULA_EINVAL, "method");
    memset(r.options.device, 'x', sizeof r.options.device);
    assert_refused(&r, GPULA_EINVAL, "device is too long");
}

static size_t random_below(uint64_t *seed, size_t limit)
{
    return (size_t)((random_real(seed) + 1) / 2 * (double)limit);
}

/* Whatever is accepted must be a request that can be sent again. Under a sanitizer, the copy of
 * exact size also shows any read past the end. */
static bool mutant_is_accepted(struct frame_head head, uint64_t *seed)
{
    size_t size = prefix_of(head).header_bytes;
    char *header = malloc(size);
    struct gpula_table table;
    struct request request;
    struct error error;
    struct reply reply;
    bool accepted;

    memcpy(header, head.bytes + FRAME_ALIGN, size);
    for (size_t changes = 1 + random_below(seed, 3); changes; changes--)
        header[random_below(seed, size)] = (char)random_below(seed, 256);
    assert_true(reply_decode(header, size, &reply, &error) <= 0);
    if (!table_decode(header, size, &table, &error))
        table_fini(&table);
    accepted = !request_decode(header, size, &request, &error);
    free(header);
    if (!accepted) {
        assert_true(error.status < 0 && *error.message);
        return false;
    }
    assert_int_equal(request_encode(&request, 0, &head), 0);
    assert_int_equal(
        request_decode(head.bytes + FRAME_ALIGN, prefix_of(head).header_bytes, &request, &error),
        0);
    free(head.bytes);
    return true;
}

static void mutated_headers_do_no_harm(void **state)
{
    uint64_t seed = 1;
    int accepted = 0;

    (void)state;
    for (size_t i = 0; i <= ARRAY_LEN(requests); i++) {
        struct frame_head head;

        assert_int_equal(i < ARRAY_LEN(requests) ? request_encode(&requests[i], 0, &head)
                                                 : reply_encode(&solved, 0, &head),
                         0);
        for (int round = 0; round < 5000; round++)
            accepted += mutant_is_accepted(head, &seed);
        free(head.bytes);
    }
    assert_true(accepted > 100);
}

static void prefixes_are_checked(void **state)
{
    static const struct {
        struct frame_prefix prefix;
        int status;
    } cases[] = {
        { { "GPLA", 1, 1, FRAME_MAX_HEADER, FRAME_MAX_PAYLOAD }, 0 },
        { { "GET ", 1, 0, 1, 0 }, GPULA_EPROTOCOL },
        { { "GPLA", 2, 0, 1, 0 }, GPULA_EPROTOCOL },
        { { "GPLA", 1, 2, 1, 0 }, GPULA_ELIMIT },
        { { "GPLA", 1, 0, FRAME_MAX_HEADER + 1, 0 }, GPULA_ELIMIT },
        { { "GPLA", 1, 0, 1, FRAME_MAX_PAYLOAD + 1 }, GPULA_ELIMIT },
    };
    struct error error;

    (void)state;
    for (size_t i = 0; i < ARRAY_LEN(cases); i++)
        assert_int_equal(frame_check(&cases[i].prefix, &error), cases[i].status);
}

static void tables_survive_the_trip(void **state)
{
    static const double numbers[] = { 0, -3, 0.5, 0x1p40, 1e300 };
    struct gpula_table sent, got;
    struct error error;
    char *payload;
    size_t size;

    (void)state;
    table_init(&sent, (const char *[]){ "name", "number", NULL });
    for (size_t row = 0; row < 100; row++) {
        table_add_text(&sent, row ? "text" : "");
        table_add_number(&sent, numbers[row % ARRAY_LEN(numbers)]);
    }
    assert_int_equal(table_encode(&sent, &payload, &size), 0);
    assert_int_equal(table_decode(payload, size, &got, &error), 0);
    assert_int_equal(got.columns, 2);
    assert_int_equal(got.count, 202);
    for (size_t i = 0; i < got.count; i++)
        if (sent.cells[i].text)
            assert_string_equal(got.cells[i].text, sent.cells[i].text);
        else
            assert_true(!got.cells[i].text && got.cells[i].number == sent.cells[i].number);
    table_fini(&sent);
    table_fini(&got);
    free(payload);
    assert_int_equal(table_decode(BYTES("\220"), &got, &error), GPULA_EPROTOCOL);
    assert_int_equal(table_decode(BYTES("\221\221\1"), &got, &error), GPULA_EPROTOCOL);
    assert_int_equal(table_decode(BYTES("\222\221\241a\222\1\2"), &got, &error), GPULA_EPROTOCOL);
}

static void socket_paths_are_checked(void **state)
{
    char runtime[] = "/tmp/gpula-test-XXXXXX", folder[64], path[200] = "";
    struct sockaddr_un address;
    struct error error;

    (void)state;
    assert_int_equal(socket_address(path, &address, &error), GPULA_EINVAL);
    memset(path, 'x', sizeof address.sun_path - 1);
    assert_int_equal(socket_address(path, &address, &error), 0);
    path[sizeof address.sun_path - 1] = 'x';
    assert_int_equal(socket_address(path, &address, &error), GPULA_EINVAL);

    assert_non_null(mkdtemp(runtime));
    setenv("XDG_RUNTIME_DIR", runtime, 1);
    snprintf(folder, sizeof folder, "%s/gpula", runtime);
    snprintf(path, sizeof path, "%s/gpula.sock", folder);
    assert_int_equal(user_socket_address(&address, &error), 0);
    assert_string_equal(address.sun_path, path);
    assert_int_equal(chmod(folder, 0770), 0);
    assert_int_equal(user_socket_address(&address, &error), GPULA_EDENIED);
    assert_int_equal(rmdir(folder) || symlink(runtime, folder), 0);
    assert_int_equal(user_socket_address(&address, &error), GPULA_EDENIED);
    assert_int_equal(unlink(folder) || rmdir(runtime), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_survive_the_trip),
        cmocka_unit_test(replies_survive_the_trip),
        cmocka_unit_test(bad_headers_are_refused_by_name),
        cmocka_unit_test(readers_are_lenient_where_they_should_be),
        cmocka_unit_test(requests_are_checked_against_their_signature),
        cmocka_unit_test(mutated_headers_do_no_harm),
        cmocka_unit_test(prefixes_are_checked),
        cmocka_unit_test(tables_survive_the_trip),
        cmocka_unit_test(socket_paths_are_checked),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
