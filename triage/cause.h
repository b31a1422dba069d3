// What a fault comes down to, read off the plainest module that shows it.
#pragma once

#include "oracles/verdict.h"
#include "spirv/module.h"

typedef struct {
    const char *key; // the module's fault key, or one that is nearer to the cause
    Strings needs;   // what is out of the ordinary in the module, sorted: "image", "min-max", "call"
} Cause;

// `general` is a module that reduce_generalise() made, and `ruling` the finding on it.
Cause cause_of(Arena *arena, const SpirvModule *general, const Ruling *ruling);
