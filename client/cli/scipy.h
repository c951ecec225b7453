/* A sparse matrix from the arrays that scipy.sparse.save_npz writes. */
#ifndef CLIENT_CLI_SCIPY_H
#define CLIENT_CLI_SCIPY_H

#include "client/cli/matrix.h"

enum scipy_part {
    SCIPY_SHAPE,
    SCIPY_DATA,
    SCIPY_INDPTR,
    SCIPY_INDICES,
    SCIPY_ROW,
    SCIPY_COL,
    SCIPY_COORDS,
    SCIPY_OFFSETS,
    SCIPY_PART_COUNT
};

extern const char *const scipy_part_names[SCIPY_PART_COUNT];

struct scipy_parts {
    char format[8];
    struct matrix part[SCIPY_PART_COUNT]; /* all zeros where the file has none */
};

/* Takes csr, csc, bsr, coo and dia. SciPy saves indices unchecked, so each is checked here. */
int scipy_assemble(const struct scipy_parts *parts, struct matrix *m, struct error *error);

#endif
