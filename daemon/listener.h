/* The socket's file, and the lock that makes one daemon its owner. */
#ifndef DAEMON_LISTENER_H
#define DAEMON_LISTENER_H

#include "proto/socket_path.h"

#include <sys/types.h>

struct listener {
    struct sockaddr_un address;
    char lock_path[sizeof(struct sockaddr_un) + sizeof ".lock"];
    int socket, lock; /* -1 unless they are ours; a socket from systemd has no lock */
};

/* Takes the socket that systemd has passed, else the path, else the user's default. From here on
 * clients can connect, and wait their turn. Call it before any thread makes files, since it changes
 * the umask for a moment. */
int listener_open(struct listener *listener, const char *path, mode_t mode, struct error *error);

/* Removes the files that it made, so that another daemon can start. May be called again, or after a
 * failure. */
void listener_close(struct listener *listener);

#endif
