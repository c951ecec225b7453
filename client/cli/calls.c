#include "client/cli/calls.h"

#include "client/cli/meter.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define METER_MILLISECONDS 100
#define DEFAULT_RTOL 1e-8

/* Returns status, having noted its cause. */
static int checked(struct cli *cli, int status)
{
    if (!status)
        return 0;
    cli->daemon_failed = status < 0 && status != GPULA_EINVAL && status != GPULA_ENOTFOUND;
    return error_set(&cli->error, status, "%s", gpula_message(cli->daemon));
}

/* Looking beside this program keeps an installation whole when it is moved. */
static const char *daemon_program(char *path)
{
    const char *chosen = getenv("GPULA_DAEMON");
    ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - sizeof "/gpulad");
    char *slash = length > 0 ? memrchr(path, '/', (size_t)length) : NULL;

    if (chosen && *chosen)
        return chosen;
    if (!slash)
        return NULL;
    memcpy(slash, "/gpulad", sizeof "/gpulad");
    return access(path, X_OK) ? NULL : path;
}

static int connect_once(struct cli *cli)
{
    char path[PATH_MAX];
    gpula_connect_options options = { sizeof options, cli->socket, .no_start = cli->no_start };

    if (cli->daemon)
        return 0;
    options.daemon = daemon_program(path);
    return checked(cli, gpula_connect(&options, &cli->daemon));
}

bool daemon_answers(struct cli *cli)
{
    gpula_connect_options options = { sizeof options, cli->socket, .no_start = true };

    if (cli->daemon || !gpula_connect(&options, &cli->daemon))
        return true;
    gpula_close(cli->daemon);
    cli->daemon = NULL;
    return false;
}

/* The bar measures the digits gained against those wanted. */
static void show_progress(struct cli *cli, gpula_ticket ticket, double seconds)
{
    double wanted = cli->options.rtol > 0 ? cli->options.rtol : DEFAULT_RTOL, residual = 0;
    int64_t steps = 0;

    if (cli->options.progress)
        gpula_progress(cli->daemon, ticket, &steps, &residual);
    if (steps)
        meter_show(fmax(log(residual) / log(wanted), 0), "step %" PRId64 ", residual %.1e, %.1f s",
                   steps, residual, seconds);
    else
        meter_show(-1, "%s: %.1f s", cli->command.name, seconds);
}

/* A shell starts background jobs with SIGINT ignored, so that Ctrl-C passes them by. */
static bool interrupts_ignored(void)
{
    struct sigaction action;

    return !sigaction(SIGINT, NULL, &action) && action.sa_handler == SIG_IGN;
}

static int interrupt_bell = -1;

/* A handler, since the signal may come to any thread that a reader has left behind. */
static void ring_bell(int signal)
{
    (void)signal;
    eventfd_write(interrupt_bell,
                  1); /* NOLINT(bugprone-signal-handler,cert-sig30-c): only a write */
}

/* Returns when the call has finished, or true at SIGINT. A second SIGINT ends the program. */
static bool interrupted(struct cli *cli, gpula_ticket ticket)
{
    struct pollfd events[] = { { .events = POLLIN }, { gpula_fd(cli->daemon), POLLIN, 0 } };
    struct sigaction ring = { .sa_handler = ring_bell, .sa_flags = SA_RESETHAND | SA_RESTART },
                     before;
    double start = now_seconds();
    eventfd_t rings = 0;

    if (interrupt_bell < 0)
        interrupt_bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    events[0].fd = interrupt_bell;
    sigaction(SIGINT, interrupts_ignored() ? NULL : &ring, &before);
    while (!gpula_ready(cli->daemon, ticket) && eventfd_read(interrupt_bell, &rings) < 0)
        if (!poll(events, ARRAY_LEN(events), meter_is_on() ? METER_MILLISECONDS : -1))
            show_progress(cli, ticket, now_seconds() - start);
    meter_clear();
    sigaction(SIGINT, &before, NULL);
    return rings > 0;
}

int call_run(struct cli *cli, gpula_request request)
{
    gpula_ticket ticket;

    request.options = &cli->options;
    if (connect_once(cli) || checked(cli, gpula_start(cli->daemon, &request, &ticket)))
        return cli->error.status;
    if (interrupted(cli, ticket))
        gpula_cancel(cli->daemon, ticket);
    return checked(cli, gpula_wait(cli->daemon, ticket));
}

int call_abort(struct cli *cli, uint64_t job)
{
    return connect_once(cli) ? cli->error.status : checked(cli, gpula_abort(cli->daemon, job));
}

int call_describe(struct cli *cli, gpula_array *resident)
{
    return connect_once(cli) ? cli->error.status
                             : checked(cli, gpula_describe(cli->daemon, resident));
}

int call_selftest(struct cli *cli, gpula_table **table)
{
    return connect_once(cli) ? cli->error.status
                             : checked(cli, gpula_selftest(cli->daemon, &cli->options, table));
}
