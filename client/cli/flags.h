/* The command line: the flags that a command takes, their parsing, and the help that lists them. */
#ifndef CLIENT_CLI_FLAGS_H
#define CLIENT_CLI_FLAGS_H

#include "client/cli/cli.h"
#include "proto/fields.h"

#define MAX_FLAGS 64

struct flag {
    char name[32];
    char letter;       /* of its short form, if any */
    const char *value; /* what the help calls its argument; NULL for a switch */
    const char *help;
    void *target;              /* a bool for a switch, else the argument's text */
    const struct field *field; /* instead, the member of *target to parse the argument into */
};

struct flags {
    struct flag list[MAX_FLAGS];
    int count;
    int own; /* those that come before the flags of every command */
};

/* The flags of cli->command, and then those of every command. */
void flags_collect(struct cli *cli, struct flags *flags);

/* The operands are left in argv. */
int flags_parse(struct cli *cli, int argc, char **argv);

/* For cli->command, or for the program if there is none. */
void help_print(struct cli *cli);

#endif
