#include "linalg/krylov/precond.h"

#include "linalg/amg/amg.h"

#include <stdlib.h>

struct la_precond *la_precond_new(struct la_queue *q, struct la_array *a, gpula_precond kind,
                                  struct la_precond_hints hints)
{
    struct la_precond *m = calloc(1, sizeof *m);

    if (!m) {
        la_fail(q, GPULA_ENOMEM, "out of memory");
        return NULL;
    }
    m->kind = kind == GPULA_PRECOND_AUTO ? GPULA_PRECOND_NONE : kind;
    m->matrix = la_array_ref(a);
    if (kind == GPULA_PRECOND_AMG)
        la_amg_init(q, m, hints);
    if (kind == GPULA_PRECOND_CHEBYSHEV)
        la_chebyshev_init(q, m);
    if (!la_status(q))
        return m;
    la_precond_free(q, m);
    return NULL;
}

void la_precond_free(struct la_queue *q, struct la_precond *m)
{
    if (!m)
        return;
    if (m->free_state)
        m->free_state(q, m->state);
    la_release(q, &m->memory);
    la_array_unref(q, m->matrix);
    free(m);
}
