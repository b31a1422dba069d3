// Features of a module and of its MSL. They guide the engines as coverage does, and need no instrumented translator.
// Names, ids and literal values are no features.
#pragma once

#include "spirv/module.h"

// A feature is a hash. One below FEATURE_COUNT guides: it has a counter, and a module is kept for being the first to
// show it. The rest are too many for that, and serve only the steering.
enum { FEATURE_COUNT = 1 << 15, FEATURE_RANGE = 1 << 17, FEATURE_LIMIT = 2048 };

// Empty when zeroed. It takes no more than FEATURE_LIMIT.
typedef struct {
    uint32_t count;
    uint32_t items[FEATURE_LIMIT];
    uint8_t bits[FEATURE_RANGE / 8];
} FeatureSet;

static inline bool features_have(const FeatureSet *set, uint32_t feature) {
    return set->bits[feature / 8] >> feature % 8 & 1;
}

static inline void features_add(FeatureSet *set, uint32_t feature) {
    if (features_have(set, feature) || set->count == FEATURE_LIMIT)
        return;
    set->bits[feature / 8] |= 1 << feature % 8;
    set->items[set->count++] = feature;
}

void features_clear(FeatureSet *set);
// Each adds those that it sees.
void features_of_msl(FeatureSet *set, const char *msl);
// The module must be valid, or come from the typed mutator. Its options are those that it carries.
void features_of_module(FeatureSet *set, const SpirvModule *module);
