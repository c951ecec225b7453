/* What an array descriptor implies about memory. */
#ifndef PROTO_ARRAY_H
#define PROTO_ARRAY_H

#include "proto/base.h"
#include "proto/error.h"

#define ARRAY_MAX_DIMENSION ((int64_t)INT32_MAX - 1) /* rows, columns, members, sparse entries */
#define ARRAY_MAX_BYTES ((int64_t)1 << 48)

/* The stretches of memory behind an array; a dense one has only the first. */
enum part { PART_VALUES, PART_ROW_INDEX, PART_COL_INDEX, PART_COUNT };

/* One part's memory: `lines` runs of `width` bytes, each starting `pitch` after the one before. */
struct extent {
    gpula_type type;
    size_t width, pitch, lines;
};

/* Checks everything that needs no look at the data, so that no size below can overflow, and
 * spells out the defaults of ld, batch and index_type. Messages call the array `what`. */
int array_check(gpula_array *a, const char *what, struct error *error);

/* For a checked array. Memory without gaps is one line. */
struct extent array_extent(const gpula_array *a, enum part part);

void **array_pointer(gpula_array *a, enum part part);

/* 0 for no type. */
size_t type_size(gpula_type type);

static inline bool type_is_complex(gpula_type type)
{
    return type == GPULA_C128 || type == GPULA_C64;
}

static inline bool type_is_narrow(gpula_type type)
{
    return type >= GPULA_F16 && type <= GPULA_F8E5M2;
}

static inline bool type_is_integer(gpula_type type)
{
    return type == GPULA_I32 || type == GPULA_I64;
}

static inline bool array_is_sparse(const gpula_array *a)
{
    return a->format == GPULA_CSR || a->format == GPULA_CSC || a->format == GPULA_COO;
}

static inline int array_parts(const gpula_array *a)
{
    return array_is_sparse(a) ? PART_COUNT : 1;
}

/* Without the gaps. */
static inline size_t extent_bytes(struct extent e)
{
    return e.width * e.lines;
}

/* From the first byte to the last. */
static inline size_t extent_span(struct extent e)
{
    return e.lines ? e.pitch * (e.lines - 1) + e.width : 0;
}

#endif
