/* gpulad: the command line. */
#include "daemon/log.h"
#include "daemon/server.h"

#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

enum { EXIT_USAGE = 2 };

static const char usage[] =
    "Usage: gpulad [OPTION]...\n"
    "Serve linear algebra on this machine's GPUs to other processes.\n"
    "\n"
    "  --socket PATH        listen here; default: $GPULA_SOCKET, else the user's own socket\n"
    "  --device DEVICE      auto, cpu or cuda:N; may be repeated\n"
    "                       default: auto, which is every GPU and the CPU\n"
    "  --idle-exit SECONDS  exit after this long with no connection and no named object\n"
    "  --ready-fd N         write \"ready\", or the reason for not starting, to descriptor N\n"
    "  --help               show this text\n"
    "  --version            show the version\n";

struct arguments {
    struct settings settings;
    size_t device_count;
    int ready_fd;
};

static int add_device(struct arguments *arguments, const char *text, struct error *error)
{
    if (arguments->device_count == MAX_DEVICES)
        return error_set(error, GPULA_ELIMIT, "%d devices; the limit is %d", MAX_DEVICES + 1,
                         MAX_DEVICES);
    arguments->settings.devices[arguments->device_count++] = text;
    return 0;
}

static int set_idle_exit(struct arguments *arguments, const char *text, struct error *error)
{
    char *end;
    double seconds = strtod(text, &end);

    if (*end || !isfinite(seconds) || seconds <= 0)
        return error_set(error, GPULA_EINVAL, "--idle-exit needs seconds above 0, not \"%s\"",
                         text);
    arguments->settings.idle_exit = seconds;
    return 0;
}

static int set_ready_fd(struct arguments *arguments, const char *text, struct error *error)
{
    char *end;
    long fd = strtol(text, &end, 10);

    if (end == text || *end || fd < 0 || fd > INT_MAX || fcntl((int)fd, F_GETFD) < 0)
        return error_set(error, GPULA_EINVAL, "--ready-fd needs an open descriptor, not \"%s\"",
                         text);
    arguments->ready_fd = (int)fd;
    return 0;
}

static int apply(struct arguments *arguments, int option, const char *word, struct error *error)
{
    switch (option) {
    case 's':
        arguments->settings.socket = optarg;
        return 0;
    case 'd':
        return add_device(arguments, optarg, error);
    case 'i':
        return set_idle_exit(arguments, optarg, error);
    case 'r':
        return set_ready_fd(arguments, optarg, error);
    case 'h':
        fputs(usage, stdout);
        exit(EXIT_SUCCESS);
    case 'v':
        puts("gpulad " PACKAGE_VERSION);
        exit(EXIT_SUCCESS);
    case ':':
        return error_set(error, GPULA_EINVAL, "%s needs a value", word);
    default:
        return error_set(error, GPULA_EINVAL, "unknown argument \"%s\"; try --help", word);
    }
}

static int parse(struct arguments *arguments, int argc, char **argv, struct error *error)
{
    static const struct option options[] = {
        { "socket", required_argument, NULL, 's' },
        { "device", required_argument, NULL, 'd' },
        { "idle-exit", required_argument, NULL, 'i' },
        { "ready-fd", required_argument, NULL, 'r' },
        { "help", no_argument, NULL, 'h' },
        { "version", no_argument, NULL, 'v' },
        { 0 },
    };
    const char *socket = getenv("GPULA_SOCKET");

    arguments->settings.socket = socket && *socket ? socket : NULL;
    arguments->settings.devices[0] = "auto";
    while (optind < argc) {
        const char *word = argv[optind];

        if (apply(arguments, getopt_long(argc, argv, "+:", options, NULL), word, error))
            return error->status;
    }
    return 0;
}

/* Otherwise a client's socket could take one of their numbers, and receive the log. */
static void fill_standard_descriptors(void)
{
    int fd;

    do
        fd = open("/dev/null", O_RDWR);
    while (fd >= 0 && fd <= STDERR_FILENO);
    if (fd >= 0)
        close(fd);
}

static void tell_starter(int ready_fd, const char *text)
{
    if (ready_fd < 0)
        return;
    dprintf(ready_fd, "%s\n", text);
    close(ready_fd);
    fill_standard_descriptors();
}

static int fail(const struct arguments *arguments, const struct error *error, int exit_status)
{
    log_line("%s", error->message);
    tell_starter(arguments->ready_fd, error->message);
    return exit_status;
}

/* By default OpenMP's and OpenBLAS's idle threads spin for milliseconds, and on a busy machine they
 * take the cores from those with work. Both read their settings before main. */
static void restart_with_brief_spins(char **argv)
{
    if (getenv("GOMP_SPINCOUNT") || setenv("GOMP_SPINCOUNT", "2000", 0) ||
        setenv("OPENBLAS_THREAD_TIMEOUT", "17", 0))
        return;
    execv((const char *)getauxval(AT_EXECFN), argv); /* NOLINT(performance-no-int-to-ptr) */
}

int main(int argc, char **argv)
{
    static struct server server;
    struct arguments arguments = { .ready_fd = -1 };
    struct error error;

    restart_with_brief_spins(argv);
    signal(SIGPIPE, SIG_IGN);
    fill_standard_descriptors();
    if (parse(&arguments, argc, argv, &error))
        return fail(&arguments, &error, EXIT_USAGE);
    if (server_init(&server, &arguments.settings, &error)) {
        server_fini(&server);
        return fail(&arguments, &error, EXIT_FAILURE);
    }
    tell_starter(arguments.ready_fd, "ready");
    server_run(&server);
    server_fini(&server);
    return EXIT_SUCCESS;
}
