// The typed mutator on an engine's byte strings, which may hold anything.
#pragma once

#include "base/file.h"
#include "fuzzers/engines/rare_seeds.h"
#include "fuzzers/engines/steering.h"
#include "fuzzers/mutate/mutate.h"

// Hashes of inputs that passed the validator. Processes may share one.
typedef struct {
    _Atomic uint64_t hashes[1 << 16];
} Validated;

// Ready for use when zeroed, apart from the first four members. A result lasts until the next call, and has size 0 if
// there is none.
typedef struct {
    Options fixed;
    Validated *validated;
    Dialect dialect;
    MutateScope scope;
    Arena arena;
    uint64_t made;
    uint64_t latest; // the hash of the latest result, which is trusted to be valid
    uint64_t parent; // likewise, of its parent
    // In a campaign.
    RareSeeds *rare_seeds;
    const Steering *steering; // NULL to skip no mutant
    uint64_t *skipped;        // counts those
    Origin *origin;           // receives that of each result
    FeatureSet before, after;
} Mutator;

// Applies `mutations` mutations, now and then a crossover with `donor` if it is not empty. A parent that is not valid,
// or not in the scope, is replaced by a generated module.
Bytes mutator_mutate(Mutator *mutator, Parent parent, Bytes donor, uint32_t mutations, size_t max_size, uint64_t seed);
// As mutate_trim_steps() and mutate_trim(). An input that is not valid has no steps.
uint32_t mutator_trim_steps(Mutator *mutator, Bytes input);
Bytes mutator_trim(Mutator *mutator, Bytes input, uint32_t step);
