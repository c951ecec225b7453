/* A largest matching of columns to rows, by rounds of disjoint depth-first searches (A. Pothen and
 * C.-J. Fan, ACM TOMS 16(4), 1990). Each round scans the other way, which keeps the rounds few. */
#include "linalg/sparse_lu/columns.h"

#include <stdlib.h>

struct line {
    int32_t owner;  /* of this row: a column, or -1 */
    int32_t seen;   /* the last round that passed through this row */
    int32_t row;    /* of this column, or -1 */
    int32_t looked; /* entries of this column whose rows are known to be owned */
    int32_t tried;  /* entries of this column that the search has followed */
    int32_t from;   /* the column before this one on the search's path */
};

static int32_t free_row(const struct columns *c, struct line *lines, int32_t j)
{
    while (c->offsets[j] + lines[j].looked < c->offsets[j + 1]) {
        int32_t i = c->rows[c->offsets[j] + lines[j].looked++];

        if (lines[i].owner < 0)
            return i;
    }
    return -1;
}

static int32_t unseen_row(const struct columns *c, struct line *lines, int32_t j, int32_t round)
{
    while (c->offsets[j] + lines[j].tried < c->offsets[j + 1]) {
        int32_t k = lines[j].tried++;
        int32_t i = c->rows[round % 2 ? c->offsets[j] + k : c->offsets[j + 1] - 1 - k];

        if (lines[i].seen != round) {
            lines[i].seen = round;
            return i;
        }
    }
    return -1;
}

/* Column j takes row i, and hands its old row down the path. */
static void augment(struct line *lines, int32_t j, int32_t i)
{
    for (; j >= 0; j = lines[j].from) {
        int32_t old = lines[j].row;

        lines[j].row = i;
        lines[i].owner = j;
        i = old;
    }
}

static bool search(const struct columns *c, struct line *lines, int32_t j, int32_t round)
{
    lines[j].from = -1;
    lines[j].tried = 0;
    while (j >= 0) {
        int32_t i = free_row(c, lines, j);

        if (i >= 0) {
            lines[i].seen = round;
            augment(lines, j, i);
            return true;
        }
        i = unseen_row(c, lines, j, round);
        if (i < 0) {
            j = lines[j].from;
            continue;
        }
        lines[lines[i].owner].from = j;
        j = lines[i].owner;
        lines[j].tried = 0;
    }
    return false;
}

int32_t columns_structural_rank(struct la_queue *q, const struct columns *c)
{
    struct line *lines = host_array(q, c->n, sizeof *lines);
    int32_t rank = 0, before = -1;

    if (!lines)
        return 0;
    for (int32_t j = 0; j < c->n; j++) {
        bool on_diagonal = false;

        for (int32_t e = c->offsets[j]; e < c->offsets[j + 1]; e++)
            on_diagonal |= c->rows[e] == j;
        lines[j].owner = lines[j].row = on_diagonal ? j : -1;
        rank += on_diagonal;
    }
    for (int32_t round = 1; rank > before && rank < c->n; round++) {
        before = rank;
        for (int32_t j = 0; j < c->n; j++)
            rank += lines[j].row < 0 && search(c, lines, j, round);
    }
    free(lines);
    return rank;
}
