#include "daemon/upkeep.h"

#include "daemon/catalog.h"
#include "daemon/job.h"
#include "daemon/log.h"
#include "daemon/server.h"
#include "proto/names.h"

#include <inttypes.h>
#include <systemd/sd-daemon.h>

static void end_leases(struct server *server)
{
    for (struct user *user = server->users.list; user; user = user->next)
        if (catalog_expire(user))
            server_connections_changed(server);
}

static void trim_if_idle(struct device *device, double after, double now)
{
    struct idleness *idle = &device->idle;
    size_t used = la_memory_used(device->la);

    if (device->jobs || device->jobs_begun != idle->jobs_begun) {
        *idle = (struct idleness){ now, device->jobs_begun, .used_when_trimmed = SIZE_MAX };
    } else if (now - idle->since >= after && used != idle->used_when_trimmed) {
        idle->used_when_trimmed = used;
        values_drop_copies(device);
        sweeper_trim(&device->sweeper);
    }
}

static const struct job *hung_job(const struct server *server, double now)
{
    for (const struct connection *c = server->connections; c; c = c->next)
        for (const struct job *job = c->jobs; job; job = job->younger) {
            double heard = atomic_load(&job->heard);

            if (heard && now - heard > server->settings->hang_after)
                return job;
        }
    return NULL;
}

/* Nothing in this process can stop a call that never returns, so that is left to systemd. */
static void feed_watchdog(struct server *server, double now)
{
    const struct job *job = hung_job(server, now);

    if (!job)
        sd_notify(0, "WATCHDOG=1");
    else if (job->number != server->hung_job)
        log_line(LOG_ERR,
                 "a worker of %s has been silent for %g s, in job %" PRIu64 " (%s, user %u)",
                 job->device->name, server->settings->hang_after, job->number,
                 name_of(op_names, job->request.op), job->connection->user->uid);
    server->hung_job = job ? job->number : 0;
}

static void on_tick(uv_timer_t *timer)
{
    struct server *server = timer->data;
    double now = now_seconds();

    end_leases(server);
    for (size_t i = 0; i < server->devices.count; i++)
        trim_if_idle(&server->devices.all[i], server->settings->trim_after, now);
    feed_watchdog(server, now);
}

void upkeep_start(struct server *server)
{
    uint64_t period_ms = (uint64_t)(1e3 * MIN(1, server->settings->trim_after / 2)), watchdog_us;

    if (sd_watchdog_enabled(0, &watchdog_us) > 0)
        period_ms = MIN(period_ms, watchdog_us / 4000);
    uv_timer_start(&server->upkeep_timer, on_tick, 0, MAX(period_ms, 10));
}
