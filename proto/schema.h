/* What the encoder, the decoder and the checks share: an array's keys, and access to fields. */
#ifndef PROTO_SCHEMA_H
#define PROTO_SCHEMA_H

#include "proto/base.h"
#include "proto/fields.h"

/* The members of gpula_array that describe its type, shape and layout. */
extern const struct field array_fields[];

static inline bool field_applies(const struct field *field, unsigned groups)
{
    return !field->group || field->group & groups;
}

/* For integers and choices, of 32 or 64 bits. */
static inline int64_t field_integer(const struct field *field, const void *record)
{
    const void *member = (const char *)record + field->offset;

    return field->size == sizeof(int32_t) ? *(const int32_t *)member : *(const int64_t *)member;
}

static inline double field_real(const struct field *field, const void *record)
{
    const void *member = (const char *)record + field->offset;

    return *(const double *)member;
}

#endif
