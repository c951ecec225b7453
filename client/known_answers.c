#include "client/known_answers.h"

#include "proto/base.h"

/* clang-format off */
#define NUMBER(x)    { 1, 1, { x } }
#define PAIR(x, y)   { 2, 1, { x, y } }
#define SQUARE(...)  { 2, 2, { __VA_ARGS__ } }

#define WIDE         { 2, 3, { 1, -4, 2,   0, 2, 0 } }
#define GENERAL      SQUARE(1, 2,   4, 4)
#define DEFINITE     SQUARE(4, 2,   2, 10)

const struct known_answer known_answers[] = {
    { GPULA_OP_PUT, .in = { WIDE }, { WIDE } },
    { GPULA_OP_GET, .in = { WIDE }, { WIDE }, .via = GPULA_OP_PUT, .sparse = true },

    { GPULA_OP_ADD, .in = { PAIR(1, 2), PAIR(3, 5), NUMBER(2), NUMBER(-1) }, { PAIR(-1, -1) } },
    { GPULA_OP_SCALE, .in = { PAIR(1, -2), NUMBER(3) }, { PAIR(3, -6) } },
    { GPULA_OP_SCALE, .in = { PAIR(1, I), NUMBER(I) }, { PAIR(I, -1) } },
    { GPULA_OP_TRANSPOSE, .in = { WIDE }, { { 3, 2, { 1, 0,   -4, 2,   2, 0 } } } },
    { GPULA_OP_ADJOINT, .in = { SQUARE(1, I,   2, 3) }, { SQUARE(1, 2,   -I, 3) } },
    { GPULA_OP_CAST, .in = { PAIR(0.1, -3) }, { PAIR(0.1F, -3) }, { .result_type = GPULA_C64 } },
    { GPULA_OP_REMAP, .in = { GENERAL, NUMBER(10), NUMBER(40) }, { SQUARE(10, 20,   40, 40) },
      .real_only = true },

    { GPULA_OP_DOT, .in = { PAIR(1, 2), PAIR(3, 5) }, { NUMBER(13) } },
    { GPULA_OP_DOT, .in = { PAIR(I, 2), PAIR(3, 5) }, { NUMBER(10 - 3 * I) } },
    { GPULA_OP_NORM, .in = { WIDE }, { NUMBER(5) } },
    { GPULA_OP_NORM, .in = { WIDE }, { NUMBER(6) }, { .ord = GPULA_NORM_1 } },
    { GPULA_OP_NORM, .in = { WIDE }, { NUMBER(7) }, { .ord = GPULA_NORM_MAX } },
    { GPULA_OP_SUM, .in = { GENERAL }, { NUMBER(11) } },
    { GPULA_OP_MIN, .in = { WIDE }, { NUMBER(-4) }, .real_only = true },
    { GPULA_OP_MAX, .in = { WIDE }, { NUMBER(2) }, .real_only = true },
    { GPULA_OP_IAMAX, .in = { GENERAL }, { NUMBER(2) } },
    { GPULA_OP_TRACE, .in = { WIDE }, { NUMBER(3) } },

    { GPULA_OP_MATMUL, .in = { GENERAL, WIDE }, { { 2, 3, { 1, 0, 2,   4, -8, 8 } } } },
    { GPULA_OP_MATMUL, .in = { GENERAL, PAIR(1, 2) }, { PAIR(5, 12) }, .sparse = true },
    { GPULA_OP_LU, .in = { GENERAL }, { SQUARE(1, 0,   0.25, 1), SQUARE(4, 4,   0, 1), PAIR(1, 0) } },
    { GPULA_OP_CHOLESKY, .in = { DEFINITE }, { SQUARE(2, 0,   1, 3) } },
    { GPULA_OP_QR, .in = { SQUARE(3, -1,   4, 7) },
      { SQUARE(0.6, 0.8,   0.8, 0.6), SQUARE(5, 5,   0, 5) }, .up_to_signs = true },
    { GPULA_OP_SVD, .in = { { 3, 2, { 3, -0.8,   4, 0.6,   0, 0 } } },
      { { 3, 2, { 0.6, 0.8,   0.8, 0.6,   0, 0 } }, PAIR(5, 1), SQUARE(1, 0,   0, 1) },
      .up_to_signs = true },
    { GPULA_OP_EIGH, .in = { SQUARE(9, 12,   12, 16) },
      { PAIR(0, 25), SQUARE(0.8, 0.6,   0.6, 0.8) }, .up_to_signs = true },
    { GPULA_OP_EIGH, .in = { SQUARE(1, 2 * I,   -2 * I, 1) }, { PAIR(-1, 3) } },
    { GPULA_OP_INV, .in = { GENERAL }, { SQUARE(-1, 0.5,   1, -0.25) } },
    { GPULA_OP_DET, .in = { GENERAL }, { NUMBER(-4), NUMBER(-1), NUMBER(1.3862943611198906) } },
    { GPULA_OP_COND, .in = { GENERAL }, { NUMBER(12) } },
    { GPULA_OP_LSTSQ, .in = { PAIR(1, 2), PAIR(3, 1) }, { NUMBER(1) } },
    { GPULA_OP_LSTSQ, .in = { SQUARE(1, 1,   1, 1), PAIR(1, 3) }, { PAIR(1, 1) } },

    { GPULA_OP_UPDATE, .in = { DEFINITE, GENERAL }, { GENERAL }, .via = GPULA_OP_PUT },
    { GPULA_OP_DIAGNOSE, .in = { GENERAL }, .sparse = true },
    { GPULA_OP_SOLVE, .in = { GENERAL, PAIR(5, 12) }, { PAIR(1, 2) } },
    { GPULA_OP_SOLVE, .in = { DEFINITE, PAIR(8, 22) }, { PAIR(1, 2) }, .via = GPULA_OP_SOLVER },
    { GPULA_OP_SOLVE, .in = { GENERAL, PAIR(5, 12) }, { PAIR(1, 2) }, .sparse = true },
    { GPULA_OP_SOLVE, .in = { DEFINITE, PAIR(8, 22) }, { PAIR(1, 2) },
      { .method = GPULA_METHOD_CG }, .sparse = true },
};
/* clang-format on */

const size_t known_answer_count = ARRAY_LEN(known_answers);
