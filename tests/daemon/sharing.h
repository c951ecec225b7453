/* The groups of tests in which devices and users meet. Each has a daemon with settings of its own.
 */
#ifndef TESTS_DAEMON_SHARING_H
#define TESTS_DAEMON_SHARING_H

#include "tests/daemon/peer.h"

extern const char *device_under_test;

int device_tests(void);
int user_tests(void);
int limit_tests(void);

#endif
