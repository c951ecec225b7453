/* Where a daemon listens when nobody says. */
#ifndef PROTO_SOCKET_PATH_H
#define PROTO_SOCKET_PATH_H

#include "proto/error.h"

#include <sys/un.h>

#define SYSTEM_SOCKET "/run/gpula/gpula.sock"

/* Refuses a path that is empty or too long, which bind and connect would cut short. */
int socket_address(const char *path, struct sockaddr_un *address, struct error *error);

/* gpula/gpula.sock in $XDG_RUNTIME_DIR, else /tmp/gpula-UID/gpula.sock. Makes the folder, and
 * refuses one that is not the user's alone. */
int user_socket_address(struct sockaddr_un *address, struct error *error);

#endif
