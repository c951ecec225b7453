#include "proto/socket_path.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOCKET_NAME "/gpula.sock"

int socket_address(const char *path, struct sockaddr_un *address, struct error *error)
{
    size_t length = strlen(path);

    if (!length)
        return error_set(error, GPULA_EINVAL, "the socket path is empty");
    if (length >= sizeof address->sun_path)
        return error_set(error, GPULA_EINVAL,
                         "the socket path is too long: %zu bytes, and the limit is %zu: %s", length,
                         sizeof address->sun_path - 1, path);
    *address = (struct sockaddr_un){ .sun_family = AF_UNIX };
    memcpy(address->sun_path, path, length);
    return 0;
}

/* Anyone who could write to the folder could put a daemon of their own in it. */
static int make_private_folder(const char *folder, struct error *error)
{
    struct stat about;

    if ((mkdir(folder, 0700) && errno != EEXIST) || lstat(folder, &about))
        return error_set(error, GPULA_EUNREACHABLE, "cannot make %s: %s", folder, strerror(errno));
    if (!S_ISDIR(about.st_mode) || about.st_uid != geteuid() || about.st_mode & 077)
        return error_set(error, GPULA_EDENIED, "%s must be a folder that is yours alone (mode 700)",
                         folder);
    return 0;
}

int user_socket_address(struct sockaddr_un *address, struct error *error)
{
    const char *runtime = secure_getenv("XDG_RUNTIME_DIR");
    char path[PATH_MAX];

    if (runtime && *runtime == '/')
        snprintf(path, sizeof path, "%s/gpula" SOCKET_NAME, runtime);
    else
        snprintf(path, sizeof path, "/tmp/gpula-%u" SOCKET_NAME, geteuid());
    if (socket_address(path, address, error))
        return error->status;
    path[strlen(path) - strlen(SOCKET_NAME)] = '\0';
    return make_private_folder(path, error);
}
