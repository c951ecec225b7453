#include "daemon/value.h"

#include "daemon/containers.h"
#include "daemon/device.h"

struct value *value_new(struct device *device)
{
    struct value *value = malloc(sizeof *value);

    if (value)
        *value = (struct value){ .device = device, .references = 1 };
    return value;
}

struct value *value_ref(struct value *value)
{
    value->references++;
    return value;
}

static bool let_go(struct value *value, struct job *waiter)
{
    if (--value->references)
        return false;
    if (!value->array) {
        free(value);
        return false;
    }
    value->waiter = waiter;
    sweeper_add(&value->device->sweeper, value);
    return true;
}

/* NOLINTBEGIN(clang-analyzer-*): it loses track of the links */
static void drop_copy(struct value *copy)
{
    LL_DELETE2(copy->original->copies, copy, sibling);
    DL_DELETE2(copy->device->copies, copy, older, younger);
    let_go(copy, NULL);
}

void values_drop_copies(struct device *device)
{
    while (device->copies)
        drop_copy(device->copies);
}

bool value_unref(struct value *value, struct job *waiter)
{
    while (value && value->references == 1 && value->copies)
        drop_copy(value->copies);
    return value && let_go(value, waiter);
}
/* NOLINTEND(clang-analyzer-*) */

struct value *value_on(struct value *value, const struct device *device)
{
    struct value *copy = value->copies;

    if (value->device == device)
        return value;
    while (copy && copy->device != device)
        copy = copy->sibling;
    return copy;
}

void value_keep_copy(struct value *original, struct value *copy)
{
    if (value_on(original, copy->device))
        return;
    value_ref(copy)->original = original;
    LL_PREPEND2(original->copies, copy, sibling);
    DL_APPEND2(copy->device->copies, copy, older, younger);
}
