#include "fuzzers/leads.h"

#include <xxhash.h>

enum {
    FAULT_PERCENT = 35,
    FEATURE_PERCENT = 45,
    CONTESTANTS = 6,      // the rarest of this many is picked
    MOST_DRAWS = 256,     // in search of them
    MOST_COUNT = 1 << 16, // so that workers stop contending for the counts of common features
    DRIFT_PERIOD = 4,     // one module in this many may replace a lead that is slightly smaller
    DRIFT_SHARE = 16,     // by this part of its size
};

static uint32_t count(LeadPool *pool, uint32_t signal) {
    uint32_t before = atomic_load_explicit(&pool->counts[signal], memory_order_relaxed);
    if (before < MOST_COUNT)
        atomic_store_explicit(&pool->counts[signal], before + 1, memory_order_relaxed);
    return before;
}

// A small module runs faster, and has less in it to mask the next fault. But a lead that never changed would be spent.
static bool displaces(const LeadPool *pool, const Lead *lead, uint32_t signal, size_t size) {
    if (!lead->size)
        return true;
    if (lead->signal != signal)
        return pool->counts[signal] < pool->counts[lead->signal];
    return size < lead->size ||
           (pool->counts[signal] % DRIFT_PERIOD == 1 && size <= lead->size + lead->size / DRIFT_SHARE);
}

static void offer(LeadPool *pool, uint32_t signal, Parent parent) {
    Bytes module = parent.module;
    Lead *lead = &pool->leads[signal % LEAD_COUNT];
    if (module.size > LEAD_SIZE_LIMIT || !displaces(pool, lead, signal, module.size))
        return;
    memcpy(lead->bytes, module.data, module.size);
    lead->hash = XXH3_64bits(module.data, module.size);
    lead->fails = parent.fails;
    lead->signal = signal;
    lead->size = module.size;
}

void leads_note_fault(Leads *leads, uint64_t key, Bytes module) {
    count(&leads->faults, key % FEATURE_COUNT);
    offer(&leads->faults, key % FEATURE_COUNT, (Parent){module, true});
}

void leads_note_features(Leads *leads, const uint8_t *features, Parent parent) {
    uint32_t rarest = 0, least = UINT32_MAX;
    const uint8_t *end = features + FEATURE_COUNT;
    for (const uint8_t *at = features; (at = memchr(at, 1, end - at)); at++) {
        uint32_t seen = count(&leads->features, at - features);
        rarest = seen < least ? at - features : rarest;
        least = seen < least ? seen : least;
    }
    if (least != UINT32_MAX)
        offer(&leads->features, rarest, parent);
}

static Parent pick_from(LeadPool *pool, Arena *arena, Random *random) {
    const Lead *best = NULL;
    for (uint32_t draws = 0, met = 0; draws < MOST_DRAWS && met < CONTESTANTS; draws++) {
        const Lead *lead = &pool->leads[random_below(random, LEAD_COUNT)];
        met += lead->size != 0;
        if (lead->size && (!best || pool->counts[lead->signal] < pool->counts[best->signal]))
            best = lead;
    }
    if (!best)
        return (Parent){0};
    count(pool, best->signal); // or one whose offspring never show it again would be picked for ever
    size_t size = best->size;
    Bytes copy = {arena_copy(arena, best->bytes, size), size};
    return XXH3_64bits(copy.data, size) == best->hash ? (Parent){copy, best->fails} : (Parent){0};
}

Parent leads_pick(Leads *leads, Arena *arena, Random *random) {
    uint32_t drawn = random_below(random, 100);
    if (drawn >= FAULT_PERCENT + FEATURE_PERCENT)
        return (Parent){0};
    return pick_from(drawn < FAULT_PERCENT ? &leads->faults : &leads->features, arena, random);
}
