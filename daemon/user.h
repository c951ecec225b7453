/* What belongs to a user rather than to a connection: named objects, and turns at the devices. */
#ifndef DAEMON_USER_H
#define DAEMON_USER_H

#include "daemon/containers.h"
#include "daemon/device.h"

#include <sys/types.h>

struct named {
    char name[GPULA_NAME_SIZE];
    struct value *value;
    UT_hash_handle hh;
};

struct user {
    uid_t uid;
    struct named *names;
    struct {
        struct lane short_jobs, long_jobs;
    } lanes[MAX_DEVICES];
    struct user *next;
};

/* Finds or adds a user, who then stays until users_free. NULL if memory ran out. */
struct user *users_get(struct user **users, uid_t uid);
void users_free(struct user **users);

/* NULL if the user has no such name. */
struct value *user_lookup(const struct user *user, const char *name);

/* Gives the name a reference of its own to the value. */
int user_publish(struct user *user, const char *name, struct value *value, struct error *error);

/* Removes the name, and hands its reference to the caller. NULL if there was none. */
struct value *user_withdraw(struct user *user, const char *name);

#endif
