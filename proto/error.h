/* A status with its cause, written where the cause is known. */
#ifndef PROTO_ERROR_H
#define PROTO_ERROR_H

#include "gpula_types.h"

struct error {
    int status;
    char message[GPULA_MESSAGE_SIZE];
};

/* Returns status. The message may quote users' text: it is left as one line of valid UTF-8, with
 * '?' for any other byte. The arguments may include error->message itself. */
int error_set(struct error *error, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The length of the printable UTF-8 character that text starts with, or 0 if there is none. */
size_t printable_length(const char *text);

#endif
