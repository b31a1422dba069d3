// SPIRV-Tools on our modules: assembly text and validation. All of it is too slow for a fuzzing loop.
#pragma once

#include "spirv/module.h"

// The oldest Vulkan environment that takes the module's version, as the tools spell it: "vulkan1.1".
const char *spirv_environment(const SpirvModule *module);
// The validator for that environment, with the scalar block layout allowed.
bool spirv_validate(const SpirvModule *module, Error *error);
// Whether it is valid without the scalar block layout too.
bool spirv_has_standard_layout(const SpirvModule *module);
// Keeps numeric ids. The version comes from a "; Version: 1.3" or "; target-env: vulkan1.1" comment, else it is the
// oldest in which the module is valid. NULL on failure.
SpirvModule *spirv_assemble(Arena *arena, const char *text, size_t length, Error *error);
// Text that spirv_assemble() turns back into the same module.
const char *spirv_disassemble(Arena *arena, const SpirvModule *module);
// One line for each instruction, in order, with readable names for ids: for messages and reports.
Strings spirv_listing(Arena *arena, const SpirvModule *module);
