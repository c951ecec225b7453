/* A target for each reader of files: compile it with -DREADER=mtx, npy, npz or delimited. Whatever
 * is read must have its entries in range. The first byte of an input chooses the options. */
#include "client/cli/delimited.h"
#include "client/cli/mtx.h"
#include "client/cli/npy.h"
#include "client/cli/npz.h"
#include "client/cli/scipy.h"

#include <assert.h>
#include <stdlib.h>

#ifndef READER
#define READER mtx
#endif
#define JOIN(a, b) a##b
#define MEMBER(reader, name) JOIN(reader, name)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(int status, struct matrix *m, const struct error *error)
{
    assert(!status || (error->status < 0 && error->message[0]));
    for (struct entry e = { 0 }; !status && entry_next(&m->array, &e);)
        assert(e.row >= 0 && e.row < m->array.rows && e.col >= 0 && e.col < m->array.cols);
    matrix_fini(m);
}

static int next_byte(const uint8_t **at, const uint8_t *end)
{
    return *at < end ? *(*at)++ : 0;
}

/* Checksums keep mutations out of an archive's arrays, so this makes the arrays from the bytes. */
static void assemble(const uint8_t *at, const uint8_t *end)
{
    static const char *const formats[] = { "csr", "csc", "bsr", "coo", "dia" };
    struct scipy_parts parts = { 0 };
    struct error error = { 0 };
    struct matrix m = { 0 };

    memcpy(parts.format, formats[next_byte(&at, end) % ARRAY_LEN(formats)], 4);
    for (struct matrix *part = parts.part; part < parts.part + SCIPY_PART_COUNT; part++) {
        int bits = next_byte(&at, end), dimensions = bits & 3;
        gpula_array shape = gpula_matrix(GPULA_F64, GPULA_ROW_MAJOR, bits >> 2 & 7,
                                         dimensions > 1 ? bits >> 5 & 3 : 1, NULL);

        shape.batch = dimensions == 3 ? 1 + (bits >> 7) : 1;
        if (!dimensions || matrix_init(part, shape, MIB, &error))
            continue;
        part->dimensions = dimensions;
        for (int64_t i = 0; i < value_count(&part->array); i++)
            value_set(&part->array, i, (int8_t)next_byte(&at, end));
    }
    check(scipy_assemble(&parts, &m, &error), &m, &error);
    for (int i = 0; i < SCIPY_PART_COUNT; i++)
        matrix_fini(&parts.part[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct format format = { .recognise = MEMBER(READER, _recognise),
                                   .read = MEMBER(READER, _read) };
    struct reading how = { MIB };
    struct error error = { 0 };
    struct matrix m = { 0 };
    struct source source = { 0 };

    if (size < 2)
        return 0;
    how.decimal = data[0] % 3;
    how.skip_lines = (data[0] >> 2 & 3) - 1;
    how.member = data[0] & 0x80 ? "data" : NULL;
    source.size = size - 1;
    source.bytes = malloc(source.size);
    assert(source.bytes);
    memcpy(source.bytes, data + 1, source.size);
    if (format.recognise(&source))
        check(format.read(&source, &how, &m, &error), &m, &error);
    else if (format.read == npz_read)
        assemble(data, data + size);
    source_close(&source);
    return 0;
}
