// Steering: learning which mutants will only repeat a fault that the campaign has, or be declined, so that most of
// those need not be run. It chooses what is run, and has no say in any verdict.
//
// The model is a noisy OR: each feature has a small chance, of its own, to spoil a module. A mutant of a module that
// passes can fail only by what the mutation brought, so a feature has one chance for when it is new and another for
// when the parent had it. Processes share the model with no lock: a lost update does no harm.
#pragma once

#include "base/random.h"
#include "fuzzers/engines/features.h"

#include <stdatomic.h>

// How a mutant came about.
typedef struct {
    uint64_t input;  // its hash
    bool from_fault; // its parent fails, so it is no fair sample of the modules with its key
    uint32_t count;
    uint32_t new_count; // the first so many of its features are those that the parent lacks
    uint32_t features[FEATURE_LIMIT];
} Origin;

// Both fade, so that old lessons give way to new ones.
typedef struct {
    _Atomic float runs;
    _Atomic float blame; // its share of those runs that were wasted
} FeatureRecord;

// Ready for use when zeroed.
typedef struct {
    FeatureRecord of_new[FEATURE_RANGE], of_inherited[FEATURE_RANGE];
} Steering;

// Sets the origin's features. `parent` is empty for a generated module.
void origin_describe(Origin *origin, const FeatureSet *mutant, const FeatureSet *parent);

// The bytes of it that are in use.
static inline size_t origin_size(const Origin *origin) {
    return offsetof(Origin, features) + origin->count * sizeof *origin->features;
}

// Whether to leave the mutant out. Whatever has been learnt, any mutant has a chance of 1 in STEERING_FLOOR to be run,
// and one with a guiding feature that has hardly been run always is.
enum { STEERING_FLOOR = 32 };
bool steering_skips(const Steering *steering, const Origin *origin, Random *random);
void steering_learn(Steering *steering, const Origin *origin, bool was_wasted);
