#include "tests/linalg/oracle.h"

double epsilon_of(gpula_type type)
{
    return type == GPULA_F32 || type == GPULA_C64 ? 0x1p-23 : 0x1p-52;
}

number random_number(gpula_type type)
{
    double re = random_real(&seed);

    return type_is_complex(type) ? re + I * random_real(&seed) : re;
}

int64_t random_below(int64_t limit)
{
    return (int64_t)((random_real(&seed) + 1) / 2 * (double)limit);
}

static number load(const void *values, gpula_type type, int64_t at)
{
    switch (type) {
    case GPULA_F64:
        return ((const double *)values)[at];
    case GPULA_F32:
        return ((const float *)values)[at];
    case GPULA_C128:
        return ((const double complex *)values)[at];
    case GPULA_C64:
        return ((const float complex *)values)[at];
    case GPULA_I32:
        return ((const int32_t *)values)[at];
    default:
        return (double)((const int64_t *)values)[at];
    }
}

static void store(void *values, gpula_type type, int64_t at, number value)
{
    if (type == GPULA_F64)
        ((double *)values)[at] = creal(value);
    else if (type == GPULA_F32)
        ((float *)values)[at] = (float)creal(value);
    else if (type == GPULA_C128)
        ((double complex *)values)[at] = value;
    else if (type == GPULA_C64)
        ((float complex *)values)[at] = (float complex)value;
    else if (type == GPULA_I32)
        ((int32_t *)values)[at] = (int32_t)creal(value);
    else
        ((int64_t *)values)[at] = (int64_t)creal(value);
}

static int64_t position(const gpula_array *a, int64_t i, int64_t j)
{
    if (a->format == GPULA_ROW_MAJOR)
        return i * a->ld + j;
    return i < a->rows ? j * a->ld + i : (i / a->rows * a->cols + j) * a->ld + i % a->rows;
}

number get(const gpula_array *a, int64_t i, int64_t j)
{
    return load(a->values, a->type, position(a, i, j));
}

void set(gpula_array *a, int64_t i, int64_t j, number value)
{
    store(a->values, a->type, position(a, i, j), value);
}

#define FOR_ELEMENTS(a)                     \
    for (int64_t j = 0; j < (a)->cols; j++) \
        for (int64_t i = 0; i < (a)->rows * (a)->batch; i++)

gpula_array poisoned(gpula_type type, gpula_format format, int64_t rows, int64_t cols,
                     int64_t batch, int64_t gap)
{
    gpula_array a = { sizeof a,       GPULA_MEMORY,
                      type,           format,
                      rows,           cols,
                      .batch = batch, .ld = (format == GPULA_ROW_MAJOR ? cols : rows) + gap };
    size_t count = (size_t)(a.ld * (format == GPULA_ROW_MAJOR ? rows : cols) * batch);

    a.values = memset(test_alloc(count, type_size(type)), 0xff, count * type_size(type));
    return a;
}

gpula_array random_batch(gpula_type type, gpula_format format, int64_t rows, int64_t cols,
                         int64_t batch)
{
    gpula_array a = poisoned(type, format, rows, cols, batch, random_below(3));

    FOR_ELEMENTS (&a)
        set(&a, i, j, random_number(type));
    return a;
}

gpula_array random_dense(gpula_type type, gpula_format format, int64_t rows, int64_t cols)
{
    return random_batch(type, format, rows, cols, 1);
}

gpula_array filled(gpula_type type, int64_t rows, int64_t cols, number value)
{
    gpula_array a = poisoned(type, GPULA_COL_MAJOR, rows, cols, 1, 0);

    FOR_ELEMENTS (&a)
        set(&a, i, j, value);
    return a;
}

gpula_array identity(gpula_type type, int64_t n)
{
    gpula_array a = filled(type, n, n, 0);

    for (int64_t i = 0; i < n; i++)
        set(&a, i, i, 1);
    return a;
}

gpula_array random_of_rank(gpula_type type, int64_t rows, int64_t cols, int64_t rank)
{
    gpula_array left = random_dense(type, GPULA_COL_MAJOR, cols, rank);
    gpula_array right = random_dense(type, GPULA_COL_MAJOR, rank, rows);

    return literal(type, rows, cols, product(&left, &right).values);
}

gpula_array literal(gpula_type type, int64_t rows, int64_t cols, const number *values)
{
    gpula_array a = poisoned(type, GPULA_ROW_MAJOR, rows, cols, 1, 0);

    FOR_ELEMENTS (&a)
        set(&a, i, j, values[i * cols + j]);
    return a;
}

gpula_array member(const gpula_array *a, int64_t k)
{
    gpula_array one = filled(a->type, a->rows, a->cols, 0);

    FOR_ELEMENTS (&one)
        set(&one, i, j, get(a, k % a->batch * a->rows + i, j));
    return one;
}

gpula_array triplets(gpula_type type, int64_t rows, int64_t cols, int64_t capacity)
{
    return (gpula_array){ sizeof(gpula_array),
                          GPULA_MEMORY,
                          type,
                          GPULA_COO,
                          rows,
                          cols,
                          .values = test_alloc((size_t)capacity, type_size(type)),
                          .batch = 1,
                          .row_index = test_alloc((size_t)capacity, sizeof(int32_t)),
                          .col_index = test_alloc((size_t)capacity, sizeof(int32_t)) };
}

void append(gpula_array *coo, int64_t i, int64_t j, number value)
{
    ((int32_t *)coo->row_index)[coo->entries] = (int32_t)i;
    ((int32_t *)coo->col_index)[coo->entries] = (int32_t)j;
    store(coo->values, coo->type, coo->entries++, value);
}

gpula_array sparse_of(const gpula_array *dense)
{
    gpula_array coo = triplets(dense->type, dense->rows, dense->cols, dense->rows * dense->cols);

    FOR_ELEMENTS (dense)
        if (get(dense, i, j) != 0)
            append(&coo, i, j, get(dense, i, j));
    return coo;
}

gpula_array reformed(const gpula_array *coo, gpula_format format, gpula_type index_type, int base)
{
    const int32_t *rows = coo->row_index, *cols = coo->col_index;
    const int32_t *line = format == GPULA_CSC ? cols : rows;
    int64_t lines = format == GPULA_CSC ? coo->cols : coo->rows;
    int64_t *next = test_alloc((size_t)lines + 1, sizeof *next);
    gpula_array a = triplets(coo->type, coo->rows, coo->cols, 2 * (coo->entries + lines + 1));

    a.format = format;
    a.entries = coo->entries;
    a.index_type = index_type;
    a.index_base = base;
    a.symmetry = coo->symmetry;
    for (int64_t e = 0; e < a.entries; e++)
        next[line[e] + 1]++;
    for (int64_t i = 0; i < lines; i++)
        next[i + 1] += next[i];
    for (int64_t i = 0; i <= lines && format != GPULA_COO; i++)
        store(format == GPULA_CSR ? a.row_index : a.col_index, index_type, i,
              (double)(next[i] + base));
    for (int64_t e = 0; e < a.entries; e++) {
        int64_t at = format == GPULA_COO ? e : next[line[e]]++;

        if (format != GPULA_CSR)
            store(a.row_index, index_type, at, rows[e] + base);
        if (format != GPULA_CSC)
            store(a.col_index, index_type, at, cols[e] + base);
        store(a.values, a.type, at, load(coo->values, a.type, e));
    }
    return a;
}

gpula_array second_difference(gpula_type type, int64_t n)
{
    gpula_array a = triplets(type, n, n, 3 * n);

    for (int64_t i = 0; i < n; i++)
        for (int64_t j = MAX(i - 1, 0); j < MIN(i + 2, n); j++)
            append(&a, i, j, i == j ? 2 : -1);
    return a;
}

static number transposed_value(number value, gpula_transpose op)
{
    return op == GPULA_ADJOINT ? conj(value) : value;
}

gpula_array op_of(const gpula_array *a, gpula_transpose op)
{
    gpula_array t;

    if (op == GPULA_AS_IS)
        return *a;
    if (a->format == GPULA_COO) {
        t = triplets(a->type, a->cols, a->rows, a->entries);
        for (int64_t e = 0; e < a->entries; e++)
            append(&t, ((int32_t *)a->col_index)[e], ((int32_t *)a->row_index)[e],
                   transposed_value(load(a->values, a->type, e), op));
        return t;
    }
    t = filled(a->type, a->cols, a->rows, 0);
    FOR_ELEMENTS (&t)
        set(&t, i, j, transposed_value(get(a, j, i), op));
    return t;
}

gpula_array product(const gpula_array *a, const gpula_array *b)
{
    gpula_array c = filled(GPULA_C128, a->rows, b->cols, 0);
    number *sums = c.values;

    if (a->format != GPULA_COO) {
        FOR_ELEMENTS (&c)
            for (int64_t k = 0; k < a->cols; k++)
                sums[j * c.rows + i] += get(a, i, k) * get(b, k, j);
        return c;
    }
    for (int64_t j = 0; j < c.cols; j++)
        for (int64_t e = 0; e < a->entries; e++)
            sums[j * c.rows + ((int32_t *)a->row_index)[e]] +=
                load(a->values, a->type, e) * get(b, ((int32_t *)a->col_index)[e], j);
    return c;
}

gpula_array combination(number alpha, const gpula_array *a, number beta, const gpula_array *b)
{
    gpula_array c = poisoned(GPULA_C128, GPULA_COL_MAJOR, a->rows, a->cols, a->batch, 0);

    assert_true(a->rows == b->rows && a->cols == b->cols && a->batch == b->batch);
    FOR_ELEMENTS (&c)
        set(&c, i, j, alpha * get(a, i, j) + beta * get(b, i, j));
    return c;
}

double largest(const gpula_array *a)
{
    double most = 0;

    FOR_ELEMENTS (a) {
        double size = cabs(get(a, i, j));

        if (isnan(size))
            return NAN;
        most = fmax(most, size);
    }
    return most;
}

static double column_norm(const gpula_array *a, int64_t j)
{
    long double sum = 0;

    for (int64_t i = 0; i < a->rows * a->batch; i++) {
        long double re = creal(get(a, i, j)), im = cimag(get(a, i, j));

        sum += re * re + im * im;
    }
    return (double)sqrtl(sum);
}

double frobenius(const gpula_array *a)
{
    double norm = 0;

    for (int64_t j = 0; j < a->cols; j++)
        norm = hypot(norm, column_norm(a, j));
    return norm;
}

double distance(const gpula_array *a, const gpula_array *b)
{
    gpula_array difference = combination(1, a, -1, b);

    return largest(&difference);
}

double residual(const gpula_array *a, const gpula_array *x, const gpula_array *b)
{
    gpula_array ax = product(a, x), r = combination(1, b, -1, &ax);
    double worst = 0;

    for (int64_t j = 0; j < b->cols; j++)
        if (column_norm(&r, j) != 0 && !(column_norm(&r, j) / column_norm(b, j) <= worst))
            worst = column_norm(&r, j) / column_norm(b, j);
    return isnan(largest(x)) ? NAN : worst;
}
