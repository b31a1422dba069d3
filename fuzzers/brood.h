// Mutants bred and translated several at a time, and then handed to the engine one by one. The mutator, the translator
// and the oracle each have more code than the processor keeps at hand, so each runs a third faster on a row of modules.
#pragma once

#include "fuzzers/breeder.h"
#include "fuzzers/harness.h"

enum { BROOD_LIMIT = 48 };

typedef struct {
    Arena arena;
    Bytes bytes;
} Held;

// A module that is mutated again in each brood, for as long as it has steps left.
typedef struct {
    Held held;
    bool is_mutant;  // else it is the engine's or a lead, and may be invalid
    bool from_fault; // as in a Trial
    uint32_t steps_left;
} Line;

typedef struct {
    Trial trial;
    Line *line;
    Words edges; // those that it reached, and the corpus had not
} Chick;

// For a worker in a campaign. Set the first four members, and zero the rest.
typedef struct {
    Harness *harness;
    Breeder *breeder;
    const Coverage *coverage;
    Random random;
    Held parents[BROOD_LIMIT]; // the latest that were offered
    uint64_t offered, taken;
    Line lines[BROOD_LIMIT];
    Chick chicks[BROOD_LIMIT];
    uint32_t count, next;
    Arena arena;
} Brood;

// Names a corpus entry that the engine wants mutated. Later broods start from it.
void brood_offer(Brood *brood, Bytes parent);
// The mutant that brood_run() will judge, from a new brood if need be. Its size is 0 if none could be made.
Bytes brood_next(Brood *brood, size_t max_size);
Execution brood_run(Brood *brood);

static inline bool brood_is_spent(const Brood *brood) {
    return brood->next == brood->count;
}

// Forgets the mutants that wait, and breeds other ones from now on.
static inline void brood_abandon(Brood *brood, uint64_t seed) {
    brood->next = brood->count;
    brood->random = (Random){seed};
}
