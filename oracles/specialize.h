// Specialization constants that the user has fixed, as a pipeline's VkSpecializationInfo does. The MSL stays as it was
// translated, and gets the value through the macro and the function constant of that SpecId.
#pragma once

#include "ir/world.h"
#include "oracles/oracle.h"
#include "target/verdict.h"

// The module with those values as its defaults. It stops with `invalid` at one that does not suit its constant's type.
const SpirvModule *specialize_module(Diagnostics *diagnostics, const SpirvModule *module, const Target *target);
// For the world of that module.
void specialize_world(const SpirvModule *module, const Target *target, World *world);
// An MSL expression for a constant of that scalar type. `*type_name`, unless NULL, receives the type's name.
const char *specialize_spell(Arena *arena, const SpirvInstruction *type, uint64_t bits, const char **type_name);
