// What runs the passes: it tries their candidates, on many sites at once where it can, and keeps the best module.
#pragma once

#include "reduce/cut.h"
#include "reduce/measure.h"
#include "reduce/reduce.h"

typedef enum {
    SINGLY,  // its sites get in each other's way
    HALVING, // all sites at once, then halves, quarters and so on
} Grain;

typedef struct {
    Pass *pass;
    Grain grain;
    Change change;
    uint32_t arguments; // it runs with each from 0 up to this; with 0 alone if this is 0
} Step;

// A module that has passed every check.
typedef struct {
    const SpirvModule *module;
    FaultKey key; // of its fault, if the test names any
    Measure measure;
    uint32_t hazards;
    bool standard; // it does without the scalar block layout, so every later one must
} Best;

typedef struct {
    uint64_t hash;
    bool fails; // the candidate is fit, and interesting
    FaultKey key;
} Memo;

typedef struct {
    const ReduceTest *test;
    bool ordinary;    // as for measure_is_less()
    bool keep_unused; // as in Cut
    Change latitude;  // no step counts as more than this
    Best best;
    Arena lasting, kept, scratch; // the last two hold the best module and the candidate
    uint32_t tests;
    Memo *memos; // by hash; a newer one takes an older one's place
} Driver;

void driver_start(Driver *driver, const SpirvModule *module, const ReduceTest *test, bool ordinary);
// Returns the best module in canonical form, in `arena`.
SpirvModule *driver_finish(Driver *driver, Arena *arena);

Cut driver_run_pass(Arena *arena, const SpirvModule *module, Pass *pass, uint32_t argument, uint32_t first,
                    uint32_t end);
// Runs the pass on the best module. The cut lasts until the next.
Cut driver_cut(Driver *driver, Pass *pass, uint32_t argument, uint32_t first, uint32_t end);
// Makes the cut's module the best, if it passes every check.
bool driver_offer(Driver *driver, Cut *cut, Change change, bool must_shrink);
// Runs every reducing pass until none applies, and says whether the best module changed.
bool driver_descend(Driver *driver);
