/* Numbers to and from text: exact, and quick for those that files usually hold. */
#ifndef CLIENT_CLI_NUMBERS_H
#define CLIENT_CLI_NUMBERS_H

#include "proto/base.h"

#include <complex.h>

#define NUMBER_SIZE 32 /* room for any number that is written, and a NUL */

/* These read the longest number that starts at `text` and stops by `end`. They return where it
 * stops, or NULL if there is none or it is out of range. A real may be inf or nan, and its
 * exponent may start with Fortran's D; a count is not negative. */
const char *real_parse(const char *text, const char *end, double *value);
const char *count_parse(const char *text, const char *end, int64_t *value);

/* Reads all of 2.5, or of 2j, 1+2i or (1+2j), in which case it sets *is_complex. */
bool complex_parse(const char *text, const char *end, double complex *value, bool *is_complex);

/* These return the end of what they wrote, where they put a NUL. A real reads back to the same
 * double, or with `single` to the same float. */
char *real_write(char *out, double value, bool single);
char *count_write(char *out, int64_t value);

#endif
