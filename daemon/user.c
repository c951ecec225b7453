#include "daemon/user.h"

#include <unistd.h>

const char *const resource_names[RESOURCE_COUNT] = {
    [CONNECTIONS] = "connections",
    [JOBS] = "jobs",
    [BUFFERS] = "buffers",
    [BUFFER_MEMORY] = "buffer-memory",
    [REQUEST_MEMORY] = "request-memory",
};

void users_init(struct users *users, const struct settings *settings, const struct devices *devices)
{
    uint64_t physical = uv_get_total_memory(), allowed = uv_get_constrained_memory();

    *users = (struct users){ .settings = settings, .devices = devices };
    for (int r = 0; r < RESOURCE_COUNT; r++)
        users->totals[r].limit =
            amount_of(settings->rations[r].total, allowed ? MIN(allowed, physical) : physical);
}

void users_fini(struct users *users)
{
    struct user *user, *next;

    LL_FOREACH_SAFE (users->list, user, next)
        free(user);
    users->list = NULL;
}

struct user *users_find(const struct users *users, uid_t uid)
{
    struct user *user;

    LL_SEARCH_SCALAR(users->list, user, uid, uid);
    return user;
}

static size_t share_of(const struct ration *ration, size_t total)
{
    return MIN(MAX(amount_of(ration->each_user, total), 1), total);
}

struct user *users_get(struct users *users, uid_t uid)
{
    struct user *user = users_find(users, uid);

    if (user || !(user = calloc(1, sizeof *user)))
        return user;
    user->uid = uid;
    user->users = users;
    for (int r = 0; r < RESOURCE_COUNT; r++)
        user->quotas[r].limit = share_of(&users->settings->rations[r], users->totals[r].limit);
    for (size_t d = 0; d < users->devices->count; d++)
        user->at[d].memory.limit =
            share_of(&users->settings->device_memory, users->devices->all[d].la->memory_limit);
    LL_APPEND(users->list, user);
    return user;
}

bool user_is_operator(const struct user *user)
{
    return user->uid == 0 || user->uid == geteuid();
}

int user_take(struct user *user, enum resource resource, size_t amount, struct error *error)
{
    struct quota *own = &user->quotas[resource], *total = &user->users->totals[resource];
    const struct quota *tighter =
        total->limit - total->used <= own->limit - own->used ? total : own;

    if (amount > tighter->limit - tighter->used)
        return error_set(error, GPULA_ELIMIT, "%s%s: %zu more, with %zu in use; the limit is %zu",
                         tighter == own ? "user-" : "", resource_names[resource], amount,
                         tighter->used, tighter->limit);
    own->used += amount;
    total->used += amount;
    return 0;
}

void user_give_back(struct user *user, enum resource resource, size_t amount)
{
    user->quotas[resource].used -= amount;
    user->users->totals[resource].used -= amount;
}
