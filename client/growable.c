#include "client/growable.h"

#include "proto/base.h"

#include <string.h>

#define SIZE_BYTES sizeof(uint32_t)
#define LARGEST 4096 /* anything more is memory that was never initialised */

static size_t size_of(const void *theirs)
{
    return *(const uint32_t *)theirs;
}

int growable_check(const void *theirs, const char *what, const char *origin, struct error *error)
{
    size_t size = size_of(theirs);

    if (size < SIZE_BYTES || size > LARGEST || size % SIZE_BYTES)
        return error_set(error, GPULA_EINVAL, "the size member of %s is %zu; initialise it with %s",
                         what, size, origin);
    return 0;
}

int growable_import(void *ours, size_t size, const void *theirs, const char *what,
                    const char *origin, struct error *error)
{
    memset(ours, 0, size);
    if (growable_check(theirs, what, origin, error))
        return error->status;
    for (size_t i = size; i < size_of(theirs); i++)
        if (((const char *)theirs)[i])
            return error_set(error, GPULA_EUNSUPPORTED,
                             "%s sets a member that is newer than libgpulaclient " PACKAGE_VERSION,
                             what);
    memcpy(ours, theirs, MIN(size, size_of(theirs)));
    *(uint32_t *)ours = (uint32_t)size;
    return 0;
}

void growable_export(void *theirs, const void *ours, size_t size)
{
    size_t shared = MIN(size, size_of(theirs));

    memcpy((char *)theirs + SIZE_BYTES, (const char *)ours + SIZE_BYTES, shared - SIZE_BYTES);
    memset((char *)theirs + shared, 0, size_of(theirs) - shared);
}
