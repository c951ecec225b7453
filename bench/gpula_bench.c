/* gpula-bench: times any operation through libgpulaclient, for bench/run.
 *
 *     gpula-bench time SOCKET <JOB      prints each warm run's report, with its "seconds"
 *     gpula-bench generate NAME A B     saves a generated system, and prints the two descriptions
 */
#include "bench/job.h"
#include "client/cli/report.h"
#include "client/cli/systems.h"
#include "gpula.h"
#include "proto/fields.h"
#include "proto/signatures.h"

#include <err.h>
#include <stdlib.h>

enum home { HOME_HOST, HOME_BUFFER, HOME_RESIDENT };

static const struct name home_names[] = {
    { HOME_HOST, "host" },
    { HOME_BUFFER, "buffer" },
    { HOME_RESIDENT, "resident" },
    { 0 },
};

/* An array in its files, and the same array where the timed call finds it. */
struct placed {
    gpula_array file, used;
};

struct call {
    gpula *g;
    enum home home;
    gpula_options options;
    gpula_report report;
    gpula_request request;
    struct placed in[GPULA_MAX_INPUTS], out[GPULA_MAX_OUTPUTS];
};

/* A positive status is an outcome, for the driver to judge. */
static void must(const struct call *call, int status)
{
    if (status < 0)
        errx(EXIT_FAILURE, "%s: %s", gpula_status_name(status), gpula_message(call->g));
}

static void option_set(gpula_options *options, const json_t *given, const char *name)
{
    const struct field *field = option_fields;
    void *member;

    while (field->name && strcmp(field->name, name) != 0)
        field++;
    if (!field->name)
        errx(EXIT_FAILURE, "there is no option \"%s\"", name);
    member = (char *)options + field->offset;
    switch (field->kind) {
    case FIELD_INTEGER:
        *(int64_t *)member = (int64_t)job_number(given, name);
        break;
    case FIELD_REAL:
        *(double *)member = job_number(given, name);
        break;
    case FIELD_CHOICE:
        *(int *)member = job_choice(given, name, field->choices);
        break;
    case FIELD_TEXT:
        snprintf(member, field->size, "%s", job_text(given, name));
        break;
    }
}

static size_t parameter_index(const struct parameter *parameters, size_t count, const char *name)
{
    for (size_t i = 0; i < count && parameters[i].name; i++)
        if (strcmp(parameters[i].name, name) == 0)
            return i;
    errx(EXIT_FAILURE, "the operation has no operand \"%s\"", name);
}

static void parts_copy(gpula_array *to, gpula_array *from)
{
    for (int part = 0; part < array_parts(from); part++)
        memcpy(*array_pointer(to, part), *array_pointer(from, part), part_bytes(from, part));
}

static gpula_array *place(struct call *call, struct placed *a, const json_t *description)
{
    a->file = job_map(description);
    a->used = call->home == HOME_RESIDENT ? gpula_resident() : a->file;
    if (call->home == HOME_BUFFER)
        for (int part = 0; part < array_parts(&a->file); part++)
            must(call,
                 gpula_alloc(call->g, part_bytes(&a->file, part), array_pointer(&a->used, part)));
    return &a->used;
}

/* The solver takes over the matrix, and the modes if there are any. */
static void make_solver(struct call *call)
{
    size_t modes = parameter_index(signatures[GPULA_OP_SOLVE].in, GPULA_MAX_INPUTS, "modes");
    gpula_array *a = &call->in[0].used;

    must(call, gpula_call(call->g, &(gpula_request){ GPULA_OP_SOLVER,
                                                     { a, call->request.in[modes] },
                                                     { a },
                                                     .options = &call->options }));
    call->request.in[modes] = NULL;
}

static void call_prepare(struct call *call, const json_t *job)
{
    gpula_op op = job_choice(job, "op", op_names);
    const char *name;
    json_t *value;

    call->home = job_choice(job, "place", home_names);
    call->options = gpula_default_options();
    call->report = gpula_empty_report();
    call->request = (gpula_request){ op, .options = &call->options, .report = &call->report };
    json_object_foreach (job_member(job, "options"), name, value)
        option_set(&call->options, job_member(job, "options"), name);
    json_object_foreach (job_member(job, "in"), name, value) {
        size_t i = parameter_index(signatures[op].in, GPULA_MAX_INPUTS, name);
        struct placed *a = &call->in[i];

        if (signatures[op].in[i].flags & SCALAR) { /* on the host, as a peer's is */
            a->file = job_map(value);
            call->request.in[i] = &a->file;
            continue;
        }
        call->request.in[i] = place(call, a, value);
        if (call->home == HOME_BUFFER)
            parts_copy(&a->used, &a->file);
        if (call->home == HOME_RESIDENT)
            must(call, gpula_put(call->g, &a->file, &a->used, &call->options));
    }
    if (json_is_true(job_member(job, "solver")))
        make_solver(call);
    json_object_foreach (job_member(job, "out"), name, value) {
        size_t i = parameter_index(signatures[op].out, GPULA_MAX_OUTPUTS, name);

        call->request.out[i] = place(call, &call->out[i], value);
    }
}

/* Fills outputs in memory with NaN, so that the answer that gets checked is a timed run's. */
static void call_poison(struct call *call)
{
    for (size_t i = 0; i < GPULA_MAX_OUTPUTS; i++)
        if (call->request.out[i] && call->home != HOME_RESIDENT)
            memset(call->out[i].used.values, 0xff, part_bytes(&call->out[i].file, PART_VALUES));
}

static void call_collect(struct call *call)
{
    for (size_t i = 0; i < GPULA_MAX_OUTPUTS; i++) {
        struct placed *a = &call->out[i];

        if (call->request.out[i] && call->home == HOME_BUFFER)
            parts_copy(&a->file, &a->used);
        if (call->request.out[i] && call->home == HOME_RESIDENT)
            must(call, gpula_get(call->g, &a->used, &a->file));
    }
}

static json_t *call_time(struct call *call)
{
    double start = now_seconds(), seconds;
    json_t *run;

    must(call, gpula_call(call->g, &call->request));
    seconds = now_seconds() - start;
    run = json_pack("{sfsf}", "began", start, "seconds", seconds);
    report_add_fields(run, &call->report, signatures[call->request.op].groups);
    return run;
}

/* One run of every step of a generated system: its values, then a solve from the last x. Making
 * the values is not timed, and the first status that is not ok ends the run. */
static json_t *series_time(struct call *call, const char *system, int steps)
{
    size_t x0 = parameter_index(signatures[GPULA_OP_SOLVE].in, GPULA_MAX_INPUTS, "x0");
    gpula_report total = gpula_empty_report(), update = total;
    double seconds = 0;
    json_t *run;

    call->request.in[x0] = &call->out[0].used;
    for (int step = 0; step < steps && !total.status; step++) {
        gpula_array a, b, values;
        struct error error;
        char name[64];

        snprintf(name, sizeof name, "%s:%d", system, step);
        if (system_generate(name, &a, &b, &error))
            errx(EXIT_FAILURE, "%s", error.message);
        values = gpula_vector(a.type, a.entries, a.values);
        seconds -= now_seconds();
        must(call, gpula_update(call->g, &call->in[0].used, &values, &update));
        must(call, gpula_call(call->g, &call->request));
        seconds += now_seconds();
        call->report.setup_seconds += total.setup_seconds + update.setup_seconds;
        call->report.solve_seconds += total.solve_seconds;
        total = call->report;
        system_free(&a, &b);
    }
    run = json_pack("{sf}", "seconds", seconds);
    report_add_fields(run, &total, GROUP_SOLVE);
    return run;
}

static json_t *time_job(const char *socket)
{
    gpula_connect_options where = { sizeof where, socket, .no_start = 1 };
    json_t *job = job_read(), *runs = json_array();
    struct call call = { 0 };
    const char *system = NULL;
    int steps = 0;
    double start;

    must(&call, gpula_connect(&where, &call.g));
    call_prepare(&call, job);
    json_decref(call_time(&call));
    call_poison(&call);
    start = now_seconds();
    if (!json_unpack(job_member(job, "series"), "[si]", &system, &steps))
        json_array_append_new(runs, series_time(&call, system, steps));
    while (!system && job_wants_run(job, json_array_size(runs), start))
        json_array_append_new(runs, call_time(&call));
    call_collect(&call);
    gpula_close(call.g);
    json_decref(job);
    return runs;
}

static json_t *generate(const char *name, const char *a_path, const char *b_path)
{
    gpula_array a, b;
    struct error error;
    json_t *descriptions;

    if (system_generate(name, &a, &b, &error) || array_check(&a, "A", &error) ||
        array_check(&b, "b", &error))
        errx(EXIT_FAILURE, "%s", error.message);
    descriptions = json_pack("[oo]", job_save(&a, a_path), job_save(&b, b_path));
    system_free(&a, &b);
    return descriptions;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "time") == 0)
        job_answer(time_job(argv[2]));
    else if (argc == 5 && strcmp(argv[1], "generate") == 0)
        job_answer(generate(argv[2], argv[3], argv[4]));
    else
        errx(2, "usage: gpula-bench time SOCKET <JOB, or gpula-bench generate NAME A B");
    return 0;
}
