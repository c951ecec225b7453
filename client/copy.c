#include "client/copy.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define MAX_THREADS 12         /* with the caller's */
#define CHUNK (256 * KIB)      /* what a thread takes at a time, so a late one delays nobody */
#define LEAST_SHARED (1 * MIB) /* below this, the copy is over before a helper has woken */

struct copy_pool {
    pthread_mutex_t lock;
    pthread_cond_t work;
    struct copy rest; /* what no thread has taken yet */
    bool stopping;
    atomic_size_t unfinished; /* bytes */
    int helper_count;
    pthread_t helpers[MAX_THREADS - 1];
};

int usable_cores(void)
{
    cpu_set_t cores;

    /* The call fails only on a machine with more cores than the set can hold. */
    return sched_getaffinity(0, sizeof cores, &cores) ? CPU_SETSIZE : CPU_COUNT(&cores);
}

void copy_here(const struct copy *copy)
{
    for (size_t done = 0, run; done < copy->bytes; done += run) {
        size_t line = (copy->first + done) / copy->extent.width;
        size_t within = (copy->first + done) % copy->extent.width;
        char *memory = copy->memory + line * copy->extent.pitch + within;

        run = MIN(copy->extent.width - within, copy->bytes - done);
        if (copy->direction == COPY_PACK)
            memcpy(copy->packed + done, memory, run);
        else
            memcpy(memory, copy->packed + done, run);
    }
}

/* Called, and returns, with the lock held. */
static void copy_chunks(struct copy_pool *pool)
{
    while (pool->rest.bytes) {
        struct copy chunk = pool->rest;

        chunk.bytes = MIN(chunk.bytes, CHUNK);
        pool->rest.packed += chunk.bytes;
        pool->rest.first += chunk.bytes;
        pool->rest.bytes -= chunk.bytes;
        pthread_mutex_unlock(&pool->lock);
        copy_here(&chunk);
        pool->unfinished -= chunk.bytes;
        pthread_mutex_lock(&pool->lock);
    }
}

static void *helper_main(void *argument)
{
    struct copy_pool *pool = argument;

    pthread_mutex_lock(&pool->lock);
    for (copy_chunks(pool); !pool->stopping; copy_chunks(pool))
        pthread_cond_wait(&pool->work, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static struct copy_pool *copy_pool_new(void)
{
    struct copy_pool *pool = calloc(1, sizeof *pool);
    int cores = usable_cores(), wanted = MIN(cores - cores / 4, MAX_THREADS) - 1;
    sigset_t all, before;

    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->work, NULL);
    sigfillset(&all); /* the program's signals are for its own threads */
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (pool->helper_count < wanted &&
           !pthread_create(&pool->helpers[pool->helper_count], NULL, helper_main, pool))
        pool->helper_count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return pool;
}

void copy_shared(struct copy_pool **pool, const struct copy *copy)
{
    if (copy->bytes < LEAST_SHARED || (!*pool && !(*pool = copy_pool_new()))) {
        copy_here(copy);
        return;
    }
    pthread_mutex_lock(&(*pool)->lock);
    (*pool)->rest = *copy;
    (*pool)->unfinished = copy->bytes;
    pthread_cond_broadcast(&(*pool)->work);
    copy_chunks(*pool);
    pthread_mutex_unlock(&(*pool)->lock);
    while ((*pool)->unfinished) /* for less than a chunk's time, which is less than a sleep's */
        sched_yield();
}

void copy_pool_free(struct copy_pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->stopping = true;
    pthread_cond_broadcast(&pool->work);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 0; i < pool->helper_count; i++)
        pthread_join(pool->helpers[i], NULL);
    pthread_cond_destroy(&pool->work);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void copy_pool_forget(struct copy_pool *pool)
{
    free(pool);
}
