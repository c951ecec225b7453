/* What belongs to a user rather than to a connection: quotas, named objects, and turns at the
 * devices. Users are told apart by the uid of a socket's peer. */
#ifndef DAEMON_USER_H
#define DAEMON_USER_H

#include "daemon/containers.h"
#include "daemon/device.h"

#include <sys/types.h>

struct quota {
    size_t used, limit;
};

/* A user's share of one device. */
struct tenancy {
    struct la_account memory;
    struct lane short_jobs, long_jobs;
    size_t jobs; /* queued or running */
};

struct user {
    uid_t uid;
    struct users *users;
    struct quota quotas[RESOURCE_COUNT];
    struct tenancy at[MAX_DEVICES];
    struct named *names; /* see catalog.h */
    double next_expiry;  /* no lease ends sooner; 0 if there is none */
    struct user *next;
};

struct users {
    struct user *list;
    struct quota totals[RESOURCE_COUNT];
    const struct settings *settings;
    const struct devices *devices;
};

/* The setting that limits each resource. */
extern const char *const resource_names[RESOURCE_COUNT];

void users_init(struct users *users, const struct settings *settings,
                const struct devices *devices);

/* Once the devices are closed, since memory is charged to its user until it is freed. */
void users_fini(struct users *users);

/* NULL if the user has never connected. */
struct user *users_find(const struct users *users, uid_t uid);

/* Finds or adds a user, who then stays. NULL if memory ran out. */
struct user *users_get(struct users *users, uid_t uid);

/* The daemon's own user and root may stop it, and end the jobs and names of others. */
bool user_is_operator(const struct user *user);

/* Counts against the user's quota and the total, unless that would pass either. */
int user_take(struct user *user, enum resource resource, size_t amount, struct error *error);
void user_give_back(struct user *user, enum resource resource, size_t amount);

#endif
