#include "daemon/query.h"

#include "daemon/server.h"
#include "proto/names.h"
#include "proto/table.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static size_t count_objects(const struct server *server)
{
    size_t count = server_names(server);

    for (const struct connection *c = server->connections; c; c = c->next)
        for (const struct slot *slot = c->slots.table; slot; slot = slot->hh.next)
            count += slot->value != NULL;
    return count;
}

static size_t count_jobs(const struct server *server)
{
    size_t count = 0;

    for (const struct connection *c = server->connections; c; c = c->next)
        for (const struct job *job = c->jobs; job; job = job->younger)
            count += !job->answered && job_is_for_device(job);
    return count;
}

static void tabulate_status(const struct connection *c, struct gpula_table *table)
{
    static const char *const columns[] = { "version", "pid",     "uptime_seconds", "connections",
                                           "jobs",    "objects", "requests",       NULL };
    const struct server *server = c->server;

    table_init(table, columns);
    table_add_text(table, PACKAGE_VERSION);
    table_add_number(table, getpid());
    table_add_number(table, now_seconds() - server->started);
    table_add_number(table, (double)server->connection_count);
    table_add_number(table, (double)count_jobs(server));
    table_add_number(table, (double)count_objects(server));
    table_add_number(table, (double)server->requests);
}

static void tabulate_devices(const struct connection *c, struct gpula_table *table)
{
    static const char *const columns[] = { "device", "model",  "memory_limit", "memory_used",
                                           "jobs",   "driver", "libraries",    NULL };
    const struct devices *devices = &c->server->devices;

    table_init(table, columns);
    for (const struct device *d = devices->all; d < devices->all + devices->count; d++) {
        table_add_text(table, d->name);
        table_add_text(table, d->la->model);
        table_add_number(table, (double)d->la->memory_limit);
        table_add_number(table, (double)la_memory_used(d->la));
        table_add_number(table, (double)d->jobs);
        table_add_text(table, d->la->driver);
        table_add_text(table, d->la->libraries);
    }
}

static void add_object(struct gpula_table *table, const char *name, uint64_t id,
                       const struct value *value)
{
    const gpula_array *a = la_array_describe(value->array);
    char object[24] = "";

    if (id)
        snprintf(object, sizeof object, "%" PRIu64, id);
    table_add_text(table, name);
    table_add_text(table, object);
    table_add_text(table, name_of(type_names, a->type));
    table_add_text(table, name_of(format_names, a->format));
    table_add_number(table, (double)a->rows);
    table_add_number(table, (double)a->cols);
    table_add_number(table,
                     (double)(array_is_sparse(a) ? a->entries : a->rows * a->cols * a->batch));
    table_add_number(table, (double)la_array_bytes(value->array));
    table_add_text(table, value->device->name);
}

static void tabulate_list(const struct connection *c, struct gpula_table *table)
{
    static const char *const columns[] = { "name", "object",  "type",  "format", "rows",
                                           "cols", "entries", "bytes", "device", NULL };

    table_init(table, columns);
    for (const struct named *named = c->user->names; named; named = named->hh.next)
        add_object(table, named->name, 0, named->value);
    for (const struct slot *slot = c->slots.table; slot; slot = slot->hh.next)
        if (slot->value)
            add_object(table, "", slot->key.id, slot->value);
}

void query_answer(struct job *job)
{
    static void (*const tabulate[OP_COUNT])(const struct connection *, struct gpula_table *) = {
        [GPULA_OP_STATUS] = tabulate_status,
        [GPULA_OP_DEVICES] = tabulate_devices,
        [GPULA_OP_LIST] = tabulate_list,
    };
    struct gpula_table table = { 0 };

    tabulate[job->request.op](job->connection, &table);
    if (table_encode(&table, &job->reply_payload, &job->reply_bytes))
        error_set(&job->error, GPULA_ENOMEM, "no memory for the table");
    table_fini(&table);
}
