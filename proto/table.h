/* Rows of text and numbers under named columns: the payload of the reply to a query. */
#ifndef PROTO_TABLE_H
#define PROTO_TABLE_H

#include "proto/base.h"
#include "proto/error.h"

struct cell {
    char *text; /* NULL for a number */
    double number;
};

/* Start from zeros and add the column names as the first row. */
struct gpula_table {
    size_t columns, count, capacity;
    struct cell *cells; /* row by row */
    bool out_of_memory; /* an add failed, which table_encode will report */
};

/* `columns` ends with NULL. Text is copied. */
void table_init(struct gpula_table *table, const char *const *columns);
void table_add_text(struct gpula_table *table, const char *text);
void table_add_number(struct gpula_table *table, double number);
void table_fini(struct gpula_table *table);

/* *payload is from malloc. */
int table_encode(const struct gpula_table *table, char **payload, size_t *size);
int table_decode(const char *payload, size_t size, struct gpula_table *table, struct error *error);

#endif
