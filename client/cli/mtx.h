/* Matrix Market text files: the members of a struct format. */
#ifndef CLIENT_CLI_MTX_H
#define CLIENT_CLI_MTX_H

#include "client/cli/format.h"

bool mtx_recognise(const struct source *source);
int mtx_read(struct source *source, const struct reading *how, struct matrix *m,
             struct error *error);
void mtx_write(const struct matrix *m, struct sink *sink);

#endif
