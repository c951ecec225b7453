#include "linalg/dense/triangle.h"

#include "linalg/dense/dense.h"

#define BLOCK 1024
enum { FEW_SIDES = 8 };

void la_triangular_invert_blocks(struct la_queue *q, struct la_triangular *t,
                                 struct la_memory *memory)
{
    int64_t n = t->t.rows;
    void *values;

    if (t->t.batch > 1 || n < 2 * BLOCK)
        return;
    values = la_alloc(q, memory, (size_t)(n * BLOCK) * type_size(t->t.type));
    t->inverses = view_packed(values, t->t.type, GPULA_COL_MAJOR, BLOCK, n, 1);
    la_fill(q, t->inverses, LA_ZERO);
    for (int64_t at = 0; at < n; at += BLOCK) {
        int64_t size = MIN(BLOCK, n - at);
        struct la_view inverse = view_block(t->inverses, 0, at, size, size);

        la_fill(q, view_diagonal(inverse), LA_ONE);
        la_trsm(q, view_block(t->t, at, at, size, size), t->triangle, GPULA_AS_IS, inverse);
    }
}

/* Each block of the stored triangle's columns is read in one long product: after its block of x is
 * known, or for a transpose, before. */
static void solve_by_blocks(struct la_queue *q, const struct la_triangular *t, gpula_transpose op,
                            struct la_view y)
{
    const struct la_number minus_one = { -1, 0 };
    struct la_memory mark = q->scratch;
    struct la_view b = la_scratch_copy(q, y, y.type, GPULA_COL_MAJOR);
    int64_t n = y.rows, blocks = CEIL_DIV(n, BLOCK);
    bool upper = t->triangle == LA_UPPER, forwards = upper == (op != GPULA_AS_IS);

    for (int64_t block = 0; block < blocks; block++) {
        int64_t at = (forwards ? block : blocks - 1 - block) * BLOCK, size = MIN(BLOCK, n - at);
        int64_t off = upper ? 0 : at + size, off_size = upper ? at : n - off;
        struct la_view panel = view_op(view_block(t->t, off, at, off_size, size), op);
        struct la_view own_b = view_block(b, at, 0, size, y.cols),
                       own_x = view_block(y, at, 0, size, y.cols);

        if (op != GPULA_AS_IS && off_size)
            la_gemm(q, minus_one, panel, view_block(y, off, 0, off_size, y.cols), LA_ONE, own_b);
        la_gemm(q, LA_ONE, view_op(view_block(t->inverses, 0, at, size, size), op), own_b, LA_ZERO,
                own_x);
        if (op == GPULA_AS_IS)
            la_gemm(q, minus_one, panel, own_x, LA_ONE, view_block(b, off, 0, off_size, y.cols));
    }
    la_scratch_rewind(q, mark);
}

void la_triangular_solve(struct la_queue *q, const struct la_triangular *t, gpula_transpose op,
                         struct la_view y)
{
    if (t->inverses.values && y.cols <= FEW_SIDES && y.batch == 1)
        solve_by_blocks(q, t, op, y);
    else
        la_trsm(q, t->t, t->triangle, op, y);
}
