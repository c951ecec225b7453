/* The list of commands, and those that are a few lines each. */
#include "client/cli/calls.h"
#include "client/cli/operands.h"
#include "client/cli/report.h"
#include "client/cli/systems.h"
#include "proto/names.h"

#include <stdlib.h>

static int add_table(struct cli *cli, gpula_op op)
{
    gpula_table *table = NULL;
    json_t *rows;

    if (call_run(cli, (gpula_request){ op, .table = &table }))
        return cli->error.status;
    rows = report_table(table);
    if (op == GPULA_OP_STATUS)
        json_object_update(cli->report, json_array_get(rows, 0));
    else if (op == GPULA_OP_METRICS && !cli->json)
        for (size_t row = 0; row < gpula_table_rows(table); row++)
            puts(gpula_table_text(table, row, "line"));
    else
        json_object_set(cli->report, op == GPULA_OP_LIST ? "objects" : name_of(op_names, op), rows);
    json_decref(rows);
    gpula_table_free(table);
    return 0;
}

static int query_run(struct cli *cli)
{
    static const gpula_op with_status[] = { GPULA_OP_DEVICES, GPULA_OP_USERS, GPULA_OP_QUEUE };
    int status = add_table(cli, cli->command.op);

    for (size_t i = 0; cli->command.op == GPULA_OP_STATUS && !status && i < ARRAY_LEN(with_status);
         i++)
        status = add_table(cli, with_status[i]);
    return status;
}

static int cancel_run(struct cli *cli)
{
    const char *text = cli->operands[0];
    uint64_t job = strtoull(text, NULL, 10);

    if (!job || text[strspn(text, "0123456789")])
        return error_set(&cli->error, GPULA_EINVAL,
                         "cancel needs a job's number, as queue shows it, not \"%s\"", text);
    cli->no_start = true;
    return call_abort(cli, job);
}

static int selftest_run(struct cli *cli)
{
    gpula_table *table = NULL;
    int status = call_selftest(cli, &table);

    if (table)
        json_object_set_new(cli->report, "tests", report_table(table));
    gpula_table_free(table);
    return status;
}

static int shutdown_run(struct cli *cli)
{
    cli->no_start = true;
    return call_run(cli, (gpula_request){ .op = GPULA_OP_SHUTDOWN });
}

/* Like rm(1), this goes on past a name that is not there. */
static int rm_run(struct cli *cli)
{
    int status = 0;

    for (int i = 0; i < cli->operand_count; i++)
        if (name_require(cli, "rm", cli->operands[i]))
            return cli->error.status;
    for (int i = 0; i < cli->operand_count && (!status || status == GPULA_ENOTFOUND); i++) {
        gpula_array named = gpula_named(cli->operands[i] + 1);

        if (call_run(cli, (gpula_request){ GPULA_OP_RM, .in = { &named } }))
            status = cli->error.status;
    }
    return status;
}

static int convert_run(struct cli *cli)
{
    struct output output = { .text = cli->operands[1] };
    struct matrix m = { 0 };
    int status;

    if (!(status = outputs_prepare(cli, &output, 1)) &&
        !(status = operand_fetch(cli, cli->operands[0], &m)))
        status = output_store(cli, &output, &m);
    matrix_fini(&m);
    return status;
}

static int generate_run(struct cli *cli)
{
    struct matrix system[] = { { .dimensions = 2 }, { .dimensions = 1 } };
    const char *name = cli->operands[0];
    struct output outputs[] = { { .text = cli->output }, { .text = cli->out[1] } };
    int status = 0;

    if (!cli->output && !cli->out[1])
        return error_set(&cli->error, GPULA_EINVAL, "generate needs -o FILE, -o - or -o @name");
    if (outputs_prepare(cli, outputs, 2) ||
        system_generate(name, &system[0].array, &system[1].array, &cli->error))
        return cli->error.status;
    for (int i = 0; i < 2; i++) {
        if (!status && outputs[i].text && !(status = operand_convert(cli, name, &system[i])))
            status = output_store(cli, &outputs[i], &system[i]);
        matrix_fini(&system[i]);
    }
    return status;
}

/* clang-format off */
static const struct command others[] = {
    { "info", "describe a matrix", " FILE", " a.mtx.gz", 1, 1, READS_FILES | PLOTS,
      .run = info_run },
    { "convert", "copy a matrix to another format", " IN OUT", " a.mtx a.npy", 2, 2,
      READS_FILES | WRITES_FILES, .run = convert_run },
    { "generate", "make a test system, such as poisson3d-64, mesh-1m or dense-1024",
      " NAME -o FILE", " poisson3d-64 -o a.mtx --rhs b.npy", 1, 1, GENERATES | WRITES_FILES,
      .run = generate_run },
    { "rm", "remove named objects", " @NAME...", " @a @b", 1, INT_MAX, .run = rm_run },
    { "selftest", "check each operation on each device against known answers",
      .run = selftest_run },
    { "cancel", "stop a job, by its number in the queue", " JOB", " 1041", 1, 1,
      .run = cancel_run },
    { "shutdown", "stop the daemon", .run = shutdown_run },
};
/* clang-format on */

bool command_at(size_t index, struct command *command)
{
    for (int op = OP_COUNT - 1; op >= 0; op--) {
        const struct signature *s = &signatures[op];

        if ((s->kind != KIND_COMPUTE && s->kind != KIND_QUERY) || index-- > 0)
            continue;
        *command =
            (struct command){ name_of(op_names, op), s->summary, .op = op, .run = query_run };
        if (s->kind == KIND_COMPUTE)
            compute_describe(command);
        return true;
    }
    if (index < ARRAY_LEN(others))
        *command = others[index];
    return index < ARRAY_LEN(others);
}
