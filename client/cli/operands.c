#include "client/cli/operands.h"

#include "client/cli/calls.h"
#include "proto/names.h"

int name_require(struct cli *cli, const char *what, const char *text)
{
    if (is_name(text))
        return 0;
    return error_set(&cli->error, GPULA_EINVAL, "%s needs @name where it has '%.100s'", what, text);
}

int operand_convert(struct cli *cli, const char *text, struct matrix *m)
{
    if (!cli->type || cli->type == m->array.type)
        return 0;
    if (m->array.place == GPULA_RESIDENT)
        return error_set(&cli->error, GPULA_EINVAL, "%s is %s, and --type converts only files",
                         text, name_of(type_names, m->array.type));
    return matrix_convert(m, cli->type, &cli->error) ? file_blame(text, &cli->error) : 0;
}

int operand_open(struct cli *cli, const char *text, struct matrix *m)
{
    if (is_name(text)) {
        *m = (struct matrix){ .array = gpula_named(text + 1) };
        if (call_describe(cli, &m->array))
            return cli->error.status;
        m->dimensions = natural_dimensions(&m->array);
    } else if (file_read_as(text, cli->reading, m, &cli->error)) {
        return cli->error.status;
    }
    return operand_convert(cli, text, m);
}

int operand_fetch(struct cli *cli, const char *text, struct matrix *m)
{
    gpula_array named = gpula_named(text + 1);

    if (!is_name(text))
        return operand_open(cli, text, m);
    *m = result_allocated();
    if (call_run(cli, (gpula_request){ GPULA_OP_GET, .in = { &named }, .out = { &m->array } }))
        return cli->error.status;
    m->dimensions = natural_dimensions(&m->array);
    return operand_convert(cli, text, m);
}

static int output_prepare(struct cli *cli, struct output *output)
{
    if (!output->text || (is_name(output->text) && !output->is_plot))
        return 0;
    if (output->is_plot ? file_prepare_plot(&output->file, output->text, &cli->error)
                        : file_prepare(&output->file, output->text, cli->ending, &cli->error))
        return cli->error.status;
    if (output->file.sink.kind != SINK_STDOUT)
        return 0;
    if (cli->json || cli->stdout_has_data)
        return error_set(&cli->error, GPULA_EINVAL, "standard output is taken by %s",
                         cli->json ? "--json" : "another output");
    cli->stdout_has_data = true;
    return 0;
}

static bool collide(const struct output *a, const struct output *b)
{
    if (!a->text || !b->text)
        return false;
    if (is_name(a->text) || is_name(b->text))
        return !strcmp(a->text, b->text);
    return sink_same_file(&a->file.sink, &b->file.sink);
}

int outputs_prepare(struct cli *cli, struct output *outputs, int count)
{
    for (int i = 0; i < count; i++) {
        if (output_prepare(cli, &outputs[i]))
            return cli->error.status;
        for (int j = 0; j < i; j++)
            if (collide(&outputs[i], &outputs[j]))
                return error_set(&cli->error, GPULA_EINVAL, "two outputs go to %s",
                                 outputs[i].text);
    }
    return 0;
}

int output_store(struct cli *cli, struct output *output, struct matrix *m)
{
    gpula_array named = gpula_named(output->text + 1);

    if (!is_name(output->text))
        return file_write(&output->file, m, (size_t)cli->reading.max_bytes, &cli->error);
    return call_run(cli, (gpula_request){ GPULA_OP_PUT, .in = { &m->array }, .out = { &named } });
}
