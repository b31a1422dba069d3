// Leads: for each fault key and each feature, a small module that shows it, and a count of those that did.
//
// An engine values a module once, for being the first to show something, and soon runs out of firsts. But faults lie
// beside other faults and in what is seldom seen, so most mutants are bred from the leads with the lowest counts. That
// raises those counts, and the search moves on. Unlike the corpus, leads may fail, and they do not outlast the run.
//
// Processes share them with no lock. A lost count does no harm, and a half-written lead is told by its hash.
#pragma once

#include "base/file.h"
#include "base/random.h"
#include "fuzzers/features.h"

#include <stdatomic.h>

enum { LEAD_COUNT = 1024, LEAD_SIZE_LIMIT = 16 << 10 };

typedef struct {
    _Atomic uint32_t signal; // what it shows, as an index of the counts
    _Atomic uint32_t size;   // 0 in an unused one
    bool fails;
    uint64_t hash;
    char bytes[LEAD_SIZE_LIMIT];
} Lead;

typedef struct {
    _Atomic uint32_t counts[FEATURE_COUNT];
    Lead leads[LEAD_COUNT];
} LeadPool;

// Ready for use when zeroed.
typedef struct {
    LeadPool faults, features;
} Leads;

typedef struct {
    Bytes module; // of size 0 for none
    bool fails;   // as most of its offspring then do, for the same reason
} Parent;

void leads_note_fault(Leads *leads, uint64_t key, Bytes module);
// `features` has FEATURE_COUNT counters. The module may become the lead of the rarest.
void leads_note_features(Leads *leads, const uint8_t *features, Parent parent);
// A parent for the next few mutants, copied into the arena; or none, if the engine's own choice is to stand.
Parent leads_pick(Leads *leads, Arena *arena, Random *random);
