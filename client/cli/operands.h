/* What the command line means by an operand or an output: a file, "-" or @name. */
#ifndef CLIENT_CLI_OPERANDS_H
#define CLIENT_CLI_OPERANDS_H

#include "client/cli/cli.h"
#include "client/cli/files.h"

struct output {
    const char *text; /* NULL if it was not asked for */
    struct output_file file;
    bool is_plot;
};

static inline bool is_name(const char *text)
{
    return text && text[0] == '@';
}

/* Refuses anything but @name where `what` must be one. */
int name_require(struct cli *cli, const char *what, const char *text);

/* Reads a file and applies --type. A named object stays where it is, and is only described. */
int operand_open(struct cli *cli, const char *text, struct matrix *m);

/* The same, but a named object is fetched. */
int operand_fetch(struct cli *cli, const char *text, struct matrix *m);

/* Applies --type. */
int operand_convert(struct cli *cli, const char *text, struct matrix *m);

/* Checks, before any work is done, that the outputs that have a text can be written. */
int outputs_prepare(struct cli *cli, struct output *outputs, int count);

/* Writes a file, or puts a named object. */
int output_store(struct cli *cli, struct output *output, struct matrix *m);

/* Somewhere for a call to leave a result in this process. */
static inline struct matrix result_allocated(void)
{
    return (struct matrix){ gpula_allocated(), .release = gpula_array_free };
}

/* For an array that has no dimensions of its own, as the daemon's have not. */
static inline int natural_dimensions(const gpula_array *a)
{
    return a->batch > 1 ? 3 : a->cols == 1 ? 1 : 2;
}

#endif
