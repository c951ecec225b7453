/* What the daemon does about once a second: ends leases, trims idle devices, and tells systemd's
 * watchdog that its workers are alive. */
#ifndef DAEMON_UPKEEP_H
#define DAEMON_UPKEEP_H

struct server;

void upkeep_start(struct server *server);

#endif
