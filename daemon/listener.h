/* The socket's file, and the lock that makes one daemon its owner. */
#ifndef DAEMON_LISTENER_H
#define DAEMON_LISTENER_H

#include "proto/socket_path.h"

struct listener {
    struct sockaddr_un address;
    char lock_path[sizeof(struct sockaddr_un) + sizeof ".lock"];
    int socket, lock; /* -1 unless the file is ours */
};

/* With no path, takes the user's default. From here on clients can connect, and wait their turn.
 * Call it before any thread makes files, since it changes the umask for a moment. */
int listener_open(struct listener *listener, const char *path, struct error *error);

/* Removes both files, so that another daemon can start. May be called again, or after a failure. */
void listener_close(struct listener *listener);

#endif
