/* Starting the user's own daemon. */
#ifndef CLIENT_LAUNCH_H
#define CLIENT_LAUNCH_H

#include "proto/error.h"

#define LAUNCH_SECONDS 120 /* warming up many GPUs is slow */

/* Returns once the daemon listens, or with its reason. It is no child of ours, and inherits
 * nothing but the environment. */
int launch_daemon(const char *program, const char *socket, struct error *error);

#endif
