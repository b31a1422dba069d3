// Concrete runs on revealing inputs: to show that a module is defined somewhere, and to find counterexamples.
#pragma once

#include "base/random.h"
#include "oracles/interpret/draw.h"
#include "oracles/refine/comparison.h"

typedef struct {
    Arena *arena; // for all that the search makes; the caller frees it
    const IrProgram *spirv, *msl;
    uint64_t fuel;
    Random random;
    Words numbers;         // the programs' constants, which make good inputs
    uint32_t drawn;        // how many sets of inputs
    uint32_t groups_drawn; // and how many for several invocations
    uint64_t spent;        // fuel, in all
    uint32_t starved;      // how many runs of the SPIR-V in a row have run out of fuel
    bool is_wide;          // see search_widely()
    Placements placements;
    Arena runs[2];            // for the latest runs, and for those that are kept
    uint32_t spare;           // which is for the latest
    Comparison *found;        // the counterexample, or NULL
    const Comparison *latest; // of search_compare(), whatever came of it
} Search;

void search_begin(Search *search, Arena *arena, const IrProgram *spirv, const IrProgram *msl, uint64_t fuel,
                  uint64_t seed);
void search_end(Search *search);

// Draws the next inputs, repairs them until the SPIR-V is defined, and runs it. NULL if that fails. What these three
// return lasts until the next run. `lenient` is Invocation.lenient; `alone` keeps other invocations out.
const Trace *search_defined_run(Search *search, bool lenient, bool alone);
// The same for a draw of the caller's, which lies in the search's arena.
const Trace *search_run_draw(Search *search, Draw *draw, bool lenient);
// NULL unless the inputs are a counterexample. With `may_calm`, it may take racing writes out of them.
Comparison *search_compare(Search *search, Inputs *inputs, bool may_calm);
// The same for the next inputs.
Comparison *search_next(Search *search);
// Makes the latest counterexample the one that is found, unless it is NULL.
void search_keep(Search *search, Comparison *counterexample);

// Tries that many more inputs, and says whether there is a counterexample now.
bool search_trials(Search *search, uint32_t count);
// The same, with inputs of more kinds, until that much fuel is spent.
bool search_widely(Search *search, uint64_t fuel);
// The same for inputs to a whole workgroup or quad, if that may show more.
bool search_groups(Search *search, uint32_t count, uint64_t fuel);
// Tries inputs that come from elsewhere.
bool search_replay(Search *search, InputChooser *choose, void *context);

// guided.c. Tries up to that many inputs, for that much fuel, each chosen by how far the earlier ones got. Unless the
// search is wide, it leaves out programs that neither compute with floats nor sample: the solver is quick on those.
bool search_guided(Search *search, uint32_t count, uint64_t fuel);
