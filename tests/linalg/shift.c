/* The operator A + t M. */
#include "tests/linalg/oracle.h"

enum { N = 40 };
enum form { DENSE, SPARSE, IDENTITY };

/* Mostly zeros, on the diagonal too. */
static gpula_array thinned(gpula_type type, number diagonal)
{
    gpula_array a = random_dense(type, dense_formats[random_below(2)], N, N);

    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            set(&a, i, j, (random_below(10) ? 0 : get(&a, i, j)) + (i == j ? diagonal : 0));
    return a;
}

struct shifted {
    gpula_array a, m, t, sum;
};

static struct shifted operator_of(gpula_type type, enum form a_form, enum form m_form)
{
    gpula_array a = thinned(type, 0),
                m = m_form == IDENTITY ? filled(type, N, N, 0) : thinned(type, 4);
    gpula_array t = filled(type, 1, 1, 6 + random_number(type));

    for (int i = 0; i < N && m_form == IDENTITY; i++)
        set(&m, i, i, 1);
    return (struct shifted){ a_form == SPARSE ? sparse_of(&a) : a,
                             m_form == IDENTITY ? (gpula_array){ 0 }
                             : m_form == SPARSE ? sparse_of(&m)
                                                : m,
                             t, combination(1, &a, get(&t, 0, 0), &m) };
}

static void products_and_solves_take_the_sum(void)
{
    static const enum form forms[][2] = { { DENSE, DENSE },    { DENSE, SPARSE },
                                          { DENSE, IDENTITY }, { SPARSE, DENSE },
                                          { SPARSE, SPARSE },  { SPARSE, IDENTITY } };

    FOR_EACH (type, float_types)
        FOR_EACH (form, forms)
            for (gpula_transpose op = GPULA_AS_IS; op <= GPULA_ADJOINT; op++) {
                struct shifted o = operator_of(*type, (*form)[0], (*form)[1]);
                gpula_array b = random_dense(*type, dense_formats[random_below(2)], N, 2),
                            x = filled(*type, N, 2, NAN);
                gpula_array turned = op_of(&o.sum, op), ab = product(&turned, &b),
                            expected = combination(2, &ab, 1, &b);

                assert_ok(CALL(GPULA_OP_MATMUL,
                               { o.a, b, b, filled(*type, 1, 1, 2), [5] = o.m, o.t }, { &x },
                               { .transpose_a = op }));
                assert_at_most(distance(&x, &expected), 1000 * epsilon_of(*type));
                assert_ok(CALL(GPULA_OP_SOLVE, { o.a, b, [4] = o.m, o.t }, { &x },
                               { .transpose_a = op }));
                assert_at_most(residual(&turned, &x, &b), epsilon_of(*type) > 1e-10 ? 2e-5 : 1e-8);
            }
}

static void the_factors_of_a_alone_are_not_used(void)
{
    gpula_array a = MATRIX(2, 2, 2, 1, 1, 2), forms[] = { a, sparse_of(&a) },
                expected = VECTOR(1, 1);

    FOR_EACH (form, forms) {
        gpula_array solver = resident_output(), x = filled(GPULA_F64, 2, 1, NAN);

        assert_ok(CALL(GPULA_OP_SOLVER, { *form }, { &solver }, { .method = GPULA_METHOD_LU }));
        assert_ok(CALL(GPULA_OP_SOLVE, { solver, VECTOR(10, 10), [5] = VECTOR(7) }, { &x }));
        assert_at_most(distance(&x, &expected), 1e-14);
    }
}

/* A kept preconditioner needs a few steps more than a new one, which here would be exact. */
static void a_solver_lends_its_preconditioner(void)
{
    gpula_array a = second_difference(GPULA_F64, 30), b = filled(GPULA_F64, 30, 1, 1),
                t = VECTOR(0.01);
    gpula_array solver = resident_output(), x = filled(GPULA_F64, 30, 1, NAN),
                expected = filled(GPULA_F64, 30, 1, NAN);
    gpula_options options = { .method = GPULA_METHOD_CG, .precond = GPULA_PRECOND_AMG };
    gpula_report lent, fresh = CALL(GPULA_OP_SOLVE, { a, b, [5] = t }, { &expected }, options);

    assert_ok(CALL(GPULA_OP_SOLVER, { a }, { &solver }, options));
    lent = CALL(GPULA_OP_SOLVE, { solver, b, [5] = t }, { &x });
    assert_ok(lent);
    assert_int_equal(lent.precond, GPULA_PRECOND_AMG);
    assert_in_range(lent.iterations, fresh.iterations + 1, 12);
    assert_at_most(distance(&x, &expected), 1e-5);
}

static void a_real_solver_takes_a_complex_shift(void)
{
    gpula_array solver = resident_output(), x = filled(GPULA_C128, 2, 1, NAN);
    gpula_array expected = filled(GPULA_C128, 2, 1, 1);

    assert_ok(CALL(GPULA_OP_SOLVER, { second_difference(GPULA_F64, 2) }, { &solver }));
    assert_ok(CALL(GPULA_OP_SOLVE,
                   { solver, filled(GPULA_C128, 2, 1, 1 + I), [5] = filled(GPULA_C128, 1, 1, I) },
                   { &x }));
    assert_at_most(distance(&x, &expected), 1e-14);
}

static void a_sum_that_makes_no_sense_is_refused(void)
{
    gpula_array a = MATRIX(2, 2, 2, 1, 1, 2), b = VECTOR(1, 1), x = resident_output();

    assert_refused(CALL(GPULA_OP_SOLVE, { a, b, [4] = a }, { &x }), GPULA_EINVAL, "t is not");
    assert_refused(CALL(GPULA_OP_SOLVE, { a, b, [4] = b, VECTOR(1) }, { &x }), GPULA_EINVAL,
                   "m is 2 x 1");
    assert_refused(CALL(GPULA_OP_SOLVE, { a, b, [5] = VECTOR(NAN) }, { &x }), GPULA_EINVAL,
                   "t is not finite");
    assert_refused(CALL(GPULA_OP_MATMUL, { b, VECTOR(1), [6] = VECTOR(1) }, { &x }), GPULA_EINVAL,
                   "must be square");
}

static void an_iterative_method_takes_a_dense_matrix(void)
{
    FOR_EACH (type, float_types) {
        gpula_array a = thinned(*type, 5), b = random_dense(*type, GPULA_ROW_MAJOR, N, 2),
                    x = filled(*type, N, 2, NAN);
        gpula_report report =
            CALL(GPULA_OP_SOLVE, { a, b }, { &x }, { .method = GPULA_METHOD_GMRES, .rtol = 1e-5 });

        assert_ok(report);
        assert_int_equal(report.method, GPULA_METHOD_GMRES);
        assert_at_most(residual(&a, &x, &b), 1e-5);
    }
}

const struct test shift_tests[] = {
    TEST(products_and_solves_take_the_sum),
    TEST(the_factors_of_a_alone_are_not_used),
    TEST(a_solver_lends_its_preconditioner),
    TEST(a_real_solver_takes_a_complex_shift),
    TEST(a_sum_that_makes_no_sense_is_refused),
    TEST(an_iterative_method_takes_a_dense_matrix),
    { 0 },
};
