// From a counterexample to a finding that a user can follow. Nothing in this folder sets or changes a verdict.
#pragma once

#include "oracles/refine/search.h"

// Explains the search's counterexample in the result. Unless `quick`, it looks for a plainer one of the same fault,
// shrinks that and adds it as the witness.
void witness_report(Search *search, Diagnostics *diagnostics, bool quick);
// As oracle_sample().
const Witness *witness_sample(Search *search, Arena *arena);
