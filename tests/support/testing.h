/* cmocka, with what it needs before it and what it lacks. */
#ifndef TESTS_SUPPORT_TESTING_H
#define TESTS_SUPPORT_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

#include "proto/base.h"

/* Unlike assert_float_equal, this works in double and fails on NaN. */
#define assert_at_most(value, bound)                               \
    do {                                                           \
        double value_ = (value), bound_ = (bound);                 \
        if (!(value_ <= bound_))                                   \
            fail_msg("%s is %g, over %g", #value, value_, bound_); \
    } while (0)

#define assert_contains(text, part)                                   \
    do {                                                              \
        const char *text_ = (text), *part_ = (part);                  \
        if (!strstr(text_, part_))                                    \
            fail_msg("\"%s\" does not contain \"%s\"", text_, part_); \
    } while (0)

/* Uniform in [-1, 1), by SplitMix64. */
static inline double random_real(uint64_t *seed)
{
    uint64_t z = *seed += 0x9e3779b97f4a7c15;

    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (double)((z ^ z >> 31) >> 11) * 0x1p-52 - 1;
}

#endif
