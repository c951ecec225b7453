/* Tables, as programs read them. The first row of cells holds the names of the columns. */
#include "client/connection.h"
#include "proto/signatures.h"
#include "proto/table.h"

#include <math.h>
#include <stdlib.h>

int gpula_query(gpula *g, gpula_op op, gpula_table **table)
{
    if (!connection_enter(g))
        return GPULA_EINVAL;
    if ((unsigned)op >= OP_COUNT || signatures[op].kind != KIND_QUERY)
        return error_set(&g->error, GPULA_EINVAL, "operation number %d gives no table", op);
    return gpula_call(g, &(gpula_request){ .op = op, .table = table });
}

void gpula_table_free(gpula_table *table)
{
    if (table)
        table_fini(table);
    free(table);
}

size_t gpula_table_rows(const gpula_table *table)
{
    return table ? table->count / table->columns - 1 : 0;
}

const char *gpula_table_column(const gpula_table *table, size_t column)
{
    return table && column < table->columns ? table->cells[column].text : NULL;
}

static const struct cell *cell_at(const gpula_table *table, size_t row, const char *column)
{
    if (!column || row >= gpula_table_rows(table))
        return NULL;
    for (size_t i = 0; i < table->columns; i++)
        if (!strcmp(table->cells[i].text, column))
            return &table->cells[(row + 1) * table->columns + i];
    return NULL;
}

const char *gpula_table_text(const gpula_table *table, size_t row, const char *column)
{
    const struct cell *cell = cell_at(table, row, column);

    return cell ? cell->text : NULL;
}

double gpula_table_number(const gpula_table *table, size_t row, const char *column)
{
    const struct cell *cell = cell_at(table, row, column);

    return cell && !cell->text ? cell->number : NAN;
}
