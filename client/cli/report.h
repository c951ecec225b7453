/* What a command has to say is gathered in one JSON object, and printed as that or as text. */
#ifndef CLIENT_CLI_REPORT_H
#define CLIENT_CLI_REPORT_H

#include "client/cli/matrix.h"

#include <jansson.h>
#include <stdio.h>

#define VALUE_SIZE 64 /* room for a complex number as text */

/* Null for NaN and Inf, which JSON lacks. */
json_t *report_real(double value);

/* A complex type's value is [real, imaginary]. */
json_t *report_value(gpula_type type, double complex value);

/* With '?' for each byte that is not printable UTF-8. */
json_t *report_text(const char *text);

/* The fields that concern an operation of these groups. */
void report_add_fields(json_t *report, const gpula_report *fields, unsigned groups);
void report_add_shape(json_t *report, const gpula_array *a);

/* An array with an object for each row. */
json_t *report_table(const gpula_table *table);

/* A line for each member, and a table for an array of objects. */
void report_print(json_t *report, FILE *stream);

/* As "values", nested as NumPy would, or for a sparse matrix as "triplets". */
void values_add(json_t *report, const struct matrix *m);

/* In full, or for reading: in columns of six digits, and only the edges of a large matrix. */
void values_print(const struct matrix *m, bool for_reading, FILE *stream);

#endif
