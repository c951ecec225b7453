#include "proto/signatures.h"

#include "proto/fields.h"

/* clang-format off */
const struct signature signatures[OP_COUNT] = {
    [GPULA_OP_STATUS]     = { KIND_QUERY, .summary = "show the state of the daemon" },
    [GPULA_OP_DEVICES]    = { KIND_QUERY, .summary = "show the daemon's devices" },
    [GPULA_OP_LIST]       = { KIND_QUERY, .summary = "show your resident objects" },
    [GPULA_OP_QUEUE]      = { KIND_QUERY, .summary = "show every user's unfinished jobs" },
    [GPULA_OP_USERS]      = { KIND_QUERY, .summary = "show what each user holds" },
    [GPULA_OP_METRICS]    = { KIND_QUERY, .summary = "print the daemon's figures for Prometheus" },
    [GPULA_OP_SHUTDOWN]   = { KIND_CONTROL, .summary = "stop the daemon" },
    [GPULA_OP_CANCEL]     = { KIND_CONTROL, .summary = "stop an earlier request" },
    [GPULA_OP_PROGRESS] = {
        KIND_CONTROL, .summary = "tell how far a solve has come", .groups = GROUP_SOLVE },
    [GPULA_OP_ABORT]      = { KIND_CONTROL, .summary = "stop a job of any connection" },
    [GPULA_OP_REGISTER]   = { KIND_CONTROL, .summary = "map a buffer" },
    [GPULA_OP_UNREGISTER] = { KIND_CONTROL, .summary = "let go of a buffer" },
    [GPULA_OP_RESTORE] = {
        KIND_CONTROL, .summary = "give an object the value it had before a failed request",
        .in = { { "a", RESIDENT_ONLY | MAY_BE_SPARSE } } },
    [GPULA_OP_RESERVE] = {
        KIND_TRANSFER, .summary = "make a dense object of zeros, to be filled in pieces",
        .out = { { "out", RESIDENT_ONLY } } },
    [GPULA_OP_WRITE] = {
        KIND_TRANSFER, .summary = "fill a range of a reserved object",
        .in = { { "a", RESIDENT_ONLY }, { "piece", 0 } } },
    [GPULA_OP_READ] = {
        KIND_TRANSFER, .summary = "fetch a range of an object",
        .in = { { "a", RESIDENT_ONLY | MAY_BE_SPARSE } }, .out = { { "piece", 0 } } },
    [GPULA_OP_PUT] = {
        KIND_COMPUTE, .summary = "keep an array on a device",
        .in = { { "a", MAY_BE_SPARSE } }, .out = { { "out", RESIDENT_ONLY | MAY_BE_SPARSE } } },
    [GPULA_OP_GET] = {
        KIND_COMPUTE, .summary = "fetch a resident array",
        .in = { { "a", RESIDENT_ONLY | MAY_BE_SPARSE } }, .out = { { "out", MAY_BE_SPARSE } } },
    [GPULA_OP_RM] = {
        KIND_CONTROL, .summary = "remove a resident object",
        .in = { { "a", RESIDENT_ONLY | MAY_BE_SPARSE } } },
    [GPULA_OP_ADD] = {
        KIND_COMPUTE, .summary = "alpha A + beta B",
        .in = { { "a", 0 }, { "b", 0 },
                { "alpha", SCALAR | OPTIONAL }, { "beta", SCALAR | OPTIONAL } },
        .out = { { "out", 0 } } },
    [GPULA_OP_SCALE] = {
        KIND_COMPUTE, .summary = "alpha A",
        .in = { { "a", MAY_BE_SPARSE }, { "alpha", SCALAR } }, .out = { { "out", MAY_BE_SPARSE } } },
    [GPULA_OP_TRANSPOSE] = {
        KIND_COMPUTE, .summary = "the transpose",
        .in = { { "a", MAY_BE_SPARSE } }, .out = { { "out", MAY_BE_SPARSE } } },
    [GPULA_OP_ADJOINT] = {
        KIND_COMPUTE, .summary = "the conjugate transpose",
        .in = { { "a", MAY_BE_SPARSE } }, .out = { { "out", MAY_BE_SPARSE } } },
    [GPULA_OP_REMAP] = {
        KIND_COMPUTE, .summary = "map a range, by default the array's own, onto another",
        .in = { { "a", 0 }, { "low", SCALAR }, { "high", SCALAR },
                { "from_low", SCALAR | OPTIONAL }, { "from_high", SCALAR | OPTIONAL } },
        .out = { { "out", 0 } } },
    [GPULA_OP_DOT] = {
        KIND_COMPUTE, .summary = "the sum of conj(a) b over all elements",
        .in = { { "a", 0 }, { "b", 0 } }, .out = { { "out", PER_MEMBER } } },
    [GPULA_OP_NORM] = {
        KIND_COMPUTE, .summary = "the norm of a vector or a matrix",
        .in = { { "a", MAY_BE_SPARSE } }, .out = { { "out", PER_MEMBER } }, .groups = GROUP_NORM },
    [GPULA_OP_SUM] = {
        KIND_COMPUTE, .summary = "the sum of all elements",
        .in = { { "a", MAY_BE_SPARSE } }, .out = { { "out", PER_MEMBER } } },
    [GPULA_OP_MIN] = {
        KIND_COMPUTE, .summary = "the least element",
        .in = { { "a", 0 } }, .out = { { "out", PER_MEMBER } } },
    [GPULA_OP_MAX] = {
        KIND_COMPUTE, .summary = "the greatest element",
        .in = { { "a", 0 } }, .out = { { "out", PER_MEMBER } } },
    [GPULA_OP_IAMAX] = {
        KIND_COMPUTE, .summary = "where the largest absolute value first occurs, from 0",
        .in = { { "a", 0 } }, .out = { { "out", PER_MEMBER } } },
    [GPULA_OP_TRACE] = {
        KIND_COMPUTE, .summary = "the sum of the diagonal",
        .in = { { "a", MAY_BE_SPARSE } }, .out = { { "out", PER_MEMBER } } },
    [GPULA_OP_MATMUL] = {
        KIND_COMPUTE, .summary = "alpha op(A + t M) op(B) + beta C",
        .in = { { "a", MAY_BE_SPARSE }, { "b", 0 }, { "c", OPTIONAL },
                { "alpha", SCALAR | OPTIONAL }, { "beta", SCALAR | OPTIONAL },
                { "m", MAY_BE_SPARSE | OPTIONAL }, { "t", SCALAR | OPTIONAL } },
        .out = { { "out", 0 } },
        .groups = GROUP_TRANSPOSE_A | GROUP_TRANSPOSE_B | GROUP_PRECISION | GROUP_RESULT_TYPE },
    [GPULA_OP_CAST] = {
        KIND_COMPUTE, .summary = "the same values in another type",
        .in = { { "a", MAY_BE_SPARSE } }, .out = { { "out", MAY_BE_SPARSE } },
        .groups = GROUP_RESULT_TYPE },
    [GPULA_OP_LU] = {
        KIND_COMPUTE, .summary = "factorise A[p] = L U",
        .in = { { "a", MAY_BE_SPARSE } },
        .out = { { "l", AS_MATRIX }, { "u", AS_MATRIX }, { "p", AS_VECTOR },
                 { "statuses", OPTIONAL } } },
    [GPULA_OP_CHOLESKY] = {
        KIND_COMPUTE, .summary = "factorise a positive definite A = L L^H",
        .in = { { "a", MAY_BE_SPARSE } },
        .out = { { "l", AS_MATRIX }, { "statuses", OPTIONAL } } },
    [GPULA_OP_QR] = {
        KIND_COMPUTE, .summary = "factorise A = Q R",
        .in = { { "a", MAY_BE_SPARSE } },
        .out = { { "q", AS_MATRIX | OPTIONAL }, { "r", AS_MATRIX } } },
    [GPULA_OP_SVD] = {
        KIND_COMPUTE, .summary = "singular values and vectors: A = U diag(s) Vt",
        .in = { { "a", MAY_BE_SPARSE } },
        .out = { { "u", AS_MATRIX | OPTIONAL }, { "s", AS_VECTOR },
                 { "vt", AS_MATRIX | OPTIONAL } } },
    [GPULA_OP_EIGH] = {
        KIND_COMPUTE, .summary = "eigenvalues and vectors of a symmetric or Hermitian matrix",
        .in = { { "a", MAY_BE_SPARSE } },
        .out = { { "w", AS_VECTOR }, { "v", AS_MATRIX | OPTIONAL } } },
    [GPULA_OP_INV] = {
        KIND_COMPUTE, .summary = "invert a matrix",
        .in = { { "a", MAY_BE_SPARSE } },
        .out = { { "x", AS_MATRIX }, { "statuses", OPTIONAL } } },
    [GPULA_OP_DET] = {
        KIND_COMPUTE, .summary = "determinant, with its sign and logarithm",
        .in = { { "a", MAY_BE_SPARSE } },
        .out = { { "det", PER_MEMBER }, { "sign", PER_MEMBER | OPTIONAL },
                 { "logarithm", PER_MEMBER | OPTIONAL } } },
    [GPULA_OP_COND] = {
        KIND_COMPUTE, .summary = "estimate the condition number in the 1-norm",
        .in = { { "a", MAY_BE_SPARSE } },
        .out = { { "cond", PER_MEMBER } } },
    [GPULA_OP_LSTSQ] = {
        KIND_COMPUTE, .summary = "the shortest x that minimises |b - op(A) x|",
        .in = { { "a", MAY_BE_SPARSE }, { "b", 0 } },
        .out = { { "x", 0 }, { "statuses", OPTIONAL }, { "residuals", OPTIONAL },
                 { "ranks", OPTIONAL } },
        .groups = GROUP_TRANSPOSE_A | GROUP_SOLVE | GROUP_RANK },
    [GPULA_OP_SOLVE] = {
        KIND_COMPUTE, .summary = "solve op(A + t M) x = b and check the answer",
        .in = { { "a", MAY_BE_SPARSE }, { "b", 0 }, { "x0", OPTIONAL }, { "modes", OPTIONAL },
                { "m", MAY_BE_SPARSE | OPTIONAL }, { "t", SCALAR | OPTIONAL } },
        .out = { { "x", 0 }, { "statuses", OPTIONAL }, { "residuals", OPTIONAL },
                 { "history", OPTIONAL } },
        .groups = GROUP_TRANSPOSE_A | GROUP_SOLVE },
    [GPULA_OP_SOLVER] = {
        KIND_COMPUTE, .summary = "keep a matrix with its factors or preconditioner",
        .in = { { "a", MAY_BE_SPARSE }, { "modes", OPTIONAL } },
        .out = { { "out", RESIDENT_ONLY | MAY_BE_SPARSE } },
        .groups = GROUP_SOLVE },
    [GPULA_OP_UPDATE] = {
        KIND_COMPUTE, .summary = "give a resident matrix or solver new values",
        .in = { { "a", RESIDENT_ONLY | MAY_BE_SPARSE }, { "values", MAY_BE_SPARSE } },
        .out = { { "out", RESIDENT_ONLY | MAY_BE_SPARSE } },
        .groups = GROUP_SOLVE },
    [GPULA_OP_DIAGNOSE] = {
        KIND_COMPUTE, .summary = "say how a sparse system would be solved",
        .in = { { "a", MAY_BE_SPARSE } },
        .groups = GROUP_SOLVE },
};
/* clang-format on */
