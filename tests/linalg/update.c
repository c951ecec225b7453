/* Resident sparse solvers, and new values for resident matrices and solvers. */
#include "tests/linalg/samples.h"

#include <pthread.h>

static gpula_array values_of(const gpula_array *sparse)
{
    gpula_array values = filled(sparse->type, sparse->entries, 1, 0);

    values.values = sparse->values;
    return values;
}

static gpula_array updated(gpula_array resident, gpula_array values, gpula_report *report)
{
    gpula_array out = resident_output();

    *report = CALL(GPULA_OP_UPDATE, { resident, values }, { &out });
    assert_ok(*report);
    return out;
}

static void assert_holds(gpula_array resident, gpula_array expected)
{
    gpula_array found =
        poisoned(resident.type, GPULA_ROW_MAJOR, resident.rows, resident.cols, 1, 0);

    assert_ok(CALL(GPULA_OP_GET, { resident }, { &found }));
    assert_at_most(distance(&found, &expected), 0);
}

static void update_takes_unsorted_and_duplicate_entries_in_their_order(void)
{
    gpula_array a = { sizeof a,
                      .type = GPULA_F64,
                      .format = GPULA_CSR,
                      .rows = 2,
                      .cols = 2,
                      .values = (double[]){ 1, 3, 1, 3, 1 },
                      .entries = 5,
                      .row_index = (int32_t[]){ 0, 3, 5 },
                      .col_index = (int32_t[]){ 1, 0, 0, 1, 0 } };
    gpula_array old = put(a), solver = resident_output(), x = filled(GPULA_F64, 2, 1, NAN);
    gpula_array expected = VECTOR(1, 2), out = resident_output();
    gpula_report report;

    assert_holds(updated(old, VECTOR(10, 20, 30, 40, 50), &report), MATRIX(2, 2, 50, 10, 50, 40));
    assert_holds(old, MATRIX(2, 2, 4, 1, 1, 3));
    assert_ok(CALL(GPULA_OP_SOLVER, { a }, { &solver }));
    solver = updated(solver, VECTOR(9, 9, 9, 9, 9), &report);
    solver = updated(solver, VECTOR(2, 1, 1, 4, -1), &report);
    assert_ok(CALL(GPULA_OP_SOLVE, { solver, VECTOR(6, 7) }, { &x }));
    assert_at_most(distance(&x, &expected), 1e-15);

    assert_refused(CALL(GPULA_OP_UPDATE, { old, VECTOR(1, 2, 3, 4) }, { &out }), GPULA_EINVAL,
                   "given with 5 entries, but there are 4");
    assert_refused(CALL(GPULA_OP_UPDATE, { old, MATRIX(2, 2, 1, 2, 3, 4) }, { &out }), GPULA_EINVAL,
                   "a vector or a sparse matrix");
    assert_refused(CALL(GPULA_OP_UPDATE, { old, filled(GPULA_C128, 5, 1, I) }, { &out }),
                   GPULA_EINVAL, "complex");
    assert_refused(CALL(GPULA_OP_UPDATE, { solver, VECTOR(1, NAN, 3, 4, 5) }, { &out }),
                   GPULA_EINVAL, "row 0, column 0");
    assert_status(CALL(GPULA_OP_UPDATE, { solver, VECTOR(1, 1, 0, 1, 1) }, { &out }),
                  GPULA_SINGULAR);
}

static void update_gives_what_a_new_put_would_in_every_form(void)
{
    static const gpula_format formats[] = { GPULA_COO, GPULA_CSR, GPULA_CSC };

    FOR_EACH (type, float_types)
        FOR_EACH (format, formats)
            for (gpula_symmetry symmetry = GPULA_GENERAL; symmetry <= GPULA_SKEW_SYMMETRIC;
                 symmetry++) {
                gpula_array coo = triplets(*type, 9, 9, 60), expected = filled(*type, 9, 9, 0), a,
                            old;
                gpula_report report;

                while (coo.entries < 60) {
                    int64_t i = random_below(9);

                    append(&coo, i, random_below(symmetry ? i + 1 : 9), random_number(*type));
                }
                a = reformed(&coo, *format, GPULA_I64, 1);
                a.symmetry = symmetry;
                old = put(a);
                a.values = random_dense(*type, GPULA_COL_MAJOR, 60, 1).values;
                assert_ok(CALL(GPULA_OP_GET, { put(a) }, { &expected }));
                assert_holds(updated(old, values_of(&a), &report), expected);
                assert_holds(updated(old, a, &report), expected);
            }
}

static void update_refuses_another_pattern_and_renews_dense_factors(void)
{
    gpula_array upper = MATRIX(2, 2, 1, 1, 0, 1), lower = MATRIX(2, 2, 1, 0, 1, 1);
    gpula_array out = resident_output(), x = filled(GPULA_F64, 2, 1, NAN), expected = VECTOR(1, 2);
    gpula_report report;

    assert_refused(CALL(GPULA_OP_UPDATE, { put(sparse_of(&upper)), sparse_of(&lower) }, { &out }),
                   GPULA_EINVAL, "same places");
    assert_refused(CALL(GPULA_OP_UPDATE, { put(upper), VECTOR(1, 2) }, { &out }), GPULA_EINVAL,
                   "must be 2 x 2");
    assert_holds(updated(put(upper), lower, &report), lower);
    assert_ok(CALL(GPULA_OP_SOLVER, { upper }, { &out }));
    assert_ok(CALL(GPULA_OP_SOLVE,
                   { updated(out, MATRIX(2, 2, 1, 2, 3, 4), &report), VECTOR(5, 11) }, { &x }));
    assert_at_most(distance(&x, &expected), 1e-14);
}

static void a_solver_lends_its_options_to_its_solves(void)
{
    gpula_array a = generated("poisson2d-20"),
                b = random_dense(GPULA_F64, GPULA_COL_MAJOR, a.rows, 1);
    gpula_array x = filled(GPULA_F64, a.rows, 1, NAN), solver = resident_output();
    gpula_report report;

    assert_ok(CALL(GPULA_OP_SOLVER, { a }, { &solver },
                   { .method = GPULA_METHOD_CG, .precond = GPULA_PRECOND_JACOBI, .rtol = 1e-2 }));
    report = CALL(GPULA_OP_SOLVE, { updated(solver, values_of(&a), &report), b }, { &x });
    assert_ok(report);
    assert_true(report.method == GPULA_METHOD_CG && report.precond == GPULA_PRECOND_JACOBI);
    assert_true(report.residual > 1e-3 && report.residual <= 1e-2);
    assert_ok(CALL(GPULA_OP_SOLVE, { solver, b }, { &x }, { .atol = 1e-6 }));
    assert_at_most(residual(&a, &x, &b), 1e-6);
    assert_status(CALL(GPULA_OP_SOLVE, { solver, b }, { &x }, { .max_iter = 1 }),
                  GPULA_MAX_ITERATIONS);
    assert_ok(CALL(GPULA_OP_SOLVE, { solver, b }, { &x }, { .method = GPULA_METHOD_DIRECT }));
    assert_at_most(residual(&a, &x, &b), 1e-13);
}

static void a_solver_whose_values_stop_suiting_its_method_finds_another(void)
{
    gpula_array a = generated("poisson2d-50"),
                b = random_dense(GPULA_F64, GPULA_COL_MAJOR, a.rows, 1);
    gpula_array x = filled(GPULA_F64, a.rows, 1, NAN), solver = resident_output();
    double *values = a.values;
    gpula_report report;

    for (int64_t e = 0; e < a.entries; e++)
        values[e] = values[e] > 0 ? 1000 : -1;
    assert_ok(CALL(GPULA_OP_SOLVER, { a }, { &solver }));
    for (int64_t e = 0; e < a.entries; e++)
        values[e] = values[e] > 0 ? 2.9 : -1;
    for (int step = 0; step < 2; step++) {
        solver = updated(solver, values_of(&a), &report);
        report = CALL(GPULA_OP_SOLVE, { solver, b }, { &x });
        assert_ok(report);
        assert_at_most(residual(&a, &x, &b), 1e-8);
    }
    assert_string_equal(report.strategy, "");
}

struct client {
    pthread_t thread;
    gpula_array solver, values, b, x;
    int failures;
};

/* Solves with the shared solver, and with an update of it that has the same values. */
static void *use_solver(void *context)
{
    struct client *c = context;
    struct la_array *shared =
        (struct la_array *)(uintptr_t)c->solver.object; /* NOLINT(*-int-to-ptr) */
    struct la_queue *q;
    struct error error;

    c->failures = queue->backend->queue_new(queue->device, false, &q, &error) ||
                  array_check(&c->values, "", &error) || array_check(&c->b, "", &error) ||
                  array_check(&c->x, "", &error);
    for (int round = 0; round < 4 && !c->failures; round++) {
        struct la_call update = { GPULA_OP_UPDATE,
                                  { { true, .resident = shared }, { true, .array = c->values } },
                                  { { true, .array = resident_output() } } };
        struct la_call solve = { GPULA_OP_SOLVE,
                                 { { true, .resident = shared }, { true, .array = c->b } },
                                 { { true, .array = c->x } } };

        c->failures += la_execute(q, &update) != 0;
        if (round % 2 && !c->failures)
            solve.in[0].resident = update.out[0].resident;
        c->failures += la_execute(q, &solve) != 0;
        la_array_unref(q, update.out[0].resident);
    }
    if (!c->failures)
        queue->backend->queue_free(q);
    return NULL;
}

static void a_solver_serves_several_queues_at_once(void)
{
    static const gpula_options ways[] = { { .method = GPULA_METHOD_DIRECT },
                                          { .method = GPULA_METHOD_CG,
                                            .precond = GPULA_PRECOND_AMG } };
    gpula_array a = generated("poisson2d-60");

    FOR_EACH (way, ways) {
        gpula_array solver = resident_output();
        struct client clients[3];

        assert_ok(CALL(GPULA_OP_SOLVER, { a }, { &solver }, *way));
        FOR_EACH (c, clients) {
            *c = (struct client){ 0, solver, values_of(&a),
                                  random_dense(GPULA_F64, GPULA_COL_MAJOR, a.rows, 1),
                                  filled(GPULA_F64, a.rows, 1, NAN) };
            assert_int_equal(pthread_create(&c->thread, NULL, use_solver, c), 0);
        }
        FOR_EACH (c, clients)
            pthread_join(c->thread, NULL);
        FOR_EACH (c, clients) {
            assert_int_equal(c->failures, 0);
            assert_at_most(residual(&a, &c->x, &c->b), 1e-8);
        }
    }
}

static void a_preconditioner_is_kept_until_the_steps_climb(void)
{
    gpula_array a = generated("heat-16"), b = random_dense(GPULA_F64, GPULA_COL_MAJOR, a.rows, 1);
    gpula_array x = filled(GPULA_F64, a.rows, 1, 0), solver = resident_output();
    static const struct {
        const char *system, *deed;
    } steps[] = { { "heat-16", "kept" },
                  { "heat-16:1", "kept" },
                  { "heat-16:50", "kept" },
                  { "heat-16:50", "rebuilt" },
                  { "heat-16:50", "kept" } };
    gpula_report report;

    assert_ok(CALL(GPULA_OP_SOLVER, { a }, { &solver },
                   { .method = GPULA_METHOD_CG, .precond = GPULA_PRECOND_AMG }));
    assert_ok(CALL(GPULA_OP_SOLVE, { solver, b }, { &x }));
    FOR_EACH (step, steps) {
        a = generated(step->system);
        solver = updated(solver, values_of(&a), &report);
        assert_contains(report.strategy, step->deed);
        assert_ok(CALL(GPULA_OP_SOLVE, { solver, b, x }, { &x }));
        assert_at_most(residual(&a, &x, &b), 1e-8);
    }
}

static void auto_chooses_again_when_new_values_rule_multigrid_out(void)
{
    gpula_array a = generated("poisson3d-24"), b = filled(GPULA_F64, a.rows, 1, 1);
    gpula_array solver = resident_output(), x = filled(GPULA_F64, a.rows, 1, NAN);
    gpula_report report;

    assert_ok(CALL(GPULA_OP_SOLVER, { a }, { &solver }));
    *(double *)a.values = 0;
    for (int step = 0; step < 2; step++) {
        solver = updated(solver, values_of(&a), &report);
        assert_ok(report);
        assert_ok(CALL(GPULA_OP_SOLVE, { solver, b }, { &x }));
        assert_at_most(residual(&a, &x, &b), 1e-8);
    }
}

const struct test update_tests[] = {
    TEST(auto_chooses_again_when_new_values_rule_multigrid_out),
    TEST(update_takes_unsorted_and_duplicate_entries_in_their_order),
    TEST(update_gives_what_a_new_put_would_in_every_form),
    TEST(update_refuses_another_pattern_and_renews_dense_factors),
    TEST(a_solver_lends_its_options_to_its_solves),
    TEST(a_solver_whose_values_stop_suiting_its_method_finds_another),
    TEST(a_solver_serves_several_queues_at_once),
    TEST(a_preconditioner_is_kept_until_the_steps_climb),
    { 0 },
};
