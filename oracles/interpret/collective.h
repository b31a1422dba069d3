// What a subgroup operation, a quad operation or a derivative gives each invocation that takes part in it.
#pragma once

#include "oracles/interpret/invocation.h"

enum { MOST_LANES = 64 };

// The invocations of one subgroup or cluster that execute one dynamic instance of an instruction together.
typedef struct {
    const IrProgram *program;
    GroupOperation operation;
    uint32_t width;  // of the result
    uint32_t lanes;  // how many the subgroup or the cluster has room for
    uint64_t active; // a bit for each that takes part
    const Value *values, *selectors;
} Tangle;

static inline bool tangle_has(const Tangle *tangle, uint64_t lane) {
    return lane < tangle->lanes && tangle->active >> lane & 1;
}

// Poison where the program's language leaves the result undefined.
Value collective_result(const Tangle *tangle, uint32_t lane);
