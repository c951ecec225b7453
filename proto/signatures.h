/* One row per operation: what it takes and gives. Decoding, checks and help text read the row. */
#ifndef PROTO_SIGNATURES_H
#define PROTO_SIGNATURES_H

#include "gpula_types.h"

/* A parameter with no flags is a dense array, in any place, that must be given. */
enum parameter_flag {
    OPTIONAL = 1 << 0,
    MAY_BE_SPARSE = 1 << 1,
    SCALAR = 1 << 2,
    RESIDENT_ONLY = 1 << 3,
    PER_MEMBER = 1 << 4, /* an output that is a vector, with a number for each member of a batch */
    AS_VECTOR = 1 << 8,  /* outputs whose axes a file gives as these, whatever their sizes */
    AS_MATRIX = 1 << 9,
};

struct parameter {
    const char *name; /* NULL past the last */
    unsigned flags;
};

enum op_kind {
    KIND_COMPUTE,  /* runs on a device's worker */
    KIND_TRANSFER, /* likewise, but is how a client library moves a large array in pieces */
    KIND_QUERY,    /* the daemon answers with a table */
    KIND_CONTROL   /* the daemon acts on it and answers with a status */
};

struct signature {
    enum op_kind kind;
    struct parameter in[GPULA_MAX_INPUTS], out[GPULA_MAX_OUTPUTS];
    unsigned groups; /* of options and report fields */
    const char *summary;
};

#define COUNT_ONE(...) +1 /* NOLINT(bugprone-macro-parentheses) */
enum { OP_COUNT = 0 GPULA_OPS(COUNT_ONE) };

extern const struct signature signatures[OP_COUNT];

#endif
