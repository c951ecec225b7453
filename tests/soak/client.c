/* A well-behaved client: a random mix of requests, each answer checked by plain loops. */
#include "tests/soak/soak.h"

#include <err.h>
#include <math.h>

enum { DENSE = 48, SPARSE = 400, LONG = 70000, PIPELINE = 16 };

static double a[DENSE * DENSE], b[LONG], x[LONG], entries[3 * SPARSE];
static int32_t indices[4 * SPARSE + 1];

#define SEND(c, call) (atomic_fetch_add(&(c)->progress->begun, 1), (call))
#define CALL(c, call) answered(c, SEND(c, call), GPULA_OK, #call)
#define REQUIRE(condition) ((condition) ? (void)0 : errx(1, "%s: not %s", __func__, #condition))

static void answered(struct client *c, int status, int expected, const char *what)
{
    if (status != expected)
        errx(1, "%s gave %s: %s", what, gpula_status_name(status), gpula_message(c->g));
    atomic_fetch_add(&c->progress->checked, 1);
}

void client_connect(struct client *c)
{
    gpula_close(c->g);
    if (gpula_connect(
            &(gpula_connect_options){ sizeof(gpula_connect_options), .socket = c->socket }, &c->g))
        errx(1, "%s", gpula_message(c->g));
}

gpula_array tridiagonal(int32_t n, double diagonal, double *values, int32_t *offsets)
{
    int32_t *columns = offsets + n + 1, k = 0;

    for (int32_t i = 0; i < n; i++) {
        offsets[i] = k;
        for (int32_t j = MAX(i - 1, 0); j <= MIN(i + 1, n - 1); j++, k++) {
            columns[k] = j;
            values[k] = i == j ? diagonal : -1;
        }
    }
    offsets[n] = k;
    return gpula_csr(GPULA_F64, n, n, offsets, columns, values);
}

static gpula_array random_vector(struct client *c, int n, double *values)
{
    for (int i = 0; i < n; i++)
        values[i] = random_real(&c->seed);
    return gpula_vector(GPULA_F64, n, values);
}

static gpula_array blank_vector(int n, double *values)
{
    return gpula_vector(GPULA_F64, n, memset(values, 0xff, (size_t)n * sizeof *values));
}

/* Diagonally dominant, and the same for the same seed. */
static gpula_array dense_matrix(uint64_t seed, int n)
{
    for (int i = 0; i < n * n; i++)
        a[i] = random_real(&seed) + (i % (n + 1) ? 0 : n + 1);
    return gpula_matrix(GPULA_F64, GPULA_ROW_MAJOR, n, n, a);
}

static void require_dense_product(int n, const double *in, const double *out)
{
    for (int i = 0; i < n; i++) {
        double sum = 0;

        for (int j = 0; j < n; j++)
            sum += a[i * n + j] * in[j];
        REQUIRE(fabs(sum - out[i]) < 1e-10);
    }
}

static void solve_dense(struct client *c)
{
    int n = 1 + pick(c, DENSE);
    gpula_array A = dense_matrix(c->seed, n), B = random_vector(c, n, b), X = blank_vector(n, x);

    CALL(c, gpula_solve(c->g, &A, &B, &X, &c->options, NULL));
    require_dense_product(n, x, b);
}

static void solve_with_named_solver(struct client *c)
{
    gpula_array A = gpula_named("solver"), B = random_vector(c, DENSE, b);
    gpula_array X = blank_vector(DENSE, x);

    CALL(c, gpula_solve(c->g, &A, &B, &X, NULL, NULL));
    dense_matrix(1, DENSE);
    require_dense_product(DENSE, x, b);
}

/* With the same values, while others are solving with the old ones. */
static void replace_named_objects(struct client *c)
{
    gpula_array A = dense_matrix(1, DENSE), T = tridiagonal(SPARSE, 6, entries, indices);
    gpula_array solver = gpula_named("solver"), sparse = gpula_named("sparse");

    CALL(c, gpula_solver(c->g, &A, &solver, NULL, NULL));
    CALL(c, gpula_put(c->g, &T, &sparse, &c->options));
}

static void solve_sparse(struct client *c)
{
    int n = pick(c, 2) ? SPARSE : 1 + pick(c, SPARSE);
    gpula_array A = n == SPARSE ? gpula_named("sparse") : tridiagonal(n, 6, entries, indices);
    gpula_array B = random_vector(c, n, b), X = blank_vector(n, x);
    gpula_options options = c->options;

    options.method = pick(c, 8) ? GPULA_METHOD_CG : GPULA_METHOD_AUTO;
    CALL(c, gpula_solve(c->g, &A, &B, &X, &options, NULL));
    for (int i = 0; i < n; i++)
        REQUIRE(fabs(6 * x[i] - (i ? x[i - 1] : 0) - (i + 1 < n ? x[i + 1] : 0) - b[i]) < 1e-6);
}

/* Doubles a resident vector again and again, with no waiting. */
static void multiply_in_a_pipeline(struct client *c)
{
    gpula_array B = random_vector(c, 5, b), X = blank_vector(5, x), v = gpula_resident();
    gpula_array two = gpula_vector(GPULA_F64, 1, &(double){ 2 });
    gpula_request doubling = { GPULA_OP_MATMUL, { &v, &two }, { &v }, .options = &c->options };
    gpula_ticket tickets[PIPELINE];
    int count = 1 + pick(c, PIPELINE);

    CALL(c, gpula_put(c->g, &B, &v, NULL));
    for (int i = 0; i < count; i++)
        REQUIRE(SEND(c, gpula_start(c->g, &doubling, &tickets[i])) == 0);
    for (int i = 0; i < count; i++)
        answered(c, gpula_wait(c->g, tickets[i]), GPULA_OK, "a doubling");
    CALL(c, gpula_get(c->g, &v, &X));
    CALL(c, gpula_rm(c->g, &v));
    for (int i = 0; i < 5; i++)
        REQUIRE(x[i] == ldexp(b[i], count));
}

static void multiply_in_a_buffer(struct client *c)
{
    gpula_array A = dense_matrix(c->seed, DENSE), B, X;
    double *memory;

    REQUIRE(gpula_alloc(c->g, sizeof(double[2 * DENSE]), (void **)&memory) == 0);
    B = random_vector(c, DENSE, memory);
    X = blank_vector(DENSE, memory + DENSE);
    CALL(c, gpula_matmul(c->g, &A, &B, &X, &c->options, NULL));
    require_dense_product(DENSE, memory, memory + DENSE);
    gpula_free(c->g, memory);
}

static void move_in_pieces(struct client *c)
{
    int n = LONG / 2 + pick(c, LONG / 2);
    gpula_array B = random_vector(c, n, b), X = blank_vector(n, x), v = gpula_resident();

    CALL(c, gpula_put(c->g, &B, &v, &c->options));
    CALL(c, gpula_get(c->g, &v, &X));
    REQUIRE(memcmp(b, x, (size_t)n * sizeof *x) == 0);
    client_connect(c); /* which leaves the object to the daemon */
}

static void cancel_a_solve(struct client *c)
{
    gpula_array A = tridiagonal(SPARSE, 2, entries, indices), B = random_vector(c, SPARSE, b);
    gpula_array X = blank_vector(SPARSE, x);
    gpula_options options = c->options;
    gpula_ticket ticket;
    int status;

    options.method = GPULA_METHOD_CG;
    options.max_iter = 40;
    REQUIRE(SEND(c, gpula_start(
                        c->g,
                        &(gpula_request){ GPULA_OP_SOLVE, { &A, &B }, { &X }, .options = &options },
                        &ticket)) == 0);
    gpula_cancel(c->g, ticket);
    status = gpula_wait(c->g, ticket);
    answered(c, status, status == GPULA_CANCELLED ? status : GPULA_MAX_ITERATIONS, "a cancel");
}

static void make_a_mistake(struct client *c)
{
    gpula_array A = tridiagonal(4, 6, entries, indices), B = random_vector(c, 4, b);
    gpula_array X = blank_vector(4, x);

    ((int32_t *)A.col_index)[pick(c, 10)] = 1000000;
    answered(c, SEND(c, gpula_solve(c->g, &A, &B, &X, &c->options, NULL)), GPULA_EINVAL,
             "a mistake");
}

void client_prepare(struct client *c)
{
    client_connect(c);
    replace_named_objects(c);
}

/* A third of the requests leave the choice to the daemon. */
static void pick_device(struct client *c, const gpula_table *devices)
{
    size_t row = (size_t)pick(c, (int)gpula_table_rows(devices));

    strncpy(c->options.device, pick(c, 3) ? gpula_table_text(devices, row, "device") : "",
            sizeof c->options.device - 1);
}

void client_run(struct client *c)
{
    static const struct {
        int percent;
        void (*run)(struct client *c);
    } mix[] = {
        { 35, solve_dense },         { 25, solve_with_named_solver },
        { 15, solve_sparse },        { 12, multiply_in_a_pipeline },
        { 4, multiply_in_a_buffer }, { 3, make_a_mistake },
        { 3, cancel_a_solve },       { 2, replace_named_objects },
        { 1, move_in_pieces },
    };
    gpula_table *devices;

    client_connect(c);
    CALL(c, gpula_query(c->g, GPULA_OP_DEVICES, &devices));
    while (!c->progress->stop) {
        size_t i = 0;

        for (int left = pick(c, 100); (left -= mix[i].percent) >= 0;)
            i++;
        pick_device(c, devices);
        mix[i].run(c);
    }
    gpula_table_free(devices);
    gpula_close(c->g);
}
