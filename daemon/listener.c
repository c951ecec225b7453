#include "daemon/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

static int cannot(const char *verb, const char *path, struct error *error)
{
    return error_set(error, GPULA_EUNREACHABLE, "cannot %s %s: %s", verb, path, strerror(errno));
}

static bool still_at_path(int fd, const char *path)
{
    struct stat held, named;

    return fstat(fd, &held) == 0 && lstat(path, &named) == 0 && held.st_ino == named.st_ino;
}

/* A daemon that stops removes the lock file, perhaps just after we opened it: then start over. */
static int take_lock(struct listener *listener, struct error *error)
{
    const char *path = listener->lock_path;

    while (listener->lock < 0) {
        int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

        if (fd < 0)
            return cannot("open", path, error);
        if (flock(fd, LOCK_EX | LOCK_NB) < 0) {
            if (errno == EWOULDBLOCK)
                error_set(error, GPULA_EDENIED, "another daemon holds the socket %s",
                          listener->address.sun_path);
            else
                cannot("lock", path, error);
            close(fd);
            return error->status;
        }
        if (still_at_path(fd, path))
            listener->lock = fd;
        else
            close(fd);
    }
    return 0;
}

static int remove_stale_socket(const struct sockaddr_un *address, struct error *error)
{
    const char *path = address->sun_path;
    struct stat status;
    bool stale;
    int probe;

    if (lstat(path, &status) < 0)
        return 0;
    if (!S_ISSOCK(status.st_mode))
        return error_set(error, GPULA_EINVAL, "%s exists and is not a socket", path);

    /* The lock rules out another gpulad, but not another program. */
    probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return cannot("check", path, error);
    stale = connect(probe, (const struct sockaddr *)address, sizeof *address) < 0 &&
            errno == ECONNREFUSED;
    close(probe);
    if (!stale)
        return error_set(error, GPULA_EDENIED, "another program holds the socket %s", path);
    return unlink(path) < 0 ? cannot("replace", path, error) : 0;
}

static int bind_with_mode(struct listener *listener, mode_t mode, struct error *error)
{
    const char *path = listener->address.sun_path;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), rc;
    mode_t mask;

    if (fd < 0)
        return cannot("make the socket", path, error);
    mask = umask(~mode & 0777);
    rc = bind(fd, (const struct sockaddr *)&listener->address, sizeof listener->address);
    umask(mask);
    if (rc < 0) {
        cannot("make the socket", path, error);
        close(fd);
        return error->status;
    }
    listener->socket = fd;
    return listen(fd, SOMAXCONN) < 0 ? cannot("listen on", path, error) : 0;
}

static int inherit(struct listener *listener, int count, struct error *error)
{
    socklen_t size = sizeof listener->address;
    int fd = SD_LISTEN_FDS_START;

    if (count != 1 || sd_is_socket_unix(fd, SOCK_STREAM, true, NULL, 0) <= 0)
        return error_set(error, GPULA_EINVAL, "systemd must pass one listening Unix stream socket");
    listener->socket = fd;
    if (getsockname(fd, (struct sockaddr *)&listener->address, &size) < 0 ||
        fcntl(fd, F_SETFL, O_NONBLOCK) < 0)
        return cannot("use", "systemd's socket", error);
    return 0;
}

int listener_open(struct listener *listener, const char *path, mode_t mode, struct error *error)
{
    int passed = sd_listen_fds(true);
    struct sockaddr_un *address = &listener->address;

    listener->socket = listener->lock = -1;
    if (passed)
        return inherit(listener, passed, error);
    if (*path ? socket_address(path, address, error) : user_socket_address(address, error))
        return error->status;
    snprintf(listener->lock_path, sizeof listener->lock_path, "%s.lock", address->sun_path);
    if (take_lock(listener, error) || remove_stale_socket(address, error))
        return error->status;
    return bind_with_mode(listener, mode, error);
}

void listener_close(struct listener *listener)
{
    if (listener->socket >= 0 && listener->lock >= 0)
        unlink(listener->address.sun_path);
    if (listener->socket >= 0)
        close(listener->socket);
    if (listener->lock >= 0) {
        unlink(listener->lock_path);
        close(listener->lock);
    }
    listener->socket = listener->lock = -1;
}
