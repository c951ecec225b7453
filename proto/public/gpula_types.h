/* The words and structs that programs and the daemon share. Programs include <gpula.h>.
 *
 * Each list gives a constant and its name on the wire, in JSON and on the command line. Lists and
 * structs only ever grow at the end, and zero always means "the default". */
#ifndef GPULA_TYPES_H
#define GPULA_TYPES_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */

/* Positive: the work ran and the report says how far it got. Negative: there is no result. */
#define GPULA_STATUSES(X)                                                                          \
    X(OK,                     0, "ok")                                                             \
    X(MAX_ITERATIONS,         1, "max_iterations")                                                 \
    X(STAGNATED,              2, "stagnated")                                                      \
    X(BREAKDOWN,              3, "breakdown")                                                      \
    X(NOT_POSITIVE_DEFINITE,  4, "not_positive_definite")                                          \
    X(SINGULAR,               5, "singular")                                                       \
    X(INCONSISTENT,           6, "inconsistent")                                                   \
    X(INACCURATE,             7, "inaccurate")                                                     \
    X(CANCELLED,              8, "cancelled")                                                      \
    X(TIMED_OUT,              9, "timed_out")                                                      \
    X(EINVAL,                -1, "invalid")      /* bad input; the message names the cause */      \
    X(EUNSUPPORTED,          -2, "unsupported")  /* valid, but gpula has no method for it */       \
    X(ENOTFOUND,             -3, "not_found")    /* no such object, buffer or device */            \
    X(ESTALE,                -4, "stale")        /* an object of an earlier connection */          \
    X(EDEPENDENCY,           -5, "dependency")   /* the request that makes an operand failed */    \
    X(ELIMIT,                -6, "limit")                                                          \
    X(ENOMEM,                -7, "no_memory")                                                      \
    X(EDENIED,               -8, "denied")                                                         \
    X(EUNREACHABLE,          -9, "unreachable")  /* no daemon, or it went away */                  \
    X(EPROTOCOL,            -10, "protocol")                                                       \
    X(EDEVICE,              -11, "device_error")                                                   \
    X(EDEVICE_LOST,         -12, "device_lost")

#define GPULA_TYPES(X)                                                                             \
    X(F64,    "f64",     8)                                                                        \
    X(F32,    "f32",     4)                                                                        \
    X(C128,   "c128",   16)                                                                        \
    X(C64,    "c64",     8)                                                                        \
    X(F16,    "f16",     2) /* the narrow types are for storage, casts and products */             \
    X(BF16,   "bf16",    2)                                                                        \
    X(F8E4M3, "f8e4m3",  1)                                                                        \
    X(F8E5M2, "f8e5m2",  1)                                                                        \
    X(I32,    "i32",     4) /* the integers are for indices and statuses */                        \
    X(I64,    "i64",     8)

#define GPULA_FORMATS(X)                                                                           \
    X(ROW_MAJOR, "row_major")                                                                      \
    X(COL_MAJOR, "col_major")                                                                      \
    X(CSR,       "csr")                                                                            \
    X(CSC,       "csc")                                                                            \
    X(COO,       "coo")

/* Other than general, a sparse array holds one triangle, either one, and the diagonal. */
#define GPULA_SYMMETRIES(X)                                                                        \
    X(GENERAL,        "general")                                                                   \
    X(SYMMETRIC,      "symmetric")                                                                 \
    X(HERMITIAN,      "hermitian")                                                                 \
    X(SKEW_SYMMETRIC, "skew_symmetric")

#define GPULA_TRANSPOSES(X)                                                                        \
    X(AS_IS,     "none")                                                                           \
    X(TRANSPOSE, "transpose")                                                                      \
    X(ADJOINT,   "adjoint")

/* As NumPy's ord: of a matrix, the Frobenius norm and the largest column and row sums. */
#define GPULA_NORM_ORDERS(X)                                                                       \
    X(NORM_2,   "2")                                                                               \
    X(NORM_1,   "1")                                                                               \
    X(NORM_MAX, "max")

/* Of products in f32 and c64. Split is three TF32 products, and nearly as accurate as full. */
#define GPULA_PRECISIONS(X)                                                                        \
    X(PRECISION_FULL,  "full")                                                                     \
    X(PRECISION_SPLIT, "split")                                                                    \
    X(PRECISION_TF32,  "tf32")

#define GPULA_METHODS(X)                                                                           \
    X(METHOD_AUTO,       "auto")                                                                   \
    X(METHOD_CG,         "cg")                                                                     \
    X(METHOD_DIRECT,     "direct")                                                                 \
    X(METHOD_LU,         "lu")                                                                     \
    X(METHOD_CHOLESKY,   "cholesky")                                                               \
    X(METHOD_QR,         "qr")                                                                     \
    X(METHOD_SVD,        "svd")                                                                    \
    X(METHOD_TRIANGULAR, "triangular")                                                             \
    X(METHOD_BICGSTAB,   "bicgstab")                                                               \
    X(METHOD_GMRES,      "gmres")                                                                  \
    X(METHOD_MINRES,     "minres")                                                                 \
    X(METHOD_LSMR,       "lsmr")

#define GPULA_PRECONDS(X)                                                                          \
    X(PRECOND_AUTO,   "auto")                                                                      \
    X(PRECOND_NONE,   "none")                                                                      \
    X(PRECOND_JACOBI, "jacobi")                                                                    \
    X(PRECOND_AMG,    "amg")                                                                    \
    X(PRECOND_CHEBYSHEV, "chebyshev")

/* What a singular matrix is known to map to 0. */
#define GPULA_NULL_SPACES(X)                                                                       \
    X(NULL_SPACE_NONE,     "none")                                                                 \
    X(NULL_SPACE_CONSTANT, "constant")

/* What other users may do with a named object. They know it as "~UID/NAME". */
#define GPULA_SHARINGS(X)                                                                          \
    X(SHARE_NONE, "none")                                                                          \
    X(SHARE_READ, "read")

/* Inputs -> outputs, in the order of a gpula_request; those in brackets may be NULL. */
#define GPULA_OPS(X)                                                                               \
    X(OP_STATUS,     "status")     /* these six answer with a table: see gpula_query */            \
    X(OP_DEVICES,    "devices")                                                                    \
    X(OP_LIST,       "list")                                                                       \
    X(OP_QUEUE,      "queue")                                                                      \
    X(OP_USERS,      "users")                                                                      \
    X(OP_METRICS,    "metrics")                                                                    \
    X(OP_SHUTDOWN,   "shutdown")                                                                   \
    X(OP_CANCEL,     "cancel")     /* from here to "read", the library sends them for you */       \
    X(OP_PROGRESS,   "progress")                                                                   \
    X(OP_ABORT,      "abort")                                                                      \
    X(OP_REGISTER,   "register")                                                                   \
    X(OP_UNREGISTER, "unregister")                                                                 \
    X(OP_RESTORE,    "restore")                                                                    \
    X(OP_RESERVE,    "reserve")                                                                    \
    X(OP_WRITE,      "write")                                                                      \
    X(OP_READ,       "read")                                                                       \
    X(OP_PUT,        "put")        /* a -> out */                                                  \
    X(OP_GET,        "get")        /* a -> out */                                                  \
    X(OP_RM,         "rm")         /* a */                                                         \
    X(OP_ADD,        "add")        /* a, b, [alpha], [beta] -> out */                              \
    X(OP_SCALE,      "scale")      /* a, alpha -> out */                                           \
    X(OP_TRANSPOSE,  "transpose")  /* a -> out */                                                  \
    X(OP_ADJOINT,    "adjoint")    /* a -> out */                                                  \
    X(OP_REMAP,      "remap")      /* a, low, high, [from_low], [from_high] -> out */              \
    X(OP_DOT,        "dot")        /* a, b -> out */                                               \
    X(OP_NORM,       "norm")       /* a -> out */                                                  \
    X(OP_SUM,        "sum")        /* a -> out */                                                  \
    X(OP_MIN,        "min")        /* a -> out */                                                  \
    X(OP_MAX,        "max")        /* a -> out */                                                  \
    X(OP_IAMAX,      "iamax")      /* a -> out */                                                  \
    X(OP_TRACE,      "trace")      /* a -> out */                                                  \
    X(OP_MATMUL,     "matmul")     /* a, b, [c], [alpha], [beta], [m], [t] -> out */               \
    X(OP_CAST,       "cast")       /* a -> out */                                                  \
    X(OP_SOLVE,      "solve")      /* a, b, [x0], [modes], [m], [t] -> x, [statuses], [residuals], \
                                      [history] */                                                 \
    X(OP_LU,         "lu")         /* a -> l, u, p, [statuses] */                                  \
    X(OP_CHOLESKY,   "cholesky")   /* a -> l, [statuses] */                                        \
    X(OP_QR,         "qr")         /* a -> [q], r */                                               \
    X(OP_SVD,        "svd")        /* a -> [u], s, [vt] */                                         \
    X(OP_EIGH,       "eigh")       /* a -> w, [v] */                                               \
    X(OP_INV,        "inv")        /* a -> x, [statuses] */                                        \
    X(OP_DET,        "det")        /* a -> det, [sign], [logarithm] */                             \
    X(OP_COND,       "cond")       /* a -> cond */                                                 \
    X(OP_LSTSQ,      "lstsq")      /* a, b -> x, [statuses], [residuals], [ranks] */               \
    X(OP_UPDATE,     "update")     /* a, values -> out */                                          \
    X(OP_DIAGNOSE,   "diagnose")   /* a */                                                         \
    X(OP_SOLVER,     "solver")     /* a, [modes] -> out */

#define GPULA_CONSTANT(id, ...) GPULA_##id,
#define GPULA_NUMBERED(id, number, name) GPULA_##id = (number),

typedef enum gpula_status { GPULA_STATUSES(GPULA_NUMBERED) } gpula_status;
typedef enum gpula_type { GPULA_ANY_TYPE, GPULA_TYPES(GPULA_CONSTANT) } gpula_type;
typedef enum gpula_format { GPULA_ANY_FORMAT, GPULA_FORMATS(GPULA_CONSTANT) } gpula_format;
typedef enum gpula_symmetry { GPULA_SYMMETRIES(GPULA_CONSTANT) } gpula_symmetry;
typedef enum gpula_transpose { GPULA_TRANSPOSES(GPULA_CONSTANT) } gpula_transpose;
typedef enum gpula_norm_order { GPULA_NORM_ORDERS(GPULA_CONSTANT) } gpula_norm_order;
typedef enum gpula_precision { GPULA_PRECISIONS(GPULA_CONSTANT) } gpula_precision;
typedef enum gpula_method { GPULA_METHODS(GPULA_CONSTANT) } gpula_method;
typedef enum gpula_precond { GPULA_PRECONDS(GPULA_CONSTANT) } gpula_precond;
typedef enum gpula_null_space { GPULA_NULL_SPACES(GPULA_CONSTANT) } gpula_null_space;
typedef enum gpula_sharing { GPULA_SHARINGS(GPULA_CONSTANT) } gpula_sharing;
typedef enum gpula_op { GPULA_OPS(GPULA_CONSTANT) } gpula_op;

/* clang-format on */

enum {
    GPULA_MAX_INPUTS = 8,
    GPULA_MAX_OUTPUTS = 4,
    GPULA_DEVICE_SIZE = 16, /* text sizes count the NUL */
    GPULA_NAME_SIZE = 128,
    GPULA_STRATEGY_SIZE = 512,
    GPULA_MESSAGE_SIZE = 256
};

typedef enum gpula_place {
    GPULA_MEMORY,   /* the caller's memory, ordinary or from gpula_alloc */
    GPULA_RESIDENT, /* an object on a device */
    GPULA_ALLOCATED /* an output whose shape and memory the library supplies */
} gpula_place;

/* A dense or sparse matrix; a vector has one column. Start from a constructor in <gpula.h>.
 * A resident or allocated output may leave type and format open; the call fills in the rest. */
typedef struct gpula_array {
    uint32_t size; /* of this struct, as the program was compiled */
    gpula_place place;
    gpula_type type;
    gpula_format format;
    int64_t rows, cols;
    void *values;

    /* Dense */
    int64_t ld;    /* elements from one row (or column) to the next; 0 if there is no gap */
    int64_t batch; /* matrices stored one after another; 0 is the same as 1 */

    /* Sparse. Entries may come in any order, and duplicates are summed. */
    int64_t entries;
    void *row_index;       /* CSR: rows + 1 offsets; otherwise the row of each entry */
    void *col_index;       /* CSC: cols + 1 offsets; otherwise the column of each entry */
    gpula_type index_type; /* GPULA_I32, the default, or GPULA_I64 */
    int32_t index_base;    /* 0 or 1, for indices and offsets alike */
    gpula_symmetry symmetry;

    /* Resident: by name if it has one, else by the id that the library gave it. */
    uint64_t object;
    const char *name;
} gpula_array;

/* An operation ignores the options that do not concern it. */
typedef struct gpula_options {
    uint32_t size;
    char device[GPULA_DEVICE_SIZE]; /* "cpu", "cuda:0"; empty lets the daemon choose */
    double timeout;                 /* seconds, from when the daemon reads the request */
    gpula_transpose transpose_a, transpose_b;
    gpula_norm_order ord;
    gpula_precision precision; /* the lowest allowed */
    gpula_type result_type; /* of cast, or of a product of narrow types; by default the output's */
    gpula_method method;
    gpula_precond precond;
    double rtol, atol; /* with both 0, the answer must be fit to replace a direct solver's */
    int64_t max_iter;
    int64_t restart;    /* steps in a cycle of GMRES */
    int64_t block_size; /* unknowns in a node, for multigrid */
    double rcond;       /* lstsq: singular values up to this fraction of the largest count as 0 */
    gpula_null_space null_space;
    int64_t progress;    /* 1 lets gpula_progress follow a solve, at a small cost to each step */
    gpula_sharing share; /* of named outputs */
    double lease;        /* seconds after which named outputs are removed; 0 for never */
} gpula_options;

/* With several right-hand sides, the figures are the worst and the status is the first failure. */
typedef struct gpula_report {
    uint32_t size;
    gpula_status status;
    char message[GPULA_MESSAGE_SIZE]; /* the cause, for any status but GPULA_OK */
    char device[GPULA_DEVICE_SIZE];
    gpula_precision precision; /* the one that ran */
    gpula_method method;
    gpula_precond precond;
    int64_t iterations;
    double residual;       /* |b - Ax| / |b| in the 2-norm, recomputed in double */
    double backward_error; /* max over rows of |r_i| / (|A_i|_1 |x|_inf + |b_i|) */
    double queue_seconds, transfer_seconds, setup_seconds, solve_seconds;
    int64_t rank;                       /* dense lstsq: the least of any member */
    char strategy[GPULA_STRATEGY_SIZE]; /* for a sparse matrix: what was tried, and why */
} gpula_report;

#endif
