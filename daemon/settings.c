#include "daemon/settings.h"

#include <ctype.h>
#include <errno.h>
#include <ini.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LARGEST 0x1p60
#define AT(member) offsetof(struct settings, member)

/* clang-format off */
const struct setting setting_table[MAX_SETTINGS + 1] = {
    { "socket", PATH, AT(socket), NULL, "listen here, not on $GPULA_SOCKET or the user's socket" },
    { "socket-mode", MODE, AT(socket_mode), "600", "permissions of the socket" },
    { "device", DEVICE, AT(devices), NULL, "auto (every GPU and the CPU), cpu or cuda:N; repeatable" },
    { "device-memory", SIZE, AT(device_memory.total), "100%", "of each device" },
    { "user-device-memory", SIZE, AT(device_memory.each_user), "100%", "of that, for one user" },
    { "buffer-memory", SIZE, AT(rations[BUFFER_MEMORY].total), "50%", "host memory pinned in buffers" },
    { "user-buffer-memory", SIZE, AT(rations[BUFFER_MEMORY].each_user), "75%", "of that, for one user" },
    { "request-memory", SIZE, AT(rations[REQUEST_MEMORY].total), "25%", "host memory in requests and replies" },
    { "user-request-memory", SIZE, AT(rations[REQUEST_MEMORY].each_user), "50%", "of that, for one user" },
    { "connections", COUNT, AT(rations[CONNECTIONS].total), "4096", "open at once" },
    { "user-connections", SIZE, AT(rations[CONNECTIONS].each_user), "50%", "of those, for one user" },
    { "jobs", COUNT, AT(rations[JOBS].total), "131072", "queued or running" },
    { "user-jobs", SIZE, AT(rations[JOBS].each_user), "50%", "of those, for one user" },
    { "buffers", COUNT, AT(rations[BUFFERS].total), "32768", "registered at once" },
    { "user-buffers", SIZE, AT(rations[BUFFERS].each_user), "50%", "of those, for one user" },
    { "memory-wait", SECONDS, AT(memory_wait), "300", "how long a job may wait for device memory" },
    { "max-job-time", POSITIVE_SECONDS, AT(max_job_time), NULL, "the longest timeout that a job can have" },
    { "max-lease", POSITIVE_SECONDS, AT(max_lease), NULL, "the longest that a named object stays" },
    { "trim-after", POSITIVE_SECONDS, AT(trim_after), "10", "give an idle device's spare memory back" },
    { "hang-after", POSITIVE_SECONDS, AT(hang_after), "1800", "report a silent worker to systemd's watchdog" },
    { "drain-time", SECONDS, AT(drain_time), "3", "for jobs to finish when the daemon stops" },
    { "idle-exit", POSITIVE_SECONDS, AT(idle_exit), NULL, "exit once without connections and named objects" },
    { 0 },
};
/* clang-format on */

/* ---- Values. Each parser returns NULL, or what the text should have been. ---- */

/* Returns the text after the number, or NULL if there is none in range. */
static const char *parse_number(const char *text, double *number)
{
    char *end;

    *number = strtod(text, &end);
    return end > text && *number >= 0 && *number < LARGEST ? end + strspn(end, " ") : NULL;
}

/* K, KB and KiB all mean 1024. Returns 0 for any other text. */
static double size_unit(const char *text)
{
    static const char letters[] = "KMGT";
    const char *letter = *text ? strchr(letters, toupper((unsigned char)*text)) : NULL;
    const char *rest = letter ? text + 1 + (tolower((unsigned char)text[1]) == 'i') : text;

    if (*rest && strcasecmp(rest, "B") != 0)
        return 0;
    return letter ? ldexp(1, 10 * (int)(letter - letters + 1)) : 1;
}

static const char *parse_amount(const char *text, bool may_be_fraction, struct amount *amount)
{
    const char *unit = parse_number(text, &amount->number);

    amount->is_fraction = unit && may_be_fraction && strcmp(unit, "%") == 0;
    if (unit)
        amount->number *= amount->is_fraction ? 0.01 : size_unit(unit);
    if (unit && (amount->is_fraction ? amount->number > 0 && amount->number <= 1
                                     : amount->number >= 1 && amount->number < LARGEST))
        return NULL;
    return may_be_fraction ? "an amount such as 500, 8G or 50%" : "a number above 0";
}

static const char *parse_seconds(const char *text, bool may_be_zero, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = { { "", 1 }, { "s", 1 }, { "min", 60 }, { "h", 3600 }, { "d", 86400 } };
    const char *unit = parse_number(text, seconds);

    for (size_t i = 0; unit && (may_be_zero || *seconds > 0) && i < ARRAY_LEN(units); i++)
        if (strcasecmp(unit, units[i].name) == 0) {
            *seconds *= units[i].seconds;
            return NULL;
        }
    return may_be_zero ? "a time such as 0, 90, 5min or 2h" : "a time above 0, such as 90 or 5min";
}

static const char *parse_mode(const char *text, unsigned *mode)
{
    char *end;
    unsigned long bits = strtoul(text, &end, 8);

    *mode = (unsigned)bits;
    return end > text && !*end && bits <= 0777 ? NULL : "an octal mode such as 660";
}

static const char *parse_path(const char *text, char path[PATH_MAX])
{
    if (*text == '"')
        return "a path without quotes";
    return *text && snprintf(path, PATH_MAX, "%s", text) < PATH_MAX ? NULL : "a path";
}

static const char *add_device(struct settings *settings, const char *text)
{
    const char *ordinal =
        strncmp(text, GPU_PREFIX, strlen(GPU_PREFIX)) ? "" : strchr(text, ':') + 1;
    size_t digits = strspn(ordinal, "0123456789");

    if (strcmp(text, "auto") != 0 && strcmp(text, "cpu") != 0 &&
        (!digits || digits > 4 || ordinal[digits]))
        return "auto, cpu or " GPU_PREFIX "N";
    if (settings->device_count == MAX_DEVICES)
        return "fewer devices";
    snprintf(settings->devices[settings->device_count++], GPULA_DEVICE_SIZE, "%s", text);
    return NULL;
}

static const char *parse(struct settings *settings, const struct setting *setting, const char *text)
{
    void *member = (char *)settings + setting->offset;

    switch (setting->kind) {
    case PATH:
        return parse_path(text, member);
    case MODE:
        return parse_mode(text, member);
    case DEVICE:
        return add_device(settings, text);
    case SIZE:
    case COUNT:
        return parse_amount(text, setting->kind == SIZE, member);
    default:
        return parse_seconds(text, setting->kind == SECONDS, member);
    }
}

int settings_apply(struct settings *settings, const struct setting *setting, const char *what,
                   const char *text, struct error *error)
{
    const char *wanted = parse(settings, setting, text);

    if (wanted)
        return error_set(error, GPULA_EINVAL, "%s needs %s, not \"%s\"", what, wanted, text);
    return 0;
}

void settings_init(struct settings *settings)
{
    *settings = (struct settings){ 0 };
    for (const struct setting *setting = setting_table; setting->name; setting++)
        if (setting->preset)
            parse(settings, setting, setting->preset);
}

/* ---- The file ---- */

struct config {
    struct settings *settings;
    FILE *file;
    int line;
    struct error error; /* of that line, and the end of the reading */
};

/* Counts lines, and drops comments and indentation, which inih would take for a continued value. */
static char *next_line(char *line, int size, void *context)
{
    struct config *config = context;
    char *whole = NULL, *start;
    size_t capacity = 0;
    bool found = !config->error.status && getline(&whole, &capacity, config->file) >= 0;

    if (found) {
        config->line++;
        start = whole + strspn(whole, " \t");
        for (char *hash = start; (hash = strchr(hash, '#')); hash++)
            if (hash == start || isspace((unsigned char)hash[-1]))
                hash[0] = ';';
        if (snprintf(line, (size_t)size, "%s", *start == ';' ? "" : start) >= size)
            error_set(&config->error, GPULA_EINVAL, "the line is over %d bytes long", size - 1);
    }
    free(whole);
    return found && !config->error.status ? line : NULL;
}

static bool is_spelling_of(const char *key, const char *name)
{
    while (*name && (*key == '_' ? '-' : tolower((unsigned char)*key)) == *name)
        key++, name++;
    return !*key && !*name;
}

static int take_entry(void *context, const char *section, const char *key, const char *value)
{
    struct config *config = context;
    const struct setting *setting = setting_table;

    while (setting->name && !is_spelling_of(key, setting->name))
        setting++;
    if (*section && !is_spelling_of(section, "gpulad"))
        error_set(&config->error, GPULA_EINVAL, "%s is in [%s]; the only section is [gpulad]", key,
                  section);
    else if (!setting->name)
        error_set(&config->error, GPULA_EINVAL, "there is no setting \"%s\"", key);
    else
        settings_apply(config->settings, setting, key, value, &config->error);
    return true;
}

int settings_read(struct settings *settings, const char *path, struct error *error)
{
    struct config config = { settings, .file = fopen(path, "re") };
    int bad_line = config.file ? ini_parse_stream(next_line, &config, take_entry, &config) : 0;

    error->status = 0;
    if (!config.file || ferror(config.file))
        error_set(error, GPULA_EINVAL, "cannot read %s: %s", path, strerror(errno));
    else if (bad_line)
        error_set(error, GPULA_EINVAL, "%s:%d: expected \"setting = value\"", path, bad_line);
    else if (config.error.status)
        error_set(error, GPULA_EINVAL, "%s:%d: %s", path, config.line, config.error.message);
    if (config.file)
        fclose(config.file);
    return error->status;
}
