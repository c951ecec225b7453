#include "client/cli/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The file being written, or "". It is global so that a fatal signal can remove it. */
static char temporary[PATH_MAX];

static void remove_temporary(void)
{
    unlink(temporary);
    temporary[0] = '\0';
}

static void on_fatal_signal(int number)
{
    remove_temporary();
    raise(number);
}

static void catch_fatal_signals(void)
{
    static const int numbers[] = { SIGHUP, SIGINT, SIGTERM, SIGXFSZ };
    struct sigaction action = { .sa_handler = on_fatal_signal, .sa_flags = SA_RESETHAND }, old;

    for (size_t i = 0; i < ARRAY_LEN(numbers); i++)
        if (!sigaction(numbers[i], NULL, &old) && old.sa_handler == SIG_DFL)
            sigaction(numbers[i], &action, NULL);
}

static int cannot_write(int number, struct error *error)
{
    return error_set(error, GPULA_EINVAL, "cannot be written: %s", strerror(number));
}

/* Puts `name` in place of the last component of `path`. Fails as a system call does. */
static int set_leaf(char *path, const char *name)
{
    const char *slash = strrchr(path, '/');
    size_t kept = slash && name[0] != '/' ? (size_t)(slash + 1 - path) : 0;

    if ((size_t)snprintf(path + kept, PATH_MAX - kept, "%s", name) < PATH_MAX - kept)
        return 0;
    errno = ENAMETOOLONG;
    return -1;
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static int follow_links(char *path)
{
    char target[PATH_MAX];
    ssize_t length;

    while ((length = readlink(path, target, sizeof target - 1)) > 0) {
        target[length] = '\0';
        if (set_leaf(path, target))
            return -1;
    }
    return 0;
}

static int find_folder(struct sink *sink)
{
    char name[PATH_MAX];

    memcpy(name, sink->path, sizeof name);
    return set_leaf(name, ".") || stat(name, &sink->folder);
}

static int open_temporary(const struct sink *sink)
{
    char name[PATH_MAX];
    int fd;

    memcpy(name, sink->path, sizeof name);
    if (set_leaf(name, ".gpula-XXXXXX") || (fd = mkostemp(name, O_CLOEXEC)) < 0)
        return -1;
    memcpy(temporary, name, sizeof name);
    catch_fatal_signals();
    fchmod(fd, sink->mode); /* some file systems have no modes */
    return fd;
}

static bool same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_standard_output(const struct stat *status)
{
    struct stat out;

    return !S_ISCHR(status->st_mode) && !fstat(STDOUT_FILENO, &out) && same_inode(&out, status);
}

int sink_init(struct sink *sink, const char *path, struct error *error)
{
    mode_t mask = umask(0);
    struct stat status = { .st_mode = S_IFREG | (0666 & ~mask) }; /* of a new file */
    bool exists = !stat(path, &status);
    int fd;

    umask(mask);
    *sink = (struct sink){ .kind = SINK_STDOUT, .mode = status.st_mode & 0777 };
    if (!strcmp(path, "-") || (exists && is_standard_output(&status)))
        return 0;
    if ((exists ? access(path, W_OK) : errno != ENOENT) || set_leaf(sink->path, path))
        return cannot_write(errno, error);
    if (S_ISDIR(status.st_mode))
        return cannot_write(EISDIR, error);
    sink->kind = S_ISREG(status.st_mode) ? SINK_FILE : SINK_DEVICE;
    if (sink->kind == SINK_DEVICE)
        return 0;
    if (follow_links(sink->path) || find_folder(sink) || (fd = open_temporary(sink)) < 0)
        return cannot_write(errno, error);
    close(fd);
    remove_temporary();
    return 0;
}

bool sink_same_file(const struct sink *a, const struct sink *b)
{
    return a->kind == SINK_FILE && b->kind == SINK_FILE && same_inode(&a->folder, &b->folder) &&
           !strcmp(basename(a->path), basename(b->path));
}

int sink_open(struct sink *sink, bool gzip, struct error *error)
{
    int fd = sink->kind == SINK_FILE     ? open_temporary(sink)
             : sink->kind == SINK_DEVICE ? open(sink->path, O_WRONLY | O_CLOEXEC)
                                         : dup(STDOUT_FILENO);

    if (fd < 0)
        return cannot_write(errno, error);
    if (!(sink->file = gzdopen(fd, gzip ? "w" : "wT"))) {
        close(fd);
        remove_temporary();
        return cannot_write(ENOMEM, error);
    }
    gzbuffer(sink->file, 64 * KIB);
    sink->failure = 0;
    return 0;
}

void sink_write(struct sink *sink, const void *bytes, size_t size)
{
    if (!sink->failure && size && !gzfwrite(bytes, size, 1, sink->file))
        sink->failure = errno ? errno : EIO;
}

int sink_close(struct sink *sink, struct error *error)
{
    if (gzclose(sink->file) != Z_OK && !sink->failure)
        sink->failure = errno ? errno : EIO;
    if (!sink->failure && sink->kind == SINK_FILE && rename(temporary, sink->path))
        sink->failure = errno;
    if (sink->failure) {
        remove_temporary();
        return cannot_write(sink->failure, error);
    }
    temporary[0] = '\0';
    return 0;
}
