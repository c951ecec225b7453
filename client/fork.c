#include "client/fork.h"

#include "client/connection.h"

#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, gpula) connections;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static bool installed;

void fork_lock(void)
{
    pthread_mutex_lock(&lock);
}

void fork_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

static void descriptor_close(int *descriptor)
{
    if (*descriptor >= 0)
        close(*descriptor);
    *descriptor = -1;
}

void fork_safe_close(int *descriptor)
{
    fork_lock();
    descriptor_close(descriptor);
    fork_unlock();
}

/* System calls only; connection_enter does the rest. */
static void in_child(void)
{
    for (gpula *g = LIST_FIRST(&connections); g; g = LIST_NEXT(g, entry)) {
        descriptor_close(&g->link.socket);
        descriptor_close(&g->poller.epoll);
        descriptor_close(&g->poller.bell);
        buffers_disown(g);
        g->forked = true;
    }
    fork_unlock();
}

static void install(void)
{
    installed = !pthread_atfork(fork_lock, fork_unlock, in_child);
}

int fork_watch(gpula *g)
{
    pthread_once(&once, install);
    if (!installed)
        return GPULA_ENOMEM;
    fork_lock();
    LIST_INSERT_HEAD(&connections, g, entry);
    fork_unlock();
    return 0;
}

void fork_unwatch(gpula *g)
{
    fork_lock();
    LIST_REMOVE(g, entry);
    fork_unlock();
}
