/* The one path for every operation that computes, driven by its row of the signatures. */
#include "client/cli/calls.h"
#include "client/cli/history.h"
#include "client/cli/numbers.h"
#include "client/cli/operands.h"
#include "client/cli/report.h"
#include "proto/fields.h"

#include <ctype.h>
#include <unistd.h>

/* After the outputs of the operation: an .npz for them all, and a picture. */
enum { ARCHIVE = GPULA_MAX_OUTPUTS, PLOT, OUTPUT_COUNT };

struct job {
    const struct signature *signature;
    struct matrix in[GPULA_MAX_INPUTS], out[GPULA_MAX_OUTPUTS];
    struct output outputs[OUTPUT_COUNT];
    int main;                      /* the output that -o means, if it is no archive */
    bool shown[GPULA_MAX_OUTPUTS]; /* has no destination, so it is printed */
    gpula_request request;
};

/* The index of a parameter, or -1. */
static int find(const struct parameter *list, int count, const char *name)
{
    for (int i = 0; i < count && list[i].name; i++)
        if (!strcmp(list[i].name, name))
            return i;
    return -1;
}

/* The input that is a right-hand side, which may be left out; or -1. */
static int rhs_index(const struct signature *s)
{
    return s->groups & GROUP_SOLVE ? find(s->in, GPULA_MAX_INPUTS, "b") : -1;
}

/* The output with the residual of each step, or -1. */
static int history_index(const struct signature *s)
{
    return find(s->out, GPULA_MAX_OUTPUTS, "history");
}

static bool is_positional(const struct parameter *input)
{
    return input->name && !(input->flags & OPTIONAL);
}

/* ---- Inputs ---- */

static int place_operands(struct cli *cli, const struct signature *s)
{
    int used = 0, from_stdin = 0;

    for (int i = 0; i < GPULA_MAX_INPUTS; i++) {
        if (is_positional(&s->in[i]) && used < cli->operand_count)
            cli->in[i] = cli->operands[used++];
        if (cli->in[i] && s->in[i].flags & RESIDENT_ONLY &&
            name_require(cli, cli->command.name, cli->in[i]))
            return cli->error.status;
        from_stdin += cli->in[i] && !strcmp(cli->in[i], "-");
    }
    if (from_stdin > 1)
        return error_set(&cli->error, GPULA_EINVAL, "only one operand can be standard input");
    if (!(s->out[0].flags & RESIDENT_ONLY))
        return 0;
    cli->output = cli->operands[used];
    return name_require(cli, cli->command.name, cli->output);
}

/* As in NumPy, a plain number does not raise the precision of the arrays. */
static int make_scalar(struct cli *cli, double complex value, bool in_double, struct matrix *m)
{
    static const gpula_type types[2][2] = { { GPULA_F32, GPULA_C64 }, { GPULA_F64, GPULA_C128 } };

    if (matrix_init(m, gpula_vector(GPULA_C128, 1, NULL), SIZE_MAX, &cli->error))
        return cli->error.status;
    m->dimensions = 0;
    value_set(&m->array, 0, value);
    return matrix_convert(m, types[in_double][cimag(value) != 0], &cli->error);
}

static int make_ones(struct cli *cli, const struct matrix *a, struct matrix *b)
{
    int64_t rows = cli->options.transpose_a == GPULA_AS_IS ? a->array.rows : a->array.cols;
    gpula_array shape = gpula_vector(a->array.type, rows, NULL);

    shape.batch = a->array.batch;
    if (matrix_init(b, shape, (size_t)cli->reading.max_bytes, &cli->error))
        return file_blame("the right-hand side of ones", &cli->error);
    b->dimensions = natural_dimensions(&b->array);
    for (int64_t i = 0; i < value_count(&b->array); i++)
        value_set(&b->array, i, 1);
    return 0;
}

static bool any_double(const struct job *job)
{
    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        if (type_is_double(job->in[i].array.type))
            return true;
    return false;
}

static int load_input(struct cli *cli, struct job *job, int i)
{
    const struct parameter *parameter = &job->signature->in[i];
    struct matrix *m = &job->in[i];
    const char *text = cli->in[i];
    double complex value;
    bool is_complex;

    if (!text)
        return make_ones(cli, &job->in[0], m);
    if (parameter->flags & SCALAR && complex_parse(text, strchr(text, 0), &value, &is_complex))
        return make_scalar(cli, value, any_double(job), m) ? file_blame(text, &cli->error) : 0;
    if (parameter->flags & SCALAR && !is_name(text) && strcmp(text, "-") != 0 && access(text, F_OK))
        return error_set(
            &cli->error, GPULA_EINVAL,
            "%s cannot be '%.60s'; it takes a number such as 2.5 or 1+2j, a file or @name",
            parameter->name, text);
    if (operand_open(cli, text, m))
        return cli->error.status;
    if (parameter->flags & MAY_BE_SPARSE || is_name(text))
        return 0;
    return matrix_densify(m, (size_t)cli->reading.max_bytes, &cli->error)
               ? file_blame(text, &cli->error)
               : 0;
}

/* The scalars come last, since they take the precision of the rest. */
static int load_inputs(struct cli *cli, struct job *job)
{
    for (unsigned kind = 0; kind <= SCALAR; kind += SCALAR)
        for (int i = 0; i < GPULA_MAX_INPUTS; i++) {
            const struct parameter *parameter = &job->signature->in[i];

            if ((parameter->flags & SCALAR) != kind || !(cli->in[i] || is_positional(parameter)))
                continue;
            if (load_input(cli, job, i))
                return cli->error.status;
            job->request.in[i] = &job->in[i].array;
        }
    return 0;
}

/* ---- Outputs ---- */

int compute_main_output(const struct signature *s)
{
    for (int i = 0; i < GPULA_MAX_OUTPUTS && s->out[i].name; i++)
        if (!(s->out[i].flags & OPTIONAL))
            return i;
    return 0;
}

static int prepare_outputs(struct cli *cli, struct job *job)
{
    const struct parameter *out = job->signature->out;
    struct output *archive = &job->outputs[ARCHIVE];

    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++)
        job->outputs[i].text = cli->out[i];
    if (cli->plot && is_name(cli->out[history_index(job->signature)]))
        return error_set(&cli->error, GPULA_EINVAL, "with --plot, --history must be a file");
    archive->text = cli->output;
    job->outputs[PLOT] = (struct output){ cli->plot, .is_plot = true };
    if (outputs_prepare(cli, job->outputs, ARRAY_LEN(job->outputs)))
        return cli->error.status;
    if (!cli->output || (out[1].name && archive->file.format && archive->file.format->write_all))
        return 0;
    job->outputs[job->main] = *archive;
    archive->text = NULL;
    for (int i = 0; i < GPULA_MAX_OUTPUTS && out[i].name; i++)
        if (!(out[i].flags & OPTIONAL) && !job->outputs[i].text)
            return error_set(
                &cli->error, GPULA_EINVAL,
                "%s would be lost; give --%s FILE too, or -o FILE.npz for every output",
                out[i].name, out[i].name);
    return 0;
}

/* The main output and any factors are batches if an input is, unless they are a number or a vector
 * for each member. */
static int check_batch(struct cli *cli, const struct job *job)
{
    int64_t batch = 1;

    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        batch = MAX(batch, job->in[i].array.batch);
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++) {
        const struct output_file *file = &job->outputs[i].file;
        unsigned flags = job->signature->out[i].flags;

        if (file->format &&
            (flags & AS_MATRIX || (i == job->main && !(flags & (PER_MEMBER | AS_VECTOR)))) &&
            file_check_batch(file, batch, &cli->error))
            return cli->error.status;
    }
    return 0;
}

static bool has_several_systems(const struct job *job)
{
    int rhs = rhs_index(job->signature);

    return rhs >= 0 && (job->in[0].array.batch > 1 || job->in[rhs].array.batch > 1 ||
                        job->in[rhs].array.cols > 1);
}

/* The history of a solve is large, so it comes only when asked for by name. */
static void place_outputs(const struct cli *cli, struct job *job)
{
    const struct signature *s = job->signature;
    bool all = job->outputs[ARCHIVE].text || has_several_systems(job);

    for (int i = 0; i < GPULA_MAX_OUTPUTS && s->out[i].name; i++) {
        const char *text = job->outputs[i].text;
        bool required = !(s->out[i].flags & OPTIONAL);
        bool wanted = required                ? job->outputs[ARCHIVE].text != NULL
                      : i == history_index(s) ? cli->plot != NULL
                                              : all;

        /* A report has room for the failures of a batch, and in JSON for a few more numbers. */
        wanted |= job->in[0].array.batch > 1 && !strcmp(s->out[i].name, "statuses");
        required |= cli->json && s->out[i].flags & PER_MEMBER;
        job->shown[i] = required && !cli->output && !text && !(s->groups & GROUP_SOLVE);
        if (is_name(text))
            job->out[i].array = gpula_named(text + 1);
        else if (text || job->shown[i] || wanted)
            job->out[i] = result_allocated();
        else if (required)
            job->out[i].array = gpula_resident();
        else
            continue;
        job->request.out[i] = &job->out[i].array;
    }
}

static bool was_fetched(const struct matrix *m)
{
    return m->release && m->array.type;
}

/* One column stays a matrix only if the last array operand was given as one. */
static int result_dimensions(const struct job *job, int index)
{
    const gpula_array *a = &job->out[index].array;
    int dimensions = natural_dimensions(a), last = 0;

    if (job->signature->out[index].flags & PER_MEMBER)
        return job->in[0].dimensions == 3 || a->rows > 1;
    if (job->signature->out[index].flags & AS_VECTOR)
        return job->in[0].dimensions == 3 || a->batch > 1 ? 2 : 1;
    if (job->signature->out[index].flags & AS_MATRIX)
        return MAX(MAX(dimensions, 2), job->in[0].dimensions);
    for (int i = 0; index == job->main && i < GPULA_MAX_INPUTS; i++) {
        if (!is_positional(&job->signature->in[i]) || job->signature->in[i].flags & SCALAR)
            continue;
        last = job->in[i].dimensions;
        if (last == 3)
            return 3;
    }
    return MAX(dimensions, last);
}

static const gpula_array *fetched_output(const struct job *job, const char *name)
{
    int i = find(job->signature->out, GPULA_MAX_OUTPUTS, name);

    return i >= 0 && was_fetched(&job->out[i]) ? &job->out[i].array : NULL;
}

static void report_failures(json_t *report, const struct job *job)
{
    const gpula_array *statuses = fetched_output(job, "statuses");
    const gpula_array *residuals = fetched_output(job, "residuals");
    json_t *failures = json_array();

    for (int64_t i = 0; statuses && i < value_count(statuses); i++) {
        int status = (int)creal(value_get(statuses, i));

        if (status)
            json_array_append_new(
                failures,
                json_pack("{sI so so*}", "index", (json_int_t)i, "status",
                          report_text(name_of(status_names, status)), "residual",
                          residuals ? report_real(creal(value_get(residuals, i))) : NULL));
    }
    if (json_array_size(failures))
        json_object_set(report, "failures", failures);
    json_decref(failures);
}

/* The main output is described in the report itself, and each other under its name. */
static void report_output(struct cli *cli, const struct job *job, int i)
{
    const struct matrix *m = &job->out[i];
    json_t *report = cli->report;

    if (i != job->main) {
        report = json_object();
        if (json_object_set_new(cli->report, job->signature->out[i].name, report))
            return;
    }
    report_add_shape(report, &m->array);
    if (!array_is_sparse(&m->array) && value_count(&m->array) == 1)
        json_object_set_new(report, "value", report_value(m->array.type, value_get(&m->array, 0)));
    if (job->shown[i])
        values_add(report, m);
}

/* A batch of vectors is one matrix, as in NumPy. */
static void members_to_rows(gpula_array *a)
{
    a->format = GPULA_ROW_MAJOR;
    a->ld = a->cols = a->rows;
    a->rows = MAX(a->batch, 1);
    a->batch = 1;
}

static int deliver_output(struct cli *cli, struct job *job, int i)
{
    struct matrix *m = &job->out[i];

    m->dimensions = result_dimensions(job, i);
    if (job->signature->out[i].flags & AS_VECTOR && m->dimensions == 2)
        members_to_rows(&m->array);
    if (cli->json && (i == job->main || job->shown[i])) {
        report_output(cli, job, i);
    } else if (job->shown[i]) {
        if (i != job->main)
            printf("\n# %s\n", job->signature->out[i].name);
        values_print(m, isatty(STDOUT_FILENO), stdout);
        cli->stdout_has_data = true;
    }
    return job->outputs[i].text ? output_store(cli, &job->outputs[i], m) : 0;
}

static int deliver_outputs(struct cli *cli, struct job *job)
{
    struct named arrays[GPULA_MAX_OUTPUTS];
    int count = 0;

    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++) {
        if (!was_fetched(&job->out[i]))
            continue;
        if (deliver_output(cli, job, i))
            return cli->error.status;
        arrays[count++] = (struct named){ job->signature->out[i].name, &job->out[i] };
    }
    if (!job->outputs[ARCHIVE].text || !count)
        return 0;
    return file_write_all(&job->outputs[ARCHIVE].file, arrays, count,
                          (size_t)cli->reading.max_bytes, &cli->error);
}

/* ---- The command ---- */

static int job_run(struct cli *cli, struct job *job)
{
    gpula_report report = gpula_empty_report();
    int history = history_index(job->signature), status;

    if (place_operands(cli, job->signature) || prepare_outputs(cli, job) || load_inputs(cli, job) ||
        check_batch(cli, job))
        return cli->error.status;
    place_outputs(cli, job);
    job->request.report = &report;
    status = call_run(cli, job->request);
    job->request.report = NULL;
    if (status < 0)
        return status;
    report_add_fields(cli->report, &report, job->signature->groups);
    report_failures(cli->report, job);
    if (history >= 0 && was_fetched(&job->out[history]))
        history_trim(&job->out[history].array);
    if (deliver_outputs(cli, job) ||
        (cli->plot && was_fetched(&job->out[history]) &&
         history_draw(cli, &job->outputs[PLOT].file, &job->out[history].array, &report)))
        return cli->error.status;
    return status;
}

static int compute_run(struct cli *cli)
{
    struct job job = { cli->command.signature, .main = compute_main_output(cli->command.signature),
                       .request.op = cli->command.op };
    int status = job_run(cli, &job);

    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        matrix_fini(&job.in[i]);
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++)
        matrix_fini(&job.out[i]);
    return status;
}

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

static void describe_operand(struct command *command, const struct parameter *p, bool optional)
{
    char name[16] = "";

    for (size_t i = 0; p->name[i] && i < sizeof name - 1; i++)
        name[i] = (char)toupper((unsigned char)p->name[i]);
    APPEND(command->operands, optional ? " [%s]" : " %s",
           p->flags & RESIDENT_ONLY ? "@NAME" : name);
    if (p->flags & (RESIDENT_ONLY | SCALAR))
        APPEND(command->example, p->flags & SCALAR ? " 2.5" : " @a");
    else
        APPEND(command->example, " %s.%s", p->name, p->flags & MAY_BE_SPARSE ? "mtx" : "npy");
    command->least += !optional;
    command->most++;
}

void compute_describe(struct command *command)
{
    const struct signature *s = command->signature = &signatures[command->op];

    command->run = compute_run;
    command->traits |= history_index(s) >= 0 ? PLOTS : 0;
    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        if (is_positional(&s->in[i])) {
            describe_operand(command, &s->in[i], i == rhs_index(s));
            command->traits |= s->in[i].flags & RESIDENT_ONLY ? 0 : READS_FILES;
        }
    if (s->out[0].flags & RESIDENT_ONLY) {
        describe_operand(command, &s->out[0], false);
    } else if (s->out[0].name) {
        if (s->out[1].name && !(s->groups & GROUP_SOLVE))
            APPEND(command->example, " -o %s.npz", command->name);
        else
            APPEND(command->example, " -o %s.npy", s->out[0].name);
        command->traits |= WRITES_FILES;
    }
}
