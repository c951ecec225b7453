/* lu, cholesky, qr, svd and eigh, judged by how well their parts multiply back. */
#include "tests/linalg/oracle.h"

/* Rows, columns and members. A GPU changes its routines past order 32 and for large batches. */
static const int64_t shapes[][3] = { { 0, 0, 1 },   { 0, 3, 1 },  { 3, 0, 2 },   { 1, 1, 1 },
                                     { 1, 5, 3 },   { 5, 1, 1 },  { 7, 7, 1 },   { 4, 4, 70 },
                                     { 9, 5, 33 },  { 5, 9, 3 },  { 33, 33, 2 }, { 67, 35, 1 },
                                     { 35, 41, 2 }, { 65, 65, 1 } };

#define FOR_MEMBERS(a) for (int64_t k = 0; k < (a)->batch; k++)

static gpula_array part_of(const gpula_array *a, gpula_type type, int64_t rows, int64_t cols)
{
    return poisoned(type, dense_formats[random_below(2)], rows, cols, a->batch, 0);
}

static gpula_type real_type(gpula_type type)
{
    return type == GPULA_F32 || type == GPULA_C64 ? GPULA_F32 : GPULA_F64;
}

static double rounding(const gpula_array *a)
{
    return 4 * epsilon_of(a->type) * (double)(MAX(a->rows, a->cols) + 8);
}

static void assert_product(gpula_array a, gpula_array left, gpula_array right)
{
    gpula_array found = product(&left, &right);

    assert_at_most(distance(&found, &a), rounding(&a) * largest(&a));
}

static void assert_orthonormal(gpula_array q)
{
    gpula_array adjoint = op_of(&q, GPULA_ADJOINT), gram = product(&adjoint, &q);
    gpula_array one = identity(GPULA_F64, q.cols);

    assert_at_most(distance(&gram, &one), rounding(&q));
}

static void assert_upper(gpula_array r)
{
    for (int64_t i = 0; i < r.rows; i++)
        for (int64_t j = 0; j < MIN(i, r.cols); j++)
            assert_true(get(&r, i, j) == 0);
}

static gpula_array times_diagonal(gpula_array a, gpula_array d)
{
    gpula_array scaled = filled(GPULA_C128, a.rows, a.cols, 0);

    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++)
            set(&scaled, i, j, get(&a, i, j) * get(&d, j, 0));
    return scaled;
}

static gpula_array random_hermitian(gpula_type type, gpula_format format, int64_t n, int64_t batch,
                                    double shift)
{
    gpula_array a = random_batch(type, format, n, n, batch);

    FOR_MEMBERS (&a)
        for (int64_t i = 0; i < n; i++) {
            set(&a, k * n + i, i, shift + creal(get(&a, k * n + i, i)));
            for (int64_t j = 0; j < i; j++)
                set(&a, k * n + j, i, conj(get(&a, k * n + i, j)));
        }
    return a;
}

/* ---- lu and cholesky ---- */

static void lu_multiplies_back_to_the_permuted_rows(void)
{
    FOR_EACH (type, float_types)
        FOR_EACH (s, shapes)
            FOR_EACH (format, dense_formats) {
                gpula_array a = random_batch(*type, *format, (*s)[0], (*s)[1], (*s)[2]);
                int64_t m = a.rows, n = a.cols;
                gpula_array l = part_of(&a, *type, m, MIN(m, n)),
                            u = part_of(&a, *type, MIN(m, n), n);
                gpula_array p = part_of(&a, GPULA_I32, m, 1);

                assert_ok(CALL(GPULA_OP_LU, { a }, { &l, &u, &p }));
                FOR_MEMBERS (&a) {
                    gpula_array permuted = member(&a, k), lk = member(&l, k);
                    const int32_t *order = (int32_t *)p.values + k * m;
                    int64_t sum = 0;

                    for (int64_t i = 0; i < m; sum += order[i++])
                        for (int64_t j = 0; j < n; j++)
                            set(&permuted, i, j, get(&a, k * m + order[i], j));
                    assert_int_equal(sum, m * (m - 1) / 2);
                    assert_product(permuted, lk, member(&u, k));
                    assert_upper(member(&u, k));
                    assert_upper(op_of(&lk, GPULA_TRANSPOSE));
                    assert_at_most(largest(&lk), 1.5);
                }
            }
}

static void lu_names_a_zero_pivot_and_still_factorises(void)
{
    gpula_array a = MATRIX(3, 3, 1, 2, 1, 2, 4, 0, 4, 8, 3), l = part_of(&a, GPULA_F64, 3, 3);
    gpula_array u = part_of(&a, GPULA_F64, 3, 3), p = part_of(&a, GPULA_I32, 3, 1);

    assert_refused(CALL(GPULA_OP_LU, { a }, { &l, &u, &p }), GPULA_SINGULAR, "pivot 1");
    assert_memory_equal(p.values, ((int32_t[]){ 2, 1, 0 }), 12);
    assert_product(MATRIX(3, 3, 4, 8, 3, 2, 4, 0, 1, 2, 1), l, u);
}

static void lu_names_the_member_that_overflows(void)
{
    gpula_array a = MATRIX(4, 2, 1, 1e308, 0, 1e308, 1, 1e308, -1, 1e308);
    gpula_array l = resident_output(), u = resident_output(), p = resident_output();

    a.rows = a.batch = 2;
    assert_refused(CALL(GPULA_OP_LU, { a }, { &l, &u, &p }), GPULA_INACCURATE,
                   "member 1: the elimination overflowed");
}

static void cholesky_multiplies_back(void)
{
    FOR_EACH (type, float_types)
        FOR_EACH (s, shapes)
            FOR_EACH (format, dense_formats) {
                int64_t n = (*s)[0];
                gpula_array a = random_hermitian(*type, *format, n, (*s)[2], 2 * (double)n);
                gpula_array l = part_of(&a, *type, n, n);

                assert_ok(CALL(GPULA_OP_CHOLESKY, { a }, { &l }));
                FOR_MEMBERS (&a) {
                    gpula_array lk = member(&l, k);

                    assert_product(member(&a, k), lk, op_of(&lk, GPULA_ADJOINT));
                    assert_upper(op_of(&lk, GPULA_ADJOINT));
                }
            }
}

static void cholesky_names_the_member_and_the_pivot(void)
{
    gpula_array a = MATRIX(6, 2, 4, 0, 0, 9, 1, 2, 2, 1, 1, 0, 0, 1), l = resident_output();
    gpula_array statuses = filled(GPULA_I32, 3, 1, -1);

    assert_refused(CALL(GPULA_OP_CHOLESKY, { MATRIX(2, 2, 1, 2, 2, 1) }, { &l }),
                   GPULA_NOT_POSITIVE_DEFINITE, "pivot 1");
    a.rows = 2;
    a.batch = 3;
    l = part_of(&a, GPULA_F64, 2, 2);
    assert_refused(CALL(GPULA_OP_CHOLESKY, { a }, { &l, &statuses }), GPULA_NOT_POSITIVE_DEFINITE,
                   "member 1: the matrix is not positive definite: pivot 1");
    assert_memory_equal(statuses.values, ((int32_t[]){ 0, GPULA_NOT_POSITIVE_DEFINITE, 0 }), 12);
    assert_true(get(&l, 0, 0) == 2 && get(&l, 1, 1) == 3 && get(&l, 5, 1) == 1);
}

static void cholesky_and_eigh_need_symmetry_to_within_rounding(void)
{
    static const gpula_op ops[] = { GPULA_OP_CHOLESKY, GPULA_OP_EIGH };
    gpula_array out = resident_output();

    FOR_EACH (op, ops) {
        gpula_array symmetric_only = literal(GPULA_C128, 2, 2, (number[]){ 2, I, I, 2 });

        out = resident_output();
        assert_refused(CALL(*op, { MATRIX(3, 3, 4, 0, 0, 0, 4, 0, 0, 1, 4) }, { &out }),
                       GPULA_EINVAL, "not symmetric: row 2, column 1");
        assert_refused(CALL(*op, { symmetric_only }, { &out }), GPULA_EINVAL, "not Hermitian");
        assert_refused(CALL(*op, { filled(GPULA_C64, 1, 1, 1 + I) }, { &out }), GPULA_EINVAL,
                       "not Hermitian");
        assert_ok(CALL(*op, { MATRIX(2, 2, 1, 1e-17, -2e-17, 1) }, { &out }));
    }
    out = resident_output();
    assert_refused(
        CALL(GPULA_OP_CHOLESKY, { MATRIX(3, 3, 1e30, 0, 0, 0, 1, 0.5, 0, 0, 1) }, { &out }),
        GPULA_EINVAL, "not symmetric");
}

/* ---- qr, svd and eigh ---- */

static void check_qr(gpula_array a)
{
    int64_t n = MIN(a.rows, a.cols);
    gpula_array q = part_of(&a, a.type, a.rows, n), r = part_of(&a, a.type, n, a.cols);

    assert_ok(CALL(GPULA_OP_QR, { a }, { &q, &r }));
    FOR_MEMBERS (&a) {
        assert_product(member(&a, k), member(&q, k), member(&r, k));
        assert_orthonormal(member(&q, k));
        assert_upper(member(&r, k));
    }
}

static void check_svd(gpula_array a)
{
    int64_t n = MIN(a.rows, a.cols);
    gpula_array u = part_of(&a, a.type, a.rows, n), vt = part_of(&a, a.type, n, a.cols);
    gpula_array s = part_of(&a, real_type(a.type), n, 1), alone = part_of(&a, s.type, n, 1);

    assert_ok(CALL(GPULA_OP_SVD, { a }, { &u, &s, &vt }));
    assert_ok(CALL(GPULA_OP_SVD, { a }, { NULL, &alone }));
    assert_at_most(distance(&s, &alone), rounding(&a) * largest(&s));
    FOR_MEMBERS (&a) {
        gpula_array sk = member(&s, k), vtk = member(&vt, k), ak = member(&a, k);
        gpula_array us = times_diagonal(member(&u, k), sk), found = product(&us, &vtk);

        assert_at_most(distance(&found, &ak), rounding(&a) * largest(&sk));
        assert_orthonormal(member(&u, k));
        assert_orthonormal(op_of(&vtk, GPULA_ADJOINT));
        for (int64_t i = 0; i < n; i++)
            assert_at_most(i + 1 < n ? creal(get(&sk, i + 1, 0)) : 0, creal(get(&sk, i, 0)));
    }
}

static void check_eigh(gpula_array a)
{
    int64_t n = a.rows;
    gpula_array w = part_of(&a, real_type(a.type), n, 1), alone = part_of(&a, w.type, n, 1);
    gpula_array v = part_of(&a, a.type, n, n);

    assert_ok(CALL(GPULA_OP_EIGH, { a }, { &w, &v }));
    assert_ok(CALL(GPULA_OP_EIGH, { a }, { &alone }));
    assert_at_most(distance(&w, &alone), rounding(&a) * largest(&w));
    FOR_MEMBERS (&a) {
        gpula_array ak = member(&a, k), wk = member(&w, k), vk = member(&v, k);
        gpula_array av = product(&ak, &vk), vw = times_diagonal(vk, wk);

        assert_at_most(distance(&av, &vw), rounding(&a) * largest(&wk));
        assert_orthonormal(vk);
        for (int64_t i = 1; i < n; i++)
            assert_at_most(creal(get(&wk, i - 1, 0)), creal(get(&wk, i, 0)));
    }
}

static void qr_multiplies_back(void)
{
    FOR_EACH (type, float_types)
        FOR_EACH (s, shapes)
            check_qr(
                random_batch(*type, dense_formats[random_below(2)], (*s)[0], (*s)[1], (*s)[2]));
}

static void svd_multiplies_back(void)
{
    FOR_EACH (type, float_types)
        FOR_EACH (s, shapes)
            check_svd(
                random_batch(*type, dense_formats[random_below(2)], (*s)[0], (*s)[1], (*s)[2]));
}

static void eigh_multiplies_back(void)
{
    FOR_EACH (type, float_types)
        FOR_EACH (s, shapes)
            check_eigh(
                random_hermitian(*type, dense_formats[random_below(2)], (*s)[0], (*s)[2], 0));
}

/* Entry (i, j) times scale * grade^(i + j), which keeps a Hermitian matrix so. */
static gpula_array graded(gpula_array a, double scale, double grade)
{
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++)
            set(&a, i, j, get(&a, i, j) * (scale * pow(grade, (double)(i + j))));
    return a;
}

/* Off the diagonal, squares are subnormal. */
static gpula_array faintly_coupled(gpula_type type, int64_t n)
{
    double faint = real_type(type) == GPULA_F32 ? 1e-21 : 1e-160;
    gpula_array a = graded(random_hermitian(type, GPULA_ROW_MAJOR, n, 1, 0), faint, 1);

    for (int64_t i = 0; i < n; i++)
        set(&a, i, i, (double)i / (double)n);
    return a;
}

static void svd_qr_and_eigh_take_any_rank_and_scale(void)
{
    static const int64_t orders[] = { 6, 37 };

    FOR_EACH (type, float_types)
        FOR_EACH (n, orders) {
            double huge = real_type(*type) == GPULA_F32 ? 1e30 : 1e290;
            gpula_array hard[] = {
                filled(*type, *n, *n, 0),
                filled(*type, *n, *n, 1),
                identity(*type, *n),
                faintly_coupled(*type, *n),
                graded(random_hermitian(*type, GPULA_ROW_MAJOR, *n, 1, 0), huge, 1),
                graded(random_hermitian(*type, GPULA_ROW_MAJOR, *n, 1, 0), 1 / huge, 1),
                graded(random_hermitian(*type, GPULA_COL_MAJOR, *n, 1, 0), 1, 0.3),
                random_of_rank(*type, *n, *n, *n - 1),
                random_of_rank(*type, *n + 9, *n, *n / 2),
            };

            for (size_t i = 0; i < ARRAY_LEN(hard); i++) {
                check_qr(hard[i]);
                check_svd(hard[i]);
                if (i < ARRAY_LEN(hard) - 2)
                    check_eigh(hard[i]);
            }
        }
}

static void svd_gives_either_set_of_vectors_alone_and_repeats(void)
{
    static const int64_t sizes[][2] = { { 9, 4 }, { 4, 9 }, { 70, 70 } };

    FOR_EACH (size, sizes) {
        gpula_array a = random_dense(GPULA_F64, GPULA_ROW_MAJOR, (*size)[0], (*size)[1]);
        int64_t n = MIN(a.rows, a.cols);
        gpula_array u = filled(a.type, a.rows, n, NAN), u_alone = filled(a.type, a.rows, n, NAN);
        gpula_array vt = filled(a.type, n, a.cols, NAN), vt_alone = filled(a.type, n, a.cols, NAN);
        gpula_array s = filled(a.type, n, 1, NAN);

        assert_ok(CALL(GPULA_OP_SVD, { a }, { &u, &s, &vt }));
        assert_ok(CALL(GPULA_OP_SVD, { a }, { &u_alone, &s }));
        assert_ok(CALL(GPULA_OP_SVD, { a }, { NULL, &s, &vt_alone }));
        assert_true(distance(&u, &u_alone) == 0 && distance(&vt, &vt_alone) == 0);
    }
}

/* ---- What they all do with their input ---- */

static gpula_report run_on(gpula_op op, gpula_array a)
{
    gpula_array first = resident_output(), second = resident_output(), third = resident_output();
    bool two = op == GPULA_OP_LU || op == GPULA_OP_QR || op == GPULA_OP_SVD;

    return CALL(op, { a }, { &first, two ? &second : NULL, op == GPULA_OP_LU ? &third : NULL });
}

static void decompositions_refuse_nan_and_inf_by_position(void)
{
    static const gpula_op ops[] = { GPULA_OP_LU,   GPULA_OP_CHOLESKY, GPULA_OP_QR,  GPULA_OP_SVD,
                                    GPULA_OP_EIGH, GPULA_OP_INV,      GPULA_OP_DET, GPULA_OP_COND };
    static const double bad[] = { INFINITY, NAN };

    FOR_EACH (op, ops)
        FOR_EACH (value, bad)
            FOR_EACH (format, dense_formats) {
                gpula_array a = random_hermitian(GPULA_F64, *format, 3, 1, 9);

                set(&a, 1, 2, *value);
                assert_refused(run_on(*op, a), GPULA_EINVAL, "NaN or Inf at row 1, column 2");
                assert_refused(run_on(*op, sparse_of(&a)), GPULA_EINVAL,
                               "NaN or Inf at row 1, column 2");
                set(&a, 2, 1, *value);
                assert_refused(run_on(*op, a), GPULA_EINVAL, "NaN or Inf");
            }
}

static void decompositions_take_a_sparse_matrix_that_fits(void)
{
    gpula_array w = filled(GPULA_F64, 9, 1, NAN);

    assert_ok(CALL(GPULA_OP_EIGH, { second_difference(GPULA_F64, 9) }, { &w }));
    for (int i = 0; i < 9; i++)
        assert_at_most(cabs(get(&w, i, 0) - (2 - 2 * cos((i + 1) * M_PI / 10))), 1e-14);
    assert_refused(run_on(GPULA_OP_DET, triplets(GPULA_F64, 500000, 500000, 0)), GPULA_ELIMIT,
                   "limit");
    assert_refused(run_on(GPULA_OP_EIGH, triplets(GPULA_F64, 33000, 33000, 0)), GPULA_ELIMIT,
                   "32000");
    assert_refused(run_on(GPULA_OP_SVD, triplets(GPULA_F32, 20001, 30000, 0)), GPULA_ELIMIT,
                   "20000");
    assert_refused(run_on(GPULA_OP_QR, triplets(GPULA_F32, 1 << 20, 1 << 11, 0)), GPULA_ELIMIT,
                   "2147483647");
}

const struct test decomposition_tests[] = {
    TEST(lu_multiplies_back_to_the_permuted_rows),
    TEST(lu_names_a_zero_pivot_and_still_factorises),
    TEST(lu_names_the_member_that_overflows),
    TEST(cholesky_multiplies_back),
    TEST(cholesky_names_the_member_and_the_pivot),
    TEST(cholesky_and_eigh_need_symmetry_to_within_rounding),
    TEST(qr_multiplies_back),
    TEST(svd_multiplies_back),
    TEST(eigh_multiplies_back),
    TEST(svd_qr_and_eigh_take_any_rank_and_scale),
    TEST(svd_gives_either_set_of_vectors_alone_and_repeats),
    TEST(decompositions_refuse_nan_and_inf_by_position),
    TEST(decompositions_take_a_sparse_matrix_that_fits),
    { 0 },
};
