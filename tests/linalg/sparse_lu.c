/* The direct method for sparse matrices. */
#include "tests/linalg/samples.h"

#define DIRECT(...) ((gpula_options){ .method = GPULA_METHOD_DIRECT, __VA_ARGS__ })

/* Large enough that no back end would rather make it dense. */
enum { N = 3000 };

/* A band whose heaviest entries lie `shift` columns right of the diagonal, with rows of very
 * different sizes. */
static gpula_array shifted_band(gpula_type type, int64_t shift)
{
    gpula_array a = triplets(type, N, N, 3 * (int64_t)N);

    for (int64_t i = 0; i < N; i++)
        for (int64_t j = MAX(i - 1, 0); j <= MIN(i + 1, N - 1); j++)
            append(&a, i, (j + shift) % N, (random_number(type) + 4 * (i == j)) * (1 << i % 5));
    return a;
}

static void sparse_lu_solves_in_every_type_and_either_way_round(void)
{
    static const struct {
        int64_t shift;
        const char *ordering;
    } cases[] = { { 0, "by AMD" }, { 100, "by COLAMD" } };

    FOR_EACH (type, float_types)
        FOR_EACH (c, cases) {
            gpula_array a = shifted_band(*type, c->shift), solver = resident_output();
            gpula_report report = CALL(GPULA_OP_SOLVER, { a }, { &solver }, DIRECT());

            assert_ok(report);
            assert_contains(report.strategy, c->ordering);
            for (gpula_transpose op = GPULA_AS_IS; op <= GPULA_ADJOINT; op++) {
                gpula_array b = random_dense(*type, dense_formats[op % 2], N, 1 + op);
                gpula_array x = poisoned(*type, b.format, N, b.cols, 1, 0), op_a = op_of(&a, op);

                report = CALL(GPULA_OP_SOLVE, { op == GPULA_TRANSPOSE ? a : solver, b }, { &x },
                              DIRECT(.transpose_a = op));
                assert_ok(report);
                assert_int_equal(report.method, GPULA_METHOD_DIRECT);
                assert_at_most(residual(&op_a, &x, &b), 200 * epsilon_of(*type));
                assert_at_most(fabs(report.residual - residual(&op_a, &x, &b)), 1e-14);
            }
        }
}

/* The identity, but for a block in the corner. */
static gpula_array cornered(gpula_array block)
{
    gpula_array a = triplets(block.type, N, N, N + block.rows * block.rows);

    for (int64_t i = 0; i < N; i++)
        for (int64_t j = i < block.rows ? 0 : i; j < MAX(block.rows, i + 1); j++)
            append(&a, i, j, i < block.rows ? get(&block, i, j) : 1);
    return a;
}

static void sparse_lu_names_each_kind_of_singularity(void)
{
    const struct {
        gpula_array block;
        const char *cause;
    } cases[] = {
        { MATRIX(3, 3, 1, 1, 1, 1, 0, 0, 1, 0, 0), "rank of 2999 at most, out of 3000" },
        { MATRIX(2, 2, 1, 2, 2, 4), "is zero" },
        { literal(GPULA_C128, 2, 2, (number[]){ 1, I, I, -1 }), "is zero" },
        { MATRIX(2, 2, 1, 1, 1, 1 + 0x1p-52), "singular to working precision" },
    };

    FOR_EACH (c, cases) {
        gpula_array a = cornered(c->block), out = resident_output();
        gpula_array b = filled(a.type, N, 1, 1);

        assert_refused(CALL(GPULA_OP_SOLVE, { a, b }, { &out }, DIRECT()), GPULA_SINGULAR,
                       c->cause);
        out = resident_output();
        assert_refused(CALL(GPULA_OP_SOLVER, { a }, { &out }, DIRECT()), GPULA_SINGULAR, c->cause);
    }
}

static void sparse_lu_takes_bad_scaling_and_knows_its_limits(void)
{
    gpula_array a = cornered(MATRIX(2, 2, 1e-150, 2e-150, 3e150, 4e150)),
                band = shifted_band(GPULA_F64, 0);
    gpula_array ones = filled(GPULA_F64, N, 1, 1), b = product(&a, &ones),
                x = filled(b.type, N, 1, 0);

    assert_ok(CALL(GPULA_OP_SOLVE, { a, b }, { &x }, DIRECT()));
    assert_at_most(distance(&x, &ones), 1e-13);
    assert_status(CALL(GPULA_OP_SOLVE, { band, b }, { &x }, DIRECT(.rtol = 1e-30)),
                  GPULA_INACCURATE);
}

/* Pivots of 0.002 pass the threshold, and multiply the entries by 500 at each step. */
static void sparse_lu_pivots_again_when_the_diagonal_was_a_mistake(void)
{
    gpula_array a = triplets(GPULA_F64, N, N, 6 * (int64_t)N),
                b = random_dense(GPULA_F64, GPULA_COL_MAJOR, N, 1);
    gpula_array x = filled(GPULA_F64, N, 1, NAN);
    gpula_report report;

    for (int64_t i = 0; i < N; i++) {
        append(&a, i, i, 0.002);
        append(&a, i, (i + 1) % N, 1);
        append(&a, (i + 1) % N, i, 1e-9);
    }
    report = CALL(GPULA_OP_SOLVE, { a, b }, { &x }, DIRECT());
    assert_ok(report);
    assert_contains(report.strategy, "by AMD");
    assert_contains(report.strategy, "by COLAMD");
    assert_at_most(residual(&a, &x, &b), 1e-13);
}

static void sparse_lu_is_refused_with_its_estimate(void)
{
    gpula_array a = put(generated("poisson3d-16")), b = filled(GPULA_F64, a.rows, 1, 1);
    gpula_array x = filled(GPULA_F64, a.rows, 1, NAN);
    size_t limit = queue->device->memory_limit;
    gpula_report direct, automatic;

    queue->device->memory_limit = la_memory_used(queue->device) + 4 * MIB;
    direct = CALL(GPULA_OP_SOLVE, { a, b }, { &x }, DIRECT());
    automatic = CALL(GPULA_OP_SOLVE, { a, b }, { &x });
    queue->device->memory_limit = limit;
    assert_refused(direct, GPULA_ELIMIT, "sparse factors would have about");
    assert_ok(automatic);
}

/* Rows that must be exchanged make more fill than the ordering counted on. */
static void sparse_lu_fails_cleanly_at_any_limit(void)
{
    gpula_array coo = generated("poisson2d-60"), b = filled(GPULA_F64, coo.rows, 1, 1), a;
    gpula_array x = filled(GPULA_F64, coo.rows, 1, NAN);
    gpula_report report = { .status = GPULA_ELIMIT };
    size_t limit = queue->device->memory_limit;

    for (int64_t e = 0; e < coo.entries; e++)
        ((double *)coo.values)[e] = ((double *)coo.values)[e] > 0 ? 0.0011 : random_real(&seed);
    a = put(coo);
    for (size_t room = 64 * KIB; report.status == GPULA_ELIMIT && room < 100 * MIB;
         room += room / 4) {
        queue->device->memory_limit = la_memory_used(queue->device) + room;
        report = CALL(GPULA_OP_SOLVE, { a, b }, { &x }, DIRECT());
        queue->device->memory_limit = limit;
    }
    assert_ok(report);
    assert_at_most(residual(&coo, &x, &b), 1e-8);
}

static int cancel_at_the_third_look(void *looks)
{
    return ++*(int *)looks < 3 ? 0 : GPULA_CANCELLED;
}

static void sparse_lu_can_be_cancelled(void)
{
    gpula_array a = shifted_band(GPULA_F64, 0), x = resident_output();
    int looks = 0;
    gpula_report report;

    queue->interrupted = cancel_at_the_third_look;
    queue->context = &looks;
    report = CALL(GPULA_OP_SOLVE, { a, filled(GPULA_F64, N, 1, 1) }, { &x }, DIRECT());
    if (!looks) /* this build of SuperLU does not let its functions be replaced */
        skip();
    assert_status(report, GPULA_CANCELLED);
    assert_int_equal(looks, 3);
}

static void scaled_columns_are_not_singular(void)
{
    gpula_array grid = generated("poisson2d-60"),
                a = triplets(GPULA_F32, grid.rows, grid.rows, grid.entries);
    gpula_array x = resident_output();

    for (int64_t e = 0; e < grid.entries; e++) {
        int32_t j = ((int32_t *)grid.col_index)[e];
        uint64_t key = (uint64_t)j;

        append(&a, ((int32_t *)grid.row_index)[e], j,
               ((double *)grid.values)[e] * pow(10, 4 * random_real(&key)));
    }
    assert_ok(CALL(GPULA_OP_SOLVE, { a, filled(GPULA_F32, a.rows, 1, 1) }, { &x }, DIRECT()));
}

const struct test sparse_lu_tests[] = {
    TEST(scaled_columns_are_not_singular),
    TEST(sparse_lu_solves_in_every_type_and_either_way_round),
    TEST(sparse_lu_names_each_kind_of_singularity),
    TEST(sparse_lu_takes_bad_scaling_and_knows_its_limits),
    TEST(sparse_lu_pivots_again_when_the_diagonal_was_a_mistake),
    TEST(sparse_lu_is_refused_with_its_estimate),
    TEST(sparse_lu_fails_cleanly_at_any_limit),
    TEST(sparse_lu_can_be_cancelled),
    { 0 },
};
