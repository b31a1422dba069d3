// SPIRV-Tools on our modules: assembly text and validation. All of it is too slow for a fuzzing loop.
#pragma once

#include "base/guard.h"
#include "spirv/module.h"

#define SPIRV_BLOCK_LIMIT 16384U // in one function; a module with more is not validated

// What a tool may spend on a module of that many bytes. The assembler and the validator are not safe on a stranger's
// module: they recurse on its types, and take exponential time on some. spirv_load() and the workers guard them.
Guard spirv_tool_guard(const char *name, size_t size);
Guard spirv_validator_guard(const SpirvModule *module);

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
// One line for each instruction, in order, for messages and reports. Ids have readable names if that is quick.
Strings spirv_listing(Arena *arena, const SpirvModule *module);
