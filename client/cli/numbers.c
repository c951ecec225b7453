#include "client/cli/numbers.h"

#include <endian.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LONGEST_REAL 1100  /* characters: any double, written out in full */
#define LEAST_POWER (-325) /* times any digits, a smaller one leaves no normal double */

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
    return at + (at < end && (*at == '-') | (*at == '+'));
}

/* Appends the digits that eight bytes start with, and counts them, with no branch on how many: they
 * are joined in pairs, then in fours, then all together. */
static inline int take_digits(const char *at, uint64_t *digits)
{
    static const uint32_t tens[] = {
        1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000
    };
    const uint64_t each = 0x0101010101010101;
    uint64_t word, others;
    int count;

    memcpy(&word, at, sizeof word);
    word = le64toh(word) ^ '0' * each;
    others = (word | (word + 0x76 * each)) & 0x80 * each;
    count = others ? __builtin_ctzll(others) / 8 : 8;
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *digits = *digits * tens[count] + (uint32_t)(word * 10000 + (word >> 32));
    return count;
}

/* For where there are usually few. */
static inline const char *scan_digits(const char *at, const char *end, struct decimal *d)
{
    for (; digit_at(at, end); at++)
        if (d->digits < UINT64_MAX / 10)
            d->digits = 10 * d->digits + (uint64_t)(*at - '0');
        else
            d->truncated = true;
    return at;
}

static inline const char *scan_many_digits(const char *at, const char *end, struct decimal *d)
{
    while (end - at >= 8 && d->digits < UINT64_MAX / 100000000) {
        int count = take_digits(at, &d->digits);

        if (count < 8)
            return at + count;
        at += 8;
    }
    return scan_digits(at, end, d);
}

const char *count_parse(const char *text, const char *end, int64_t *value)
{
    struct decimal d = { 0 };
    const char *stop;

    text += text < end && *text == '+';
    stop = scan_many_digits(text, end, &d);
    if (stop == text || d.truncated || d.digits > INT64_MAX)
        return NULL;
    *value = (int64_t)d.digits;
    return stop;
}

static const char *scan_exponent(const char *at, const char *end, struct decimal *d)
{
    struct decimal power = { 0 };
    const char *stop;

    if (at == end || ((*at | 0x20) != 'e' && (*at | 0x20) != 'd') ||
        !digit_at(skip_sign(at + 1, end), end))
        return at;
    stop = scan_digits(skip_sign(at + 1, end), end, &power);
    d->exponent += (1 - 2 * (at[1] == '-')) * (int64_t)MIN(power.digits, INT32_MAX);
    return stop;
}

/* 10^(LEAST_POWER + i) is nearly bits * 2^(exponent - 64). */
static struct power {
    uint64_t bits;
    int exponent;
} powers[DBL_MAX_10_EXP - LEAST_POWER];

static void make_powers(void)
{
    for (int i = 0; i < (int)ARRAY_LEN(powers); i++)
        powers[i].bits =
            (uint64_t)(frexpl(powl(10, LEAST_POWER + i), &powers[i].exponent) * 0x1p64L);
}

/* After Eisel and Lemire: a product of 64-bit integers gives the 53 bits of a double and 11 more,
 * of which only the last few may be wrong. That settles the rounding, unless it is close to a tie.
 */
static bool convert_quickly(struct decimal d, double *value)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint64_t index = (uint64_t)(d.exponent - LEAST_POWER), product, bits;
    int zeros, shift, exponent, rest;

    *value = 0;
    if (!d.digits || d.truncated || index >= ARRAY_LEN(powers) || LDBL_MANT_DIG < 64)
        return !d.digits;
    pthread_once(&once, make_powers);
    zeros = __builtin_clzll(d.digits);
    product = (uint64_t)((unsigned __int128)(d.digits << zeros) * powers[index].bits >> 64);
    shift = !(product >> 63);
    product <<= shift;
    rest = (int)(product & 0x7ff);
    exponent = powers[index].exponent - zeros - shift + 64;
    if (abs(rest - 0x400) <= 12 || exponent < DBL_MIN_EXP || exponent >= DBL_MAX_EXP)
        return false;
    bits = ((uint64_t)(exponent - DBL_MIN_EXP) << 52) + (product >> 11) + (uint64_t)(rest >> 10);
    memcpy(value, &bits, sizeof bits);
    return true;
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

        at = scan_many_digits(fraction, end, &d);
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
    static const double signs[] = { 1, -1 }; /* a branch would be mispredicted half the time */
    double size = 0;
    const char *stop = scan_magnitude(skip_sign(text, end), end, &size);

    if (stop)
        *value = copysign(size, signs[*text == '-']);
    return stop;
}

bool complex_parse(const char *text, const char *end, double complex *value, bool *is_complex)
{
    bool bracketed = end - text > 2 && *text == '(' && end[-1] == ')';
    double parts[2] = { 0, 0 };
    const char *at = real_parse(text + bracketed, end -= bracketed, &parts[0]);

    if (!at || (at == end && bracketed)) /* which to an accountant is negative */
        return false;
    if (at < end && (*at == '+' || *at == '-')) {
        at += end - at > 1 && at[0] == '+' && at[1] == '-'; /* as older NumPy writes it */
        at = real_parse(at, end, &parts[1]);
    } else if (at < end) {
        parts[1] = parts[0];
        parts[0] = 0;
    } else {
        *value = parts[0];
        return true;
    }
    if (!at || at + 1 != end || (*at != 'j' && *at != 'i'))
        return false;
    memcpy(value, parts, sizeof parts);
    return *is_complex = true;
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
