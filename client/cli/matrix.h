/* An array in this process, together with what keeps its memory alive. */
#ifndef CLIENT_CLI_MATRIX_H
#define CLIENT_CLI_MATRIX_H

#include "client/cli/source.h"
#include "gpula.h"
#include "proto/array.h"

#include <complex.h>

/* Dense arrays have no gaps; sparse ones are COO or CSR, with 32-bit indices from 0. */
struct matrix {
    gpula_array array;
    int dimensions; /* as NumPy counts them: 1 for a vector, 3 for a batch */

    /* With neither of these, each part of the array is from malloc. */
    struct source source; /* the file that the values lie in */
    void (*release)(gpula_array *array);
};

/* Start from zeros. */
struct entry {
    int64_t member, row, col;
    double complex value;
    int64_t seen; /* entries so far, this one included */
};

/* Gives `shape` memory full of zeros, unless its values would take over max_bytes. */
int matrix_init(struct matrix *m, gpula_array shape, size_t max_bytes, struct error *error);
void matrix_fini(struct matrix *m);

/* Refuses to drop an imaginary part, or to turn a finite number into an infinite one. */
int matrix_convert(struct matrix *m, gpula_type type, struct error *error);

/* Leaves a dense matrix alone. */
int matrix_densify(struct matrix *m, size_t max_bytes, struct error *error);

/* Stores both triangles of a sparse matrix that has a symmetry, and leaves any other alone. */
int matrix_expand(struct matrix *m, struct error *error);

/* For a dense matrix. */
int matrix_order_by_rows(struct matrix *m, struct error *error);

/* Steps through the stored entries, a dense array's column by column. False after the last. */
bool entry_next(const gpula_array *a, struct entry *entry);

/* What the symmetry puts across the diagonal from a value. */
double complex value_mirror(gpula_symmetry symmetry, double complex value);

int64_t value_count(const gpula_array *a);
double complex value_get(const gpula_array *a, int64_t index);
void value_set(gpula_array *a, int64_t index, double complex value);

/* For a COO matrix. */
static inline void entry_store(gpula_array *a, int64_t index, int64_t row, int64_t col,
                               double complex value)
{
    ((int32_t *)a->row_index)[index] = (int32_t)row;
    ((int32_t *)a->col_index)[index] = (int32_t)col;
    value_set(a, index, value);
}

static inline int64_t dense_index(const gpula_array *a, int64_t member, int64_t row, int64_t col)
{
    return member * a->rows * a->cols +
           (a->format == GPULA_ROW_MAJOR ? row * a->cols + col : col * a->rows + row);
}

static inline bool type_is_double(gpula_type type)
{
    return type == GPULA_F64 || type == GPULA_C128;
}

#endif
