/* Finding a daemon: which socket, and what to do if nobody answers there. */
#ifndef CLIENT_DIAL_H
#define CLIENT_DIAL_H

#include "client/gpula.h"
#include "proto/socket_path.h"

struct dial {
    struct sockaddr_un address;
    char *program; /* to start if nobody answers, or NULL */
};

int dial_init(struct dial *dial, const gpula_connect_options *options, struct error *error);
void dial_fini(struct dial *dial);

int dial_connect(const struct dial *dial, int socket, struct error *error);

#endif
