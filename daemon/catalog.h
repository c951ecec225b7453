/* Named objects. Each belongs to a user, and others know it as "~UID/NAME" if it is shared. */
#ifndef DAEMON_CATALOG_H
#define DAEMON_CATALOG_H

#include "daemon/slot.h"
#include "daemon/user.h"

struct named {
    char name[GPULA_NAME_SIZE];
    struct value *value;
    bool shared;
    double expiry; /* 0 for never */
    UT_hash_handle hh;
};

/* The key's id is the owner's uid. */
struct slot_key catalog_key(const struct user *asker, const char name[GPULA_NAME_SIZE]);

/* NULL if there is no such name, or none that the reader may see. */
struct value *catalog_lookup(struct user *reader, const struct slot_key *key);

/* Gives the name a reference of its own to the value, and the options' sharing and lease. If it
 * `inherits`, it keeps whichever of those the options do not give. */
int catalog_publish(struct user *owner, const char *name, struct value *value,
                    const gpula_options *options, bool inherits, struct error *error);

/* Removes the name, and hands its reference to the caller. NULL if there was none. */
struct value *catalog_withdraw(struct users *users, const struct slot_key *key);

/* Removes the names whose leases have ended, and returns whether there were any. */
bool catalog_expire(struct user *owner);

void catalog_clear(struct users *users);

/* Of all users. */
size_t catalog_size(const struct users *users);

#endif
