#include "client/dial.h"

#include "client/launch.h"
#include "proto/base.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#define RETRY_MICROSECONDS 10000

static const char *setting(const char *given, const char *variable)
{
    const char *value = secure_getenv(variable);

    if (given)
        return given;
    return value && *value ? value : NULL;
}

int dial_init(struct dial *dial, const gpula_connect_options *options, struct error *error)
{
    const char *path = setting(options->socket, "GPULA_SOCKET");
    const char *program = setting(options->daemon, "GPULA_DAEMON");
    struct sockaddr_un address;

    if (!path && !access(SYSTEM_SOCKET, F_OK))
        path = SYSTEM_SOCKET;
    if (path ? socket_address(path, &address, error) : user_socket_address(&address, error))
        return error->status;
    dial->address = address;
    if (path || options->no_start)
        return 0;
    dial->program = strdup(program ? program : INSTALLED_DAEMON);
    return dial->program ? 0 : error_set(error, GPULA_ENOMEM, "out of memory");
}

void dial_fini(struct dial *dial)
{
    free(dial->program);
}

static int knock(const struct dial *dial, int socket, struct error *error)
{
    while (connect(socket, (const struct sockaddr *)&dial->address, sizeof dial->address))
        if (errno != EINTR)
            return error_set(error, errno == EACCES ? GPULA_EDENIED : GPULA_EUNREACHABLE,
                             "no gpulad answers at %s: %s", dial->address.sun_path,
                             strerror(errno));
    return 0;
}

/* A daemon that is warming up, or stopping, holds its lock but does not answer. */
static bool socket_is_held(const struct dial *dial)
{
    char path[sizeof dial->address.sun_path + sizeof ".lock"];
    bool held;
    int lock;

    snprintf(path, sizeof path, "%s.lock", dial->address.sun_path);
    lock = open(path, O_RDONLY | O_CLOEXEC);
    if (lock < 0)
        return false;
    held = flock(lock, LOCK_SH | LOCK_NB) != 0;
    flock(lock, LOCK_UN); /* closing would not do, if another thread has just forked */
    close(lock);
    return held;
}

static int connect_or_launch(const struct dial *dial, int socket, struct error *error)
{
    double deadline = now_seconds() + LAUNCH_SECONDS;
    struct error launch = { 0 };
    bool launched = false;

    while (knock(dial, socket, error)) {
        bool held = socket_is_held(dial);

        if (now_seconds() > deadline || (launched && !held)) {
            if (launch.status)
                *error = launch;
            return error->status;
        }
        if (held) {
            usleep(RETRY_MICROSECONDS);
        } else {
            launch_daemon(dial->program, dial->address.sun_path, &launch);
            launched = true;
        }
    }
    return 0;
}

int dial_connect(const struct dial *dial, int socket, struct error *error)
{
    struct sockaddr_un address = dial->address;
    const char *folder = dirname(address.sun_path);
    int rc = knock(dial, socket, error), turn;

    if (rc != GPULA_EUNREACHABLE || !dial->program)
        return rc;
    /* Processes that race take turns, so the first starts a daemon and the rest find it. */
    turn = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (turn < 0)
        return rc;
    while (flock(turn, LOCK_EX) && errno == EINTR)
        continue;
    rc = connect_or_launch(dial, socket, error);
    flock(turn, LOCK_UN);
    close(turn);
    return rc;
}
