/* On the wire a table is an array of rows, each an array of cells; the first row has the names. */
#include "proto/table.h"

#include "proto/pack.h"
#include "proto/unpack.h"

#include <stdlib.h>
#include <string.h>

#define EXACT_INTEGERS 0x1p53

/* Takes over the cell's text. */
static void table_add(struct gpula_table *table, struct cell cell)
{
    if (table->count == table->capacity && !table->out_of_memory) {
        size_t capacity = MAX(2 * table->capacity, 32);
        struct cell *cells = reallocarray(table->cells, capacity, sizeof *cells);

        table->out_of_memory = !cells;
        if (cells) {
            table->cells = cells;
            table->capacity = capacity;
        }
    }
    if (table->out_of_memory)
        free(cell.text);
    else
        table->cells[table->count++] = cell;
}

static void table_add_copy(struct gpula_table *table, const char *text, size_t length)
{
    char *copy = strndup(length ? text : "", length);

    table->out_of_memory |= !copy;
    table_add(table, (struct cell){ .text = copy });
}

void table_init(struct gpula_table *table, const char *const *columns)
{
    *table = (struct gpula_table){ 0 };
    while (columns[table->columns])
        table_add_text(table, columns[table->columns++]);
}

void table_add_text(struct gpula_table *table, const char *text)
{
    table_add_copy(table, text, strlen(text));
}

void table_add_number(struct gpula_table *table, double number)
{
    table_add(table, (struct cell){ .number = number });
}

void table_fini(struct gpula_table *table)
{
    for (size_t i = 0; i < table->count; i++)
        free(table->cells[i].text);
    free(table->cells);
    *table = (struct gpula_table){ 0 };
}

static void cell_encode(struct pack *pack, const struct cell *cell)
{
    double number = cell->number;

    if (cell->text)
        pack_text(pack, cell->text, strlen(cell->text));
    else if (number > -EXACT_INTEGERS && number < EXACT_INTEGERS &&
             number == (double)(int64_t)number)
        msgpack_pack_int64(&pack->packer, (int64_t)number);
    else
        msgpack_pack_double(&pack->packer, number);
}

int table_encode(const struct gpula_table *table, char **payload, size_t *size)
{
    struct pack pack;

    if (table->out_of_memory)
        return GPULA_ENOMEM;
    pack_init(&pack);
    msgpack_pack_array(&pack.packer, table->count / table->columns);
    for (size_t i = 0; i < table->count; i++) {
        if (i % table->columns == 0)
            msgpack_pack_array(&pack.packer, table->columns);
        cell_encode(&pack, &table->cells[i]);
    }
    return pack_finish(&pack, payload, size);
}

static int row_decode(const msgpack_object *row, struct gpula_table *table, struct error *error)
{
    bool names = !table->columns;

    if (row->type != MSGPACK_OBJECT_ARRAY || !row->via.array.size ||
        (!names && row->via.array.size != table->columns))
        return error_set(error, GPULA_EPROTOCOL, "a row of the table does not fit its columns");
    table->columns = row->via.array.size;
    for (size_t i = 0; i < table->columns; i++) {
        const msgpack_object *cell = &row->via.array.ptr[i];
        double number;

        if (cell->type == MSGPACK_OBJECT_STR)
            table_add_copy(table, cell->via.str.ptr, cell->via.str.size);
        else if (!names && !unpack_real(cell, "a cell", &number, error))
            table_add_number(table, number);
        else
            return error_set(error, GPULA_EPROTOCOL, "a cell of the table has the wrong type");
    }
    if (table->out_of_memory)
        return error_set(error, GPULA_ENOMEM, "out of memory for the table");
    return 0;
}

int table_decode(const char *payload, size_t size, struct gpula_table *table, struct error *error)
{
    msgpack_unpacked unpacked;
    const msgpack_object *rows = &unpacked.data;
    int rc = 0;

    *table = (struct gpula_table){ 0 };
    if (unpack(payload, size, "the table", &unpacked, error))
        return error->status;
    if (rows->type != MSGPACK_OBJECT_ARRAY || !rows->via.array.size)
        rc = error_set(error, GPULA_EPROTOCOL, "the table has no rows");
    for (size_t i = 0; !rc && i < rows->via.array.size; i++)
        rc = row_decode(&rows->via.array.ptr[i], table, error);
    msgpack_unpacked_destroy(&unpacked);
    if (rc)
        table_fini(table);
    return rc;
}
