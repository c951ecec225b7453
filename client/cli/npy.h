/* NumPy's .npy files: the members of a struct format. */
#ifndef CLIENT_CLI_NPY_H
#define CLIENT_CLI_NPY_H

#include "client/cli/matrix.h"
#include "client/cli/sink.h"

bool npy_recognise(const struct source *source);
int npy_read(struct source *source, struct matrix *m, struct error *error);
void npy_write(const struct matrix *m, struct sink *sink);

#endif
