/* SuperLU prints or ends the process when memory runs out, carries on past a zero pivot with broken
 * data, and cannot be interrupted. So we replace its functions for allocating, aborting, pivoting
 * and tuning with our own, which jump back out of it instead.
 *
 * A library that was linked with -Bsymbolic keeps its own functions. It gives the same answers, but
 * then only the checks made beforehand protect it. */
#ifndef LINALG_SPARSE_LU_CAGE_H
#define LINALG_SPARSE_LU_CAGE_H

#include "linalg/queue.h"

#include <setjmp.h>

enum { CAGE_BLOCKS = 64 }; /* a factorisation holds about 25 at once */

struct cage {
    struct la_queue *q;
    size_t budget;  /* in bytes */
    int panel;      /* columns to update at a time */
    int fill_ratio; /* the first allocation for the factors, as a multiple of the matrix's entries
                     */

    int64_t zero_pivot; /* the step that met one and ended the work, or -1 */
    size_t bytes;
    struct cage_block {
        void *memory;
        size_t bytes;
    } blocks[CAGE_BLOCKS];
    jmp_buf way_out;
};

/* Returns whether the work ran to its end. If not, all its memory has been freed, and the queue has
 * failed or there is a zero pivot. Any number of threads may run a cage each. */
bool cage_run(struct cage *cage, void (*work)(void *context), void *context);

#endif
