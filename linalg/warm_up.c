/* GPU libraries load a kernel on its first use, which takes far longer than a small solve. */
#include "linalg/linalg.h"

#include "linalg/dense/blas.h"

#include <stdlib.h>

static struct la_operand operand(gpula_array a)
{
    struct error error;

    array_check(&a, "", &error);
    return (struct la_operand){ .given = true, .array = a };
}

static int call(struct la_queue *q, gpula_op op, gpula_array a, gpula_array b, struct error *error)
{
    struct la_call c = { op, .in = { operand(a), operand(b) },
                         .out = { { .given = true, .array.place = GPULA_RESIDENT } } };
    int status = la_execute(q, &c);

    la_array_unref(q, c.out[0].resident);
    return status ? error_set(error, status, "warming up: %s", c.report.message) : 0;
}

/* The first row and the diagonal are 1, 2, 3...; the first row also serves as b and as a sparse
 * diagonal. */
static int warm_type(struct la_queue *q, gpula_type type, int32_t n, struct error *error)
{
    size_t size = type_size(type);
    char *dense = calloc((size_t)n * (size_t)n, size);
    int32_t *index = calloc((size_t)n, sizeof *index);
    gpula_array a = {
        .type = type, .format = GPULA_ROW_MAJOR, .rows = n, .cols = n, .values = dense
    };
    gpula_array b = a, sparse = a;
    int status;

    b.cols = 1;
    sparse.format = GPULA_COO;
    sparse.entries = n;
    sparse.row_index = sparse.col_index = index;
    for (int32_t i = 0; dense && index && i < n; i++) {
        union la_blas_scalar value = la_blas_scalar((struct la_number){ 1 + i, 0 }, type);

        index[i] = i;
        memcpy(dense + (size_t)i * size, &value, size);
        memcpy(dense + (size_t)i * (size_t)(n + 1) * size, &value, size);
    }
    if (!dense || !index)
        status = error_set(error, GPULA_ENOMEM, "warming up: out of memory");
    else if (call(q, GPULA_OP_MATMUL, a, a, error) || call(q, GPULA_OP_SOLVE, a, b, error) ||
             call(q, GPULA_OP_SOLVE, sparse, b, error))
        status = error->status;
    else
        status = 0;
    free(dense);
    free(index);
    return status;
}

int la_warm_up(struct la_queue *q, struct error *error)
{
    /* Only a back end that has memory of its own has kernels to load. */
    int32_t n = q->backend->pin ? 1024 : 32;

    if (warm_type(q, GPULA_F64, n, error) || warm_type(q, GPULA_F32, n, error))
        return error->status;
    return 0;
}
