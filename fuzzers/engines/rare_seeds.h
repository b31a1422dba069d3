// Rare seeds: for each fault key, each difference from the baseline and each feature, a small module that shows it, and
// a count of those that did.
//
// An engine values a module once, for being the first to show something, and soon runs out of firsts. But faults lie
// beside other faults and in what is seldom seen, so most mutants are made from the rare seeds with the lowest counts.
// That raises those counts, and the search moves on. Unlike the corpus, rare seeds do not outlast the run.
//
// Processes share them with no lock. A lost count does no harm, and a half-written rare seed is told by its hash.
#pragma once

#include "base/file.h"
#include "base/random.h"
#include "fuzzers/engines/features.h"

#include <stdatomic.h>

enum { RARE_SEED_COUNT = 1024, RARE_SEED_SIZE_LIMIT = 16 << 10 };

typedef struct {
    _Atomic uint32_t signal; // what it shows, as an index of the counts
    _Atomic uint32_t size;   // 0 in an unused one
    uint64_t hash;
} RareSeed;

typedef struct {
    _Atomic uint32_t counts[FEATURE_COUNT];
    RareSeed seeds[RARE_SEED_COUNT];
    _Atomic uint32_t used;
    _Atomic uint16_t in_use[RARE_SEED_COUNT]; // the numbers of the seeds that have been used
    char modules[RARE_SEED_COUNT][RARE_SEED_SIZE_LIMIT];
} RareSeedPool;

// Ready for use when zeroed.
typedef struct {
    RareSeedPool faults, differences, features;
} RareSeeds;

typedef struct {
    Bytes module;    // of size 0 for none
    bool fails;      // as most of its mutants then do, for the same reason
    bool is_trusted; // to be valid, with no validation
} Parent;

void rare_seeds_note_fault(RareSeeds *rare_seeds, uint64_t key, Bytes module);
void rare_seeds_note_difference(RareSeeds *rare_seeds, uint64_t difference, Bytes module);
// Of a module that is proved. It may become the rare seed of its rarest guiding feature.
void rare_seeds_note_features(RareSeeds *rare_seeds, const FeatureSet *features, Bytes module);
// A parent for the next few mutants, copied into the arena; or none, if the engine's own choice is to stand.
Parent rare_seeds_pick(RareSeeds *rare_seeds, Arena *arena, Random *random);
// Drops a module that has turned out to be invalid.
void rare_seeds_forget(RareSeeds *rare_seeds, Bytes module);
