#include "tests/linalg/harness.h"

#include "proto/names.h"

#include <dlfcn.h>
#include <stdio.h>

struct la_queue *queue;
uint64_t seed;

/* What the running test holds. */
struct held {
    struct held *next;
    struct la_array *resident;
    _Alignas(16) char bytes[];
};
static struct held *held;

static struct held *hold(size_t bytes)
{
    struct held *h = calloc(1, sizeof *h + bytes);

    if (!h)
        abort();
    h->next = held;
    held = h;
    return h;
}

void *test_alloc(size_t count, size_t size)
{
    return hold(count * size)->bytes;
}

gpula_array resident_output(void)
{
    return (gpula_array){ .size = sizeof(gpula_array), .place = GPULA_RESIDENT };
}

static struct la_operand operand_of(const gpula_array *a, bool is_input)
{
    struct la_operand operand = { .given = a && a->size };
    struct error error;

    if (!operand.given)
        return operand;
    operand.array = *a;
    if (a->place == GPULA_MEMORY && array_check(&operand.array, "an operand", &error))
        fail_msg("%s", error.message);
    if (a->place == GPULA_RESIDENT && is_input)
        operand.resident = (struct la_array *)(uintptr_t)a->object; /* NOLINT(*-no-int-to-ptr) */
    return operand;
}

gpula_report run_call(struct test_call call)
{
    struct la_call c = { call.op, .options = call.options, .first = call.first, .part = call.part };

    for (int i = 0; i < GPULA_MAX_INPUTS; i++)
        c.in[i] = operand_of(&call.in[i], true);
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++)
        c.out[i] = operand_of(call.out[i], false);
    la_execute(queue, &c);
    for (int i = 0; i < GPULA_MAX_OUTPUTS; i++) {
        if (!c.out[i].resident || !call.out[i])
            continue;
        hold(0)->resident = c.out[i].resident;
        *call.out[i] = c.results[i];
        call.out[i]->place = GPULA_RESIDENT;
        call.out[i]->object = (uintptr_t)c.out[i].resident;
    }
    return c.report;
}

gpula_array put(gpula_array a)
{
    gpula_array resident = resident_output();

    assert_ok(CALL(GPULA_OP_PUT, { a }, { &resident }));
    return resident;
}

void assert_status_at(gpula_report report, gpula_status expected, const char *file, int line)
{
    if (report.status == expected)
        return;
    print_error("%s, not %s: %s\n", name_of(status_names, report.status),
                name_of(status_names, expected), report.message);
    _fail(file, line);
}

/* ---- Running the tests ---- */

static void run_one(void **state)
{
    const struct test *test = *state;

    if (!queue)
        skip();
    seed = 1;
    test->run();
}

/* Fails a test that leaked device memory. */
static int release_held(void **state)
{
    (void)state;
    while (held) {
        struct held *h = held;

        held = h->next;
        if (h->resident)
            la_array_unref(queue, h->resident);
        free(h);
    }
    if (!queue)
        return 0;
    queue->interrupted = NULL;
    return la_memory_used(queue->device) != 0;
}

static int run_tests_on(const char *name, const struct la_backend *backend)
{
    static const struct test *const lists[] = {
        sparse_lu_tests, auto_tests,   update_tests,  array_tests,  elementwise_tests,
        reduction_tests, sparse_tests, matmul_tests,  direct_tests, decomposition_tests,
        inverse_tests,   amg_tests,    cg_tests,      krylov_tests, lsmr_tests,
        shift_tests,     narrow_tests, scarcity_tests
    };
    static struct CMUnitTest tests[256];
    struct la_device *device = NULL;
    struct error error = { 0 };
    size_t count = 0;
    int failed;

    queue = NULL;
    if (backend && backend->count(&error) &&
        (backend->open(0, &device, &error) || backend->queue_new(device, false, &queue, &error) ||
         la_warm_up(queue, &error))) {
        print_error("%s: %s\n", name, error.message);
        return 1;
    }
    FOR_EACH (list, lists)
        for (const struct test *test = *list; test->name && count < ARRAY_LEN(tests); test++)
            tests[count++] =
                (struct CMUnitTest){ test->name, run_one, NULL, release_held, (void *)test };
    print_message("Back end %s: %s\n", name,
                  device    ? device->model
                  : backend ? error.message
                            : "not built");
    failed = _cmocka_run_group_tests(name, tests, count, NULL, NULL);
    if (device) {
        backend->queue_free(queue);
        backend->close(device);
    }
    return failed;
}

static const struct la_backend *cuda_backend(void)
{
    const char *folder = getenv("GPULA_MODULE_DIR");
    char path[4096];
    void *module;

    snprintf(path, sizeof path, "%s/gpula-cuda.so", folder ? folder : MODULE_DIR);
    module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return module ? dlsym(module, LA_MODULE_SYMBOL) : NULL;
}

/* Arguments: a back end, then a pattern for the names of tests. */
int main(int argc, char **argv)
{
    int failed = 0;

    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    if (argc < 2 || !strcmp(argv[1], "cpu"))
        failed += run_tests_on("cpu", &cpu_backend);
    if (argc < 2 || !strcmp(argv[1], "cuda"))
        failed += run_tests_on("cuda", cuda_backend());
    return failed != 0;
}
