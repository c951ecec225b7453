/* One run of gpula-client: what was asked, the connection, and what there is to say. */
#ifndef CLIENT_CLI_CLI_H
#define CLIENT_CLI_CLI_H

#include "client/cli/format.h"
#include "gpula.h"
#include "proto/base.h"
#include "proto/error.h"
#include "proto/signatures.h"

#include <jansson.h>

#define PROGRAM "gpula-client"

struct cli;

/* What a command does, which decides the flags that it takes. */
enum command_trait {
    READS_FILES = 1 << 0,
    WRITES_FILES = 1 << 1,
    GENERATES = 1 << 2,
    PLOTS = 1 << 3
};

struct command {
    const char *name, *summary;
    char operands[96], example[128]; /* for the help */
    int least, most;                 /* operands */
    unsigned traits;
    gpula_op op;
    const struct signature *signature; /* of an operation that computes, else NULL */
    int (*run)(struct cli *cli);
};

struct cli {
    struct command command;
    char **operands;
    int operand_count;

    /* The text of the flags, or NULL. Inputs and outputs are in the order of the signature. */
    const char *in[GPULA_MAX_INPUTS], *out[GPULA_MAX_OUTPUTS];
    const char *output, *plot, *socket, *ending;
    bool json, help, manual, version, no_start;
    gpula_options options;
    gpula_type type;
    struct reading reading;

    gpula *daemon;
    bool daemon_failed;   /* the error is the daemon's, and not the fault of the input */
    bool stdout_has_data; /* so the report goes to standard error */
    json_t *report;       /* an object, which becomes the text or the JSON that is printed */
    struct error error;
};

/* Gives each command in turn as index goes up from 0, and then false. */
bool command_at(size_t index, struct command *command);

/* The command line's form of a KIND_COMPUTE operation. */
void compute_describe(struct command *command);

/* The output that -o means, unless it names an archive: the first that is not optional. */
int compute_main_output(const struct signature *s);

int info_run(struct cli *cli);

#endif
