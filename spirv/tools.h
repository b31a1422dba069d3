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
// The validator for that environment, with two optional features: the scalar block layout, and LocalSizeId. It
// overlooks inaccurate debug information and needless layout decorations, which older compilers leave.
bool spirv_validate(const SpirvModule *module, Error *error);
// For a module that an earlier run stored. The validator of that day may have known fewer of Vulkan's rules, and the
// reducer goes as far as the validator lets it, so only SPIR-V's own rules are applied.
bool spirv_validate_stored(const SpirvModule *module, Error *error);
// Whether it is valid without the scalar block layout, and with nothing overlooked.
bool spirv_has_standard_layout(const SpirvModule *module);
// What spirv-val needs in order to accept a valid module: "--target-env vulkan1.1 --scalar-block-layout".
const char *spirv_validator_flags(Arena *arena, const SpirvModule *module);
// Keeps numeric ids. The version comes from a "; Version: 1.3" or "; target-env: vulkan1.1" comment, else it is the
// oldest in which the module is valid. NULL on failure, which is `unsupported` for a newer module.
SpirvModule *spirv_assemble(Arena *arena, const char *text, size_t length, Error *error);
// Text that spirv_assemble() turns back into the same module.
const char *spirv_disassemble(Arena *arena, const SpirvModule *module);
// One line for each instruction, in order, for messages and reports. Ids have readable names if that is quick.
Strings spirv_listing(Arena *arena, const SpirvModule *module);
