#include "proto/schema.h"

#define MEMBER(member) offsetof(gpula_array, member), sizeof((gpula_array *)0)->member

const struct field array_fields[] = {
    { "type", FIELD_CHOICE, MEMBER(type), .choices = type_names },
    { "format", FIELD_CHOICE, MEMBER(format), .choices = format_names },
    { "rows", FIELD_INTEGER, MEMBER(rows), .group = 0 },
    { "cols", FIELD_INTEGER, MEMBER(cols), .group = 0 },
    { "ld", FIELD_INTEGER, MEMBER(ld), .group = 0 },
    { "batch", FIELD_INTEGER, MEMBER(batch), .group = 0 },
    { "entries", FIELD_INTEGER, MEMBER(entries), .group = 0 },
    { "index_type", FIELD_CHOICE, MEMBER(index_type), .choices = type_names },
    { "index_base", FIELD_INTEGER, MEMBER(index_base), .group = 0 },
    { "symmetry", FIELD_CHOICE, MEMBER(symmetry), .choices = symmetry_names },
    { 0 },
};
