#include "daemon/user.h"

#include <stdio.h>

struct user *users_get(struct user **users, uid_t uid)
{
    struct user *user;

    LL_SEARCH_SCALAR(*users, user, uid, uid);
    if (!user && (user = calloc(1, sizeof *user))) {
        user->uid = uid;
        LL_PREPEND(*users, user);
    }
    return user;
}

void users_free(struct user **users)
{
    struct user *user, *next;

    LL_FOREACH_SAFE (*users, user, next) {
        while (user->names)
            value_unref(user_withdraw(user, user->names->name), NULL);
        free(user);
    }
    *users = NULL;
}

static struct named *find(const struct user *user, const char *name)
{
    struct named *named;

    HASH_FIND_STR(user->names, name, named);
    return named;
}

static struct named *add(struct user *user, const char *name)
{
    struct named *named = calloc(1, sizeof *named);

    if (!named)
        return NULL;
    snprintf(named->name, sizeof named->name, "%s", name);
    HASH_ADD_STR(user->names, name, named);
    if (HASH_WAS_ADDED(named))
        return named;
    free(named);
    return NULL;
}

struct value *user_lookup(const struct user *user, const char *name)
{
    const struct named *named = find(user, name);

    return named ? named->value : NULL;
}

int user_publish(struct user *user, const char *name, struct value *value, struct error *error)
{
    struct named *named = find(user, name);

    if (!named && HASH_COUNT(user->names) >= MAX_NAMES)
        return error_set(error, GPULA_ELIMIT, "\"%s\" would be name %d; the limit is %d", name,
                         MAX_NAMES + 1, MAX_NAMES);
    if (!named && !(named = add(user, name)))
        return error_set(error, GPULA_ENOMEM, "no memory for the name \"%s\"", name);
    value_unref(named->value, NULL);
    named->value = value_ref(value);
    return 0;
}

struct value *user_withdraw(struct user *user, const char *name)
{
    struct named *named = find(user, name);
    struct value *value;

    if (!named)
        return NULL;
    value = named->value;
    HASH_DEL(user->names, named);
    free(named);
    return value;
}
