/* A solve's output "history": a row for each step, and a column for each right-hand side. */
#ifndef CLIENT_CLI_HISTORY_H
#define CLIENT_CLI_HISTORY_H

#include "client/cli/cli.h"
#include "client/cli/files.h"

/* Drops the rows of NaN that stand for steps never taken. */
void history_trim(gpula_array *history);

int history_draw(struct cli *cli, struct output_file *out, const gpula_array *history,
                 const gpula_report *report);

#endif
