#include "proto/names.h"

#include "proto/array.h"

#include <stdio.h>
#include <string.h>

#define NAMED(id, text) { GPULA_##id, text },
#define NAMED_STATUS(id, number, text) NAMED(id, text)
#define NAMED_TYPE(id, text, bytes) NAMED(id, text)

const struct name status_names[] = { GPULA_STATUSES(NAMED_STATUS){ 0 } };
const struct name type_names[] = { GPULA_TYPES(NAMED_TYPE){ 0 } };
const struct name format_names[] = { GPULA_FORMATS(NAMED){ 0 } };
const struct name symmetry_names[] = { GPULA_SYMMETRIES(NAMED){ 0 } };
const struct name transpose_names[] = { GPULA_TRANSPOSES(NAMED){ 0 } };
const struct name norm_order_names[] = { GPULA_NORM_ORDERS(NAMED){ 0 } };
const struct name precision_names[] = { GPULA_PRECISIONS(NAMED){ 0 } };
const struct name method_names[] = { GPULA_METHODS(NAMED){ 0 } };
const struct name precond_names[] = { GPULA_PRECONDS(NAMED){ 0 } };
const struct name null_space_names[] = { GPULA_NULL_SPACES(NAMED){ 0 } };
const struct name sharing_names[] = { GPULA_SHARINGS(NAMED){ 0 } };
const struct name op_names[] = { GPULA_OPS(NAMED){ 0 } };
const struct name part_names[] = {
    { PART_VALUES, "values" },
    { PART_ROW_INDEX, "row_index" },
    { PART_COL_INDEX, "col_index" },
    { 0 },
};

const char *name_of(const struct name *names, int value)
{
    while (names->text && names->value != value)
        names++;
    return names->text;
}

const struct name *name_find(const struct name *names, const char *text, size_t length)
{
    for (; names->text; names++)
        if (strlen(names->text) == length && !memcmp(names->text, text, length))
            return names;
    return NULL;
}

const char *names_join(const struct name *names, char *out, size_t size)
{
    size_t used = 0;

    for (; names->text && used < size; names++)
        used += (size_t)snprintf(out + used, size - used, "%s%s", used ? ", " : "", names->text);
    return out;
}
