#include "fuzzers/engines/rare_seeds.h"

#include <xxhash.h>

enum {
    FAULT_PERCENT = 35,
    FEATURE_PERCENT = 45,
    CONTESTANTS = 6,      // the rarest of this many is picked
    MOST_DRAWS = 256,     // in search of them
    MOST_COUNT = 1 << 16, // so that workers stop contending for the counts of common features
    DRIFT_PERIOD = 4,     // one module in this many may replace a rare seed that is slightly smaller
    DRIFT_SHARE = 16,     // by this part of its size
};

static uint32_t count(RareSeedPool *pool, uint32_t signal) {
    uint32_t before = atomic_load_explicit(&pool->counts[signal], memory_order_relaxed);
    if (before < MOST_COUNT)
        atomic_store_explicit(&pool->counts[signal], before + 1, memory_order_relaxed);
    return before;
}

// A small module runs faster, and has less in it to mask the next fault. But a rare seed that never changed would be
// spent.
static bool displaces(const RareSeedPool *pool, const RareSeed *seed, uint32_t signal, size_t size) {
    if (!seed->size)
        return true;
    if (seed->signal != signal)
        return pool->counts[signal] < pool->counts[seed->signal];
    return size < seed->size ||
           (pool->counts[signal] % DRIFT_PERIOD == 1 && size <= seed->size + seed->size / DRIFT_SHARE);
}

static void offer(RareSeedPool *pool, uint32_t signal, Parent parent) {
    Bytes module = parent.module;
    RareSeed *seed = &pool->seeds[signal % RARE_SEED_COUNT];
    if (module.size > RARE_SEED_SIZE_LIMIT || !displaces(pool, seed, signal, module.size))
        return;
    memcpy(seed->bytes, module.data, module.size);
    seed->hash = XXH3_64bits(module.data, module.size);
    seed->fails = parent.fails;
    seed->signal = signal;
    seed->size = module.size;
}

void rare_seeds_note_fault(RareSeeds *rare_seeds, uint64_t key, Bytes module) {
    count(&rare_seeds->faults, key % FEATURE_COUNT);
    offer(&rare_seeds->faults, key % FEATURE_COUNT, (Parent){module, true});
}

void rare_seeds_note_features(RareSeeds *rare_seeds, const uint8_t *features, Parent parent) {
    uint32_t rarest = 0, least = UINT32_MAX;
    const uint8_t *end = features + FEATURE_COUNT;
    for (const uint8_t *at = features; (at = memchr(at, 1, end - at)); at++) {
        uint32_t seen = count(&rare_seeds->features, at - features);
        rarest = seen < least ? at - features : rarest;
        least = seen < least ? seen : least;
    }
    if (least != UINT32_MAX)
        offer(&rare_seeds->features, rarest, parent);
}

static Parent pick_from(RareSeedPool *pool, Arena *arena, Random *random) {
    const RareSeed *best = NULL;
    for (uint32_t draws = 0, met = 0; draws < MOST_DRAWS && met < CONTESTANTS; draws++) {
        const RareSeed *seed = &pool->seeds[random_below(random, RARE_SEED_COUNT)];
        met += seed->size != 0;
        if (seed->size && (!best || pool->counts[seed->signal] < pool->counts[best->signal]))
            best = seed;
    }
    if (!best)
        return (Parent){0};
    count(pool, best->signal); // or one whose mutants never show it again would be picked for ever
    size_t size = best->size;
    Bytes copy = {arena_copy(arena, best->bytes, size), size};
    return XXH3_64bits(copy.data, size) == best->hash ? (Parent){copy, best->fails} : (Parent){0};
}

Parent rare_seeds_pick(RareSeeds *rare_seeds, Arena *arena, Random *random) {
    uint32_t drawn = random_below(random, 100);
    if (drawn >= FAULT_PERCENT + FEATURE_PERCENT)
        return (Parent){0};
    return pick_from(drawn < FAULT_PERCENT ? &rare_seeds->faults : &rare_seeds->features, arena, random);
}
