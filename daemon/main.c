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

/* What getopt returns. */
enum { CONFIG = 256, CHECK, READY_FD, SHOW_HELP, SHOW_VERSION, FIRST_SETTING };
enum { OWN_OPTIONS = FIRST_SETTING - CONFIG };

struct arguments {
    struct settings settings;
    const char *config;
    bool only_check, has_device;
    int ready_fd;
};

static void print_usage(void)
{
    static const char *const values[] = {
        [PATH] = "PATH", [MODE] = "MODE",    [DEVICE] = "DEVICE",        [SIZE] = "N",
        [COUNT] = "N",   [SECONDS] = "TIME", [POSITIVE_SECONDS] = "TIME"
    };

    puts(
        "Usage: gpulad [OPTION]...\n"
        "Serve linear algebra on this machine's GPUs to other processes.\n\n"
        "  --config FILE             read settings from lines such as \"drain-time = 30\"\n"
        "  --check                   only check the settings\n"
        "  --ready-fd N              write \"ready\", or the reason for not starting, to N\n"
        "  --help, --version\n\n"
        "Settings, which override the file's. N may be like 500, 8G or 50%; TIME like 90 or 5min.");
    for (const struct setting *s = setting_table; s->name; s++) {
        printf("  --%s %-*s%s", s->name, 23 - (int)strlen(s->name), values[s->kind], s->help);
        printf(s->preset ? " (%s)\n" : "\n", s->preset);
    }
    puts("\nExample:\n  gpulad --socket /tmp/gpula.sock --device cuda:0 --idle-exit 10min");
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

static int apply_setting(struct arguments *arguments, const struct setting *setting,
                         struct error *error)
{
    char flag[64];

    if (setting->kind == DEVICE && !arguments->has_device) {
        arguments->has_device = true;
        arguments->settings.device_count = 0; /* the file's */
    }
    snprintf(flag, sizeof flag, "--%s", setting->name);
    return settings_apply(&arguments->settings, setting, flag, optarg, error);
}

static int apply(struct arguments *arguments, int option, const char *word, struct error *error)
{
    switch (option) {
    case CONFIG:
        arguments->config = optarg;
        return 0;
    case CHECK:
        arguments->only_check = true;
        return 0;
    case READY_FD:
        return set_ready_fd(arguments, optarg, error);
    case SHOW_HELP:
        print_usage();
        exit(EXIT_SUCCESS);
    case SHOW_VERSION:
        puts("gpulad " PACKAGE_VERSION);
        exit(EXIT_SUCCESS);
    case ':':
        return error_set(error, GPULA_EINVAL, "%s needs a value", word);
    default:
        return error_set(error, GPULA_EINVAL, "unknown argument \"%s\"; try --help", word);
    }
}

static int parse_flags(struct arguments *arguments, int argc, char **argv, struct error *error)
{
    struct option options[OWN_OPTIONS + MAX_SETTINGS + 1] = {
        { "config", required_argument, NULL, CONFIG },     { "check", no_argument, NULL, CHECK },
        { "ready-fd", required_argument, NULL, READY_FD }, { "help", no_argument, NULL, SHOW_HELP },
        { "version", no_argument, NULL, SHOW_VERSION },
    };

    for (int i = 0; setting_table[i].name; i++)
        options[OWN_OPTIONS + i] =
            (struct option){ setting_table[i].name, required_argument, NULL, FIRST_SETTING + i };
    arguments->has_device = false;
    for (optind = 1; optind < argc;) {
        const char *word = argv[optind];
        int option = getopt_long(argc, argv, "+:", options, NULL);

        if (option >= FIRST_SETTING
                ? apply_setting(arguments, &setting_table[option - FIRST_SETTING], error)
                : apply(arguments, option, word, error))
            return error->status;
    }
    return 0;
}

/* The flags are read once to find the file, and again to override it. */
static int parse(struct arguments *arguments, int argc, char **argv, struct error *error)
{
    struct settings *settings = &arguments->settings;
    const char *socket = getenv("GPULA_SOCKET");

    settings_init(settings);
    snprintf(settings->socket, sizeof settings->socket, "%s", socket ? socket : "");
    if (parse_flags(arguments, argc, argv, error))
        return error->status;
    if (!arguments->config)
        return 0;
    if (settings_read(settings, arguments->config, error))
        return error->status;
    return parse_flags(arguments, argc, argv, error);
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
    log_line(LOG_ERR, "%s", error->message);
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
    log_init();
    if (parse(&arguments, argc, argv, &error))
        return fail(&arguments, &error, EXIT_USAGE);
    if (arguments.only_check)
        return EXIT_SUCCESS;
    if (server_init(&server, &arguments.settings, &error)) {
        server_fini(&server);
        return fail(&arguments, &error, EXIT_FAILURE);
    }
    tell_starter(arguments.ready_fd, "ready");
    server_run(&server);
    server_fini(&server);
    return EXIT_SUCCESS;
}
