/* Pictures, as SVG. Their size is bounded, however large the matrix or long the solve. */
#ifndef CLIENT_CLI_PLOT_H
#define CLIENT_CLI_PLOT_H

#include "client/cli/files.h"

struct caption {
    const char *title, *details; /* any text */
};

/* Where the entries are that are not zero. */
int plot_pattern(struct output_file *out, const gpula_array *a, struct caption caption,
                 struct error *error);

/* A curve for each column of relative residuals; a NaN ends it. */
int plot_history(struct output_file *out, const gpula_array *history, struct caption caption,
                 struct error *error);

#endif
