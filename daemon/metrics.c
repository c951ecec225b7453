#include "daemon/metrics.h"

#include "daemon/catalog.h"
#include "daemon/job.h"
#include "daemon/server.h"
#include "proto/names.h"

#include <stdarg.h>
#include <stdio.h>

/* The metric whose samples are being written. */
struct page {
    struct gpula_table *table;
    const char *metric;
};

__attribute__((format(printf, 2, 3))) static void add_line(struct page *page, const char *format,
                                                           ...)
{
    char line[256];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    table_add_text(page->table, line);
}

static void begin(struct page *page, const char *metric, const char *help)
{
    page->metric = metric;
    add_line(page, "# HELP gpula_%s %s", metric, help);
    add_line(page, "# TYPE gpula_%s %s", metric, strstr(metric, "_total") ? "counter" : "gauge");
}

#define SAMPLE(page, value, labels, ...) \
    add_line(page, "gpula_%s{" labels "} %.17g", (page)->metric, __VA_ARGS__, (double)(value))

static void add_requests(struct page *page, const struct tally *tallies)
{
    begin(page, "requests_total", "Requests answered.");
    for (const struct name *op = op_names; op->text; op++)
        for (const struct name *status = status_names; status->text; status++) {
            uint64_t count = tallies[op->value].replies[status->value + STATUS_SPAN];

            if (count)
                SAMPLE(page, count, "op=\"%s\",status=\"%s\"", op->text, status->text);
        }
    begin(page, "request_seconds_total", "Time that requests spent waiting and working.");
    for (const struct name *op = op_names; op->text; op++)
        if (tallies[op->value].work_seconds) {
            SAMPLE(page, tallies[op->value].queue_seconds, "op=\"%s\",phase=\"queue\"", op->text);
            SAMPLE(page, tallies[op->value].work_seconds, "op=\"%s\",phase=\"work\"", op->text);
        }
}

static void add_devices(struct page *page, const struct devices *devices)
{
    const struct device *end = devices->all + devices->count;

    begin(page, "device_jobs", "Jobs queued for a device or running on it.");
    for (const struct device *d = devices->all; d < end; d++)
        SAMPLE(page, d->jobs, "device=\"%s\"", d->name);
    begin(page, "device_memory_bytes", "Device memory in use.");
    for (const struct device *d = devices->all; d < end; d++)
        SAMPLE(page, la_memory_used(d->la), "device=\"%s\"", d->name);
    begin(page, "device_memory_limit_bytes", "Device memory that may be used.");
    for (const struct device *d = devices->all; d < end; d++)
        SAMPLE(page, d->la->memory_limit, "device=\"%s\"", d->name);
}

static void add_users(struct page *page, const struct users *users)
{
    begin(page, "user_device_memory_bytes", "Device memory charged to a user.");
    for (const struct user *u = users->list; u; u = u->next)
        for (size_t d = 0; d < users->devices->count; d++)
            SAMPLE(page, la_account_used(&u->at[d].memory), "uid=\"%u\",device=\"%s\"", u->uid,
                   users->devices->all[d].name);
    begin(page, "user_named_objects", "Named objects of a user.");
    for (const struct user *u = users->list; u; u = u->next)
        SAMPLE(page, HASH_COUNT(u->names), "uid=\"%u\"", u->uid);
    begin(page, "user_usage", "What a user holds of a rationed resource; memory is in bytes.");
    for (const struct user *u = users->list; u; u = u->next)
        for (int r = 0; r < RESOURCE_COUNT; r++)
            SAMPLE(page, u->quotas[r].used, "uid=\"%u\",resource=\"%s\"", u->uid,
                   resource_names[r]);
    begin(page, "usage_limit", "What all users together may hold of a rationed resource.");
    for (int r = 0; r < RESOURCE_COUNT; r++)
        SAMPLE(page, users->totals[r].limit, "resource=\"%s\"", resource_names[r]);
}

void metrics_tabulate(const struct connection *c, struct gpula_table *table)
{
    const struct server *server = c->server;
    struct page page = { .table = table };
    const struct job *job;
    size_t waiting;

    table_init(table, (const char *const[]){ "line", NULL });
    begin(&page, "uptime_seconds", "Time since the daemon started.");
    SAMPLE(&page, now_seconds() - server->started, "version=\"%s\"", PACKAGE_VERSION);
    DL_COUNT(server->waiting, job, waiting);
    begin(&page, "waiting_jobs", "Jobs that wait for device memory.");
    add_line(&page, "gpula_%s %zu", page.metric, waiting);
    add_requests(&page, server->tallies);
    add_devices(&page, &server->devices);
    add_users(&page, &server->users);
}
