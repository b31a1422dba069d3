// Reports on counterexamples of several invocations.
#pragma once

#include "oracles/diagnose/explain.h"
#include "oracles/refine/group_search.h"

// explain_group.c. The cause is the first group operation at which the two runs part, if there is one.
Explanation explain_group(Arena *arena, const Comparison *comparison);

// describe_group.c
// The search's counterexample, with its resources as small as they can be.
Witness *describe_group(Search *search, Arena *arena);
// For a finding that one invocation has shown with others standing by: a run of a whole workgroup that ends with other
// values than the SPIR-V's, under some schedule. NULL if none is found.
Witness *describe_schedule(Search *search, Arena *arena);
