// Counterexamples that take several invocations: a workgroup, or a quad of fragments.
//
// The SPIR-V must be defined and free of races on the input, and whatever its schedule could change is inexact. So its
// outcome is the same on every device, and any run of the MSL that ends otherwise is a counterexample.
#pragma once

#include "oracles/interpret/scheduler.h"
#include "oracles/refine/search.h"

// The comparison's traces are those of one member, with the memory of all.
struct GroupRuns {
    GroupShape shape;
    GroupRun spirv, msl;
    uint32_t shown; // that member
};

// Tries up to that many inputs, within that much fuel. The result lasts until the search's next run; NULL if there is
// none.
Comparison *group_search_next(Search *search, uint32_t trials, uint64_t fuel);
// NULL unless the inputs are a counterexample for that shape.
Comparison *group_search_compare(Search *search, Inputs *inputs, GroupShape shape);
// Runs the MSL on a few inputs, for two invocations that part at a barrier. NULL if it finds none.
const GroupRun *group_search_parting(Search *search);
// Whether the run depends on which invocations share a subgroup.
bool group_uses_subgroups(const IrProgram *program);
