#include "tests/daemon/requests.h"

#include <stdio.h>

struct test_daemon shared_daemon;

static struct peer observer;
static size_t descriptors_at_rest;
static double memory_at_rest;

static bool maps_a_buffer(void)
{
    char path[64], line[512];
    bool found = false;
    FILE *maps;

    snprintf(path, sizeof path, "/proc/%d/maps", shared_daemon.pid);
    maps = fopen(path, "r");
    assert_non_null(maps);
    while (!found && fgets(line, sizeof line, maps))
        found = strstr(line, "memfd:test") != NULL;
    fclose(maps);
    return found;
}

int connect_peer(void **state)
{
    *state = malloc(sizeof(struct peer));
    peer_open(*state, shared_daemon.socket);
    return 0;
}

int disconnect_peer(void **state)
{
    peer_close(*state);
    free(*state);
    assert_eventually(peer_figure(&observer, GPULA_OP_STATUS, "connections") == 1);
    assert_true(peer_figure(&observer, GPULA_OP_STATUS, "objects") == 0);
    assert_true(peer_figure(&observer, GPULA_OP_DEVICES, "jobs") == 0);
    assert_eventually(peer_figure(&observer, GPULA_OP_DEVICES, "memory_used") == memory_at_rest);
    assert_eventually(test_daemon_descriptors(&shared_daemon) == descriptors_at_rest);
    assert_eventually(!maps_a_buffer());
    return 0;
}

int main(void)
{
    int failures;

    test_daemon_start(&shared_daemon, NULL);
    peer_open(&observer, shared_daemon.socket);
    descriptors_at_rest = test_daemon_descriptors(&shared_daemon);
    memory_at_rest = peer_figure(&observer, GPULA_OP_DEVICES, "memory_used");
    failures = frame_tests() + object_tests() + buffer_tests() + job_tests();
    peer_close(&observer);
    test_daemon_stop(&shared_daemon);
    return failures != 0;
}
