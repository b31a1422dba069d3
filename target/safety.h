// The part of the target description on what SPIR-V leaves undefined and a translator may be asked to make safe.
#pragma once

#include <stdbool.h>

// What an access with an index or a coordinate out of range does.
typedef enum {
    BOUNDS_UNCHECKED,  // it is undefined
    BOUNDS_RESTRICTED, // it goes to some element that is in range
    BOUNDS_SKIPPED,    // a read gives zero, and a write does nothing
} BoundsPolicy;

// Zeroed, it asks for nothing.
typedef struct {
    BoundsPolicy buffers;   // in storage and uniform buffers
    BoundsPolicy variables; // in any other memory
    BoundsPolicy texels;    // of reads and fetches
    bool zeroes_workgroup_memory;
    bool bounds_loops;    // each loop has a way out that a counter of its own opens, so no compiler can call it endless
    bool checks_division; // an integer division that would be undefined divides by 1 [WGSL, Arithmetic Expressions]
} TargetSafety;
