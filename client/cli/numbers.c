#include "client/cli/numbers.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LONGEST_REAL 1100 /* characters: any double, written out in full */

/* digits * 10^exponent */
struct decimal {
    uint64_t digits;
    int64_t exponent;
    bool truncated; /* there were more digits than fit */
};

static bool digit_at(const char *at, const char *end)
{
    return at < end && *at >= '0' && *at <= '9';
}

static const char *skip_sign(const char *at, const char *end)
{
    return at + (at < end && (*at == '-' || *at == '+'));
}

const char *count_parse(const char *text, const char *end, int64_t *value)
{
    int64_t count = 0;

    text += text < end && *text == '+';
    if (!digit_at(text, end))
        return NULL;
    for (; digit_at(text, end); text++)
        if (__builtin_mul_overflow(count, 10, &count) ||
            __builtin_add_overflow(count, *text - '0', &count))
            return NULL;
    *value = count;
    return text;
}

static const char *scan_digits(const char *at, const char *end, struct decimal *d)
{
    uint64_t digits = d->digits;

    for (; digit_at(at, end); at++)
        if (digits < UINT64_MAX / 10)
            digits = 10 * digits + (uint64_t)(*at - '0');
        else
            d->truncated = true;
    d->digits = digits;
    return at;
}

static const char *scan_exponent(const char *at, const char *end, struct decimal *d)
{
    struct decimal power = { 0 };
    const char *stop;

    if (at == end || ((*at | 0x20) != 'e' && (*at | 0x20) != 'd') ||
        !digit_at(skip_sign(at + 1, end), end))
        return at;
    stop = scan_digits(skip_sign(at + 1, end), end, &power);
    d->exponent += (at[1] == '-' ? -1 : 1) * (int64_t)MIN(power.digits, INT32_MAX);
    return stop;
}

/* Clinger's fast path, in long double: both operands are exact, so the result is rounded once.
 * Rounding it again to double is right too, unless it fell exactly between two doubles. */
static bool convert_quickly(struct decimal d, double *value)
{
    static const long double powers[] = { 1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,
                                          1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
                                          1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L,
                                          1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L };
    long double wide = d.digits, beyond;

    if ((LDBL_MANT_DIG != 64 && LDBL_MANT_DIG != 113) || d.truncated ||
        llabs(d.exponent) >= (int64_t)ARRAY_LEN(powers))
        return false;
    wide = d.exponent < 0 ? wide / powers[-d.exponent] : wide * powers[d.exponent];
    *value = (double)wide;
    beyond = wide + (wide - *value);
    return wide == *value || beyond != (double)beyond;
}

static bool convert_slowly(const char *text, size_t length, double *value)
{
    char copy[LONGEST_REAL + 1], *fortran;

    if (length > LONGEST_REAL)
        return false;
    memcpy(copy, text, length);
    copy[length] = '\0';
    if ((fortran = strpbrk(copy, "dD")))
        *fortran = 'e';
    *value = strtod(copy, NULL);
    return isfinite(*value);
}

static const char *scan_word(const char *at, const char *end, double *value)
{
    static const char *const words[] = { "nan", "infinity", "inf" };

    for (size_t i = 0; i < ARRAY_LEN(words); i++) {
        size_t length = strlen(words[i]);

        if ((size_t)(end - at) >= length && !strncasecmp(at, words[i], length)) {
            *value = i ? INFINITY : NAN;
            return at + length;
        }
    }
    return NULL;
}

static const char *scan_magnitude(const char *text, const char *end, double *value)
{
    struct decimal d = { 0 };
    const char *at = scan_digits(text, end, &d);
    bool whole_part = at > text;

    if (at < end && *at == '.') {
        const char *fraction = at + 1;

        at = scan_digits(fraction, end, &d);
        d.exponent = fraction - at;
    }
    if (!whole_part && !d.exponent)
        return scan_word(text, end, value);
    at = scan_exponent(at, end, &d);
    return convert_quickly(d, value) || convert_slowly(text, (size_t)(at - text), value) ? at
                                                                                         : NULL;
}

const char *real_parse(const char *text, const char *end, double *value)
{
    const char *stop = scan_magnitude(skip_sign(text, end), end, value);

    if (stop && *text == '-')
        *value = -*value;
    return stop;
}

char *count_write(char *out, int64_t value)
{
    char *end = out + 1;

    for (int64_t rest = value; rest >= 10; rest /= 10)
        end++;
    *end = '\0';
    for (char *at = end; at > out; value /= 10)
        *--at = (char)('0' + value % 10);
    return end;
}

char *real_write(char *out, double value, bool single)
{
    double back = NAN;
    char *end;

    if (fabs(value) < 1e9 && value == (int32_t)value) {
        if (signbit(value))
            *out++ = '-';
        return count_write(out, (int64_t)fabs(value));
    }

    /* A number that a person wrote keeps its spelling: 0.1, not 0.10000000000000001. */
    end = out + snprintf(out, NUMBER_SIZE, "%.*g", single ? FLT_DIG : DBL_DIG, value);
    if (real_parse(out, end, &back) && (single ? (float)back : back) == value)
        return end;
    return out +
           snprintf(out, NUMBER_SIZE, "%.*g", single ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG, value);
}
