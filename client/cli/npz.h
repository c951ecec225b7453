/* NumPy's .npz archives of .npy files, and the sparse matrices that SciPy keeps in them. */
#ifndef CLIENT_CLI_NPZ_H
#define CLIENT_CLI_NPZ_H

#include "client/cli/format.h"

bool npz_recognise(const struct source *source);
int npz_read(struct source *source, const struct reading *how, struct matrix *m,
             struct error *error);

/* A sparse matrix, which must have no symmetry, is written as scipy.sparse.save_npz does. */
void npz_write(const struct matrix *m, struct sink *sink);

/* Dense arrays, each under its name. */
void npz_write_all(const struct named *arrays, int count, struct sink *sink);

#endif
