// Concrete runs on revealing inputs: to show that a module is defined somewhere, and to find, replay and shrink
// witnesses.
#pragma once

#include "base/random.h"
#include "oracles/diagnose/blame.h"

typedef struct {
    Arena *arena; // for all that the search makes; the caller frees it
    const IrProgram *spirv, *msl;
    uint64_t fuel;
    Random random;
    uint8_t *changes; // see follow_compare()
    Words numbers;    // the programs' constants, which make good inputs
    uint32_t drawn;   // how many sets of inputs
    uint64_t spent;   // fuel, in all
    bool is_wide;     // see search_widely()
    Placings placings;
    Arena runs; // for the latest runs only
    // The best witness so far, if `found`.
    bool found;
    Inputs inputs;
    FaultKey key;
    uint32_t flaws;
} Search;

void search_begin(Search *search, Arena *arena, const IrProgram *spirv, const IrProgram *msl, uint64_t fuel,
                  uint64_t seed);
void search_end(Search *search);

// Draws the next inputs, mends them until the SPIR-V is defined, and runs it. NULL if that fails. The machine lasts
// until the next call of any function here. `lenient` is Machine.lenient; `alone` keeps other invocations out.
const Machine *search_defined_run(Search *search, bool lenient, bool alone);
// Tries that many more inputs, and says whether there is a witness now.
bool search_trials(Search *search, uint32_t count);
// The same, with inputs of more kinds, until that much fuel is spent.
bool search_widely(Search *search, uint64_t fuel);
// Tries inputs that come from elsewhere.
bool search_replay(Search *search, InputChooser *choose, void *context);
// Makes the result `divergent`. Unless `quick`, it first looks for a plainer witness of the same fault and shrinks it.
void search_report(Search *search, Diagnostics *diagnostics, bool quick);
// As oracle_sample().
const Witness *search_sample(Search *search, Arena *arena);
