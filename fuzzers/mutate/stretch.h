// A run of instructions in one block, and what the moves that put a construct or a function around one share.
#pragma once

#include "fuzzers/mutate/site.h"

// From `first` up to but not including `end`. Both are open positions.
typedef struct {
    uint32_t first;
    uint32_t end;
} Stretch;

// A stretch around a random statement; false if the module has none.
bool stretch_pick(Mutation *mutation, Stretch *stretch);
// Whether the instruction at the position has a result that is used outside the stretch.
bool stretch_leaks(Mutation *mutation, Stretch stretch, uint32_t position);
// Whether a phi may stand for the value, and give another one where the stretch did not run.
bool stretch_can_carry(Mutation *mutation, uint32_t value);
// Whether the stretch may run more or less often than it does, and be cut from the rest of its block.
bool stretch_is_loose(Mutation *mutation, Stretch stretch);
bool stretch_is_convergent(Mutation *mutation, Stretch stretch);
// Replaces the uses that the survey saw outside the stretch.
void stretch_replace_outside(Mutation *mutation, Stretch stretch, uint32_t from, uint32_t to);

// Whether the site's block may be cut in two, with a construct between the parts.
bool stretch_can_split(Mutation *mutation, uint32_t position);
// A label that is not yet in the module.
SpirvInstruction *stretch_new_label(Mutation *mutation);
// Ends the current block with a branch to the label, and starts the label's block.
void stretch_fall_into(Site *site, SpirvInstruction *label);
// Tells the phis after the site's block that it now ends in the block of another label.
void stretch_relabel(const Site *site, uint32_t label);
