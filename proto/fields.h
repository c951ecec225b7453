/* The members of gpula_options and gpula_report as tables, which the wire format, the command
 * line's flags and its JSON all follow. */
#ifndef PROTO_FIELDS_H
#define PROTO_FIELDS_H

#include "proto/names.h"

enum field_kind {
    FIELD_INTEGER, /* int64_t */
    FIELD_REAL,    /* double */
    FIELD_CHOICE,  /* an enum, spelt by its name */
    FIELD_TEXT     /* char[size] */
};

/* An operation takes and reports the fields of its groups, and those of no group. */
enum field_group {
    GROUP_TRANSPOSE_A = 1 << 0,
    GROUP_TRANSPOSE_B = 1 << 1,
    GROUP_SOLVE = 1 << 2,
    GROUP_NORM = 1 << 3,
    GROUP_PRECISION = 1 << 12,
    GROUP_RESULT_TYPE = 1 << 13,
    GROUP_RANK = 1 << 4,
};

struct field {
    const char *name; /* NULL ends a table */
    enum field_kind kind;
    size_t offset, size;
    const struct name *choices;
    unsigned group;
    const char *help;
};

/* An option that is a number must be finite and not negative. */
extern const struct field option_fields[], report_fields[];

/* For a request that gave no answer, whose residual of 0 would pass for a perfect one. */
void report_mark_unmeasured(gpula_report *report);

#endif
