#include "fuzzers/engines/rare_seeds.h"

#include <xxhash.h>

enum {
    // Each pool's percent of the picks that those before it leave.
    DIFFERENCE_PERCENT = 35,
    FAULT_PERCENT = 35,
    FEATURE_PERCENT = 70,
    // The mutants of a failing module mostly repeat its fault. Once a key has this count, only one pick in so many
    // stands.
    EXPLORED_COUNT = 64,
    EXPLORED_PERIOD = 12,
    VALIDATION_PERIOD = 12, // picks of a feature's seed for each that is validated; the oracle has proved them all
    CONTESTANTS = 6,        // the rarest of this many is picked
    MOST_COUNT = 1 << 16,   // so that workers stop contending for the counts of common features
    DRIFT_PERIOD = 4,       // one module in this many may replace a rare seed that is slightly smaller
    DRIFT_SHARE = 16,       // by this part of its size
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

static void offer(RareSeedPool *pool, uint32_t signal, Bytes module) {
    RareSeed *seed = &pool->seeds[signal % RARE_SEED_COUNT];
    if (module.size > RARE_SEED_SIZE_LIMIT || !displaces(pool, seed, signal, module.size))
        return;
    uint32_t used = pool->used;
    if (!seed->hash && used < RARE_SEED_COUNT) {
        pool->in_use[used] = signal % RARE_SEED_COUNT;
        pool->used = used + 1;
    }
    memcpy(pool->modules[signal % RARE_SEED_COUNT], module.data, module.size);
    seed->hash = XXH3_64bits(module.data, module.size);
    seed->signal = signal;
    seed->size = module.size;
}

static void note(RareSeedPool *pool, uint64_t hash, Bytes module) {
    count(pool, hash % FEATURE_COUNT);
    offer(pool, hash % FEATURE_COUNT, module);
}

void rare_seeds_note_fault(RareSeeds *rare_seeds, uint64_t key, Bytes module) {
    note(&rare_seeds->faults, key, module);
}

void rare_seeds_note_difference(RareSeeds *rare_seeds, uint64_t difference, Bytes module) {
    note(&rare_seeds->differences, difference, module);
}

void rare_seeds_note_features(RareSeeds *rare_seeds, const FeatureSet *features, Bytes module) {
    uint32_t rarest = 0, least = UINT32_MAX;
    for (const uint32_t *feature = features->items; feature < features->items + features->count; feature++) {
        uint32_t seen = *feature < FEATURE_COUNT ? count(&rare_seeds->features, *feature) : UINT32_MAX;
        rarest = seen < least ? *feature : rarest;
        least = seen < least ? seen : least;
    }
    if (least != UINT32_MAX)
        offer(&rare_seeds->features, rarest, module);
}

// One of the rarest, that has a count below `limit`.
static Bytes pick_from(RareSeedPool *pool, uint32_t limit, Arena *arena, Random *random) {
    const RareSeed *best = NULL;
    uint32_t used = pool->used;
    for (uint32_t i = 0; used && i < CONTESTANTS; i++) {
        const RareSeed *seed = &pool->seeds[pool->in_use[random_below(random, used)]];
        if (seed->size && (!best || pool->counts[seed->signal] < pool->counts[best->signal]))
            best = seed;
    }
    if (!best || pool->counts[best->signal] >= limit)
        return (Bytes){0};
    count(pool, best->signal); // or one whose mutants never show it again would be picked for ever
    size_t size = best->size;
    Bytes copy = {arena_copy(arena, pool->modules[best - pool->seeds], size), size};
    return XXH3_64bits(copy.data, size) == best->hash ? copy : (Bytes){0};
}

Parent rare_seeds_pick(RareSeeds *rare_seeds, Arena *arena, Random *random) {
    Bytes module = {0};
    if (random_percent(random, DIFFERENCE_PERCENT))
        module = pick_from(&rare_seeds->differences, UINT32_MAX, arena, random);
    if (!module.size && random_percent(random, FAULT_PERCENT))
        module = pick_from(&rare_seeds->faults, random_below(random, EXPLORED_PERIOD) ? EXPLORED_COUNT : UINT32_MAX,
                           arena, random);
    if (module.size)
        return (Parent){module, .fails = true};
    if (random_percent(random, FEATURE_PERCENT))
        module = pick_from(&rare_seeds->features, UINT32_MAX, arena, random);
    return (Parent){module, .is_trusted = module.size && random_below(random, VALIDATION_PERIOD)};
}

void rare_seeds_forget(RareSeeds *rare_seeds, Bytes module) {
    uint64_t hash = XXH3_64bits(module.data, module.size);
    RareSeedPool *pools[] = {&rare_seeds->faults, &rare_seeds->differences, &rare_seeds->features};
    for (size_t i = 0; i < COUNT_OF(pools); i++)
        for (RareSeed *seed = pools[i]->seeds; seed < pools[i]->seeds + RARE_SEED_COUNT; seed++)
            if (seed->hash == hash)
                seed->size = 0;
}
