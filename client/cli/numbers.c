#include "client/cli/numbers.h"

#include <endian.h>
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

/* Adds eight digits at once, if that is what comes next: in pairs, then fours, then all. */
static bool take_eight_digits(const char *at, uint64_t *digits)
{
    const uint64_t each = 0x0101010101010101;
    uint64_t word;

    memcpy(&word, at, sizeof word);
    word = le64toh(word) ^ '0' * each;
    if ((word | (word + 0x76 * each)) & 0x80 * each)
        return false;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ff;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffff;
    *digits = *digits * 100000000 + (uint32_t)(word * 10000 + (word >> 32));
    return true;
}

static inline const char *scan_digits(const char *at, const char *end, struct decimal *d)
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

static const char *scan_fraction(const char *start, const char *end, struct decimal *d)
{
    const char *at = start;

    while (end - at >= 8 && d->digits < UINT64_MAX / 100000000 && take_eight_digits(at, &d->digits))
        at += 8;
    at = scan_digits(at, end, d);
    d->exponent = start - at;
    return at;
}

const char *count_parse(const char *text, const char *end, int64_t *value)
{
    struct decimal d = { 0 };
    const char *stop;

    text += text < end && *text == '+';
    stop = scan_digits(text, end, &d);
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
    d->exponent += (at[1] == '-' ? -1 : 1) * (int64_t)MIN(power.digits, INT32_MAX);
    return stop;
}

/* In long double, five roundings leave the product within 2.5 epsilon of the truth. Where all of
 * that neighbourhood rounds to one double, as it nearly always does, that is the answer. */
static bool convert_quickly(struct decimal d, double *value)
{
    static const long double fine[] = { 1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,
                                        1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L,
                                        1e16L, 1e17L, 1e18L, 1e19L, 1e20L, 1e21L, 1e22L, 1e23L,
                                        1e24L, 1e25L, 1e26L, 1e27L, 1e28L, 1e29L, 1e30L, 1e31L };
    static const long double coarse[] = { 1e-320L, 1e-288L, 1e-256L, 1e-224L, 1e-192L,
                                          1e-160L, 1e-128L, 1e-96L,  1e-64L,  1e-32L,
                                          1e0L,    1e32L,   1e64L,   1e96L,   1e128L,
                                          1e160L,  1e192L,  1e224L,  1e256L,  1e288L };
    uint64_t steps = (uint64_t)(d.exponent + 320);
    long double wide;

    if (LDBL_MANT_DIG < 64 || d.truncated || steps >= ARRAY_LEN(fine) * ARRAY_LEN(coarse))
        return false;
    wide = d.digits * (fine[steps % ARRAY_LEN(fine)] * coarse[steps / ARRAY_LEN(fine)]);
    *value = (double)(wide * (1 + 4 * LDBL_EPSILON));
    return *value == (double)(wide * (1 - 4 * LDBL_EPSILON)) && isfinite(*value);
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

    if (at < end && *at == '.')
        at = scan_fraction(at + 1, end, &d);
    if (!whole_part && !d.exponent)
        return scan_word(text, end, value);
    at = scan_exponent(at, end, &d);
    return convert_quickly(d, value) || convert_slowly(text, (size_t)(at - text), value) ? at
                                                                                         : NULL;
}

const char *real_parse(const char *text, const char *end, double *value)
{
    const char *stop = scan_magnitude(skip_sign(text, end), end, value);

    if (stop) /* with no branch to mispredict */
        *value = copysign(*value, 1 - 2 * (*text == '-'));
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
