/* What a file format provides. */
#ifndef CLIENT_CLI_FORMAT_H
#define CLIENT_CLI_FORMAT_H

#include "client/cli/matrix.h"
#include "client/cli/sink.h"

enum decimal_mark { DECIMAL_AUTO, DECIMAL_POINT, DECIMAL_COMMA };

/* What the user has said about an input. */
struct reading {
    int64_t max_bytes;  /* of what is inflated or piped */
    const char *member; /* of an archive, or NULL */
    enum decimal_mark decimal;
    int64_t skip_lines; /* above delimited text; -1 to go by what they hold */
};

struct named {
    const char *name;
    struct matrix *matrix;
};

struct format {
    const char *ending;
    bool (*recognise)(const struct source *source);

    /* May move the source into the matrix. The caller finishes the matrix after a failure too. */
    int (*read)(struct source *source, const struct reading *how, struct matrix *m,
                struct error *error);
    void (*write)(const struct matrix *m, struct sink *sink);
    void (*write_all)(const struct named *arrays, int count, struct sink *sink); /* or NULL */
    bool holds_sparse, holds_symmetry, holds_batches;
};

#endif
