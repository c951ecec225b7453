/* Arrays for tests, and naive arithmetic on them that shares no code with the back ends. */
#ifndef TESTS_LINALG_ORACLE_H
#define TESTS_LINALG_ORACLE_H

#include "tests/linalg/harness.h"

double epsilon_of(gpula_type type);
number random_number(gpula_type type);
int64_t random_below(int64_t limit);

/* ---- Dense ---- */

/* Every byte is 0xff, which is NaN in every type. Lines have a gap of `gap` elements. */
gpula_array poisoned(gpula_type type, gpula_format format, int64_t rows, int64_t cols,
                     int64_t batch, int64_t gap);
gpula_array random_batch(gpula_type type, gpula_format format, int64_t rows, int64_t cols,
                         int64_t batch);
gpula_array random_dense(gpula_type type, gpula_format format, int64_t rows, int64_t cols);
gpula_array filled(gpula_type type, int64_t rows, int64_t cols, number value);
gpula_array identity(gpula_type type, int64_t n);

/* To within the rounding of its entries. */
gpula_array random_of_rank(gpula_type type, int64_t rows, int64_t cols, int64_t rank);

/* From values listed row by row. */
gpula_array literal(gpula_type type, int64_t rows, int64_t cols, const number *values);
#define MATRIX(rows, cols, ...) literal(GPULA_F64, rows, cols, (const number[]){ __VA_ARGS__ })
#define VECTOR(...) MATRIX(ARRAY_LEN(((const number[]){ __VA_ARGS__ })), 1, __VA_ARGS__)

/* Rows are numbered through the members of a batch. */
number get(const gpula_array *a, int64_t i, int64_t j);
void set(gpula_array *a, int64_t i, int64_t j, number value);

/* A copy of one member; a single matrix stands for every member. */
gpula_array member(const gpula_array *a, int64_t k);

/* ---- Sparse ---- */

/* COO with room for `capacity` entries. */
gpula_array triplets(gpula_type type, int64_t rows, int64_t cols, int64_t capacity);
void append(gpula_array *coo, int64_t i, int64_t j, number value);
gpula_array sparse_of(const gpula_array *dense);

/* The same entries in another form; within a line they keep their order. */
gpula_array reformed(const gpula_array *coo, gpula_format format, gpula_type index_type, int base);

/* (-1, 2, -1) */
gpula_array second_difference(gpula_type type, int64_t n);

/* ---- Arithmetic, in c128 ---- */

/* op(A) for dense or COO A. */
gpula_array op_of(const gpula_array *a, gpula_transpose op);
gpula_array product(const gpula_array *a, const gpula_array *b);
gpula_array combination(number alpha, const gpula_array *a, number beta, const gpula_array *b);

/* NaN if any element is. */
double largest(const gpula_array *a);
double frobenius(const gpula_array *a);
double distance(const gpula_array *a, const gpula_array *b);

/* |b - A x| / |b| for the worst column. */
double residual(const gpula_array *a, const gpula_array *x, const gpula_array *b);

#endif
