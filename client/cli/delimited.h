/* Delimited text, a row to a line: the members of a struct format. */
#ifndef CLIENT_CLI_DELIMITED_H
#define CLIENT_CLI_DELIMITED_H

#include "client/cli/format.h"

/* Takes any text, so it is tried last. */
bool delimited_recognise(const struct source *source);
int delimited_read(struct source *source, const struct reading *how, struct matrix *m,
                   struct error *error);

void csv_write(const struct matrix *m, struct sink *sink);
void tsv_write(const struct matrix *m, struct sink *sink);
void txt_write(const struct matrix *m, struct sink *sink);

#endif
