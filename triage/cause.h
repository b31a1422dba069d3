// What a fault comes down to, read off the plainest module that shows it.
#pragma once

#include "spirv/module.h"
#include "target/verdict.h"

typedef struct {
    FaultKey key;  // the module's fault key, or one that is nearer to the cause
    Strings needs; // what is out of the ordinary in the module, sorted: "image", "min-max", "call"
} Cause;

// `general` is a module that reduce_generalise() made, and `result` the finding on it.
Cause cause_of(Arena *arena, const SpirvModule *general, const OracleResult *result);
