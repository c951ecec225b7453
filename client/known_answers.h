/* Small problems whose answers are known, for gpula_selftest. Every operation needs one. */
#ifndef CLIENT_KNOWN_ANSWERS_H
#define CLIENT_KNOWN_ANSWERS_H

#include "client/gpula.h"

#include <complex.h>
#include <stdbool.h>

enum { KNOWN_ELEMENTS = 9 };

struct known_matrix {
    int rows, cols;                        /* 0 for an operand that is left out */
    double complex values[KNOWN_ELEMENTS]; /* row by row */
};

/* Runs in f64, f32, c128 and c64, or only in the last two if an input is complex. */
struct known_answer {
    gpula_op op;
    struct known_matrix in[GPULA_MAX_INPUTS], out[GPULA_MAX_OUTPUTS];
    gpula_options options;
    gpula_op via;     /* if set, makes the first input resident, and counts as tested too */
    bool sparse;      /* the first input is sent as triplets */
    bool real_only;   /* skips the complex types */
    bool up_to_signs; /* compares absolute values, for factors that are unique only so far */
};

extern const struct known_answer known_answers[];
extern const size_t known_answer_count;

#endif
