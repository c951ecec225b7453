#include "cpu/cpu.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

void cpu_scan(struct la_queue *q, int32_t *counts, int64_t n)
{
    int32_t sum = 0;

    (void)q;
    for (int64_t i = 0; i < n; i++) {
        int32_t count = counts[i];

        counts[i] = sum;
        sum += count;
    }
}

/* Radix sort from the lowest digit, in an even number of rounds so that it ends where it began. */
void cpu_sort(struct la_queue *q, uint64_t *keys, int32_t *items, int64_t n, int bits)
{
    int rounds = ROUND_UP(CEIL_DIV(bits, DIGIT_BITS), 2), width = CEIL_DIV(bits, rounds);
    uint64_t *spare = la_workspace(q, (size_t)n * (sizeof *keys + sizeof *items));
    uint64_t *key_sets[2] = { keys, spare }, mask = ((uint64_t)1 << width) - 1;
    int32_t *item_sets[2] = { items, spare ? (int32_t *)(spare + n) : NULL };

    for (int round = 0; spare && round < rounds; round++) {
        int from = round % 2, shift = round * width;
        int32_t places[DIGITS] = { 0 };

        for (int64_t i = 0; i < n; i++)
            places[key_sets[from][i] >> shift & mask]++;
        cpu_scan(q, places, (int64_t)mask + 1);
        for (int64_t i = 0; i < n; i++) {
            int32_t place = places[key_sets[from][i] >> shift & mask]++;

            key_sets[!from][place] = key_sets[from][i];
            item_sets[!from][place] = item_sets[from][i];
        }
    }
}
