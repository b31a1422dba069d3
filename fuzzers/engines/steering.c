// A feature's hazard is its blame for each run, and a mutant is wasted with a chance of 1 - exp(-h), where h is the sum
// of its hazards. A wasted run is blamed on the features in proportion to their hazards (expectation maximization,
// online). So a feature that merely goes with a fault loses its blame to the one that causes it.
#include "fuzzers/engines/steering.h"

#include <math.h>

// Hazards before any run.
#define NEW_HAZARD 0.003F
#define INHERITED_HAZARD 0.0001F
// With each run a record fades by FADING / runs, where runs count up to MEMORY.
#define FADING 0.8F
#define MEMORY 20.0F
// A mutant whose odds of being wasted are k times these is run one time in k squared.
#define TOLERATED_ODDS 0.35F
#define FEW_RUNS 1.5F
#define LEAST_BLAME 1e-9F // less would end in subnormal numbers, which are slow

void origin_describe(Origin *origin, const FeatureSet *mutant, const FeatureSet *parent) {
    uint32_t end = origin->count = mutant->count;
    origin->new_count = 0;
    for (uint32_t i = 0; i < mutant->count; i++)
        origin->features[features_have(parent, mutant->items[i]) ? --end : origin->new_count++] = mutant->items[i];
}

static float load(const _Atomic float *number) {
    return atomic_load_explicit(number, memory_order_relaxed);
}

static FeatureRecord *record_at(const Steering *steering, const Origin *origin, uint32_t i) {
    return (FeatureRecord *)&(i < origin->new_count ? steering->of_new : steering->of_inherited)[origin->features[i]];
}

static float hazard_at(const Steering *steering, const Origin *origin, uint32_t i) {
    const FeatureRecord *record = record_at(steering, origin, i);
    return (load(&record->blame) + (i < origin->new_count ? NEW_HAZARD : INHERITED_HAZARD)) / (load(&record->runs) + 1);
}

static float hazard_of(const Steering *steering, const Origin *origin) {
    float sum = INHERITED_HAZARD;
    for (uint32_t i = 0; i < origin->count; i++)
        sum += hazard_at(steering, origin, i);
    return sum;
}

bool steering_skips(const Steering *steering, const Origin *origin, Random *random) {
    enum { GRAIN = 1 << 16 };
    if (origin->from_fault)
        return false;
    float excess = expm1f(fminf(hazard_of(steering, origin), 10)) / TOLERATED_ODDS;
    if ((float)random_below(random, GRAIN) * fminf(excess * excess, STEERING_FLOOR) < GRAIN)
        return false;
    for (uint32_t i = 0; i < origin->new_count; i++)
        if (origin->features[i] < FEATURE_COUNT && load(&steering->of_new[origin->features[i]].runs) < FEW_RUNS)
            return false;
    return true;
}

void steering_learn(Steering *steering, const Origin *origin, bool was_wasted) {
    if (origin->from_fault)
        return;
    float blame_for_hazard = was_wasted ? -1 / expm1f(-hazard_of(steering, origin)) : 0;
    for (uint32_t i = 0; i < origin->count; i++) {
        FeatureRecord *record = record_at(steering, origin, i);
        float runs = load(&record->runs), kept = 1 - FADING / (runs < MEMORY ? runs + 2 : MEMORY);
        float blame =
            load(&record->blame) * kept + (was_wasted ? hazard_at(steering, origin, i) * blame_for_hazard : 0);
        atomic_store_explicit(&record->blame, blame < LEAST_BLAME ? 0 : blame, memory_order_relaxed);
        atomic_store_explicit(&record->runs, runs * kept + 1, memory_order_relaxed);
    }
}
