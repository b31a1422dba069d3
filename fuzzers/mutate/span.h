// A run of instructions in one block, and what the operators that put a construct or a function around one share.
#pragma once

#include "fuzzers/mutate/site.h"

// From `first` up to but not including `end`. Both are open positions.
typedef struct {
    uint32_t first;
    uint32_t end;
} Span;

// A span around a random statement; false if the module has none.
bool span_pick(Mutation *mutation, Span *span);
// Whether the instruction at the position has a result that is used outside the span.
bool span_leaks(Mutation *mutation, Span span, uint32_t position);
// Whether a phi may stand for the value, and give another one where the span did not run.
bool span_can_carry(Mutation *mutation, uint32_t value);
// Whether the span may run more or less often than it does, and be cut from the rest of its block.
bool span_is_loose(Mutation *mutation, Span span);
bool span_is_convergent(Mutation *mutation, Span span);
// Replaces the uses that the analysis saw outside the span.
void span_replace_outside(Mutation *mutation, Span span, uint32_t from, uint32_t to);

// Whether the site's block may be cut in two, with a construct between the parts.
bool span_can_split(Mutation *mutation, uint32_t position);
// A label that is not yet in the module.
SpirvInstruction *span_new_label(Mutation *mutation);
// Ends the current block with a branch to the label, and starts the label's block.
void span_fall_into(Site *site, SpirvInstruction *label);
// Tells the phis after the site's block that it now ends in the block of another label.
void span_relabel(const Site *site, uint32_t label);
