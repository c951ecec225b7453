/* The whole of an input in memory: mapped if it is a plain file, else read, inflating any gzip. */
#ifndef CLIENT_CLI_SOURCE_H
#define CLIENT_CLI_SOURCE_H

#include "proto/base.h"
#include "proto/error.h"

struct source {
    char *bytes; /* read-only, and with no NUL after them */
    size_t size;
    bool mapped;
    size_t passed; /* how far a reader had come when last it mattered */
};

/* The path "-" is standard input. max_bytes limits what is read rather than mapped. */
int source_open(struct source *source, const char *path, size_t max_bytes, struct error *error);
void source_close(struct source *source);

/* Shows how far a reader has come, and lets go of the pages behind it so that they do not count
 * as this process's memory. They can still be read. */
void source_passed(struct source *source, const char *at, const char *doing);

#endif
