/* gpula-client: gpula from a shell. */
#include "client/cli/flags.h"
#include "client/cli/meter.h"
#include "client/cli/report.h"

#include <errno.h>
#include <stdlib.h>

enum exit_code { EXIT_OK, EXIT_NOT_SOLVED, EXIT_BAD_INPUT, EXIT_DAEMON };

/* JSON values are made in too many places to check each, and half a report would mislead. */
static void *allocate_or_exit(size_t size)
{
    void *memory = malloc(size);

    if (!memory) {
        fputs(PROGRAM ": no memory for the report\n", stderr);
        exit(EXIT_BAD_INPUT);
    }
    return memory;
}

static int run(struct cli *cli, int argc, char **argv)
{
    if (flags_parse(cli, argc, argv))
        return cli->error.status;
    if (cli->help && !cli->json)
        help_print(cli);
    else if (cli->help)
        return error_set(&cli->error, GPULA_EINVAL, "the help is text; leave out --json");
    else if (cli->version)
        json_object_set_new(cli->report, PROGRAM, report_text(gpula_version()));
    else
        return cli->command.run(cli);
    return 0;
}

static void print_json(struct cli *cli, int status)
{
    json_t *object = json_pack("{so}", "status", report_text(name_of(status_names, status)));

    if (status)
        json_object_set_new(object, "message", report_text(cli->error.message));
    json_object_update_missing(object, cli->report);
    json_dumpf(object, stdout, 0);
    putchar('\n');
    json_decref(object);
}

static void print_text(struct cli *cli, int status)
{
    fflush(stdout);
    if (status >= 0)
        report_print(cli->report, cli->stdout_has_data ? stderr : stdout);
    if (status < 0 || (status && !json_object_size(cli->report)))
        fprintf(stderr, PROGRAM ": %s\n", cli->error.message);
}

int main(int argc, char **argv)
{
    struct cli cli = { 0 };
    int status;

    json_set_alloc_funcs(allocate_or_exit, free);
    cli.report = json_object();
    meter_enable();
    status = run(&cli, argc, argv);
    gpula_close(cli.daemon);
    (cli.json ? print_json : print_text)(&cli, status);
    json_decref(cli.report);
    if (fflush(stdout) || ferror(stdout)) {
        fprintf(stderr, PROGRAM ": standard output cannot be written: %s\n", strerror(errno));
        return EXIT_BAD_INPUT;
    }
    if (status < 0)
        return cli.daemon_failed ? EXIT_DAEMON : EXIT_BAD_INPUT;
    return status ? EXIT_NOT_SOLVED : EXIT_OK;
}
