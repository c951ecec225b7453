/* Writes a request and a reply of every operation to the current folder, for the fuzzers. */
#include "proto/message.h"
#include "proto/signatures.h"
#include "proto/table.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void save(const void *head, size_t head_bytes, const void *rest, size_t rest_bytes)
{
    static int count;
    char path[32];
    FILE *file;

    snprintf(path, sizeof path, "seed-%d", count++);
    file = fopen(path, "w");
    if (!file || fwrite(head, 1, head_bytes, file) + fwrite(rest, 1, rest_bytes, file) == 0 ||
        fclose(file))
        err(EXIT_FAILURE, "%s", path);
}

/* As a stream, whose first byte sets the length of its pieces, and as a bare header. */
static void save_frame(struct frame_head head, const char *payload, size_t bytes)
{
    struct frame_prefix prefix;
    char stream[FRAME_MAX_HEADER] = { 3 };

    memcpy(&prefix, head.bytes, sizeof prefix);
    memcpy(stream + 1, head.bytes, head.size);
    save(stream, head.size + 1, payload, bytes);
    save(head.bytes + sizeof prefix, prefix.header_bytes, "", 0);
    free(head.bytes);
}

static struct operand example(const struct parameter *parameter, int variant)
{
    struct operand o = { parameter->name != NULL,
                         .array = { .type = GPULA_F64, GPULA_COL_MAJOR, 1, 1 },
                         .parts = { { variant, variant, 8 } } };

    if (parameter->flags & RESIDENT_ONLY) {
        o.array.place = GPULA_RESIDENT;
        o.array.object = 7;
        o.name[0] = variant ? 'a' : '\0';
    } else if (parameter->flags & MAY_BE_SPARSE && variant) {
        o.array.format = GPULA_CSR;
        o.array.entries = 1;
    }
    return o;
}

static void save_operation(gpula_op op, int variant, const char *payload, size_t bytes)
{
    struct request request = { 1, op, .options = { .timeout = variant, .rtol = 1e-3 } };
    struct reply reply = { 1, op, .report = { .status = variant, .device = "cpu", .residual = 1 } };
    struct frame_head head;

    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        request.in[i] = example(&signatures[op].in[i], variant);
    for (int i = 0; i < GPULA_MAX_OUTPUTS && signatures[op].out[i].name; i++) {
        request.out[i] = example(&signatures[op].out[i], variant);
        reply.out[i] = request.out[i].array;
    }
    request.target = signatures[op].kind == KIND_CONTROL && variant;
    request.bytes = op == GPULA_OP_REGISTER;
    if (!request_encode(&request, bytes, &head))
        save_frame(head, payload, bytes);
    if (!reply_encode(&reply, bytes, &head))
        save_frame(head, payload, bytes);
}

int main(void)
{
    struct gpula_table table;
    char *payload;
    size_t bytes;

    table_init(&table, (const char *const[]){ "name", "bytes", NULL });
    table_add_text(&table, "a");
    table_add_number(&table, 0.5);
    if (table_encode(&table, &payload, &bytes))
        errx(EXIT_FAILURE, "out of memory");
    save(payload, bytes, "", 0);
    for (int op = 0; op < OP_COUNT; op++)
        for (int variant = 0; variant < 2; variant++)
            save_operation(op, variant, payload, bytes);
    table_fini(&table);
    free(payload);
    return 0;
}
