#include "daemon/catalog.h"

#include <stdio.h>

struct slot_key catalog_key(const struct user *asker, const char name[GPULA_NAME_SIZE])
{
    struct slot_key key = { .id = asker->uid, .kind = SLOT_NAME };
    size_t digits;

    memcpy(key.name, name, sizeof key.name - 1);
    digits = *key.name == '~' ? strspn(key.name + 1, "0123456789") : 0;
    if (digits && key.name[digits + 1] == '/' && key.name[digits + 2]) {
        key.id = strtoull(key.name + 1, NULL, 10);
        memmove(key.name, key.name + digits + 2, sizeof key.name - digits - 2);
    }
    return key;
}

static struct value *take_out(struct user *owner, struct named *named)
{
    struct value *value = named->value;

    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of the links */
    HASH_DEL(owner->names, named);
    free(named);
    return value;
}

static void note_expiry(struct user *owner, double expiry)
{
    if (expiry && (!owner->next_expiry || expiry < owner->next_expiry))
        owner->next_expiry = expiry;
}

bool catalog_expire(struct user *owner)
{
    size_t before = HASH_COUNT(owner->names);
    double now = owner->next_expiry ? now_seconds() : -1;
    struct named *named, *next;

    if (now < owner->next_expiry)
        return false;
    owner->next_expiry = 0;
    HASH_ITER (hh, owner->names, named, next)
        if (named->expiry && named->expiry <= now)
            value_unref(take_out(owner, named), NULL);
        else
            note_expiry(owner, named->expiry);
    return HASH_COUNT(owner->names) < before;
}

static struct named *find(struct user *owner, const char *name)
{
    struct named *named;

    if (!owner)
        return NULL;
    catalog_expire(owner);
    HASH_FIND_STR(owner->names, name, named);
    return named;
}

static struct user *owner_of(const struct users *users, const struct slot_key *key)
{
    return key->id == (uid_t)key->id ? users_find(users, (uid_t)key->id) : NULL;
}

static struct named *add(struct user *owner, const char *name)
{
    struct named *named = calloc(1, sizeof *named);

    if (!named)
        return NULL;
    snprintf(named->name, sizeof named->name, "%s", name);
    HASH_ADD_STR(owner->names, name, named);
    if (HASH_WAS_ADDED(named))
        return named;
    free(named);
    return NULL;
}

struct value *catalog_lookup(struct user *reader, const struct slot_key *key)
{
    struct user *owner = owner_of(reader->users, key);
    const struct named *named = find(owner, key->name);

    return named && (owner == reader || named->shared) ? named->value : NULL;
}

int catalog_publish(struct user *owner, const char *name, struct value *value,
                    const gpula_options *options, bool inherits, struct error *error)
{
    double lease = shorter_limit(options->lease, owner->users->settings->max_lease);
    struct named *named = find(owner, name);

    if (!named && HASH_COUNT(owner->names) >= MAX_NAMES)
        return error_set(error, GPULA_ELIMIT, "\"%s\" would be name %d; the limit is %d", name,
                         MAX_NAMES + 1, MAX_NAMES);
    if (!named && !(named = add(owner, name)))
        return error_set(error, GPULA_ENOMEM, "no memory for the name \"%s\"", name);
    value_unref(named->value, NULL);
    named->value = value_ref(value);
    named->shared = options->share == GPULA_SHARE_READ || (inherits && named->shared);
    if (!inherits || options->lease || !named->expiry)
        named->expiry = lease ? now_seconds() + lease : 0;
    note_expiry(owner, named->expiry);
    return 0;
}

struct value *catalog_withdraw(struct users *users, const struct slot_key *key)
{
    struct user *owner = owner_of(users, key);
    struct named *named = find(owner, key->name);

    return named ? take_out(owner, named) : NULL;
}

void catalog_clear(struct users *users)
{
    for (struct user *user = users->list; user; user = user->next)
        while (user->names)
            /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of the links */
            value_unref(take_out(user, user->names), NULL);
}

size_t catalog_size(const struct users *users)
{
    size_t count = 0;

    for (const struct user *user = users->list; user; user = user->next)
        count += HASH_COUNT(user->names);
    return count;
}
