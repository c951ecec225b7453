/* Small things that every folder needs. */
#ifndef PROTO_BASE_H
#define PROTO_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN and MAX */
#include <time.h>

#define ARRAY_LEN(array) (sizeof(array) / sizeof *(array))
#define CEIL_DIV(n, unit) (((n) + (unit)-1) / (unit))
#define ROUND_UP(n, unit) (CEIL_DIV(n, unit) * (unit))
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

static inline double now_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

#endif
