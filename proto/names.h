/* The names of the constants in gpula_types.h. */
#ifndef PROTO_NAMES_H
#define PROTO_NAMES_H

#include "gpula_types.h"

struct name {
    int value;
    const char *text; /* NULL ends a list */
};

extern const struct name norm_order_names[], null_space_names[], sharing_names[];
extern const struct name status_names[], type_names[], format_names[], symmetry_names[],
    transpose_names[], precision_names[], method_names[], precond_names[], op_names[], part_names[];

/* NULL if the list has no such value. */
const char *name_of(const struct name *names, int value);

/* NULL if the list has no such text, which need not end in a NUL. */
const struct name *name_find(const struct name *names, const char *text, size_t length);

/* Writes "a, b, c", for a message that lists the choices, and returns out. */
const char *names_join(const struct name *names, char *out, size_t size);

#endif
