/* The client's side: whatever a daemon sends gives answers or a fault. */
#include "tests/fuzz/fuzz.h"

#include "client/link.h"
#include "proto/table.h"

#include <stdlib.h>

enum { AWAITED = 4 };

static void check_table(const char *payload, size_t size)
{
    struct gpula_table table = { 0 };
    struct error error;

    if (!table_decode(payload, size, &table, &error))
        assert(table.columns && table.count % table.columns == 0);
    table_fini(&table);
}

static void check_reply(struct reply *reply)
{
    struct error error;

    for (gpula_array *out = reply->out; out < reply->out + GPULA_MAX_OUTPUTS; out++)
        assert(!out->type || !array_check(out, "an output", &error));
    assert(!reply->report.message[GPULA_MESSAGE_SIZE - 1]);
}

static bool receive(void *context, int socket)
{
    struct link *link = context;
    struct exchange *exchange;
    struct answer answer;

    link->socket = socket;
    while (link_receive(link))
        while ((exchange = link_next(link, &answer))) {
            assert(exchange->id == answer.reply.id);
            check_reply(&answer.reply);
            check_table(answer.payload, answer.payload_bytes);
            free(exchange->head.bytes);
            free(exchange);
        }
    return !link->fault.status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct reply reply;
    struct error error;
    struct link link;

    link_init(&link);
    for (int i = 0; i < AWAITED; i++)
        link_post(&link, &(struct request){ .op = GPULA_OP_STATUS }, NULL, 0);
    TAILQ_CONCAT(&link.awaited, &link.unsent, entry);
    deliver(data, size, receive, &link);
    link_reset(&link);

    /* Also bare, so that a mutation can lengthen them without mending the prefix. */
    if (!reply_decode((const char *)data, size, &reply, &error))
        check_reply(&reply);
    check_table((const char *)data, size);
    return 0;
}
