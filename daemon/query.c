#include "daemon/query.h"

#include "daemon/catalog.h"
#include "daemon/server.h"
#include "proto/names.h"
#include "proto/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

static size_t count_objects(const struct server *server)
{
    size_t count = catalog_size(&server->users);

    for (const struct connection *c = server->connections; c; c = c->next)
        for (const struct slot *slot = c->slots.table; slot; slot = slot->hh.next)
            count += slot->value != NULL;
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
    table_add_number(table, (double)server->users.totals[CONNECTIONS].used);
    table_add_number(table, (double)server->users.totals[JOBS].used);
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

static void add_names(struct gpula_table *table, struct user *owner, const struct user *reader)
{
    bool sees_all = owner == reader || user_is_operator(reader);
    char name[GPULA_NAME_SIZE + 16];

    catalog_expire(owner);
    for (const struct named *named = owner->names; named; named = named->hh.next) {
        if (!sees_all && !named->shared)
            continue;
        snprintf(name, sizeof name, "~%u/%s", owner->uid, named->name);
        add_object(table, owner == reader ? named->name : name, 0, named->value);
        table_add_text(table, name_of(sharing_names, named->shared));
        table_add_number(table, named->expiry ? MAX(ceil(named->expiry - now_seconds()), 1) : 0);
    }
}

static void tabulate_list(const struct connection *c, struct gpula_table *table)
{
    static const char *const columns[] = { "name",    "object", "type",   "format", "rows",  "cols",
                                           "entries", "bytes",  "device", "share",  "lease", NULL };

    table_init(table, columns);
    for (struct user *owner = c->server->users.list; owner; owner = owner->next)
        add_names(table, owner, c->user);
    for (const struct slot *slot = c->slots.table; slot; slot = slot->hh.next)
        if (slot->value) {
            add_object(table, "", slot->key.id, slot->value);
            table_add_text(table, name_of(sharing_names, GPULA_SHARE_NONE));
            table_add_number(table, 0);
        }
}

static const char *state_of(const struct job *job)
{
    if (!job->started)
        return "blocked";
    if (job->wait.is_waiting)
        return "waiting";
    return atomic_load(&job->heard) ? "running" : "queued";
}

static void tabulate_queue(const struct connection *asker, struct gpula_table *table)
{
    static const char *const columns[] = { "job",   "uid",    "pid",     "op",
                                           "state", "device", "seconds", NULL };
    double now = now_seconds();

    table_init(table, columns);
    for (const struct connection *c = asker->server->connections; c; c = c->next)
        for (const struct job *job = c->jobs; job; job = job->younger) {
            if (job->answered || !job_is_for_device(job))
                continue;
            table_add_number(table, (double)job->number);
            table_add_number(table, c->user->uid);
            table_add_number(table, c->pid);
            table_add_text(table, name_of(op_names, job->request.op));
            table_add_text(table, state_of(job));
            table_add_text(table, job->device ? job->device->name : "");
            table_add_number(table, now - job->arrived);
        }
}

static void tabulate_users(const struct connection *c, struct gpula_table *table)
{
    static const char *const columns[] = { "uid",     "connections",   "jobs",
                                           "buffers", "buffer_memory", "request_memory",
                                           "names",   "device_memory", NULL };

    table_init(table, columns);
    for (const struct user *user = c->server->users.list; user; user = user->next) {
        size_t device_memory = 0;

        for (size_t d = 0; d < c->server->devices.count; d++)
            device_memory += la_account_used(&user->at[d].memory);
        table_add_number(table, user->uid);
        for (int r = 0; r < RESOURCE_COUNT; r++)
            table_add_number(table, (double)user->quotas[r].used);
        table_add_number(table, HASH_COUNT(user->names));
        table_add_number(table, (double)device_memory);
    }
}

void query_answer(struct job *job)
{
    static void (*const tabulate[OP_COUNT])(const struct connection *, struct gpula_table *) = {
        [GPULA_OP_STATUS] = tabulate_status, [GPULA_OP_DEVICES] = tabulate_devices,
        [GPULA_OP_LIST] = tabulate_list,     [GPULA_OP_QUEUE] = tabulate_queue,
        [GPULA_OP_USERS] = tabulate_users,   [GPULA_OP_METRICS] = metrics_tabulate,
    };
    struct gpula_table table = { 0 };

    tabulate[job->request.op](job->connection, &table);
    if (table_encode(&table, &job->reply_payload, &job->reply_bytes))
        error_set(&job->error, GPULA_ENOMEM, "no memory for the table");
    table_fini(&table);
}
