// Seeded random numbers (SplitMix64): the same seed gives the same sequence everywhere.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Start one as `Random random = {seed};`.
typedef struct {
    uint64_t state;
} Random;

// Spreads the bits of a number; also serves as a hash.
static inline uint64_t random_mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9U;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebU;
    return x ^ (x >> 31);
}

static inline uint64_t random_next(Random *random) {
    return random_mix(random->state += 0x9e3779b97f4a7c15U);
}

// In [0, bound); 0 when the bound is 0.
static inline uint32_t random_below(Random *random, uint32_t bound) {
    return (uint32_t)(((random_next(random) >> 32) * bound) >> 32);
}

static inline bool random_percent(Random *random, uint32_t percent) {
    return random_below(random, 100) < percent;
}

#define random_pick(random, array) ((array)[random_below(random, sizeof(array) / sizeof((array)[0]))])
