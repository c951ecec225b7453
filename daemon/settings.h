/* What an operator can set. Each setting is a key of the configuration file, and a flag. */
#ifndef DAEMON_SETTINGS_H
#define DAEMON_SETTINGS_H

#include "daemon/limits.h"
#include "proto/error.h"

#include <limits.h>

/* What is rationed on the host, to each user and to all together. */
enum resource { CONNECTIONS, JOBS, BUFFERS, BUFFER_MEMORY, REQUEST_MEMORY, RESOURCE_COUNT };

/* A number, or a fraction of something that is known only later. */
struct amount {
    double number;
    bool is_fraction;
};

struct ration {
    struct amount total, each_user; /* a user's fraction is of the total */
};

struct settings {
    char socket[PATH_MAX]; /* empty for the user's default */
    unsigned socket_mode;
    char devices[MAX_DEVICES][GPULA_DEVICE_SIZE];
    size_t device_count;
    struct ration rations[RESOURCE_COUNT], device_memory;
    double drain_time, memory_wait, trim_after, hang_after; /* seconds */
    double idle_exit, max_job_time, max_lease;              /* likewise, or 0 for none */
};

struct setting {
    const char *name; /* NULL ends the table */
    enum { PATH, MODE, DEVICE, SIZE, COUNT, SECONDS, POSITIVE_SECONDS } kind;
    size_t offset;
    const char *preset, *help;
};

enum { MAX_SETTINGS = 32 };
extern const struct setting setting_table[MAX_SETTINGS + 1];

void settings_init(struct settings *settings);

/* Messages call the setting `what`. */
int settings_apply(struct settings *settings, const struct setting *setting, const char *what,
                   const char *text, struct error *error);

/* A message gives the file and the line. */
int settings_read(struct settings *settings, const char *path, struct error *error);

/* Of two times, of which 0 is no limit. */
static inline double shorter_limit(double a, double b)
{
    return a && b ? MIN(a, b) : a + b;
}

static inline size_t amount_of(struct amount amount, size_t whole)
{
    return (size_t)(amount.is_fraction ? amount.number * (double)whole : amount.number);
}

#endif
