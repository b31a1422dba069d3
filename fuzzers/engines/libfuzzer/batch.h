// Mutants made, translated and judged several at a time. The mutator, the translator and the oracle each have more code
// than the processor keeps at hand, so each runs faster on a row of modules.
#pragma once

#include "fuzzers/engines/harness.h"
#include "fuzzers/engines/mutator.h"

enum { BATCH_LIMIT = 48 };

typedef struct {
    Arena arena;
    Bytes bytes;
} Held;

// A module that is mutated again in each batch, for as long as it has steps left.
typedef struct {
    Held held;
    bool fails, is_trusted; // as in a Parent
    uint32_t steps_left;
} Line;

typedef struct {
    Trial trial;
    Line *line;
    Words edges; // those that it reached, and the corpus had not
} Mutant;

// For a worker in a campaign. Set the first four members, and zero the rest.
typedef struct {
    Harness *harness;
    Mutator *mutator;
    const Coverage *coverage;
    Random random;
    Held parents[BATCH_LIMIT]; // the latest that were offered
    uint64_t offered, taken;
    Line lines[BATCH_LIMIT];
    Mutant mutants[BATCH_LIMIT];
    uint32_t count, next;
    Arena arena;
} Batch;

// Names a corpus entry that the engine wants mutated. Later batches start from it.
void batch_offer(Batch *batch, Bytes parent);
// Judges the mutants that wait, or else a new batch, until one reaches something new. Returns that one, and leaves what
// it adds in the counters; else the size is 0.
Bytes batch_run(Batch *batch, size_t max_size);
