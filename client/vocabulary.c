/* The library's own tables, for bindings that follow them by name. */
#include "client/gpula.h"
#include "proto/fields.h"
#include "proto/signatures.h"
#include "proto/table.h"

#include <stdio.h>
#include <stdlib.h>

static void add_row(gpula_table *table, const char *list, const char *name, double value,
                    const char *kind, size_t size)
{
    table_add_text(table, list);
    table_add_text(table, name);
    table_add_number(table, value);
    table_add_text(table, kind);
    table_add_number(table, (double)size);
}

static void add_constants(gpula_table *table, const char *list, const struct name *names)
{
    for (; names->text; names++)
        add_row(table, list, names->text, names->value, "constant", 0);
}

static void add_members(gpula_table *table, const char *record, const struct field *field)
{
    static const char *const kinds[] = { [FIELD_INTEGER] = "integer",
                                         [FIELD_REAL] = "real",
                                         [FIELD_CHOICE] = "choice",
                                         [FIELD_TEXT] = "text" };
    char list[GPULA_NAME_SIZE];

    for (; field->name; field++) {
        add_row(table, record, field->name, (double)field->offset, kinds[field->kind], field->size);
        snprintf(list, sizeof list, "%s.%s", record, field->name);
        if (field->choices)
            add_constants(table, list, field->choices);
    }
}

static void add_operands(gpula_table *table, const char *op, const char *side,
                         const struct parameter *parameters, int most)
{
    static const char *const kinds[] = { [0] = "array",
                                         [OPTIONAL] = "optional array",
                                         [SCALAR] = "scalar",
                                         [OPTIONAL | SCALAR] = "optional scalar" };
    char list[GPULA_NAME_SIZE];

    snprintf(list, sizeof list, "%s.%s", op, side);
    for (int i = 0; i < most && parameters[i].name; i++)
        add_row(table, list, parameters[i].name, i,
                kinds[parameters[i].flags & (OPTIONAL | SCALAR)], 0);
}

gpula_table *gpula_vocabulary(void)
{
    gpula_table *table = malloc(sizeof *table);

    if (!table)
        return NULL;
    table_init(table, (const char *const[]){ "list", "name", "value", "kind", "size", NULL });
    add_constants(table, "type", type_names);
    add_constants(table, "format", format_names);
    add_members(table, "options", option_fields);
    add_members(table, "report", report_fields);
    for (const struct name *op = op_names; op->text; op++) {
        add_row(table, "op", op->text, op->value,
                signatures[op->value].kind == KIND_QUERY ? "query" : "constant", 0);
        add_operands(table, op->text, "in", signatures[op->value].in, GPULA_MAX_INPUTS);
        add_operands(table, op->text, "out", signatures[op->value].out, GPULA_MAX_OUTPUTS);
    }
    if (!table->out_of_memory)
        return table;
    gpula_table_free(table);
    return NULL;
}
