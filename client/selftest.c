/* Known answers, asked for as any program would: so the test covers the whole way to a device. */
#include "client/connection.h"
#include "client/growable.h"
#include "client/known_answers.h"
#include "proto/names.h"
#include "proto/signatures.h"
#include "proto/table.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

enum { TOLERATED_ROUNDINGS = 100 };

/* The memory behind an input. */
struct storage {
    union {
        double in_double[2 * KNOWN_ELEMENTS];
        float in_single[2 * KNOWN_ELEMENTS];
    };
    int32_t rows[KNOWN_ELEMENTS], cols[KNOWN_ELEMENTS];
};

/* One known answer, in one type on one device. */
struct trial {
    gpula *g;
    const struct known_answer *known;
    gpula_type type;
    gpula_options options;
    struct error *failure;
};

static bool is_single(gpula_type type)
{
    return type == GPULA_F32 || type == GPULA_C64;
}

static gpula_array array_of(const struct known_matrix *m, gpula_type type, bool sparse,
                            struct storage *s)
{
    int count = m->rows * m->cols, parts = type_is_complex(type) ? 2 : 1;

    for (int i = 0; i < count * parts; i++) {
        double part = i % parts ? cimag(m->values[i / parts]) : creal(m->values[i / parts]);

        if (is_single(type))
            s->in_single[i] = (float)part;
        else
            s->in_double[i] = part;
        s->rows[i / parts] = i / parts / m->cols;
        s->cols[i / parts] = i / parts % m->cols;
    }
    if (sparse)
        return gpula_sparse(type, GPULA_COO, m->rows, m->cols, count, s->rows, s->cols, s);
    return gpula_matrix(type, GPULA_ROW_MAJOR, m->rows, m->cols, s);
}

static double complex element(const gpula_array *a, int i)
{
    switch (a->type) {
    case GPULA_F64:
        return ((const double *)a->values)[i];
    case GPULA_F32:
        return ((const float *)a->values)[i];
    case GPULA_C128:
        return ((const double complex *)a->values)[i];
    case GPULA_C64:
        return ((const float complex *)a->values)[i];
    case GPULA_I32:
        return ((const int32_t *)a->values)[i];
    default:
        return (double)((const int64_t *)a->values)[i];
    }
}

/* Squares spare the library a need for libm. */
static double squared(double complex z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

static bool is_close(const struct trial *t, double complex found, double complex expected)
{
    double tolerance = TOLERATED_ROUNDINGS * (is_single(t->type) ? FLT_EPSILON : DBL_EPSILON);

    if (t->known->up_to_signs) {
        found = squared(found);
        expected = squared(expected);
    }
    return squared(found - expected) <= tolerance * tolerance * MAX(1, squared(expected));
}

static int compare(const struct trial *t, int index, const gpula_array *found)
{
    const struct known_matrix *expected = &t->known->out[index];
    const char *name = signatures[t->known->op].out[index].name;
    const char *type = name_of(type_names, t->type);

    if (found->rows != expected->rows || found->cols != expected->cols)
        return error_set(t->failure, GPULA_INACCURATE, "in %s, %s has the wrong shape", type, name);
    for (int i = 0; i < expected->rows * expected->cols; i++) {
        double complex x = element(found, i), right = expected->values[i];

        if (!is_close(t, x, right))
            return error_set(t->failure, GPULA_INACCURATE,
                             "in %s, element %d of %s is %.17g%+gj, not %.17g%+gj", type, i, name,
                             creal(x), cimag(x), creal(right), cimag(right));
    }
    return 0;
}

static int ask(const struct trial *t, gpula_request request)
{
    int status;

    request.options = &t->options;
    status = gpula_call(t->g, &request);
    if (status)
        error_set(t->failure, status, "in %s, %s: %s", name_of(type_names, t->type),
                  gpula_status_name(status), gpula_message(t->g));
    return status;
}

/* Fetches the first output afterwards, if it can only be resident. */
static void ask_and_fetch(const struct trial *t, gpula_request request)
{
    gpula_array resident = gpula_resident(), *out = request.out[0];

    if (!(signatures[request.op].out[0].flags & RESIDENT_ONLY)) {
        ask(t, request);
        return;
    }
    request.out[0] = &resident;
    if (ask(t, request))
        return;
    ask(t, (gpula_request){ GPULA_OP_GET, { &resident }, .out = { out } });
    gpula_rm(t->g, &resident);
}

static void ask_and_compare(const struct trial *t, gpula_request request)
{
    gpula_array out[GPULA_MAX_OUTPUTS];

    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++) {
        out[i] = gpula_allocated();
        out[i].format = GPULA_ROW_MAJOR;
        request.out[i] = t->known->out[i].rows ? &out[i] : NULL;
    }
    ask_and_fetch(t, request);
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++) {
        if (request.out[i] && !t->failure->status)
            compare(t, i, &out[i]);
        gpula_array_free(&out[i]);
    }
}

static void trial_run(const struct trial *t)
{
    const struct known_answer *known = t->known;
    struct storage storage[GPULA_MAX_INPUTS];
    gpula_array in[GPULA_MAX_INPUTS], resident = gpula_resident();
    gpula_request request = { .op = known->op };

    for (int i = 0; i < GPULA_MAX_INPUTS; i++) {
        in[i] = array_of(&known->in[i], t->type, known->sparse && i == 0, &storage[i]);
        request.in[i] = known->in[i].rows ? &in[i] : NULL;
    }
    if (!known->via) {
        ask_and_compare(t, request);
    } else if (!ask(t, (gpula_request){ known->via, { &in[0] }, .out = { &resident } })) {
        request.in[0] = &resident;
        ask_and_compare(t, request);
        gpula_rm(t->g, &resident);
    }
}

static bool runs_in(const struct known_answer *known, gpula_type type)
{
    if (type_is_complex(type))
        return !known->real_only;
    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        for (int e = 0; e < KNOWN_ELEMENTS; e++)
            if (cimag(known->in[i].values[e]) != 0)
                return false;
    return true;
}

/* Stops at the first failure. Returns the number of trials. */
static int test_operation(gpula *g, gpula_op op, const gpula_options *where, struct error *failure)
{
    static const gpula_type types[] = { GPULA_F64, GPULA_F32, GPULA_C128, GPULA_C64 };
    int trials = 0;

    for (const struct known_answer *known = known_answers;
         known < known_answers + known_answer_count; known++) {
        struct trial t = { g, known, .options = known->options, failure };

        if (known->op != op && known->via != op)
            continue;
        t.options.size = sizeof t.options;
        t.options.timeout = where->timeout;
        memcpy(t.options.device, where->device, sizeof t.options.device);
        for (size_t i = 0; i < ARRAY_LEN(types) && !failure->status; i++) {
            t.type = types[i];
            if (runs_in(known, t.type)) {
                trial_run(&t);
                trials++;
            }
        }
    }
    return trials;
}

static const char *cell_text(const gpula_table *devices, size_t row, const char *column)
{
    const char *text = gpula_table_text(devices, row, column);

    return text ? text : "unknown";
}

/* Adds a row for each operation, and keeps the first failure in `verdict`. */
static void test_device(gpula *g, const gpula_table *devices, size_t row, gpula_options where,
                        gpula_table *table, struct error *verdict)
{
    snprintf(where.device, sizeof where.device, "%s", cell_text(devices, row, "device"));
    for (int op = 0; op < OP_COUNT; op++) {
        struct error failure = { 0 };
        int trials =
            signatures[op].kind == KIND_COMPUTE ? test_operation(g, op, &where, &failure) : 0;

        if (!trials)
            continue;
        table_add_text(table, where.device);
        table_add_text(table, name_of(op_names, op));
        table_add_number(table, trials);
        table_add_text(table, cell_text(devices, row, "driver"));
        table_add_text(table, cell_text(devices, row, "libraries"));
        table_add_text(table, failure.status ? failure.message : "ok");
        if (failure.status && !verdict->status)
            error_set(verdict, GPULA_INACCURATE, "%s failed on %s: %s", name_of(op_names, op),
                      where.device, failure.message);
    }
}

static int test_devices(gpula *g, const gpula_table *devices, gpula_options where,
                        gpula_table *table)
{
    static const char *const columns[] = { "device",    "operation", "trials", "driver",
                                           "libraries", "result",    NULL };
    struct error verdict = { 0 };

    table_init(table, columns);
    for (size_t row = 0; row < gpula_table_rows(devices); row++)
        if (!*where.device || !strcmp(where.device, cell_text(devices, row, "device")))
            test_device(g, devices, row, where, table, &verdict);
    if (table->out_of_memory)
        return error_set(&g->error, GPULA_ENOMEM, "no memory for the table");
    if (!gpula_table_rows(table))
        return error_set(&g->error, GPULA_ENOTFOUND, "the daemon has no device \"%.*s\"",
                         GPULA_DEVICE_SIZE, where.device);
    if (verdict.status)
        g->error = verdict;
    return verdict.status;
}

int gpula_selftest(gpula *g, const gpula_options *options, gpula_table **table)
{
    gpula_options where = gpula_default_options();
    gpula_table *devices, *made;
    int status;

    if (!connection_enter(g))
        return GPULA_EINVAL;
    if (!table)
        return error_set(&g->error, GPULA_EINVAL, "the place for the table is NULL");
    *table = NULL;
    if (options && options_import(&where, options, &g->error))
        return g->error.status;
    if ((status = gpula_query(g, GPULA_OP_DEVICES, &devices)))
        return status;
    made = calloc(1, sizeof *made);
    status = made ? test_devices(g, devices, where, made)
                  : error_set(&g->error, GPULA_ENOMEM, "no memory for the table");
    gpula_table_free(devices);
    if (status < 0)
        gpula_table_free(made);
    else
        *table = made;
    return status;
}
