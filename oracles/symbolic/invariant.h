// Finds the claims that a proof by induction makes about loops (see induction.h), by running both programs again and
// again. At first nothing is thought to change, and all that enters a loop equal is thought to stay so. Each pass drops
// the claims that it refutes, until one refutes none.
#pragma once

#include "oracles/symbolic/execute.h"
#include "oracles/symbolic/rotation.h"

typedef struct {
    uint32_t free_rounds; // as for an Induction
    // As for Terms; and the executions then ignore guards. It is much the cheapest, and
    // enough for a translation that keeps the module's structure.
    bool is_coarse;
    Rotation rotation; // only the MSL's loops are taken past a flag
} Tactic;

// Takes the terms, programs and bounds from the executions, and resets the terms' arena; `arena` must be another. If it
// succeeds, the executions are those of the last pass, and the MSL's obligations are all that is left to show.
bool invariant_find(Arena *arena, Tactic tactic, Execution *spirv, Execution *msl);
