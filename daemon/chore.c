#include "daemon/chore.h"

#include "proto/base.h"

#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

#define QUICK_TO_FREE (256 * KIB)

struct chore {
    uv_work_t work;
    void *memory;
    int descriptor;
};

static void chore_do(uv_work_t *work)
{
    struct chore *chore = (struct chore *)work;

    free(chore->memory);
    if (chore->descriptor >= 0)
        close(chore->descriptor);
}

static void chore_done(uv_work_t *work, int status)
{
    (void)status;
    free(work);
}

static void chore_start(struct chore what)
{
    struct chore *chore = malloc(sizeof *chore);

    if (!chore) {
        chore_do(&what.work); /* a pause is better than a leak */
        return;
    }
    *chore = what;
    uv_queue_work(uv_default_loop(), &chore->work, chore_do, chore_done);
}

void chore_free(void *memory, size_t bytes)
{
    if (memory && bytes > QUICK_TO_FREE)
        chore_start((struct chore){ .memory = memory, .descriptor = -1 });
    else
        free(memory);
}

void chore_close(int descriptor)
{
    if (descriptor >= 0)
        chore_start((struct chore){ .descriptor = descriptor });
}
