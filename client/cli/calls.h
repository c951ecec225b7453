/* Calls to the daemon, which is first connected to when one is made. */
#ifndef CLIENT_CLI_CALLS_H
#define CLIENT_CLI_CALLS_H

#include "client/cli/cli.h"

/* gpula_call with the command line's options. Ctrl-C cancels it; a second one ends the program. */
int call_run(struct cli *cli, gpula_request request);

/* Whether a daemon is running. It starts none, and no answer is no error. */
bool daemon_answers(struct cli *cli);

int call_selftest(struct cli *cli, gpula_table **table);
int call_abort(struct cli *cli, uint64_t job);
int call_describe(struct cli *cli, gpula_array *resident);

#endif
