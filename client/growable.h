/* Public structs start with their size, so programs and library may be of different ages. */
#ifndef CLIENT_GROWABLE_H
#define CLIENT_GROWABLE_H

#include "proto/error.h"

/* Checks the size alone. `origin` tells the user where a proper struct comes from. */
int growable_check(const void *theirs, const char *what, const char *origin, struct error *error);

/* Members that the program does not know of become zero; those that we do not know must be. */
int growable_import(void *ours, size_t size, const void *theirs, const char *what,
                    const char *origin, struct error *error);

/* Fills a checked struct as far as it goes, with zeros for members that we do not know. */
void growable_export(void *theirs, const void *ours, size_t size);

static inline int array_import(gpula_array *ours, const gpula_array *theirs, const char *what,
                               struct error *error)
{
    return growable_import(ours, sizeof *ours, theirs, what, "a constructor such as gpula_matrix()",
                           error);
}

static inline int options_import(gpula_options *ours, const gpula_options *theirs,
                                 struct error *error)
{
    return growable_import(ours, sizeof *ours, theirs, "the options", "gpula_default_options()",
                           error);
}

#endif
