// What the parts of interface_compare() share.
#pragma once

#include "oracles/refine/interface.h"

typedef struct {
    Diagnostics *diagnostics;
    Arena *arena;
    const IrProgram *spirv;
    const World *world;
    const Target *target;
    const DeclaredInterface *declared;
    Mismatch first;
} Interfaces;

static inline void differ(Interfaces *it, Mismatch mismatch) {
    if (!it->first.event)
        it->first = mismatch;
}

static inline void doubt(Interfaces *it, const char *message) {
    if (!it->first.message)
        it->first.message = message;
}

// Slots, argument buffers, the types of textures, and names.
void interface_compare_resources(Interfaces *it);
// The inputs and outputs of the stage, and the rate at which it runs.
void interface_compare_stage(Interfaces *it);
