#include "linalg/sparse_lu/cage.h"

#include <dlfcn.h>
#include <slu_ddefs.h>
#include <slu_zdefs.h>
#include <stdlib.h>

enum { STEPS_BETWEEN_POLLS = 32 };

static _Thread_local struct cage *current;

bool cage_run(struct cage *cage, void (*work)(void *context), void *context)
{
    cage->zero_pivot = -1;
    if (la_status(cage->q))
        return false;
    if (!setjmp(cage->way_out)) {
        current = cage;
        work(context);
        current = NULL;
        return true;
    }
    for (int i = 0; i < CAGE_BLOCKS; i++)
        superlu_free(current->blocks[i].memory);
    current = NULL;
    return false;
}

static struct cage_block *block_of(const void *memory)
{
    for (int i = 0; current && i < CAGE_BLOCKS; i++)
        if (current->blocks[i].memory == memory)
            return &current->blocks[i];
    return NULL;
}

/* ---- What SuperLU calls ---- */

void *superlu_malloc(size_t bytes)
{
    struct cage_block *block = block_of(NULL);
    size_t total = current->bytes + bytes;

    if (total > current->budget || total < bytes)
        la_fail(
            current->q, GPULA_ELIMIT,
            "the sparse factors outgrew their estimate and need over %zu bytes; the limit is %zu",
            total, current->budget);
    else if (!block || !(block->memory = malloc(MAX(bytes, 1))))
        la_fail(current->q, GPULA_ENOMEM, "cannot allocate %zu bytes for sparse factors", bytes);
    if (!block || !block->memory)
        longjmp(current->way_out, 1);
    block->bytes = bytes;
    current->bytes = total;
    return block->memory;
}

void superlu_free(void *memory)
{
    struct cage_block *block = block_of(memory);

    if (block) {
        current->bytes -= block->bytes;
        *block = (struct cage_block){ 0 };
    }
    free(memory);
}

void superlu_abort_and_exit(char *why) /* NOLINT(readability-non-const-parameter) */
{
    la_fail(current->q, GPULA_EDEVICE, "SuperLU gave up: %.*s", (int)strcspn(why, "\n"), why);
    longjmp(current->way_out, 1);
}

int sp_ienv(int question)
{
    enum { PANEL = 1, WIDEST_SUPERNODE = 3, BLOCK_ROWS, BLOCK_COLUMNS, FILL_RATIO };

    switch (question) {
    case PANEL:
        return current->panel;
    case WIDEST_SUPERNODE:
    case BLOCK_ROWS:
        return 200;
    case BLOCK_COLUMNS:
        return 100;
    case FILL_RATIO:
        return current->fill_ratio;
    default:
        return 10;
    }
}

static __typeof__(dpivotL) *their_dpivotL, *their_zpivotL;

__attribute__((constructor)) static void find_theirs(void)
{
    their_dpivotL = (__typeof__(dpivotL) *)dlsym(RTLD_NEXT, "dpivotL");
    their_zpivotL = (__typeof__(dpivotL) *)dlsym(RTLD_NEXT, "zpivotL");
}

/* Whether the step's column has a number that could be a pivot. Theirs must not see one that has
 * none, since it then reads past the column's rows. */
static bool has_pivot(int step, const GlobalLU_t *lu, int64_t parts)
{
    int first = lu->xsup[lu->supno[step]], rows = lu->xlsub[first + 1] - lu->xlsub[first];
    const double *column = (const double *)lu->lusup + lu->xlusup[step] * parts;

    for (int64_t i = (step - first) * parts; i < rows * parts; i++)
        if (fabs(column[i]) > 0)
            return true;
    return false;
}

static void check_step(int step, const GlobalLU_t *lu, int parts)
{
    if (!has_pivot(step, lu, parts))
        current->zero_pivot = step;
    if (current->zero_pivot >= 0 ||
        (step % STEPS_BETWEEN_POLLS == 0 && la_fail_if_interrupted(current->q)))
        longjmp(current->way_out, 1);
}

int dpivotL(int step, double threshold, int *reuse, int *row_places, int *old_rows, int *columns,
            int *row, GlobalLU_t *lu, SuperLUStat_t *counts)
{
    check_step(step, lu, 1);
    return their_dpivotL(step, threshold, reuse, row_places, old_rows, columns, row, lu, counts);
}

int zpivotL(int step, double threshold, int *reuse, int *row_places, int *old_rows, int *columns,
            int *row, GlobalLU_t *lu, SuperLUStat_t *counts)
{
    check_step(step, lu, 2);
    return their_zpivotL(step, threshold, reuse, row_places, old_rows, columns, row, lu, counts);
}
