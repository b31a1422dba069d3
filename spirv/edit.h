// Typed edits of a module, for the mutator and the reducer alike. Each keeps the table of definitions right.
// Positions are indices into `module->instructions`, and any insertion or removal shifts them: adding a type or a
// constant moves every function. Hold an instruction's pointer, which is stable, across edits.
#pragma once

#include "spirv/module.h"

// An array of words and its length, as the last two arguments of a call.
#define SPIRV_WORDS(...) (const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)

// A module with a header and no instructions.
SpirvModule *spirv_new(Arena *arena, uint32_t version);

// A new instruction that is not yet in the module. It gets a fresh id if its opcode has a result.
SpirvInstruction *spirv_make(SpirvModule *module, SpvOp opcode, uint32_t type, const uint32_t *operands,
                             uint32_t count);
void spirv_set_operands(SpirvModule *module, SpirvInstruction *instruction, const uint32_t *operands, uint32_t count);
void spirv_append_string(SpirvModule *module, SpirvInstruction *instruction, const char *string);

// The number of instructions, if it is not in the module.
uint32_t spirv_position(const SpirvModule *module, const SpirvInstruction *instruction);
void spirv_insert(SpirvModule *module, uint32_t position, SpirvInstruction *instruction);
// Inserts at the end of the section, outside functions, where the opcode belongs.
void spirv_declare(SpirvModule *module, SpirvInstruction *instruction);
void spirv_remove(SpirvModule *module, uint32_t position, uint32_t count);

// The id of an equal type or constant, declared if there is none. Not for types that carry decorations.
uint32_t spirv_intern(SpirvModule *module, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count);
// An OpConstant, OpConstantTrue or OpConstantFalse of a scalar type.
uint32_t spirv_constant(SpirvModule *module, uint32_t type, uint64_t bits);
void spirv_require_capability(SpirvModule *module, SpvCapability capability);
void spirv_require_extension(SpirvModule *module, const char *name);
void spirv_set_name(SpirvModule *module, uint32_t id, const char *name);

// Every use but those in names and decorations.
void spirv_replace_uses(SpirvModule *module, uint32_t from, uint32_t to);
// Drops the names, decorations and entry point interface entries of ids that are no longer defined, and
// interface entries that repeat.
void spirv_drop_dangling(SpirvModule *module);
// Drops the functions, variables, constants and types that no entry point reaches. Being listed in its interface
// does not keep a variable.
void spirv_drop_unused(SpirvModule *module);
// Renumbers ids from 1, in order of definition.
void spirv_compact_ids(SpirvModule *module);
