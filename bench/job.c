#include "bench/job.h"

#include "gpula.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

json_t *job_read(void)
{
    json_error_t error;
    json_t *job = json_loadf(stdin, 0, &error);

    if (!job)
        errx(EXIT_FAILURE, "the job is not JSON: %s", error.text);
    return job;
}

json_t *job_member(const json_t *object, const char *key)
{
    json_t *member = json_object_get(object, key);

    if (!member)
        errx(EXIT_FAILURE, "the job lacks \"%s\"", key);
    return member;
}

const char *job_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(job_member(object, key));

    if (!text)
        errx(EXIT_FAILURE, "\"%s\" must be text", key);
    return text;
}

double job_number(const json_t *object, const char *key)
{
    const json_t *member = job_member(object, key);

    if (!json_is_number(member))
        errx(EXIT_FAILURE, "\"%s\" must be a number", key);
    return json_number_value(member);
}

int job_choice(const json_t *object, const char *key, const struct name *choices)
{
    const char *text = job_text(object, key);
    const struct name *choice = name_find(choices, text, strlen(text));

    if (!choice)
        errx(EXIT_FAILURE, "there is no %s \"%s\"", key, text);
    return choice->value;
}

static void part_file(char file[PATH_MAX], const char *path, enum part part)
{
    if (snprintf(file, PATH_MAX, "%s.%s", path, name_of(part_names, part)) >= PATH_MAX)
        errx(EXIT_FAILURE, "%s is too long for a path", path);
}

static void *part_map(const char *path, enum part part, size_t bytes)
{
    char file[PATH_MAX];
    struct stat status;
    void *memory;
    int fd;

    part_file(file, path, part);
    fd = open(file, O_RDWR | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status))
        err(EXIT_FAILURE, "%s", file);
    if ((size_t)status.st_size != bytes)
        errx(EXIT_FAILURE, "%s has %zu bytes, not %zu", file, (size_t)status.st_size, bytes);
    memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
    if (memory == MAP_FAILED)
        err(EXIT_FAILURE, "%s", file);
    close(fd);
    return memory;
}

gpula_array job_map(const json_t *description)
{
    const char *path = job_text(description, "path");
    gpula_array a = gpula_matrix(job_choice(description, "type", type_names),
                                 job_choice(description, "format", format_names),
                                 (int64_t)job_number(description, "rows"),
                                 (int64_t)job_number(description, "cols"), NULL);
    struct error error;

    a.entries = (int64_t)job_number(description, "entries");
    a.batch = (int64_t)job_number(description, "batch");
    if (array_check(&a, path, &error))
        errx(EXIT_FAILURE, "%s", error.message);
    for (int part = 0; part < array_parts(&a); part++)
        *array_pointer(&a, part) = part_map(path, part, part_bytes(&a, part));
    return a;
}

json_t *job_save(gpula_array *a, const char *path)
{
    for (int part = 0; part < array_parts(a); part++) {
        size_t bytes = part_bytes(a, part);
        char file[PATH_MAX];
        FILE *stream;

        part_file(file, path, part);
        stream = fopen(file, "wb");
        if (!stream || fwrite(*array_pointer(a, part), 1, bytes, stream) != bytes || fclose(stream))
            err(EXIT_FAILURE, "%s", file);
    }
    return json_pack("{ss ss sI sI sI ss}", "type", name_of(type_names, a->type), "format",
                     name_of(format_names, a->format), "rows", (json_int_t)a->rows, "cols",
                     (json_int_t)a->cols, "entries", (json_int_t)a->entries, "path", path);
}

bool job_wants_run(const json_t *job, size_t runs, double start)
{
    if (runs < (size_t)job_number(job, "min_runs"))
        return true;
    return runs < (size_t)job_number(job, "max_runs") &&
           now_seconds() - start < job_number(job, "seconds");
}

void job_answer(json_t *answer)
{
    if (json_dumpf(answer, stdout, JSON_COMPACT) || putchar('\n') == EOF || fflush(stdout))
        errx(EXIT_FAILURE, "cannot print the answer");
    json_decref(answer);
}
