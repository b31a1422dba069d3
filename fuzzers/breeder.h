// The typed mutator on an engine's byte strings, which may hold anything.
#pragma once

#include "base/file.h"
#include "fuzzers/mutate/mutate.h"

enum { BREEDER_MEMORY = 1 << 16 };

// Ready for use when zeroed, apart from `fixed`. A result lasts until the next call, and has size 0 if there is none.
typedef struct {
    Options fixed;
    Arena arena;
    uint64_t bred;
    uint64_t latest;                // the hash of the latest result, which is trusted to be valid
    uint64_t parent;                // likewise, of its parent
    uint64_t valid[BREEDER_MEMORY]; // hashes of inputs that passed the validator
} Breeder;

// Applies `mutations` mutations, now and then a crossover with `donor` if it is not empty. A parent that is not valid
// is replaced by a generated module.
Bytes breeder_breed(Breeder *breeder, Bytes parent, Bytes donor, uint32_t mutations, size_t max_size, uint64_t seed);
// As mutate_trim_steps() and mutate_trim(). An input that is not valid has no steps.
uint32_t breeder_trim_steps(Breeder *breeder, Bytes input);
Bytes breeder_trim(Breeder *breeder, Bytes input, uint32_t step);
