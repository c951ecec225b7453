/* How a test makes gpulad-faulty fail: through this struct, in the file that $GPULA_FAULTS names.
 */
#ifndef TESTS_DAEMON_FAULTS_H
#define TESTS_DAEMON_FAULTS_H

#include <fcntl.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

enum fault {
    FAULT_ALLOCATION, /* of host memory, anywhere in our own code */
    FAULT_BACK_END,   /* any call that an operation makes, allocations included */
    FAULT_LOSS,       /* an operation begins with an illegal access */
    FAULT_HANG        /* or begins by sleeping for good */
};

struct faults {
    _Atomic enum fault kind;
    atomic_long countdown; /* the chance that takes it from 1 to 0 fails */
};

static inline struct faults *faults_map(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    void *memory = MAP_FAILED;

    if (fd >= 0 && ftruncate(fd, sizeof(struct faults)) == 0)
        memory = mmap(NULL, sizeof(struct faults), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return memory == MAP_FAILED ? NULL : memory;
}

#endif
