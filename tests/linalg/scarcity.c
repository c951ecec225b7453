/* Each allocation of a call fails in turn. The call must say so, and give back what it took. */
#include "proto/signatures.h"
#include "tests/linalg/oracle.h"

static const struct la_backend *real_backend;
static int64_t allocations_to_failure;

static void *failing_alloc(struct la_queue *q, size_t bytes)
{
    return --allocations_to_failure ? real_backend->alloc(q, bytes) : NULL;
}

static void fail_each_allocation(struct test_call call)
{
    struct la_backend failing = *queue->backend;
    gpula_array outs[3];

    real_backend = queue->backend;
    failing.alloc = failing_alloc;
    for (int64_t turn = 1;; turn++) {
        size_t used = la_memory_used(queue->device);
        gpula_report report;

        for (size_t i = 0; i < ARRAY_LEN(outs); i++) {
            outs[i] = resident_output();
            call.out[i] = signatures[call.op].out[i].name ? &outs[i] : NULL;
        }
        allocations_to_failure = turn;
        queue->backend = &failing;
        report = run_call(call);
        queue->backend = real_backend;
        if (allocations_to_failure > 0) {
            assert_ok(report);
            return;
        }
        if (report.status == GPULA_OK && strstr(report.strategy, "no_memory"))
            continue; /* it went on to another method */
        assert_status(report, GPULA_ENOMEM);
        assert_int_equal(la_memory_used(queue->device), used);
    }
}

static gpula_array stored_as(gpula_type type, gpula_array a)
{
    gpula_array out = resident_output();

    assert_ok(CALL(GPULA_OP_CAST, { a }, { &out }, { .result_type = type }));
    return out;
}

static void operations_survive_any_failed_allocation(void)
{
    static const gpula_op of_one[] = { GPULA_OP_PUT,   GPULA_OP_ADJOINT, GPULA_OP_NORM,
                                       GPULA_OP_SUM,   GPULA_OP_LU,      GPULA_OP_CHOLESKY,
                                       GPULA_OP_QR,    GPULA_OP_SVD,     GPULA_OP_EIGH,
                                       GPULA_OP_INV,   GPULA_OP_DET,     GPULA_OP_COND,
                                       GPULA_OP_SOLVER };
    static const gpula_op of_two[] = { GPULA_OP_MATMUL, GPULA_OP_SOLVE, GPULA_OP_LSTSQ };
    gpula_array definite = MATRIX(3, 3, 4, 1, 0, 1, 4, 1, 0, 1, 4), sparse = sparse_of(&definite);
    gpula_array forms[] = { definite, sparse, stored_as(GPULA_F16, definite),
                            stored_as(GPULA_BF16, sparse) };
    gpula_array sides[] = { stored_as(GPULA_F16, VECTOR(1, 2, 3)),
                            random_dense(GPULA_C64, GPULA_ROW_MAJOR, 3, 6) };

    FOR_EACH (a, forms) {
        FOR_EACH (op, of_one)
            fail_each_allocation((struct test_call){ *op, { *a } });
        FOR_EACH (op, of_two)
            FOR_EACH (b, sides)
                fail_each_allocation((struct test_call){ *op, { *a, *b } });
        fail_each_allocation(
            (struct test_call){ GPULA_OP_CAST, { *a }, .options.result_type = GPULA_F8E4M3 });
        fail_each_allocation((struct test_call){ GPULA_OP_UPDATE, { put(*a), *a } });
    }
}

static void sparse_solves_survive_any_failed_allocation(void)
{
    static const gpula_options ways[] = {
        { .method = GPULA_METHOD_CG, .precond = GPULA_PRECOND_AMG },
        { .method = GPULA_METHOD_MINRES, .precond = GPULA_PRECOND_CHEBYSHEV },
        { .method = GPULA_METHOD_BICGSTAB, .precond = GPULA_PRECOND_JACOBI },
        { .method = GPULA_METHOD_GMRES, .transpose_a = GPULA_TRANSPOSE },
        { .method = GPULA_METHOD_DIRECT },
    };
    gpula_array a = second_difference(GPULA_F64, 1500);
    gpula_array b = random_dense(GPULA_F64, GPULA_ROW_MAJOR, a.rows, 2), shift = VECTOR(1);

    FOR_EACH (options, ways)
        fail_each_allocation(
            (struct test_call){ GPULA_OP_SOLVE, { a, b, [5] = shift }, .options = *options });
}

const struct test scarcity_tests[] = {
    TEST(operations_survive_any_failed_allocation),
    TEST(sparse_solves_survive_any_failed_allocation),
    { 0 },
};
