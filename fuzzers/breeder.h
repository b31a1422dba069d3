// The typed mutator on an engine's byte strings, which may hold anything.
#pragma once

#include "base/file.h"
#include "fuzzers/mutate/mutate.h"

// Hashes of inputs that passed the validator. Processes may share one.
typedef struct {
    _Atomic uint64_t hashes[1 << 16];
} Validated;

// Ready for use when zeroed, apart from the first two members. A result lasts until the next call, and has size 0 if
// there is none.
typedef struct {
    Options fixed;
    Validated *validated;
    Arena arena;
    uint64_t bred;
    uint64_t latest; // the hash of the latest result, which is trusted to be valid
    uint64_t parent; // likewise, of its parent
    bool generated;  // the latest result owes nothing to its parent
} Breeder;

// Applies `mutations` mutations, now and then a crossover with `donor` if it is not empty. A parent that is not valid
// is replaced by a generated module.
Bytes breeder_breed(Breeder *breeder, Bytes parent, Bytes donor, uint32_t mutations, size_t max_size, uint64_t seed);
// Says that the next parent is an earlier result, which needs no validation.
void breeder_trust(Breeder *breeder, Bytes mutant);
// As mutate_trim_steps() and mutate_trim(). An input that is not valid has no steps.
uint32_t breeder_trim_steps(Breeder *breeder, Bytes input);
Bytes breeder_trim(Breeder *breeder, Bytes input, uint32_t step);
