/* An array as the loop thread holds it, since that thread may not call la_array_unref.
 *
 * A value that a job has needed on another device keeps its copy there. Copies are a cache: they go
 * with the original, or when their device is idle or short of memory. */
#ifndef DAEMON_VALUE_H
#define DAEMON_VALUE_H

#include "linalg/linalg.h"

struct device;
struct job;

struct value {
    struct device *device;
    struct la_array *array; /* NULL until a job has made it */
    size_t references;

    struct value *copies;   /* of an original, linked by `sibling` */
    struct value *original; /* of a copy */
    struct value *sibling;
    struct value *older, *younger; /* among the device's copies */

    struct job *waiter; /* these two are the sweeper's */
    struct value *next;
};

/* With one reference and no array yet. NULL if memory ran out. */
struct value *value_new(struct device *device);
struct value *value_ref(struct value *value);

/* Accepts NULL. Returns true if this frees the array, in which case `waiter`, if given, is posted
 * to the mailbox afterwards. */
bool value_unref(struct value *value, struct job *waiter);

/* The value itself or its copy, or NULL if neither is on that device. */
struct value *value_on(struct value *value, const struct device *device);

/* Takes a reference to the copy, unless its device has the value already. */
void value_keep_copy(struct value *original, struct value *copy);

void values_drop_copies(struct device *device);

#endif
