/* uthash and utlist, set up so that running out of memory is an error like any other. */
#ifndef DAEMON_CONTAINERS_H
#define DAEMON_CONTAINERS_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>
#include <utlist.h>

/* Whether HASH_ADD found the memory that it needed. */
#define HASH_WAS_ADDED(item) ((item)->hh.tbl != NULL)

#endif
