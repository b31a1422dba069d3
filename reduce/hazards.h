// What the validator accepts and Vulkan forbids or leaves undefined, as far as the text of a module shows it. A
// reduction never brings in a kind of hazard that its module lacks.
#pragma once

#include "spirv/index.h"

typedef enum {
    HAZARD_UNDEFINED_VALUE = 1 << 0, // OpUndef
    HAZARD_UNINITIALISED = 1 << 1,   // a variable is read, and nothing before has written it
    HAZARD_OUT_OF_RANGE = 1 << 2,    // a constant index, coordinate, component, sample or address
    HAZARD_ARITHMETIC = 1 << 3,      // a constant divisor, shift or bit field
    HAZARD_NO_END = 1 << 4,          // a loop with no way out, or an OpUnreachable that is reached
    HAZARD_CAPABILITY = 1 << 5,      // one that Vulkan needs is missing
    HAZARD_FORMAT = 1 << 6,          // an image's format and its type disagree
    HAZARD_READ_ONLY = 1 << 7,       // a write or an atomic on memory that does not allow it
    HAZARD_BINDING = 1 << 8,         // two variables share one
    HAZARD_SEMANTICS = 1 << 9,       // memory semantics or a scope that Vulkan forbids
    HAZARD_LAYOUT = 1 << 10,         // parts of a buffer overlap, or a layout is missing or suits another type
    HAZARD_NESTED_BLOCK = 1 << 11,   // a block is part of another struct
    HAZARD_ADDRESSING = 1 << 12,     // a device address under the logical addressing model
    HAZARD_INTERFACE = 1 << 13,      // a stage variable has no location, or a type or a length that its stage forbids
    // Allowed, but a translator may fail on it in a way that passes for any other divergence.
    HAZARD_IDLE_BRANCH = 1 << 14, // a conditional branch with one target twice
} Hazard;

// A mask of Hazard. The module must be valid.
uint32_t hazards_find(Arena *arena, const SpirvModule *module);
// Whether the module has HAZARD_INTERFACE.
bool hazards_in_interface(const SpirvIndex *index);
