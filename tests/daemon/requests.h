/* The groups of tests that share one daemon, on its first device. */
#ifndef TESTS_DAEMON_REQUESTS_H
#define TESTS_DAEMON_REQUESTS_H

#include "tests/daemon/peer.h"

extern struct test_daemon shared_daemon;

/* A test whose state is a new struct peer. Afterwards the daemon must have let go of every
 * connection, object, job and descriptor that the test made. */
#define PEER_TEST(test) cmocka_unit_test_setup_teardown(test, connect_peer, disconnect_peer)

int connect_peer(void **state);
int disconnect_peer(void **state);

int frame_tests(void);
int object_tests(void);
int buffer_tests(void);
int job_tests(void);

#endif
