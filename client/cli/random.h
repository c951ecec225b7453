/* Seeded random numbers, by SplitMix64. */
#ifndef CLIENT_CLI_RANDOM_H
#define CLIENT_CLI_RANDOM_H

#include <math.h>
#include <stdint.h>

struct random {
    uint64_t state;
    double spare; /* the second of a pair of normal draws, or 0 */
};

/* In [0, 1). */
static inline double random_uniform(struct random *r)
{
    uint64_t z = r->state += 0x9e3779b97f4a7c15;

    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (double)(int64_t)((z ^ z >> 31) >> 11) * 0x1p-53;
}

/* In [-1, 1). */
static inline double random_signed(struct random *r)
{
    return 2 * random_uniform(r) - 1;
}

/* Marsaglia's polar method. */
static inline double random_normal(struct random *r)
{
    double u = r->spare, v, s;

    r->spare = 0;
    if (u != 0)
        return u;
    do {
        u = random_signed(r);
        v = random_signed(r);
        s = u * u + v * v;
    } while (s >= 1 || s == 0);
    s = sqrt(-2 * log(s) / s);
    r->spare = v * s;
    return u * s;
}

#endif
